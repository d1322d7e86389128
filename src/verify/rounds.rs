//! Heals in rounds: edit, re-run, and heal again where a test got further and broke again.

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;

use super::replay::Replayer;
use super::rerun::{Rerun, Verifier};
use super::selection::{results_of, selection_of};
use super::session::{Patient, Session, State};
use super::time_limits::{action_limit, needs_full_time};
use crate::identify::Baselines;
use crate::inspect::{Inspection, Inspector};
use crate::model::{Findings, LocatorChange, Outcome, Run, TestResult, apply_edits};
use crate::runner::Interrupted;
use crate::source::{Sources, TestUse};
use crate::text::count;

/// A journey with more breaks in a row than this is finished by the next run.
const MAX_ROUNDS: usize = 15;

pub struct Healer<'a> {
    pub inspector: Inspector<'a>,
    pub sources: &'a Sources,
    /// `None` where verification is off.
    pub verifier: Option<Verifier<'a>>,
    /// Whether baselines are kept.
    pub learns: bool,
    /// The ids of fixes that a person has rejected.
    pub rejected: BTreeSet<String>,
    /// The locators of earlier runs' fixes, each with its id.
    pub recorded: Vec<(String, LocatorChange)>,
}

/// What the re-runs showed besides their verdicts.
#[derive(Default)]
pub struct Byproducts {
    /// What they typed into password fields.
    pub passwords: Vec<String>,
    /// The elements of the tests that passed, so that a new locator has a baseline from its first day.
    pub baselines: Baselines,
    /// Whether tests got their first run, because the test that they waited for was healed.
    pub has_resumed: bool,
}

impl Healer<'_> {
    /// Adds the fixes to `findings` and sets the status of their issues. The working tree ends as it began.
    pub fn heal(
        &self,
        findings: &mut Findings,
        inspections: &[Inspection],
        replayer: Option<&mut Replayer>,
    ) -> Result<Byproducts> {
        let mut session = Session::new(self, &mut findings.run, &mut findings.issues, inspections);
        session.treat(replayer)?;
        let (fixes, originals, byproducts) = session.settle();
        findings.fixes.extend(fixes);
        findings.originals.extend(originals);
        Ok(byproducts)
    }
}

