//! Gives a first run to the tests that a broken one held back, such as those behind a setup project.
//!
//! They may hold further stale locators, or bugs, so their results take the place of the missing ones.

use itertools::Itertools;

use super::session::{Patient, Session};
use crate::inspect::Inspection;
use crate::model::{Issue, Outcome, TestIndex, TestResult};

impl Session<'_> {
    /// The held-back tests that may run now, because what failed before them has been edited.
    pub fn waiting_tests(&self) -> Vec<TestIndex> {
        // A run that was stopped early is incomplete whatever is healed.
        if self.run.never_ran == 0 || self.run.gaps != self.run.absent_shards {
            return Vec::new();
        }
        let failed = self.run.tests.iter().filter(|test| test.outcome == Outcome::Failed).collect_vec();
        let is_edited = |test: &TestResult| self.patients.get(&test.key()).is_some_and(Patient::is_edited);
        // A serial group or a `beforeAll` hook stops the rest of its file; a dependency stops a whole project.
        let may_run = |skipped: &TestResult| {
            let in_project = |test: &TestResult| test.suite.project == skipped.suite.project;
            let in_file = failed.iter().filter(|test| in_project(test) && test.suite.file == skipped.suite.file);
            match in_file.collect_vec()[..] {
                [] => failed.iter().any(|test| !in_project(test) && is_edited(test)),
                ref before => before.iter().any(|test| is_edited(test)),
            }
        };
        self.run.tests.iter().positions(|test| test.is_held_back && may_run(test)).collect()
    }

    /// Where the run has no result for this test of a re-run.
    pub fn held_back_copies(&self, again: &TestResult) -> impl Iterator<Item = TestIndex> {
        self.run
            .tests
            .iter()
            .positions(|test| test.is_held_back && test.title == again.title && test.key() == again.key())
    }

    /// Puts a first result in place of a missing one. A failure joins the issues, and is healed if it can be.
    pub fn adopt(&mut self, again: &TestResult, failure: Option<(&Inspection, &Issue)>) {
        for index in self.held_back_copies(again).collect_vec() {
            let test = &mut self.run.tests[index];
            (test.outcome, test.is_held_back, test.duration_ms) = (again.outcome, false, again.duration_ms);
            test.attempts = if failure.is_some() { again.attempts.clone() } else { Box::default() };
            // They lie in the re-run's scratch folder.
            test.attempts.iter_mut().for_each(|attempt| attempt.attachments.clear());
            self.run.never_ran = self.run.never_ran.saturating_sub(1);
            self.byproducts.has_resumed = true;
            let Some((inspection, issue)) = failure else { continue };
            match self.issues.iter_mut().find(|known| known.id == issue.id) {
                Some(known) => known.tests.push(index),
                None => self.issues.push(Issue { tests: vec![index], ..issue.clone() }),
            }
            self.categories.insert(again.key(), issue.category);
            self.admit(index, inspection);
        }
    }
}
