//! One file for each cause of failure. The first that recognises a failure decides it.

mod element;
mod environment;
mod exception;
mod flaky;
mod obstacle;
mod page_trouble;
mod setup;
mod snapshot;
mod unfound;
mod wrong_value;

use super::case::Case;
use super::verdict::Verdict;

/// Whatever speaks against healing comes before `element`, the only one that calls a test outdated.
const CAUSES: &[fn(&Case) -> Option<Verdict>] = &[
    flaky::judge,
    environment::judge,
    page_trouble::judge,
    element::judge,
    obstacle::judge,
    unfound::judge,
    snapshot::judge,
    setup::judge,
    wrong_value::judge,
];

pub fn judge(case: &Case) -> Verdict {
    let verdict = CAUSES.iter().find_map(|judge| judge(case)).unwrap_or_else(|| exception::judge(case));
    page_trouble::add_clues(case, verdict)
}
