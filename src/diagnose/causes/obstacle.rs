//! The element is there, but a user could not use it: hidden, disabled or covered.

use crate::diagnose::case::Case;
use crate::diagnose::verdict::{Cause, Verdict, code};
use crate::model::{LocatorState, steady_text};

pub fn judge(case: &Case) -> Option<Verdict> {
    let locator = case.symptom.locator.as_deref()?;
    let obstacle = match (case.symptom.obstacle.as_deref(), case.symptom.locator_state) {
        (Some(obstacle), _) => obstacle,
        (None, LocatorState::Hidden) => "element is not visible",
        _ => return None,
    };
    let fact = format!("The locator finds its element, but Playwright reports: {}.", code(obstacle));
    let verdict = match obstacle.strip_suffix(" intercepts pointer events") {
        Some(cover) => {
            // One overlay is one issue, whichever of its children caught the click.
            let cover = cover
                .strip_suffix(" subtree")
                .and_then(|both| both.rsplit_once(" from "))
                .map_or(cover, |(_, root)| root);
            // A bare `<div>` on one page says nothing of a bare `<div>` on another.
            let subject = if cover.contains('=') { steady_text(cover) } else { locator.to_owned() };
            Verdict::bug(Cause::Page, subject, format!("{} covers the page", code(cover)), 70)
        }
        None => {
            let title = format!("{} cannot be used: {obstacle}", code(locator));
            Verdict::bug(Cause::Element, format!("{locator}\n{obstacle}"), title, 70)
        }
    };
    Some(verdict.because([fact]))
}
