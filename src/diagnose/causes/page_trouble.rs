//! The page threw, or got an error response.

use itertools::Itertools;

use crate::diagnose::case::Case;
use crate::diagnose::noise::{Clue, Weight};
use crate::diagnose::verdict::{Cause, Verdict, excerpt};
use crate::model::{Category, Signal};

const SHOWN_CLUES: usize = 3;

pub fn judge(case: &Case) -> Option<Verdict> {
    let clue = case.clues.first().filter(|clue| clue.weight == Weight::Decisive)?;
    Some(blame(case, clue, if clue.is_new { 95 } else { 75 }))
}

/// Lists the lesser signals beside a verdict, and lets a new one decide where nothing else does.
pub fn add_clues(case: &Case, verdict: Verdict) -> Verdict {
    let is_open = verdict.category == Category::Miscellaneous && matches!(verdict.cause, Cause::Element | Cause::Error);
    let mut verdict = match case.clues.first() {
        None => return verdict,
        Some(clue) if is_open && clue.is_new && !matches!(clue.signal, Signal::RequestFailed { .. }) => {
            blame(case, clue, 60)
        }
        Some(_) => verdict,
    };
    let unsaid =
        case.clues.iter().map(Clue::fact).unique().take(SHOWN_CLUES).filter(|fact| !verdict.facts.contains(fact));
    let unsaid: Vec<_> = unsaid.collect();
    verdict.facts.extend(unsaid);
    verdict
}

fn blame(case: &Case, clue: &Clue, confidence: u8) -> Verdict {
    let title = excerpt(&clue.signal.to_string()).into_owned();
    let effect = format!("The test then stopped at: {}", excerpt(&case.symptom.headline));
    Verdict::bug(Cause::Page, clue.signal.key(), title, confidence).because([clue.fact(), effect])
}
