//! The failures for which no other element may be looked for.

use super::call::Check;
use super::scene::{Memory, Scene};
use crate::identify::{self, Comparison, Outline, View};
use crate::model::{ElementVerdict, LocatorState, Symptom};

/// A page that shows less than this share of its old texts is another page.
const ANOTHER_PAGE: f32 = 0.1;

/// The verdict, its score and the fact behind it.
pub fn rule_out(
    scene: &Scene,
    view: &View,
    symptom: &Symptom,
    recollection: Option<&(&Memory, Comparison)>,
) -> Option<(ElementVerdict, u8, Option<String>)> {
    let fact = |text: &str| Some(text.to_owned());
    let finds_nothing = view.find(&scene.call.locator).is_some_and(|found| found.is_empty());
    if scene.call.check == Some(Check::Absence) {
        return Some((ElementVerdict::AbsenceCheck, 90, fact("A check for absence is never healed.")));
    }
    match symptom.locator_state {
        LocatorState::NotFound if scene.came_late => {
            return Some((
                ElementVerdict::CameLate,
                85,
                fact("The locator finds its element just after the call gave up."),
            ));
        }
        LocatorState::Resolved | LocatorState::NotActionable | LocatorState::Unknown if !finds_nothing => {
            return Some((ElementVerdict::Present, 90, None));
        }
        LocatorState::Hidden if recollection.is_none() => return Some((ElementVerdict::Present, 70, None)),
        _ => {}
    }
    Some((ElementVerdict::UnexpectedPage, 85, Some(unexpected_page(scene, view, recollection)?)))
}

fn unexpected_page(scene: &Scene, view: &View, recollection: Option<&(&Memory, Comparison)>) -> Option<String> {
    let own = recollection.filter(|(memory, _)| memory.is_own);
    let surviving = own.and_then(|(_, comparison)| comparison.surviving_text());
    let is_known_page = surviving.is_some_and(|share| share >= 0.5);
    let url = view.page.url().unwrap_or_default();
    if let Some(status) = scene.document_status.filter(|status| *status >= 400 && !is_known_page) {
        return Some(format!("The page was answered with status {status}."));
    }
    if url.starts_with("chrome-error:") {
        return Some("The browser could not load the page.".to_owned());
    }
    let asks_password =
        |outline: &Outline| outline.nodes.iter().any(|node| node.attribute("type") == "password" && !node.hidden);
    let expected_sign_in = match own {
        Some((memory, _)) => is_known_page || asks_password(&memory.parts.outline),
        None => scene.went_to_sign_in || !identify::is_about_signing_in(url),
    };
    if asks_password(view.outline()) && !expected_sign_in {
        return Some("The page asks for a password, and the test was not on its way to sign in.".to_owned());
    }
    surviving
        .filter(|share| *share < ANOTHER_PAGE && !scene.may_be_stale)
        .map(|_| "The page shows almost nothing of what it showed when the test passed.".to_owned())
}
