//! The test asserted, and got another value.

use crate::diagnose::case::Case;
use crate::diagnose::verdict::{Cause, Verdict, code, excerpt};
use crate::model::{FailureKind, Symptom};

pub fn judge(case: &Case) -> Option<Verdict> {
    let Symptom { headline, locator, call, negated, expected, received, .. } = case.symptom;
    if matches!(call.as_deref(), Some("waitForURL" | "wait_for_url")) {
        let title = "The page did not go to the address that the test waits for".to_owned();
        return Some(Verdict::bug(Cause::Value, case.site(), title, 60).because([excerpt(headline)]));
    }
    if case.kind != FailureKind::Failed {
        return None;
    }
    let not = if *negated { "not " } else { "" };
    let difference = match (expected, received) {
        (Some(expected), Some(received)) if expected == received => "The values are in another order".to_owned(),
        (Some(expected), Some(received)) => {
            format!("Expected {not}{}, got {}", code(expected), code(received))
        }
        _ if headline.is_empty() => format!("\"{}\" failed", excerpt(&case.test.title)),
        _ => excerpt(headline).into_owned(),
    };
    let (subject, title, confidence, fact) = match locator {
        Some(locator) => (
            format!("{locator}\n{difference}"),
            format!("{difference} at {}", code(locator)),
            85,
            "The locator finds its element, and the assertion gets another value.",
        ),
        // "Expected true, got false" in two places is two causes.
        None => (
            format!("{}\n{difference}", case.site()),
            difference,
            80,
            "The test reached its assertion and got another value.",
        ),
    };
    Some(Verdict::bug(Cause::Value, subject, title, confidence).because([fact]))
}
