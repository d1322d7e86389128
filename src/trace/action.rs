//! A call to the browser.

use crate::locator::Locator;
use crate::model::Location;

/// A call to the browser, as the trace recorded it.
#[derive(Clone, Debug, Default)]
pub struct Action {
    /// The protocol's name: `click`, `fill`, `expect`, `goto`, `waitForSelector`, `queryCount`.
    pub method: String,
    pub locator: Option<Locator>,
    pub expectation: Option<Expectation>,
    /// What `waitFor` waits for: `visible`, `hidden`, `attached` or `detached`.
    pub wait_state: Option<String>,
    /// The text filled or typed. It may be a password.
    pub typed: Option<String>,
    /// Where `goto` goes, as written.
    pub url: Option<String>,
    /// Innermost first, with paths as recorded.
    pub stack: Vec<Location>,
    pub start_ms: f64,
    pub end_ms: Option<f64>,
    /// The message that the test saw, without colours. The test may have caught it.
    pub error: Option<String>,
    /// Whether the call was still waiting when the test ended, as on the test's own time-out.
    pub was_cut_off: bool,
    pub log: Vec<String>,
    /// Its place in [`super::Trace::actions`].
    pub index: usize,
    pub(super) recording: Recording,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Expectation {
    /// Such as `to.be.visible` or `to.have.text`.
    pub expression: String,
    pub negated: bool,
    /// What `toHaveCount` expects.
    pub expected_number: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Before,
    /// When the target had been found: just before the input, or for a call without input, at its end.
    Acting,
    After,
}

/// What ties an action to the rest of the trace.
#[derive(Clone, Debug, Default)]
pub(super) struct Recording {
    pub call_id: String,
    /// The test runner's step for this call.
    pub step_id: String,
    pub page_id: Option<String>,
    /// Whether it is a call on an element, by locator or by handle.
    pub has_target: bool,
    /// Indices of the snapshots of all frames, in order.
    pub snapshots: Vec<usize>,
    /// The target's left, top, width and height in the viewport.
    pub input_box: Option<[f32; 4]>,
}
