//! All the evidence on one failure.

use std::collections::BTreeSet;

use super::noise::{Clue, weigh};
use crate::model::{
    Attempt, AttemptStatus, FailureKind, Location, LocatorState, Observation, Symptom, TestError, TestIndex, TestResult,
};

/// How assertion libraries name their errors or begin their messages, in lower case.
const ASSERTION_WORDS: &[&str] =
    &["assert", "comparisonfailure", "expectation", "multiplefailures", "expected", "did not raise", "xunit.sdk"];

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

    fn got_another_value(&self) -> bool {
        let Symptom { locator_state, call, headline, .. } = self.symptom;
        if matches!(locator_state, LocatorState::NotFound | LocatorState::Ambiguous | LocatorState::WrongKind) {
            return false;
        }
        if call.is_some() {
            return self.symptom.is_matcher();
        }
        // pytest and Jest report any exception as a failure, so its name decides.
        let name = headline.split_once(':').map_or(headline.as_str(), |(name, _)| name);
        let names = [self.exception(), name].map(|name| name.to_ascii_lowercase().replace("unexpected", ""));
        if names.iter().any(|name| ASSERTION_WORDS.iter().any(|word| name.contains(word))) {
            return true;
        }
        let threw = names.iter().any(|name| name.ends_with("error") || name.ends_with("exception"));
        !threw && !self.is_playwright() && self.attempt.is_some_and(|attempt| attempt.status == AttemptStatus::Failed)
    }
}

/// What the report alone says of a failed test.
pub fn observe_report(index: TestIndex, test: &TestResult) -> Observation {
    let attempt = test.attempts.iter().rposition(|attempt| attempt.status.is_failure()).unwrap_or(0);
    let symptom = test.attempts.get(attempt).map(Symptom::of).unwrap_or_default();
    Observation { test: index, attempt, symptom, signals: Vec::new(), url: None, element: None, reworded_in: None }
}
