//! Gathers the evidence on each failure, and learns from each pass.

mod call;
mod decision;
mod exclusions;
mod learning;
mod ranking;
mod repair;
mod scene;

use std::collections::BTreeSet;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use rayon::prelude::*;

pub use call::Call;
pub use learning::{Lesson, learn};
pub use repair::{Identity, Repair};
pub use scene::{Scene, open_trace, view_at};

use crate::identify::{Baselines, ChangedLines};
use crate::locator::{Locator, Step};
use crate::model::{
    ConfirmedReplacement, ElementVerdict, EvidenceSource, LocatorState, Observation, Outcome, Run, Symptom, TestIndex,
    Workspace,
};
use crate::text::Masker;

/// What is known of the time when the tests passed.
#[derive(Default)]
pub struct Knowledge {
    pub confirmed: Vec<ConfirmedReplacement>,
    /// From the state, and from the passing tests of this run.
    pub baselines: Baselines,
    /// From running broken tests at the last green commit. It grows as healing uncovers more of them.
    replayed: RwLock<Baselines>,
    pub changes: ChangedLines,
}

impl Knowledge {
    /// The keys of the signals that passing tests gave, if any passing trace was read.
    pub fn green_noise(&self) -> Option<BTreeSet<String>> {
        [self.baselines.noise(), self.replayed().noise()].into_iter().flatten().reduce(|all, more| &all | &more)
    }

    pub fn add_replayed(&self, more: &Baselines) {
        let mut replayed = self.replayed.write().unwrap_or_else(PoisonError::into_inner);
        *replayed = replayed.merged_with(more);
    }

    fn replayed(&self) -> RwLockReadGuard<'_, Baselines> {
        self.replayed.read().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Steps of a locator that an earlier round of healing replaced.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Substitution {
    pub old: Vec<Step>,
    pub new: Vec<Step>,
}

impl Substitution {
    /// The locator as it was before the replacement, if it has the new steps.
    pub fn undo(&self, locator: &Locator) -> Option<Locator> {
        let start = locator.steps.windows(self.new.len().max(1)).position(|steps| steps == self.new)?;
        Some(crate::identify::spliced(locator, &(start..start + self.new.len()), &self.old))
    }
}

/// The evidence on one failed or flaky test.
#[derive(Clone)]
pub struct Inspection {
    pub observation: Observation,
    /// The call that failed, where it used a locator.
    pub call: Option<Call>,
    /// Set where the element was found with enough confidence, and a locator for it can be written.
    pub repair: Option<Repair>,
    /// What the failing assertion should expect, where the application's diff rewords its text.
    pub new_expectation: Option<String>,
    /// Whether the DOM at the moment of the failure was recorded.
    pub has_dom: bool,
    /// How long the test ran before the failing call, and how long it took when it passed.
    pub until_break_ms: Option<u32>,
    pub passing_ms: Option<u32>,
    /// What the test typed into password fields.
    pub passwords: Vec<String>,
}

impl Inspection {
    /// Whether its locator led to no usable element, and another element may be looked for.
    pub fn has_broken_locator(&self) -> bool {
        use ElementVerdict::{AbsenceCheck, CameLate, UnexpectedPage};
        use LocatorState::{Ambiguous, NotFound, WrongKind};
        let verdict = self.observation.element.as_ref().map(|element| element.verdict);
        self.call.is_some()
            && matches!(self.observation.symptom.locator_state, NotFound | Ambiguous | WrongKind)
            && !matches!(verdict, Some(AbsenceCheck | CameLate | UnexpectedPage))
    }

    /// The evidence that the verdict on its element rests on.
    pub fn source(&self) -> EvidenceSource {
        self.observation.element.as_ref().map_or(EvidenceSource::LocatorWords, |element| element.source)
    }
}

#[derive(Clone, Copy)]
pub struct Inspector<'a> {
    pub workspace: &'a Workspace,
    pub masker: &'a Masker,
    pub knowledge: &'a Knowledge,
    pub min_score: u8,
    pub wants_pictures: bool,
    pub substitutions: &'a [Substitution],
}

impl Inspector<'_> {
    /// Inspects every failed or flaky test.
    pub fn inspect_all(&self, run: &Run) -> Vec<Inspection> {
        let troubled: Vec<_> = (0..run.tests.len()).filter(|&test| run.tests[test].outcome >= Outcome::Flaky).collect();
        if troubled.iter().all(|&test| run.tests[test].suite.playwright.is_none()) {
            // Reading an error message is quicker than starting threads.
            return troubled.into_iter().map(|test| self.inspect(run, test)).collect();
        }
        troubled.into_par_iter().map(|test| self.inspect(run, test)).collect()
    }

    pub fn inspect(&self, run: &Run, index: TestIndex) -> Inspection {
        let test = &run.tests[index];
        let attempt = scene::telling_attempt(test);
        let symptom = test.attempts.get(attempt).map(Symptom::of).unwrap_or_default();
        let texts = symptom.expected.as_ref().zip(symptom.received.as_ref()).filter(|_| !symptom.negated);
        let reworded = texts.and_then(|(expected, received)| self.knowledge.changes.rewords(expected, received));
        let (reworded_in, new_expectation) = reworded.map(|reworded| (reworded.file, reworded.text)).unzip();
        let trace = test.attempts.get(attempt).and_then(open_trace);
        let scene = Scene::of(self, test, attempt, &symptom, trace.as_ref());
        let (element, repair) = match &scene {
            Some(scene) if test.outcome == Outcome::Failed => decision::decide(self, test, scene, &symptom),
            _ => (None, None),
        };
        let signals = trace.as_ref().map(|trace| trace.signals()).unwrap_or_default();
        let url = scene.as_ref().and_then(|scene| scene.view.as_ref()?.page.url()).map(str::to_owned);
        Inspection {
            observation: Observation { test: index, attempt, symptom, signals, url, element, reworded_in },
            repair,
            new_expectation: new_expectation.flatten(),
            has_dom: scene.as_ref().is_some_and(|scene| {
                !scene.may_be_stale && scene.view.as_ref().is_some_and(|view| view.page.has_dom())
            }),
            until_break_ms: scene.as_ref().and_then(|scene| scene.until_break_ms),
            passing_ms: scene
                .as_ref()
                .and_then(|scene| Some(scene.memory.as_ref().filter(|memory| memory.is_own)?.sighting.test_ms)),
            passwords: trace.as_ref().map(|trace| trace.passwords()).unwrap_or_default(),
            call: scene.map(|scene| scene.call),
        }
    }

    /// The failing call and page of a test, for those who want to try locators of their own.
    pub fn scene(&self, run: &Run, index: TestIndex) -> Option<Scene> {
        let test = &run.tests[index];
        let attempt = scene::telling_attempt(test);
        let failed = test.attempts.get(attempt)?;
        Scene::of(self, test, attempt, &Symptom::of(failed), open_trace(failed).as_ref())
    }
}
