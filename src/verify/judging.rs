//! Reads a re-run. Green is not enough: its traces must show what each edit did.

use itertools::Itertools;
use rayon::prelude::*;

use super::session::{Draft, Patient, Session, State, is_healable};
use super::uses::{OldFinds, Use};
use crate::diagnose;
use crate::inspect::{Identity, Inspection, Inspector, Lesson, learn};
use crate::locator::Locator;
use crate::model::{Category, EvidenceSource, FixKind, Issue, Outcome, Run, TestIndex, TestResult};

const HIDES_BUG: &str = "would hide the bug in";
const BREAKS: &str = "breaks";

/// What is known of a test from before this re-run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Past {
    Passed,
    FoundBug,
    Failed,
    /// Another shard ran it, or none did.
    Unknown,
}

impl Session<'_> {
    pub fn inspect_failures(&self, rerun: &Run) -> Vec<Inspection> {
        let substitutions = self.live_drafts().flat_map(|(_, draft)| draft.substitutions.clone()).collect_vec();
        Inspector { substitutions: &substitutions, ..self.healer.inspector }.inspect_all(rerun)
    }

    /// Moves each patient on, and takes back the edits that did harm. Answers the tests that `is_unsure` holds back.
    pub fn judge(
        &mut self,
        rerun: &Run,
        failures: &[Inspection],
        is_unsure: impl Fn(&TestResult, &Inspection) -> bool,
    ) -> Vec<TestIndex> {
        let inspector = self.healer.inspector;
        let uses: Vec<_> = rerun.tests.par_iter().map(|test| self.uses_in(test)).collect();
        let observations = failures.iter().map(|inspection| &inspection.observation);
        let issues = diagnose::diagnose(rerun, observations, inspector.knowledge.green_noise().as_ref());

        let (mut unsure, mut proven) = (Vec::new(), Vec::new());
        for (index, test) in rerun.tests.iter().enumerate().filter(|(_, test)| !test.is_held_back) {
            if test.outcome == Outcome::Skipped {
                self.adopt(test, None);
                continue;
            }
            let inspection = failures.iter().find(|it| it.observation.test == index && test.outcome == Outcome::Failed);
            let failure = inspection.zip(issues.iter().find(|issue| issue.tests.contains(&index)));
            if let Some((inspection, _)) = failure {
                self.byproducts.passwords.extend(inspection.passwords.clone());
                if is_unsure(test, inspection) {
                    unsure.push(index);
                    continue;
                }
            }
            self.judge_edits(test, &uses[index], failure.is_none());
            self.judge_expectations(test, failure.is_none());
            self.judge_patient(test, &uses[index], failure);
            // A result that comes of a bad edit, or of this machine, says nothing of the test.
            let is_spoilt = uses[index].iter().any(|one| self.drafts[one.draft].withdrawn.is_some())
                || failure.is_some_and(|(_, issue)| diagnose::is_environmental(issue));
            if !is_spoilt {
                self.adopt(test, failure);
            }
            proven.extend(self.patients.get(&test.key()).is_some_and(Patient::is_green).then_some(test));
        }
        if self.healer.learns {
            let learnt = learn(&proven, &Lesson::for_state(inspector.workspace, inspector.masker));
            self.byproducts.baselines = self.byproducts.baselines.merged_with(&learnt);
        }
        unsure
    }

    fn past_of(&self, test: &TestResult) -> Past {
        let key = test.key();
        let has_passed =
            |old: &TestResult| old.outcome == Outcome::Passed && old.title == test.title && old.key() == key;
        match (self.patients.get(&key), self.categories.get(&key)) {
            (Some(patient), _) if patient.is_green() => Past::Passed,
            (Some(_), _) => Past::Failed,
            (None, Some(Category::ActualBug)) => Past::FoundBug,
            (None, _) if self.run.tests.iter().any(has_passed) => Past::Passed,
            (None, Some(_)) => Past::Failed,
            (None, None) => Past::Unknown,
        }
    }

    /// What an edit did wrong in this use, as the words before the test's title.
    fn harm(&self, one: &Use, key: &String, past: Past, has_passed: bool) -> Option<&'static str> {
        // An edit that a test has passed with is not to blame when a later one breaks it.
        let is_new_to_it = !self.drafts[one.draft].passed.contains(key);
        let breaks = past == Past::Passed && is_new_to_it || one.has_failed && one.old_finds != OldFinds::Nothing;
        if has_passed && past == Past::FoundBug {
            Some(HIDES_BUG)
        } else if !has_passed && breaks {
            Some(BREAKS)
        } else if one.old_finds == OldFinds::Another && one.reached.is_some() && !self.patients.contains_key(key) {
            Some("changes which element is used by")
        } else if past == Past::Unknown && one.old_finds == OldFinds::Nothing && self.reaches_a_stranger(one) {
            // Nobody diagnosed this test, and its own element may be gone.
            Some("finds an unrelated element in")
        } else {
            None
        }
    }

    /// Whether the very locator that was written for some element reached one that is nothing like it.
    fn reaches_a_stranger(&self, one: &Use) -> bool {
        let goals = self.patients.values().flat_map(|patient| &patient.goals);
        let meant = goals.filter(|(locator, _)| *locator == one.locator).map(|(_, identity)| identity).collect_vec();
        one.reached.as_ref().is_some_and(|reached| !meant.is_empty() && !meant.iter().any(|it| it.matches(reached)))
    }

    /// Takes back an edit that redirects a working locator, breaks a passing test, or turns a bug green.
    fn judge_edits(&mut self, test: &TestResult, uses: &[Use], has_passed: bool) {
        let (key, title, past) = (test.key(), test.full_title(), self.past_of(test));
        for one in uses {
            let harm = self.harm(one, &key, past, has_passed);
            let draft = &mut self.drafts[one.draft];
            if let Some(harm) = harm {
                draft.take_back(harm, test);
            } else if has_passed {
                draft.passed.insert(key.clone());
            }
            let fix = &mut draft.fix;
            if one.asserts_new_wording && fix.kind == FixKind::Locator && fix.source != EvidenceSource::Confirmed {
                fix.kind = FixKind::Revision;
                let change = format!("\"{title}\" asserts this locator's wording, and now expects `{}`.", one.locator);
                fix.changed_expectations.push(change);
            }
            if one.picture.as_ref().is_some_and(|picture| picture.outline.is_some())
                && fix.after.as_ref().is_none_or(|after| after.outline.is_none())
            {
                fix.after = one.picture.clone();
            }
        }
    }

    /// No trace shows which calls a new expected text reached, so it answers for every test in its users' files.
    fn judge_expectations(&mut self, test: &TestResult, has_passed: bool) {
        let (key, past) = (test.key(), self.past_of(test));
        let is_concerned =
            |draft: &&mut Draft| draft.substitutions.is_empty() && draft.reaches_file(test.suite.file.as_ref());
        for draft in self.drafts.iter_mut().filter(is_concerned) {
            match (past, has_passed) {
                (Past::FoundBug, true) => draft.take_back(HIDES_BUG, test),
                (Past::Passed, false) if !draft.passed.contains(&key) => draft.take_back(BREAKS, test),
                (_, true) => drop(draft.passed.insert(key.clone())),
                (_, false) => {}
            }
        }
    }

    fn judge_patient(&mut self, test: &TestResult, uses: &[Use], failure: Option<(&Inspection, &Issue)>) {
        let Some(patient) = self.patients.get_mut(&test.key()) else { return };
        // A test that got no fix of its own may be mended by another test's.
        let is_mended = matches!(patient.state, State::Stuck(_))
            && patient.goals.is_empty()
            && failure.is_none()
            && !uses.is_empty();
        if !patient.is_edited() && !is_mended {
            return;
        }
        patient.drafts.extend(uses.iter().map(|one| one.draft));
        let is_reached = |(goal, identity): &(Locator, Identity)| {
            let reached = uses.iter().filter(|one| one.locator == *goal).filter_map(|one| one.reached.as_ref());
            reached.into_iter().any(|reached| identity.matches(reached))
        };
        let missed = patient.goals.iter().find(|goal| !is_reached(goal)).map(|(goal, _)| goal);
        let is_needless = !uses.is_empty() && uses.iter().all(|one| one.old_finds == OldFinds::TheSame);
        patient.state = match (failure, missed) {
            (None, _) if is_needless => State::Unstable,
            (None, None) => State::Green,
            (None, Some(goal)) => State::Stuck(format!(
                "The test passed, but its trace does not show `{goal}` reaching the chosen element."
            )),
            (Some((inspection, _)), Some(goal)) => {
                let headline = &inspection.observation.symptom.headline;
                State::Stuck(format!("`{goal}` did not reach the chosen element in the re-run: {headline}"))
            }
            (Some((_, issue)), None) if issue.category == Category::Unstable => {
                State::Stuck(format!("With its locator healed, the test gets further and fails again: {}", issue.title))
            }
            (Some((inspection, issue)), None) => {
                patient.later = Some(issue.clone().into());
                patient.known_ms = patient.known_ms.max(inspection.until_break_ms);
                if is_healable(issue.category) { State::Broken(inspection.clone().into()) } else { State::FailsLater }
            }
        };
    }
}
