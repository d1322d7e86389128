//! Finds the passes of a failed test in other projects, legs and repeats.

use rustc_hash::FxHashMap;

use crate::model::{Outcome, Run, TestResult};

type Name<'a> = (&'a str, Option<&'a str>, &'a [String]);

/// The passes of each failed test.
pub struct Siblings<'a>(FxHashMap<Name<'a>, Vec<&'a TestResult>>);

impl<'a> Siblings<'a> {
    pub fn of(run: &'a Run, failures: impl Iterator<Item = &'a TestResult>) -> Self {
        let mut passes: FxHashMap<_, Vec<_>> = failures.filter_map(name).map(|name| (name, Vec::new())).collect();
        if !passes.is_empty() {
            for test in run.tests.iter().filter(|test| test.outcome == Outcome::Passed) {
                if let Some(found) = name(test).and_then(|name| passes.get_mut(&name)) {
                    found.push(test);
                }
            }
        }
        Self(passes)
    }

    pub fn passing(&self, test: &'a TestResult) -> &[&'a TestResult] {
        name(test).and_then(|name| self.0.get(&name)).map_or(&[], Vec::as_slice)
    }
}

/// What a test is called in every project and leg, if it can run more than once.
fn name(test: &TestResult) -> Option<Name<'_>> {
    let suite = &*test.suite;
    let may_repeat = suite.playwright.is_some() || suite.project.is_some() || suite.leg.is_some();
    may_repeat.then_some((&test.title, suite.file.as_deref(), &suite.titles))
}
