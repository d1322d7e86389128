//! A locator failed, and the evidence does not say whether the test or the application is wrong.

use crate::diagnose::case::Case;
use crate::diagnose::verdict::{Cause, Verdict, code, excerpt};
use crate::model::{Category, EvidenceSource, LocatorState};

pub fn judge(case: &Case) -> Option<Verdict> {
    let headline = &case.symptom.headline;
    let (subject, title) = match &case.symptom.locator {
        Some(locator) => {
            let problem = match case.symptom.locator_state {
                LocatorState::NotFound => "finds nothing",
                LocatorState::Ambiguous => "finds several elements",
                LocatorState::WrongKind => "finds an element of the wrong kind",
                _ => return None,
            };
            (locator, format!("{} {problem}", code(locator)))
        }
        None if case.lost_an_element() => (headline, excerpt(headline).into_owned()),
        None => return None,
    };
    let element = case.observation.element.as_ref();
    let reason = match element {
        Some(element) if element.source <= EvidenceSource::Replay => {
            "No element is clearly the one that the test meant. `testmend review` can confirm a candidate."
        }
        Some(_) => "The page does not show which element the test meant. A baseline from a passing trace would.",
        None if case.symptom.locator.is_some() => {
            "No page was recorded. Set Playwright's `trace` to `retain-on-failure`."
        }
        None => "The report holds no page, so a stale locator cannot be told from a missing element.",
    };
    let verdict = Verdict::unfixed(Cause::Element, subject.clone(), title, (Category::Miscellaneous, 40), reason);
    Some(verdict.because([excerpt(headline)]).because(element.iter().flat_map(|element| &element.facts)))
}
