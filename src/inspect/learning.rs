//! Learns baselines from the traces of passing tests.

use std::num::NonZero;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::scene::{call_site, open_trace, own_frames, view_at};
use crate::identify::{Baselines, CallSite, Outline, Sighting, links};
use crate::locator::Locator;
use crate::model::{Picture, Signal, TestResult, Workspace};
use crate::text::Masker;
use crate::trace::{Action, Trace};

/// What to learn.
pub struct Lesson<'a> {
    pub workspace: &'a Workspace,
    pub masker: &'a Masker,
    /// Only these locators, where nothing will be stored.
    pub only: Option<&'a FxHashSet<Locator>>,
    /// Whether a screenshot may show what was typed, because it will not be stored.
    pub keeps_private_pictures: bool,
}

impl<'a> Lesson<'a> {
    /// Every locator, and nothing that must not be stored.
    pub fn for_state(workspace: &'a Workspace, masker: &'a Masker) -> Self {
        Self { workspace, masker, only: None, keeps_private_pictures: false }
    }
}

/// A call whose element is not known yet.
struct Use<'a> {
    trace: &'a Trace,
    action: &'a Action,
    locator: &'a Locator,
    site: CallSite,
    test_ms: u32,
}

/// The baselines in the passing attempts of `tests`.
pub fn learn(tests: &[&TestResult], lesson: &Lesson) -> Baselines {
    let day = (jiff::Timestamp::now().as_second() / 86_400) as u32;
    let (mut baselines, mut known) = (Baselines::default(), FxHashSet::default());
    // A few traces at a time bound the memory, and taking them in order makes the result repeatable.
    for tests in tests.chunks(4 * std::thread::available_parallelism().map_or(1, NonZero::get)) {
        let open =
            |test: &&'_ TestResult| open_trace(test.attempts.last().filter(|attempt| !attempt.status.is_failure())?);
        let traces: Vec<_> = tests.par_iter().map(open).collect();
        let mut uses = Vec::new();
        for (test, trace) in tests.iter().zip(&traces).filter_map(|(test, trace)| Some((test, trace.as_ref()?))) {
            baselines.add_noise(trace.signals().iter().map(Signal::key), day);
            for action in trace.actions().iter().filter(|action| action.error.is_none()) {
                let Some(locator) =
                    action.locator.as_ref().filter(|locator| lesson.only.is_none_or(|only| only.contains(locator)))
                else {
                    continue;
                };
                let site = call_site(test, &own_frames(action, test, lesson.workspace), None);
                // Many tests pass through one line of a page object, and one sighting of it serves them all.
                let is_negative = action.expectation.as_ref().is_some_and(|expectation| expectation.negated);
                if known.insert((locator.clone(), is_negative, CallSite { test: String::new(), ..site.clone() })) {
                    uses.push(Use { trace, action, locator, site, test_ms: test.duration_ms });
                }
            }
        }
        let sightings: Vec<_> =
            uses.par_iter().filter_map(|one| Some((one.locator, sight(one, lesson, day)?))).collect();
        for (locator, (sighting, outline, picture)) in sightings {
            baselines.add(locator, sighting, &outline, picture);
        }
    }
    baselines
}

fn sight(one: &Use, lesson: &Lesson, day: u32) -> Option<(Sighting, Outline, Option<Picture>)> {
    let (view, is_private) = view_at(lesson.masker, one.trace, one.action)?;
    let marked: Vec<usize> =
        view.page.targets().into_iter().filter_map(|element| view.outline().node_of(&view.page, element)).collect();
    let found = view
        .find(one.locator)
        .filter(|found| !found.is_empty() && (marked.is_empty() || marked.iter().any(|node| found.contains(node))));
    let found = found.unwrap_or(marked);
    let target = *found.first()?;
    let expects_hidden = one.action.wait_state.as_deref() == Some("hidden")
        || one
            .action
            .expectation
            .as_ref()
            .is_some_and(|expectation| expectation.negated != (expectation.expression == "to.be.hidden"));
    if expects_hidden && view.outline().nodes[target].hidden {
        return None;
    }
    let scope = |link: &std::ops::Range<usize>| {
        let matches = view.find(&Locator::new(&one.locator.steps[..link.end])).unwrap_or_default();
        view.outline().lineage(target).find(|node| matches.contains(node)).unwrap_or(0)
    };
    let nodes = links(one.locator).iter().rev().skip(1).rev().map(scope).chain([target]).collect();
    let sighting = Sighting {
        site: one.site.clone(),
        nodes,
        count: found.len(),
        test_ms: one.test_ms,
        day,
        ..Sighting::default()
    };
    let picture = (lesson.keeps_private_pictures || !is_private).then(|| one.trace.screenshot(one.action)).flatten();
    Some((sighting, view.parts.outline, picture))
}
