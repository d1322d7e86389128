//! The judgement on one failure.

use std::borrow::Cow;

use crate::model::{Category, Status};

/// A kind of root cause. Its name begins the id of each of its issues.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    Flaky,
    Environment,
    Page,
    Element,
    Value,
    Setup,
    Error,
}

impl Cause {
    pub fn name(self) -> &'static str {
        match self {
            Self::Flaky => "flaky",
            Self::Environment => "environment",
            Self::Page => "page",
            Self::Element => "element",
            Self::Value => "value",
            Self::Setup => "setup",
            Self::Error => "error",
        }
    }
}

/// The judgement on one failure. Failures of one cause, subject and category are one issue.
pub struct Verdict {
    pub cause: Cause,
    /// What tells this root cause from others of its kind.
    pub subject: String,
    pub title: String,
    pub category: Category,
    pub confidence: u8,
    pub facts: Vec<String>,
    pub status: Status,
}

impl Verdict {
    /// The test is right, and the application needs fixing.
    pub fn bug(cause: Cause, subject: String, title: String, confidence: u8) -> Self {
        let (category, status) = (Category::ActualBug, Status::ApplicationBug);
        Self { cause, subject, title, category, confidence, facts: Vec::new(), status }
    }

    /// Any other category, with the reason why there is no fix so far.
    pub fn unfixed(cause: Cause, subject: String, title: String, judged: (Category, u8), reason: &str) -> Self {
        let (category, confidence) = judged;
        let status = Status::NoFix { reason: reason.to_owned() };
        Self { cause, subject, title, category, confidence, facts: Vec::new(), status }
    }

    pub fn because(mut self, facts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.facts.extend(facts.into_iter().map(Into::into));
        self
    }
}

/// A report's text as one line of a title or a fact.
pub fn excerpt(text: &str) -> Cow<'_, str> {
    const LENGTH: usize = 200;
    let line = text.lines().next().unwrap_or_default();
    // Masking comes later and would not know half a secret, so the cut falls between words.
    let cut = line.match_indices(' ').map(|(space, _)| space).find(|space| *space > LENGTH).unwrap_or(line.len());
    if cut == text.len() { text.into() } else { format!("{} …", &line[..cut]).into() }
}

/// An excerpt that is shown as code.
pub fn code(text: &str) -> String {
    match excerpt(text) {
        text if text.is_empty() => "nothing".to_owned(),
        text if text.contains('`') => text.into_owned(),
        text => format!("`{text}`"),
    }
}
