//! Which calls failed the test. A call can also fail harmlessly: caught by the test, or tried again by `toPass`.

use rustc_hash::FxHashMap;

use super::{Action, Trace};
use crate::model::Location;

/// What the test runner recorded. It is empty for a trace that was started by hand.
#[derive(Default)]
pub(super) struct TestLog {
    pub steps: Vec<Step>,
    /// The errors that failed the test, and where each was thrown.
    pub errors: Vec<(String, Option<Location>)>,
    /// When the test's body ended and its clean-up began.
    pub end_ms: Option<f64>,
}

pub(super) struct Step {
    pub id: String,
    pub is_soft: bool,
    /// Whether it is a statement of the test or one of its hooks, rather than a part of another step.
    pub is_outermost: bool,
    pub start_ms: f64,
    pub stack: Vec<Location>,
    pub error: Option<String>,
}

impl TestLog {
    /// Playwright 1.40 does not list the test's errors. They are those of soft assertions and of the last step.
    pub fn infer_errors(&mut self) {
        let end = self.end_ms.unwrap_or(f64::MAX);
        let last = self.steps.iter().rfind(|step| step.is_outermost && step.start_ms < end);
        let failed = self.steps.iter().filter(|step| step.is_soft).chain(last.filter(|step| !step.is_soft));
        self.errors = failed.filter_map(|step| Some((step.error.clone()?, step.stack.first().cloned()))).collect();
    }

    /// Adds what only the runner knows to the browser's calls.
    pub fn complete(&self, actions: &mut [Action]) {
        let mut steps: FxHashMap<&str, _> =
            self.steps.iter().map(|step| (&*step.id, (Some(&step.stack), step.error.as_ref()))).collect();
        // Where one step made several calls, its error is that of the last.
        for action in actions.iter_mut().rev() {
            let is_pending = |end: f64| action.start_ms < end && action.end_ms.is_none_or(|own| own > end);
            let is_unfinished = action.end_ms.is_none() || action.error.is_some();
            action.was_cut_off = is_unfinished && self.end_ms.map_or(action.end_ms.is_none(), is_pending);
            let Some((stack, error)) = steps.get_mut(&*action.recording.step_id) else { continue };
            if let Some(stack) = stack.take_if(|_| action.stack.is_empty()) {
                action.stack = stack.clone();
            }
            if let Some(error) = error.take_if(|_| is_unfinished) {
                action.error = Some(error.clone());
            }
        }
    }
}

impl Trace {
    /// The call at which the test stopped; failing that, a soft assertion or a call in its clean-up that failed.
    pub fn failed_action(&self) -> Option<&Action> {
        let failed = self.failed_actions();
        let in_body = failed.iter().rfind(|action| self.test.end_ms.is_none_or(|end| action.start_ms < end));
        in_body.or(failed.first()).copied()
    }

    /// Every call that is behind one of the test's errors, soft assertions included, in order.
    pub fn failed_actions(&self) -> Vec<&Action> {
        if self.test.steps.is_empty() {
            let last =
                self.actions.iter().rfind(|action| !action.method.contains("close") && action.method != "screenshot");
            return last.filter(|action| action.error.is_some() || action.was_cut_off).into_iter().collect();
        }
        let mut failed: Vec<&Action> = Vec::new();
        for (message, location) in &self.test.errors {
            failed.extend(self.action_behind(message, location.as_ref(), &failed));
        }
        // A time-out is an error of its own, which may or may not be followed by that of the call it cut off.
        if self.test.errors.iter().any(|(message, _)| is_test_timeout(message))
            && !failed.iter().any(|action| action.was_cut_off)
        {
            failed.extend(self.cut_off_action());
        }
        failed.sort_by_key(|action| action.index);
        failed.dedup_by_key(|action| action.index);
        failed
    }

    fn action_behind(&self, message: &str, location: Option<&Location>, taken: &[&Action]) -> Option<&Action> {
        let is_quoted = |action: &&Action| {
            // Wrappers such as `toPass` repeat the message, but not always the error's class.
            let own =
                action.error.as_deref().map(|error| error.split_once("Error: ").map_or(error, |(_, rest)| rest).trim());
            own.is_some_and(|own| !own.is_empty() && message.contains(own))
                && taken.iter().all(|other| other.index != action.index)
        };
        let is_at_place = |action: &Action| location.is_some_and(|place| action.stack.contains(place));
        self.actions.iter().filter(is_quoted).max_by_key(|action| is_at_place(action))
    }

    /// Of calls that waited together, the one on an element is what the others were waiting for.
    fn cut_off_action(&self) -> Option<&Action> {
        self.actions.iter().filter(|action| action.was_cut_off).max_by_key(|action| action.locator.is_some())
    }
}

fn is_test_timeout(message: &str) -> bool {
    message.lines().next().is_some_and(|line| line.contains("timeout of ") && line.contains("ms exceeded"))
}
