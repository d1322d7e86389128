//! What the recorded page says became of the element that a locator meant.

use crate::diagnose::case::Case;
use crate::diagnose::verdict::{Cause, Verdict, code};
use crate::model::{Category, ElementFinding, ElementVerdict, EvidenceSource, LocatorState, steady_text, url_path};

const NOT_HEALED_YET: &str = "Healing was not tried. `testmend fix` tries it.";
const BY_WORDS_ALONE: &str = "No baseline is known, so this rests on the locator's words alone.";
const NEEDS_APPROVAL: &str = "The expected text would have to change, and only a person may approve that.";

pub fn judge(case: &Case) -> Option<Verdict> {
    let element = case.observation.element.as_ref();
    reworded_by_diff(case)
        .or_else(|| element.and_then(|element| Some(by_finding(case, element)?.because(&element.facts))))
}

fn by_finding(case: &Case, element: &ElementFinding) -> Option<Verdict> {
    let locator = code(&element.locator);
    // The same words in two places are two locators to edit, and may mean two elements.
    let subject = format!("{}\n{}", element.locator, element.definition.as_ref().map_or("", |place| &place.file));
    let unfixed = |category, title, reason| {
        Verdict::unfixed(Cause::Element, subject.clone(), title, (category, element.score), reason)
    };
    let bug = |title| Verdict::bug(Cause::Element, element.locator.clone(), title, element.score);
    // No locator tells the meant element from the other matches, so a user cannot either.
    let has_twin = case.symptom.locator_state == LocatorState::Ambiguous
        && element.alternatives.first().is_none_or(|best| best.score < element.score);
    Some(match element.verdict {
        ElementVerdict::Restructured | ElementVerdict::Redesigned if has_twin => {
            bug(format!("The element of {locator} is on the page more than once"))
                .because(["Nothing but their position tells the copies apart."])
        }
        ElementVerdict::Restructured if case.symptom.locator_state == LocatorState::Ambiguous => {
            unfixed(Category::TestOutdated, format!("{locator} now finds other elements too"), NOT_HEALED_YET)
        }
        ElementVerdict::Restructured => {
            unfixed(Category::TestOutdated, format!("{locator} is out of date: the markup changed"), NOT_HEALED_YET)
        }
        ElementVerdict::Redesigned => unfixed(
            Category::UiChange,
            format!("The element of {locator} has a new wording, role or place"),
            NOT_HEALED_YET,
        ),
        ElementVerdict::AssertedTextReworded => {
            let verdict =
                unfixed(Category::UiChange, format!("The text that {locator} checks was reworded"), NEEDS_APPROVAL);
            Verdict { cause: Cause::Value, ..verdict }
        }
        ElementVerdict::ValueChanged => {
            Verdict { cause: Cause::Value, ..bug(format!("The value that {locator} relies on is different")) }
        }
        ElementVerdict::Gone => {
            let is_guess = element.source == EvidenceSource::LocatorWords;
            bug(format!("The element of {locator} is gone")).because(is_guess.then_some(BY_WORDS_ALONE))
        }
        ElementVerdict::CameLate => {
            let reason =
                "The locator is right. Make the page faster, or have the test wait for what the element depends on.";
            unfixed(Category::Unstable, format!("The element of {locator} came late"), reason)
        }
        ElementVerdict::UnexpectedPage => {
            let path = case.observation.url.as_deref().map_or("an unknown address", url_path);
            let title = format!("The test ended up on a login or error page, at {}", code(path));
            Verdict::bug(Cause::Page, steady_text(path), title, element.score)
        }
        ElementVerdict::AbsenceCheck if case.symptom.locator_state != LocatorState::Ambiguous => {
            Verdict { cause: Cause::Value, confidence: 85, ..bug(format!("{locator} is there, and should not be")) }
        }
        ElementVerdict::AbsenceCheck | ElementVerdict::Present | ElementVerdict::Undecided => return None,
    })
}

fn reworded_by_diff(case: &Case) -> Option<Verdict> {
    let file = case.observation.reworded_in.as_ref()?;
    let (expected, received) = (case.symptom.expected.as_deref()?, case.symptom.received.as_deref()?);
    // A diff that turns one price into another is the bug itself.
    let digits = |text: &str| text.chars().filter(|letter| letter.is_numeric()).collect::<String>();
    let verdict = case.observation.element.as_ref().map(|element| element.verdict);
    if digits(expected) != digits(received)
        || matches!(verdict, Some(ElementVerdict::ValueChanged | ElementVerdict::UnexpectedPage))
    {
        return None;
    }
    let subject = format!("{expected}\n{received}");
    let title = format!("{} was reworded to {}", code(expected), code(received));
    let fact = format!("The application's diff makes this very change in {file}.");
    Some(Verdict::unfixed(Cause::Value, subject, title, (Category::UiChange, 85), NEEDS_APPROVAL).because([fact]))
}