impl Session<'_> {
    fn treat(&mut self, mut replayer: Option<&mut Replayer>) -> Result<()> {
        for round in 1..=MAX_ROUNDS {
            let first_new = self.drafts.len();
            self.draft_edits()?;
            if !self.patients.values().any(Patient::is_edited) {
                break;
            }
            let Some(verifier) = &self.healer.verifier else {
                self.unverified = Some("Verification is off.".to_owned());
                break;
            };
            match self.verify(verifier, replayer.as_deref_mut(), round, first_new) {
                Ok(()) => continue,
                Err(error) if error.is::<Interrupted>() => return Err(error),
                Err(error) => self.give_up(round, format!("The tests could not be run again: {error:#}")),
            }
            break;
        }
        Ok(())
    }

    /// Runs the edited patients, the tests that waited for them, and every test that uses an edit from `first_new` on.
    fn verify(
        &mut self,
        verifier: &Verifier,
        replayer: Option<&mut Replayer>,
        round: usize,
        first_new: usize,
    ) -> Result<()> {
        let edited = apply_edits(&self.originals, self.edits())?;
        let patients = self.patients.values().filter(|patient| patient.is_edited()).collect_vec();
        let new_drafts = self.live_drafts().filter(|(number, _)| *number >= first_new);
        let users = new_drafts.flat_map(|(_, draft)| draft.users.clone()).collect_vec();
        let waiting = self.waiting_tests();
        let tests = patients.iter().map(|patient| patient.tests[0]).chain(waiting.iter().copied());
        let mut selections = self.selections(tests, &users);
        let limit = self.shorter_limit(&patients, &users);
        selections.values_mut().for_each(|selection| selection.timeout_ms = limit);

        let mut step = format!("Round {round}: verifying the fixes for {}", count(patients.len(), "test"));
        if !waiting.is_empty() {
            step += &format!(", and running {} that never ran", waiting.len());
        }
        verifier.progress.step(&step);
        let rerun = verifier.run(&self.originals, &edited, &selections)?;
        rerun.check_environment(|test| self.patients.contains_key(&test.key()))?;
        let mut failures = self.inspect_failures(&rerun.run);
        let is_ours = |failure: &&Inspection| self.is_under_treatment(&rerun.run.tests[failure.observation.test]);
        if let Some(replayer) = replayer.filter(|_| !rerun.is_cut_short)
            && replayer.explain(&self.healer.inspector, &rerun.run, failures.iter().filter(is_ours))?
        {
            failures = self.inspect_failures(&rerun.run);
        }
        let unsure =
            self.judge(&rerun.run, &failures, |test, inspection| limit.is_some() && needs_full_time(test, inspection));
        if !unsure.is_empty() && !rerun.is_cut_short {
            verifier.progress.step(&format!("Round {round}: giving {} their full time", count(unsure.len(), "test")));
            let again = selection_of(unsure.iter().map(|test| &rerun.run.tests[*test]), |_, line| Some(line));
            let again = verifier.run(&self.originals, &edited, &again)?;
            self.judge(&again.run, &self.inspect_failures(&again.run), |_, _| false);
        }
        if rerun.is_cut_short {
            self.withdraw_unchecked(&rerun.run, first_new);
        }
        self.end_round(&rerun, round);
        Ok(())
    }

    /// Whether a break in this test's re-run would be healed, unlike one in a test that only shares an edit.
    fn is_under_treatment(&self, again: &TestResult) -> bool {
        self.patients.get(&again.key()).is_some_and(Patient::is_edited) || self.held_back_copies(again).next().is_some()
    }

    fn shorter_limit(&self, patients: &[&Patient], users: &[TestUse]) -> Option<u32> {
        let passing = results_of(self.run, users).filter(|test| test.outcome == Outcome::Passed);
        action_limit(
            patients.iter().map(|patient| &self.run.tests[patient.tests[0]]),
            patients.iter().filter_map(|patient| patient.known_ms).chain(passing.map(|test| test.duration_ms)),
        )
    }

    /// An edit is not proven harmless until every test that uses it has run.
    fn withdraw_unchecked(&mut self, rerun: &Run, first_new: usize) {
        let has_run = |test: &&TestResult| test.outcome != Outcome::Skipped;
        let ran: BTreeSet<String> = rerun.tests.iter().filter(has_run).map(TestResult::key).collect();
        for draft in &mut self.drafts[first_new..] {
            if results_of(self.run, &draft.users).filter(has_run).any(|test| !ran.contains(&test.key())) {
                let reason = "`verify-timeout` ran out before every test that uses the fix had run.";
                draft.withdrawn.get_or_insert_with(|| reason.to_owned());
            }
        }
    }

    fn end_round(&mut self, rerun: &Rerun, round: usize) {
        self.strand_patients_of_withdrawn_drafts();
        // A test that waited for a broken setup test gets its turn once that is healed.
        let is_any_broken = self.patients.values().any(|patient| matches!(patient.state, State::Broken(_)));
        if rerun.is_cut_short {
            self.strand_edited_patients("`verify-timeout` ran out before its re-run ended.");
        } else if round == MAX_ROUNDS || !is_any_broken {
            self.strand_edited_patients(
                "The test did not run again, perhaps because a test that it depends on failed.",
            );
        }
    }

    /// The fixes of the first round stand on the evidence alone, and are offered as unverified.
    fn give_up(&mut self, round: usize, reason: String) {
        if round == 1 {
            self.unverified = Some(reason);
        } else {
            self.strand_edited_patients(&reason);
        }
    }
}
