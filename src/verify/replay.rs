//! Runs broken tests at an earlier commit, to see which elements they meant.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::borrowing::Loan;
use super::rerun::Verifier;
use super::selection::selection_of;
use crate::git::Checkout;
use crate::identify::Baselines;
use crate::inspect::{Inspection, Inspector, Lesson, learn};
use crate::model::{EvidenceSource, Files, Outcome, Run, TestResult, Workspace};
use crate::runner::Interrupted;
use crate::text::{Masker, count};

/// Replays each test once at most. The user's checkout is only read.
pub struct Replayer<'a> {
    verifier: Verifier<'a>,
    checkout: &'a Checkout,
    commit: &'a str,
    /// The keys of the tests that had their replay.
    tried: BTreeSet<String>,
    /// Why a replay taught nothing, a sentence each.
    pub notes: Vec<String>,
}

impl<'a> Replayer<'a> {
    pub fn new(verifier: Verifier<'a>, checkout: &'a Checkout, commit: &'a str) -> Self {
        Self { verifier, checkout, commit, tried: BTreeSet::new(), notes: Vec::new() }
    }

    /// Adds to the inspector's knowledge what the commit shows of those `failures` for which only a locator's own
    /// words speak. Answers whether it learnt anything. The only error is an interruption.
    pub fn explain<'i>(
        &mut self,
        inspector: &Inspector,
        run: &Run,
        failures: impl Iterator<Item = &'i Inspection>,
    ) -> Result<bool> {
        let guesses = failures.filter(|it| it.has_broken_locator() && it.source() == EvidenceSource::LocatorWords);
        let tests = guesses.map(|inspection| &run.tests[inspection.observation.test]);
        let failed =
            tests.filter(|test| test.outcome == Outcome::Failed && starts_application(inspector.workspace, test));
        let untried = failed.filter(|test| self.tried.insert(test.key())).collect_vec();
        if untried.is_empty() {
            return Ok(false);
        }
        match self.replay(inspector.masker, &untried) {
            Ok(baselines) => inspector.knowledge.add_replayed(&baselines),
            Err(error) if error.is::<Interrupted>() => return Err(error),
            Err(error) => {
                self.notes.push(format!("Nothing was learnt from the last green commit: {error:#}"));
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The baselines of those `tests` that pass at the commit.
    fn replay(&self, masker: &Masker, tests: &[&TestResult]) -> Result<Baselines> {
        let scratch =
            tempfile::Builder::new().prefix("testmend-replay-").tempdir().context("cannot make a scratch folder")?;
        let workspace = self.check_out(scratch.path())?;
        // Lines may have moved since that commit, so the tests are chosen by title.
        let mut selections = selection_of(tests.iter().copied(), |_, _| None);
        for selection in selections.values_mut() {
            selection.titles = tests.iter().map(|test| test.title.to_string()).collect();
        }
        let commit = self.commit;
        self.verifier.progress.step(&format!("Replaying {} at {commit:.7}", count(tests.len(), "test")));
        let rerun =
            Verifier { workspace: &workspace, ..self.verifier }.run(&Files::new(), &Files::new(), &selections)?;
        let passed = rerun.run.tests.iter().filter(|test| test.outcome == Outcome::Passed).collect_vec();
        // The tests of a setup project pass without having been asked for.
        let has_passed = |test: &&TestResult| passed.iter().any(|earlier| earlier.key() == test.key());
        ensure!(tests.iter().any(has_passed), "the broken tests do not pass at {commit:.7} either, when run here");
        Ok(learn(&passed, &Lesson { keeps_private_pictures: true, ..Lesson::for_state(&workspace, masker) }))
    }

    fn check_out(&self, scratch: &Path) -> Result<Workspace> {
        let (own, root) = (self.verifier.workspace, scratch.canonicalize()?.join("checkout"));
        self.checkout.export(self.commit, &root)?;
        let files = self.checkout.tracked_files()?;
        for package in files.iter().filter_map(|file| file.strip_suffix("package.json")).chain([""]).unique() {
            Loan { present: &own.root, earlier: &root }.equip(package)?;
        }
        Ok(Workspace { directory: root.join(own.directory.strip_prefix(&own.root)?), root })
    }
}

/// An application that is deployed elsewhere is the same at every commit of the tests.
fn starts_application(workspace: &Workspace, test: &TestResult) -> bool {
    let config = || {
        let file = test.suite.playwright.as_ref()?.config_file.as_ref()?;
        std::fs::read_to_string(workspace.existing(file)?).ok()
    };
    config().is_some_and(|config| config.contains("webServer"))
}
