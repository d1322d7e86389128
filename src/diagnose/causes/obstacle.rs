//! The element is there, but a user could not use it: hidden, disabled or covered.

use crate::diagnose::case::Case;
use crate::diagnose::verdict::{Cause, Verdict, excerpt};
use crate::model::{LocatorState, steady_text};

pub fn judge(case: &Case) -> Option<Verdict> {
    let locator = case.symptom.locator.as_deref()?;
    let obstacle = match (case.symptom.obstacle.as_deref(), case.symptom.locator_state) {
        (Some(obstacle), _) => obstacle,
        (None, LocatorState::Hidden) => "element is not visible",
        _ => return None,
    };
    let fact = format!("The locator finds its element, but Playwright reports: {}.", excerpt(obstacle));
    let verdict = match obstacle.strip_suffix(" intercepts pointer events") {
        Some(cover) => {
            // One overlay is one issue, whichever of its children caught the click.
            let cover = cover
                .strip_suffix(" subtree")
                .and_then(|both| both.rsplit_once(" from "))
                .map_or(cover, |(_, root)| root);
            Verdict::bug(Cause::Page, steady_text(cover), format!("{} covers the page", excerpt(cover)), 70)
        }
        None => {
            let title = format!("{} cannot be used: {obstacle}", excerpt(locator));
            Verdict::bug(Cause::Element, format!("{locator}\n{obstacle}"), title, 70)
        }
    };
    Some(verdict.because([fact]))
}
