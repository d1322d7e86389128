//! Version 1 of the JSON result. Fields may be added; renaming or removing one needs a new version.

use serde::{Deserialize, Serialize};

use crate::model;

pub const TOOL: &str = "testmend";
pub const VERSION: u32 = 1;

/// Declares records of the result.
macro_rules! records {
    ($($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$meta])*
        #[derive(Serialize, Deserialize)]
        pub struct $name {
            $($(#[$field_meta])* pub $field: $type,)*
        }
    )*};
}

/// Declares the result's own words for an enum of the model, so that renaming a variant there cannot change them.
macro_rules! words {
    ($($name:ident { $($variant:ident),* })*) => {$(
        #[derive(Clone, Copy, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum $name {
            $($variant,)*
        }

        impl From<model::$name> for $name {
            fn from(value: model::$name) -> Self {
                match value {
                    $(model::$name::$variant => Self::$variant,)*
                }
            }
        }

        impl From<$name> for model::$name {
            fn from(value: $name) -> Self {
                match value {
                    $($name::$variant => Self::$variant,)*
                }
            }
        }
    )*};
}

words! {
    Category { ActualBug, UiChange, TestOutdated, Unstable, Miscellaneous }
    FailureKind { Broke, Failed }
    FixKind { Locator, Revision }
    EvidenceSource { Confirmed, Baseline, Replay, ApplicationDiff, LocatorWords, Model }
    Outcome { Passed, Skipped, Flaky, Failed }
    AttemptStatus { Passed, Skipped, Failed, Errored, TimedOut, Interrupted }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Verified,
    Proposed,
    NoFix,
    ApplicationBug,
    Held,
}

records! {
    Document {
        /// First, so that a result is told from a report by its first bytes.
        tool: String,
        version: u32,
        complete: bool,
        commit: Option<String>,
        totals: Totals,
        categories: Categories,
        gaps: Vec<String>,
        warnings: Vec<String>,
        notes: Vec<String>,
        filter: Option<String>,
        shard_count_checked: bool,
        shards: Vec<Shard>,
        failures: Vec<Failure>,
        flaky: Vec<Failure>,
        issues: Vec<Issue>,
        fixes: Vec<Fix>,
        recovered: Vec<Test>,
        failed_builds: Vec<FailedBuild>,
        spend: Option<Spend>,
        publication: Publication,
        /// A [`Handover`], on one line.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        handover: Option<Box<serde_json::value::RawValue>>,
    }

    Totals {
        tests: usize,
        passed: usize,
        failed: usize,
        skipped: usize,
        flaky: usize,
    }

    /// Failed tests.
    Categories {
        actual_bug: usize,
        ui_change: usize,
        test_outdated: usize,
        unstable: usize,
        miscellaneous: usize,
    }

    Shard {
        name: String,
        number: Option<u32>,
        of: Option<u32>,
        tests: usize,
        duration_ms: u64,
    }

    Test {
        id: String,
        title: String,
        suite: Vec<String>,
        file: Option<String>,
        line: Option<u32>,
        project: Option<String>,
        leg: Option<String>,
    }

    Failure {
        #[serde(flatten)]
        test: Test,
        category: Category,
        issue: Option<String>,
        duration_ms: u32,
        attempts: usize,
        message: Option<String>,
        command: Option<String>,
    }

    Location {
        file: String,
        line: Option<u32>,
        column: Option<u32>,
    }

    Issue {
        id: String,
        title: String,
        category: Category,
        confidence: u8,
        kind: FailureKind,
        status: Status,
        reason: Option<String>,
        facts: Vec<String>,
        location: Option<Location>,
        locator: Option<String>,
        candidates: Vec<Candidate>,
        tests: Vec<String>,
        fixes: Vec<String>,
        trend: Option<Trend>,
        transcript: Option<String>,
    }

    Candidate {
        locator: String,
        score: u8,
    }

    Trend {
        failing_since: Option<String>,
        flaky_runs: u32,
        recent_runs: u32,
    }

    Fix {
        id: String,
        kind: FixKind,
        location: Location,
        old_locator: Option<String>,
        new_locator: Option<String>,
        score: u8,
        evidence: EvidenceSource,
        facts: Vec<String>,
        changed_expectations: Vec<String>,
        model: Option<String>,
        tests: Vec<String>,
        verification: Verification,
        /// Empty where the fix would bring in a secret.
        edits: Vec<Edit>,
    }

    Verification {
        verified: bool,
        tests: usize,
        runs: u32,
        command: Option<String>,
        reason: Option<String>,
    }

    Edit {
        file: String,
        start: usize,
        end: usize,
        old: String,
        new: String,
    }

    FailedBuild {
        name: String,
        url: Option<String>,
        lines: Vec<String>,
        outside_cause: Option<String>,
    }

    Spend {
        model: String,
        input_tokens: u64,
        output_tokens: u64,
        usd: f64,
        reached_limits: Vec<String>,
    }

    Publication {
        deliveries: Vec<Delivery>,
        withheld: Vec<String>,
        reached_limits: Vec<String>,
        error: Option<String>,
    }

    Delivery {
        branch: String,
        commit: Option<String>,
        compare_url: Option<String>,
        request_url: Option<String>,
        fixes: Vec<String>,
        summary: String,
    }

    /// What the job that joins the shards needs besides. It is not part of the contract.
    Handover {
        /// The gaps that other shards cannot fill.
        damage: Vec<String>,
        /// How many of the skipped tests were meant to run.
        never_ran: usize,
        suites: Vec<Suite>,
        pictures: Vec<Pictures>,
        lessons: Vec<serde_json::Value>,
    }

    Suite {
        file: Option<String>,
        titles: Vec<String>,
        project: Option<String>,
        leg: Option<String>,
        /// The version and the config file, where Playwright ran the tests.
        playwright: Option<(Option<String>, Option<String>)>,
        runner: model::Runner,
        cases: Vec<Case>,
    }

    Attempt {
        status: AttemptStatus,
        duration_ms: u32,
        errors: Vec<Error>,
        log: String,
    }

    Error {
        kind: Option<String>,
        message: String,
        details: String,
        stack: Vec<Location>,
    }

    Pictures {
        fix: String,
        before: Option<Picture>,
        after: Option<Picture>,
    }

    Picture {
        content_type: String,
        base64: String,
        outline: Option<[f32; 4]>,
    }
}

/// A test's title, line, repeat, outcome, duration and attempts, and its id if it failed or was flaky. There may be
/// a million, so they carry no field names.
#[derive(Serialize, Deserialize)]
pub struct Case(pub String, pub u32, pub u32, pub Outcome, pub u32, pub Vec<Attempt>, pub Option<String>);

impl From<model::Totals> for Totals {
    fn from(model::Totals { tests, passed, failed, skipped, flaky }: model::Totals) -> Self {
        Self { tests, passed, failed, skipped, flaky }
    }
}
