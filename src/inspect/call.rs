//! What a call wants of its locator.

use crate::identify::{Need, TextUse, links, shown_texts_of, texts_of};
use crate::locator::{Locator, Step};
use crate::model::{Location, Symptom};
use crate::trace::Action;

/// A Playwright call that uses a locator.
#[derive(Clone, Debug)]
pub struct Call {
    pub locator: Locator,
    /// The frames that lie in the workspace, innermost first.
    pub stack: Vec<Location>,
    pub need: Need,
    pub check: Option<Check>,
}

/// What an assertion, or a wait, is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    Presence,
    Absence,
    Count,
    Text,
    /// A value, class, attribute or state.
    Property,
}

impl Call {
    pub fn from_trace(action: &Action, stack: Vec<Location>) -> Option<Self> {
        let check = match (&action.expectation, action.wait_state.as_deref()) {
            (Some(expectation), _) => {
                Some(Check::of(&expectation.expression, expectation.negated, expectation.expected_number == Some(0)))
            }
            (None, Some("hidden" | "detached")) => Some(Check::Absence),
            (None, _) => action.method.starts_with("waitFor").then_some(Check::Presence),
        };
        Some(Self { locator: action.locator.clone()?, stack, need: need_of(&action.method, check), check })
    }

    pub fn from_symptom(symptom: &Symptom, stack: Vec<Location>, log: &str) -> Option<Self> {
        let name = symptom.call.as_deref().unwrap_or_default();
        let check = match name {
            _ if symptom.is_matcher() => {
                Some(Check::of(name, symptom.negated, symptom.expected.as_deref() == Some("0")))
            }
            _ if !name.starts_with("waitFor") => None,
            _ if log.contains(" to be hidden") || log.contains(" to be detached") => Some(Check::Absence),
            _ => Some(Check::Presence),
        };
        let locator = Locator::from_source(symptom.locator.as_deref()?).ok()?;
        Some(Self { locator, stack, need: need_of(name, check), check })
    }

    /// The wording by which the last link chooses its element.
    pub fn wording(&self) -> Vec<String> {
        links(&self.locator).pop().map(|link| texts_of(&self.locator.steps[link])).unwrap_or_default()
    }

    /// Whether the locator's own text is the thing asserted, as in `expect(getByText('Total: 40')).toBeVisible()`.
    pub fn asserts_its_wording(&self) -> bool {
        let is_worded =
            links(&self.locator).pop().is_some_and(|link| !shown_texts_of(&self.locator.steps[link]).is_empty());
        matches!(self.check, Some(Check::Presence | Check::Count)) && is_worded
    }

    /// Whether it asserts that some text is on the screen, rather than that an element has that name.
    pub fn asserts_shown_text(&self) -> bool {
        let first_step = links(&self.locator).pop().map(|link| &self.locator.steps[link.start]);
        self.asserts_its_wording() && matches!(first_step, Some(Step::Text(_)))
    }

    pub fn text_use(&self) -> TextUse {
        match self.check {
            _ if self.asserts_its_wording() => TextUse::Keep,
            Some(Check::Text) => TextUse::Forbid,
            Some(Check::Presence | Check::Count) => TextUse::Avoid,
            Some(Check::Property | Check::Absence) | None => TextUse::Free,
        }
    }
}

impl Check {
    /// Traces write `to.be.visible` where messages write `toBeVisible`.
    fn of(matcher: &str, negated: bool, expects_none: bool) -> Self {
        let matcher = matcher.replace('.', "").to_lowercase();
        let is_present = |is_shown: bool| if is_shown != negated { Self::Presence } else { Self::Absence };
        match matcher.as_str() {
            "tobevisible" | "tobeattached" | "tobeinviewport" => is_present(true),
            "tobehidden" | "tobedetached" => is_present(false),
            "tohavecount" if expects_none != negated => Self::Absence,
            "tohavecount" => Self::Count,
            _ if matcher.contains("text") || matcher.contains("aria") || matcher.contains("accessible") => Self::Text,
            _ => Self::Property,
        }
    }
}

fn need_of(method: &str, check: Option<Check>) -> Need {
    match method {
        _ if check.is_some() => Need::Look,
        "fill" | "clear" | "type" | "pressSequentially" | "inputValue" => Need::Fill,
        "check" | "uncheck" | "setChecked" => Need::Check,
        "selectOption" => Need::Select,
        "setInputFiles" => Need::Upload,
        "click" | "dblclick" | "tap" | "hover" | "press" | "focus" => Need::Click,
        _ => Need::Look,
    }
}
