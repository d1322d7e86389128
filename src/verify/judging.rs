//! Reads a re-run. Green is not enough: its traces must show what each edit did.

use itertools::Itertools;
use rayon::prelude::*;

use super::rounds::{Session, State, is_healable};
use crate::diagnose;
use crate::identify::{View, links, texts_of};
use crate::inspect::{Call, Identity, Inspection, Inspector, Lesson, learn, open_trace, view_at};
use crate::locator::Locator;
use crate::model::{Category, FixKind, Outcome, Picture, Run, TestIndex, TestResult};

/// What the trace of a re-run shows of one use of an edited locator.
struct Use {
    draft: usize,
    locator: Locator,
    reached: Option<Identity>,
    /// Whether the old locator finds one visible element, and if so whether that is the one reached.
    old_finds_same: Option<bool>,
    /// The call asserts wording that the edit changed.
    asserts_new_wording: bool,
    has_failed: bool,
    picture: Option<Picture>,
}

impl Session<'_> {
    /// The environmental cause that most patients failed on in a re-run, such as a missing browser.
    pub(super) fn outage_in(&self, rerun: &Run) -> Option<String> {
        let tests = rerun.tests.iter().filter(|test| self.patients.contains_key(&test.key())).cloned().collect();
        outage_of(&Run { tests, ..Run::default() })
    }

    /// Moves each patient on, and takes back the edits that did harm. Answers the tests that `is_unsure` holds back.
    pub(super) fn judge(
        &mut self,
        rerun: &Run,
        is_unsure: impl Fn(&TestResult, &Inspection) -> bool,
    ) -> Vec<TestIndex> {
        let substitutions = self.live_drafts().flat_map(|(_, draft)| draft.substitutions.clone()).collect_vec();
        let inspector = Inspector { substitutions: &substitutions, ..self.healer.inspector };
        let read = |(index, test): (usize, &TestResult)| {
            (self.uses_in(test), (test.outcome == Outcome::Failed).then(|| inspector.inspect(rerun, index)))
        };
        let results: Vec<_> = rerun.tests.par_iter().enumerate().map(read).collect();
        let mut unsure = Vec::new();
        for (index, (test, (uses, failure))) in rerun.tests.iter().zip(results).enumerate() {
            self.byproducts.passwords.extend(failure.iter().flat_map(|failure| failure.passwords.clone()));
            if failure.as_ref().is_some_and(|failure| is_unsure(test, failure)) {
                unsure.push(index);
            } else if test.outcome != Outcome::Skipped {
                self.judge_edits(test, &uses, failure.is_none());
                self.judge_patient(rerun, test, &uses, failure);
            }
        }
        let is_healed = |test: &&TestResult| {
            self.patients.get(&test.key()).is_some_and(|patient| matches!(patient.state, State::Green))
        };
        let Inspector { workspace, masker, .. } = self.healer.inspector;
        if self.healer.learns {
            let lesson = Lesson { workspace, masker, only: None, keeps_private_pictures: false };
            let learnt = learn(&rerun.tests.iter().filter(is_healed).collect_vec(), &lesson);
            self.byproducts.baselines = self.byproducts.baselines.merged_with(&learnt);
        }
        unsure
    }

    fn uses_in(&self, test: &TestResult) -> Vec<Use> {
        let Some(trace) = test.attempts.last().and_then(open_trace) else { return Vec::new() };
        let mut uses = Vec::new();
        for action in trace.actions() {
            let Some(call) = Call::from_trace(action, Vec::new()) else { continue };
            let reachable = self.live_drafts().filter(|(_, draft)| {
                draft.users.iter().any(|user| Some(&user.file) == test.suite.file.as_ref())
                    || !self.is_selected_as_user(test)
            });
            let undone = reachable
                .filter_map(|(number, draft)| {
                    Some((number, draft.substitutions.iter().find_map(|one| one.undo(&call.locator))?))
                })
                .collect_vec();
            let view = (!undone.is_empty())
                .then(|| view_at(self.healer.inspector.masker, &trace, action))
                .flatten()
                .map(|(view, _)| view);
            let reached = view.as_ref().and_then(|view| reached(view, &call.locator));
            for (draft, old) in undone {
                let old_finds_same = view.as_ref().and_then(|view| match view.find(&old)?[..] {
                    [one] if !view.outline().nodes[one].hidden => {
                        Some(reached.is_some_and(|node| view.parts.are_one_part(node, one)))
                    }
                    _ => None,
                });
                let old_wording = links(&old).pop().map(|link| texts_of(&old.steps[link])).unwrap_or_default();
                uses.push(Use {
                    draft,
                    locator: call.locator.clone(),
                    reached: view.as_ref().zip(reached).map(|(view, node)| Identity::of(view, node)),
                    old_finds_same,
                    asserts_new_wording: Call { locator: old, ..call.clone() }.asserts_its_wording()
                        && old_wording != call.wording(),
                    has_failed: action.error.is_some() || action.was_cut_off,
                    picture: self.healer.inspector.wants_pictures.then(|| trace.screenshot(action)).flatten(),
                });
            }
        }
        uses
    }

    /// A dependency project's tests run without being selected, and may use any edit.
    fn is_selected_as_user(&self, test: &TestResult) -> bool {
        self.live_drafts().flat_map(|(_, draft)| &draft.users).any(|user| Some(&user.file) == test.suite.file.as_ref())
    }

    /// Takes back an edit that redirects a working locator, breaks a passing test, or turns a bug green.
    fn judge_edits(&mut self, test: &TestResult, uses: &[Use], has_passed: bool) {
        let (key, title) = (test.key(), test.full_title());
        let passed_before = match self.patients.get(&key) {
            Some(patient) => matches!(patient.state, State::Green),
            None => self
                .run
                .tests
                .iter()
                .any(|old| old.outcome == Outcome::Passed && old.title == test.title && old.key() == key),
        };
        let was_bug = self.categories.get(&key) == Some(&Category::ActualBug);
        for one in uses {
            let draft = &mut self.drafts[one.draft];
            let is_proven_here = draft.passed.contains(&key);
            let harm = match () {
                () if was_bug && has_passed => "would hide the bug in",
                () if !has_passed
                    && (passed_before && !is_proven_here || one.has_failed && one.old_finds_same.is_some()) =>
                {
                    "breaks"
                }
                () if one.old_finds_same == Some(false)
                    && one.reached.is_some()
                    && !self.patients.contains_key(&key) =>
                {
                    "changes which element is used by"
                }
                () => "",
            };
            if !harm.is_empty() {
                draft.withdrawn.get_or_insert(format!("The fix was taken back, because it {harm} \"{title}\"."));
            } else if has_passed {
                draft.passed.insert(key.clone());
            }
            if one.asserts_new_wording
                && draft.fix.kind == FixKind::Locator
                && draft.fix.source != crate::model::EvidenceSource::Confirmed
            {
                draft.fix.kind = FixKind::Revision;
                draft
                    .fix
                    .changed_expectations
                    .push(format!("\"{title}\" asserts this locator's wording, and now expects `{}`.", one.locator));
            }
            if one.picture.as_ref().is_some_and(|picture| picture.outline.is_some())
                && draft.fix.after.as_ref().is_none_or(|after| after.outline.is_none())
            {
                draft.fix.after = one.picture.clone();
            }
        }
    }

    fn judge_patient(&mut self, rerun: &Run, test: &TestResult, uses: &[Use], failure: Option<Inspection>) {
        let noise = self.healer.inspector.knowledge.green_noise();
        let Some(patient) = self.patients.get_mut(&test.key()) else { return };
        // A test that got no fix of its own may be mended by another test's.
        let is_mended = matches!(patient.state, State::Stuck(_, None))
            && patient.goals.is_empty()
            && failure.is_none()
            && !uses.is_empty();
        if !matches!(patient.state, State::Edited) && !is_mended {
            return;
        }
        patient.drafts.extend(uses.iter().map(|one| one.draft));
        let uses_of = |goal: &Locator| uses.iter().filter(|one| one.locator == *goal).collect_vec();
        let reaches = |(goal, identity): &(Locator, Identity)| {
            uses_of(goal).iter().any(|one| one.reached.as_ref().is_some_and(|reached| identity.matches(reached)))
        };
        let missed = patient.goals.iter().find(|goal| !reaches(goal)).map(|(goal, _)| goal);
        let is_needless = !uses.is_empty() && uses.iter().all(|one| one.old_finds_same == Some(true));
        patient.state = match (failure, missed) {
            (None, _) if is_needless => State::Unstable,
            (None, None) => State::Green,
            (None, Some(goal)) => State::Stuck(
                format!("The test passed, but its trace does not show `{goal}` reaching the chosen element."),
                None,
            ),
            (Some(failure), Some(goal)) => State::Stuck(
                format!(
                    "`{goal}` did not reach the chosen element in the re-run: {}",
                    failure.observation.symptom.headline
                ),
                None,
            ),
            (Some(failure), None) => {
                let issues = diagnose::diagnose(rerun, std::slice::from_ref(&failure.observation), noise.as_ref());
                let issue = issues.into_iter().find(|issue| issue.tests.contains(&failure.observation.test));
                patient.until_break_ms = failure.until_break_ms;
                match issue {
                    Some(issue) if is_healable(issue.category) => State::Broken(failure.into()),
                    issue => {
                        let cause = issue.as_ref().map_or(&failure.observation.symptom.headline, |issue| &issue.title);
                        State::Stuck(
                            format!("With its locator healed, the test gets further and fails again: {cause}"),
                            issue.map(Box::new),
                        )
                    }
                }
            }
        };
    }
}

/// The environmental cause that most of a re-run failed on.
pub fn outage_of(rerun: &Run) -> Option<String> {
    diagnose::outage(rerun, &diagnose::diagnose(rerun, &[], None))
}

/// The element that Playwright marked as the call's target, or else the one that the locator finds.
fn reached(view: &View, locator: &Locator) -> Option<usize> {
    let marked = view.page.targets().first().and_then(|element| view.outline().node_of(&view.page, *element));
    marked.or_else(|| view.find(locator)?.first().copied())
}
