//! Chooses the tests of a re-run.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::model::{PlaywrightSetup, Run, TestResult};
use crate::runner::Selection;
use crate::source::TestUse;

/// The tests to run under each Playwright configuration.
pub type Selections = BTreeMap<Arc<PlaywrightSetup>, Selection>;

/// Selects exactly these tests, in their own projects. `line_of` gives a test's line, if it can be relied on.
pub fn selection_of<'t>(
    tests: impl IntoIterator<Item = &'t TestResult>,
    line_of: impl Fn(&str, u32) -> Option<u32>,
) -> Selections {
    let mut selections = Selections::new();
    let mut has_unnamed_project = BTreeSet::new();
    for test in tests {
        let (Some(setup), Some(file)) = (&test.suite.playwright, &test.suite.file) else { continue };
        // Shards that ran on different machines still share a configuration.
        let setup = selections.keys().find(|known| known.config_file == setup.config_file).unwrap_or(setup).clone();
        let selection = selections.entry(setup.clone()).or_default();
        let line = Some(test.line).filter(|line| *line > 0).and_then(|line| line_of(file, line));
        selection.places.insert((file.clone(), line));
        match test.suite.project.as_ref().filter(|project| !project.is_empty()) {
            Some(project) => selection.projects.insert(project.clone()),
            None => has_unnamed_project.insert(setup),
        };
    }
    for setup in has_unnamed_project {
        selections.entry(setup).or_default().projects.clear();
    }
    selections
}

/// Selects these tests, and the `users` of an edit. Users that another shard ran are run in every project that the
/// run chose.
pub fn selection_with_users<'t>(
    run: &'t Run,
    tests: impl IntoIterator<Item = &'t TestResult>,
    users: &[TestUse],
    line_of: impl Fn(&str, u32) -> Option<u32>,
) -> Selections {
    let mut selections = selection_of(tests.into_iter().chain(results_of(run, users)), &line_of);
    for TestUse { file, line } in users {
        let nearness = |setup: &PlaywrightSetup| {
            let config = setup.config_file.as_deref().unwrap_or_default();
            file.bytes().zip(config.bytes()).take_while(|(one, other)| one == other).count()
        };
        let Some((setup, selection)) = selections.iter_mut().max_by_key(|(setup, _)| nearness(setup)) else { break };
        selection.places.insert((file.clone(), line.and_then(|line| line_of(file, line))));
        if let Some(projects) = setup.chosen_projects.as_ref().filter(|_| !run.absent_shards.is_empty()) {
            selection.projects = projects.iter().cloned().collect();
        }
    }
    selections
}

/// What the run holds of these users.
pub(super) fn results_of<'t>(run: &'t Run, users: &[TestUse]) -> impl Iterator<Item = &'t TestResult> {
    run.tests.iter().filter(|test| users.iter().any(|user| user.covers(test)))
}
