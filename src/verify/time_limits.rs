//! Shortens the wait for a locator that is broken. Without an action time-out, it lasts until the test's own ends.

use crate::inspect::Inspection;
use crate::model::{AttemptStatus, LocatorState, TestResult};

/// What a re-run's limit on actions allows beyond the recorded timings.
const SLACK_MS: u32 = 6000;

/// A limit on actions for tests that sat out their whole time, given how long whole tests are known to take.
pub fn action_limit<'t>(
    failed: impl Iterator<Item = &'t TestResult>,
    known_ms: impl Iterator<Item = u32>,
) -> Option<u32> {
    let timed_out =
        failed.flat_map(TestResult::failed_attempts).filter(|attempt| attempt.status == AttemptStatus::TimedOut);
    let full = timed_out.map(|attempt| attempt.duration_ms).min()?;
    Some((known_ms.max().unwrap_or(0) + SLACK_MS).min(full / 2))
}

/// Whether a test that ran out of a shortened time limit might have passed in its own.
pub fn needs_full_time(test: &TestResult, inspection: &Inspection) -> bool {
    let symptom = &inspection.observation.symptom;
    let timed_out = !symptom.is_matcher() && symptom.headline.to_lowercase().contains("timeout");
    let had_time = inspection
        .passing_ms
        .zip(inspection.until_break_ms)
        .is_some_and(|(passing, waited_from)| test.duration_ms > waited_from + passing + SLACK_MS / 2);
    let is_explained = symptom.locator_state == LocatorState::NotFound && (inspection.repair.is_some() || had_time);
    timed_out && !is_explained
}
