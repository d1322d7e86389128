//! Gives each failure a category, and groups failures by root cause.

mod case;
mod causes;
mod grouping;
pub mod history;
mod noise;
mod siblings;
mod verdict;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use self::case::Case;
use self::grouping::Groups;
pub use self::grouping::join_by_fixes;
pub use self::history::{FlakyTest, History};
use self::siblings::Siblings;
use self::verdict::Cause;
use crate::model::{Issue, Observation, Outcome, Run};

/// Puts every failed or flaky test into exactly one issue. Bugs come first, and larger issues before smaller ones.
///
/// `green_noise` holds the `Signal::key` of everything that passing tests were seen to give, and is `None` where no
/// passing trace was ever read.
pub fn diagnose<'a>(
    run: &Run,
    observations: impl IntoIterator<Item = &'a Observation>,
    green_noise: Option<&BTreeSet<String>>,
) -> Vec<Issue> {
    let observed: FxHashMap<_, _> =
        observations.into_iter().map(|observation| (observation.test, observation)).collect();
    let failures = || run.tests.iter().enumerate().filter(|(_, test)| test.outcome >= Outcome::Flaky);
    let siblings = Siblings::of(run, failures().map(|(_, test)| test));
    let mut groups = Groups::default();
    for (index, test) in failures() {
        let unobserved;
        let observation = match observed.get(&index) {
            Some(observation) => observation,
            None => {
                unobserved = case::observe_report(index, test);
                &unobserved
            }
        };
        let case = Case::new(test, observation, siblings.passing(test), green_noise);
        groups.add(&case, causes::judge(&case));
    }
    groups.into_issues()
}

/// Whether the browser, the network or the machine failed.
pub fn is_environmental(issue: &Issue) -> bool {
    issue.id.starts_with(Cause::Environment.name())
}

/// The environmental cause that most of the run failed on, if there is one. Nothing is healed then.
pub fn outage(run: &Run, issues: &[Issue]) -> Option<String> {
    let environmental = issues.iter().filter(|issue| is_environmental(issue));
    let largest = environmental.max_by_key(|issue| issue.tests.len())?;
    let totals = run.totals();
    let (failed, ran) = (largest.tests.len(), totals.tests - totals.skipped);
    (failed * 2 > ran)
        .then(|| format!("{}: {failed} of {ran} tests failed on this, so nothing is healed.", largest.title))
}
