//! Compares the run with earlier ones, and remembers it.

use super::Context;
use crate::diagnose::history::{Entry, History};
use crate::model::{Findings, TestResult};

/// Compares the run with earlier ones, and remembers it. Trouble with the state is a note, since the verdict stands.
pub fn record(context: &Context, findings: &mut Findings) {
    let Context { store, masker, ci, .. } = context;
    let may_learn = store.is_enabled() && !findings.run.tests.is_empty() && store.may_learn();
    if !may_learn && (!store.is_enabled() || findings.issues.is_empty()) {
        return;
    }
    let entry = Entry::new(findings, ci.run_id.as_deref(), jiff::Timestamp::now());
    let compare = || store.read::<History>().map(|mut history| history.add(&entry, masker));
    let (comparison, trouble) =
        match may_learn.then(|| store.update(|history: &mut History| history.add(&entry, masker))) {
            Some(Ok(comparison)) => (Some(comparison), None),
            // A token that cannot write can still read. A shard's usually cannot, and the last job records the run.
            Some(Err(error)) => (compare().ok(), (!context.is_shard_job()).then_some(error)),
            None => compare().map_or_else(|error| (None, Some(error)), |comparison| (Some(comparison), None)),
        };
    findings.notes.extend(trouble.map(|error| format!("The history of the tests is not up to date: {error:#}")));
    let Some(comparison) = comparison else { return };
    for (issue, trend) in findings.issues.iter_mut().zip(comparison.trends) {
        issue.trend = trend;
    }
    // A healed test also passes on its heal branch, where nothing is fixed yet.
    if may_learn {
        findings.recovered = comparison.recovered;
    }
}

/// The last commit of a trusted branch at which one of these tests passed.
pub fn last_green_commit(context: &Context, tests: &[&TestResult]) -> Option<String> {
    // `record` tells the user about state that cannot be read.
    let history: History = context.store.read().ok()?;
    tests.iter().find_map(|test| history.last_green_commit(test)).map(str::to_owned)
}
