//! Failures that share a root cause, with the verdict on them.

use serde::{Deserialize, Serialize};

use super::{Alternative, Location, TestIndex};

/// Failures that share a root cause. Every failed or flaky test is in exactly one.
#[derive(Clone, Debug)]
pub struct Issue {
    /// Stable across runs and shards.
    pub id: String,
    /// The cause, in one line.
    pub title: String,
    pub category: Category,
    /// 0 to 100.
    pub confidence: u8,
    pub kind: FailureKind,
    /// What decided the category, a sentence each.
    pub facts: Vec<String>,
    pub tests: Vec<TestIndex>,
    /// The failing line of the first test.
    pub location: Option<Location>,
    /// The broken locator, as source.
    pub locator: Option<String>,
    pub alternatives: Vec<Alternative>,
    pub status: Status,
    /// The ids of the fixes that its tests need.
    pub fixes: Vec<String>,
    /// Set where state holds earlier runs.
    pub trend: Option<Trend>,
    /// The file that holds the model's conversation about it.
    pub transcript: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    ActualBug,
    UiChange,
    TestOutdated,
    Unstable,
    Miscellaneous,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// The test could not find something, or threw.
    Broke,
    /// The test asserted and got another value.
    Failed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    /// Fixed, and the tests pass.
    Verified,
    /// A fix that is unverified or a revision.
    Proposed,
    NoFix {
        reason: String,
    },
    /// The test is right and the application needs fixing.
    ApplicationBug,
    /// A fix, or the attempt at one, is held by a limit.
    Held {
        reason: String,
    },
}

/// What earlier runs say about an issue's tests.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trend {
    /// The first commit of the present streak of failures; `None` where this run is the first.
    pub failing_since: Option<String>,
    pub flaky_runs: u32,
    pub recent_runs: u32,
}
