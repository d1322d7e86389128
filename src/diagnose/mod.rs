//! Gives each failure a category, and groups failures by root cause.

use std::collections::BTreeSet;

use crate::model::{Issue, Observation, Run};

/// `green_noise` holds the `Signal::key` of everything that passing tests were seen to give, and is `None` where no
/// passing trace was ever read.
pub fn diagnose(_run: &Run, _observations: &[Observation], _green_noise: Option<&BTreeSet<String>>) -> Vec<Issue> {
    Vec::new()
}

/// The environmental cause that most of the run failed on, if there is one. Nothing is healed then.
pub fn outage(_run: &Run, _issues: &[Issue]) -> Option<String> {
    None
}
