//! All the evidence on one failure.

use std::collections::BTreeSet;

use super::noise::{Clue, weigh};
use crate::model::{
    Attempt, AttemptStatus, FailureKind, Location, LocatorState, Observation, Symptom, TestError, TestIndex, TestResult,
};

/// How assertion libraries name their errors or begin their messages, in lower case.
const ASSERTION_WORDS: &[&str] =
    &["assert", "comparisonfailure", "expectation", "multiplefailures", "expected", "did not raise", "xunit.sdk"];

/// How Selenium, Cypress, Capybara and Testing Library say that an element is missing.
const MISSING_ELEMENT: &[&str] = &[
    "NoSuchElementException: Message",
    "no such element",
    "Unable to locate element",
    "Expected to find element",
    "ElementNotFound",
    "Unable to find an ",
];

/// All the evidence on one failure.
pub struct Case<'a> {
    pub test: &'a TestResult,
    pub observation: &'a Observation,
    pub symptom: &'a Symptom,
    pub attempt: Option<&'a Attempt>,
    pub error: Option<&'a TestError>,
    /// The same test's passes in this run: other projects, legs and repeats.
    pub passing: &'a [&'a TestResult],
    /// The page's signals that are more than noise, gravest first.
    pub clues: Vec<Clue<'a>>,
    pub kind: FailureKind,
}

impl<'a> Case<'a> {
    pub fn new(
        test: &'a TestResult,
        observation: &'a Observation,
        passing: &'a [&'a TestResult],
        green_noise: Option<&BTreeSet<String>>,
    ) -> Self {
        let symptom = &observation.symptom;
        let attempt = test.attempts.get(observation.attempt);
        let error = attempt.and_then(|attempt| attempt.errors.get(symptom.error));
        let clues = weigh(observation, green_noise);
        let mut case = Self { test, observation, symptom, attempt, error, passing, clues, kind: FailureKind::Broke };
        if case.got_another_value() {
            case.kind = FailureKind::Failed;
        }
        case
    }

    /// The exception's type, where the report names it.
    pub fn exception(&self) -> &'a str {
        self.error.and_then(|error| error.kind.as_deref()).unwrap_or_default()
    }

    pub fn details(&self) -> &'a str {
        self.error.map_or("", |error| &error.details)
    }

    pub fn is_playwright(&self) -> bool {
        self.test.suite.playwright.is_some()
    }

    /// The innermost frame in the workspace.
    pub fn frame(&self) -> Option<&'a Location> {
        self.error?.stack.first()
    }

    /// The failing line, or else where the test is declared.
    pub fn location(&self) -> Option<Location> {
        let declared = || Some(Location { file: self.test.suite.file.clone()?, line: self.test.line, column: 0 });
        self.frame().cloned().or_else(declared)
    }

    /// Tells one failing statement from another. Without a stack, each test counts as one.
    pub fn site(&self) -> String {
        match self.frame() {
            Some(frame) => frame.to_string(),
            None => format!("{}\n{}", self.test.suite.file.as_deref().unwrap_or_default(), self.test.full_title()),
        }
    }

    /// Whether the error says of itself that it is an assertion's.
    pub fn is_assertion(&self) -> bool {
        if self.symptom.call.is_some() {
            return self.symptom.is_matcher();
        }
        let asserts = |name: &String| ASSERTION_WORDS.iter().any(|word| name.replace("unexpected", "").contains(word));
        self.error_names().iter().any(asserts)
    }

    /// Whether a tool without Playwright's call log says that an element is missing.
    pub fn lost_an_element(&self) -> bool {
        self.symptom.locator.is_none() && MISSING_ELEMENT.iter().any(|phrase| self.symptom.headline.contains(phrase))
    }

    pub fn timed_out(&self) -> bool {
        let says_so = |text: &str| {
            let lower = text.to_ascii_lowercase();
            lower.contains("timeout") || lower.contains("timed out")
        };
        self.has_status(AttemptStatus::TimedOut) || says_so(self.exception()) || says_so(&self.symptom.headline)
    }

    fn has_status(&self, status: AttemptStatus) -> bool {
        self.attempt.is_some_and(|attempt| attempt.status == status)
    }

    /// The error's type and the start of its message, in lower case.
    fn error_names(&self) -> [String; 2] {
        let headline = &self.symptom.headline;
        [self.exception(), headline.split_once(':').map_or(headline, |(name, _)| name)].map(str::to_ascii_lowercase)
    }

    fn got_another_value(&self) -> bool {
        use LocatorState::{Ambiguous, NotFound, WrongKind};
        if matches!(self.symptom.locator_state, NotFound | Ambiguous | WrongKind) || self.lost_an_element() {
            return false;
        }
        // pytest and Jest report any exception as a `<failure>`, so its name decides.
        let threw = || self.error_names().iter().any(|name| name.ends_with("error") || name.ends_with("exception"));
        let is_plain_failure =
            self.has_status(AttemptStatus::Failed) && !self.is_playwright() && self.symptom.call.is_none();
        self.is_assertion() || (is_plain_failure && !threw() && !self.timed_out())
    }
}

/// What the report alone says of a failed test.
pub fn observe_report(index: TestIndex, test: &TestResult) -> Observation {
    let attempt = test.attempts.iter().rposition(|attempt| attempt.status.is_failure()).unwrap_or(0);
    let symptom = test.attempts.get(attempt).map(Symptom::of).unwrap_or_default();
    Observation { test: index, attempt, symptom, signals: Vec::new(), url: None, element: None, reworded_in: None }
}
