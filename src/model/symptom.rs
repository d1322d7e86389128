//! What a failure's error text says happened.

use super::Attempt;

/// What a failure's error text says happened.
#[derive(Clone, Debug, Default)]
pub struct Symptom {
    /// The position in [`Attempt::errors`] of the error that says most.
    pub error: usize,
    /// The locator as Playwright prints it, such as `getByRole('button', { name: 'Pay' })`.
    pub locator: Option<String>,
    /// The action or matcher, such as `click` or `toBeVisible`.
    pub call: Option<String>,
    /// Whether the matcher came after `.not`.
    pub negated: bool,
    pub expected: Option<String>,
    pub received: Option<String>,
    pub locator_state: LocatorState,
}

/// What the locator found, by the call log.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LocatorState {
    /// No locator is involved, or the log does not say.
    #[default]
    Unknown,
    NotFound,
    /// A strict-mode violation.
    Ambiguous,
    /// An element that the action cannot work on, such as `fill` on a `<div>`.
    WrongKind,
    Hidden,
    /// Disabled, read-only, covered or still moving.
    NotActionable,
    /// It found its element, and the assertion got another value.
    Resolved,
}

impl Symptom {
    pub fn of(_attempt: &Attempt) -> Self {
        Self::default()
    }
}
