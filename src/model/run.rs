//! One test run, merged from all its reports.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Location;

/// A position in [`Run::tests`].
pub type TestIndex = usize;

/// One test run, merged from all its reports.
#[derive(Debug, Default)]
pub struct Run {
    /// In an order that does not depend on the order of the inputs.
    pub tests: Vec<TestResult>,
    /// What is missing or damaged, a sentence each. The run is complete when there is none.
    pub gaps: Vec<String>,
    /// Those of the gaps that only say that shards are missing, which one shard by itself cannot help.
    pub absent_shards: Vec<String>,
    /// Playwright tests that count as skipped although they were meant to run, such as after a failed set-up project.
    pub never_ran: usize,
    pub warnings: Vec<String>,
    /// The reports that count.
    pub shards: Vec<Shard>,
    /// Whether the reports' numbering or the `shards` setting said how many shards to expect.
    pub shard_count_checked: bool,
    /// The option that left tests out (`--grep`, `--last-failed`, `--only-changed`), where a report shows one.
    pub filter: Option<String>,
}

impl Run {
    pub fn is_complete(&self) -> bool {
        self.gaps.is_empty()
    }

    pub fn totals(&self) -> Totals {
        let mut totals = Totals { tests: self.tests.len(), ..Totals::default() };
        for test in &self.tests {
            match test.outcome {
                Outcome::Passed => totals.passed += 1,
                Outcome::Failed => totals.failed += 1,
                Outcome::Skipped => totals.skipped += 1,
                Outcome::Flaky => totals.flaky += 1,
            }
        }
        totals
    }
}

/// How many tests ended in each way. `passed` leaves out the flaky ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub tests: usize,
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    pub flaky: usize,
}

/// One report that counts towards the run.
#[derive(Clone, Debug, Default)]
pub struct Shard {
    pub name: String,
    /// This shard's number and the number of shards, where the report says.
    pub number: Option<(u32, u32)>,
    pub tests: usize,
    pub duration_ms: u64,
}

/// What the tests of one file, group and project share.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Suite {
    pub file: Option<String>,
    /// The `describe` titles, or the class name, outermost first.
    pub titles: Vec<String>,
    /// Playwright's project.
    pub project: Option<String>,
    /// Tells matrix legs apart where the same test ran in several.
    pub leg: Option<String>,
    /// Set where Playwright ran the tests.
    pub playwright: Option<Arc<PlaywrightSetup>>,
    pub runner: Runner,
}

/// What wrote a JUnit report, where it shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Runner {
    #[default]
    Unknown,
    Pytest,
    Jest,
    Vitest,
    Mocha,
    Maven,
    Gradle,
    Go,
}

/// How Playwright was started, as far as the report says.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PlaywrightSetup {
    pub version: Option<String>,
    pub config_file: Option<String>,
    /// The absolute folder, on the machine that ran the tests, that stands for `mounted_folder`.
    /// Paths in traces begin with it; `ingest::reroot` translates them.
    pub recorded_root: Option<String>,
    /// Empty for the workspace root; a package's folder where a container held that package alone.
    pub mounted_folder: String,
    /// The `--project` values, where the report shows them. Empty means all projects.
    pub chosen_projects: Option<Vec<String>>,
}

/// One test in one project and leg, with its retries folded in.
#[derive(Clone, Debug)]
pub struct TestResult {
    pub suite: Arc<Suite>,
    /// The test's own title.
    pub title: Box<str>,
    /// Where the test is declared; 0 is unknown.
    pub line: u32,
    /// Tells apart tests of one title, and the copies that `--repeat-each` makes.
    pub repeat: u32,
    pub outcome: Outcome,
    /// It counts as skipped although it was meant to run.
    pub is_held_back: bool,
    pub duration_ms: u32,
    /// Oldest first. Empty for a pass or skip that left nothing worth keeping.
    pub attempts: Box<[Attempt]>,
}

impl TestResult {
    /// The suite's titles and the test's own.
    pub fn full_title(&self) -> String {
        let titles: Vec<&str> = self.suite.titles.iter().map(String::as_str).chain([&*self.title]).collect();
        titles.join(" › ")
    }

    /// Identifies the test from one run to the next, whatever line it moves to.
    pub fn key(&self) -> String {
        let Suite { file, project, .. } = &*self.suite;
        let (file, project) = (file.as_deref().unwrap_or_default(), project.as_deref().unwrap_or_default());
        crate::text::short_hash([file, project, &self.full_title()])
    }

    /// The attempts that failed, newest first.
    pub fn failed_attempts(&self) -> impl Iterator<Item = &Attempt> {
        self.attempts.iter().rev().filter(|attempt| attempt.status.is_failure())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Passed,
    Skipped,
    /// Failed and passed within this run.
    Flaky,
    Failed,
}

/// One execution of a test.
#[derive(Clone, Debug, Default)]
pub struct Attempt {
    pub status: AttemptStatus,
    pub duration_ms: u32,
    pub errors: Vec<TestError>,
    /// The end of standard output and standard error.
    pub log: String,
    pub attachments: Vec<Attachment>,
}

impl Attempt {
    /// Playwright's names are `trace`, `error-context` and `screenshot`.
    pub fn attachment(&self, name: &str) -> Option<&Attachment> {
        self.attachments.iter().find(|attachment| attachment.name == name)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AttemptStatus {
    #[default]
    Passed,
    Skipped,
    Failed,
    /// JUnit's `<error>`: the test threw rather than asserted.
    Errored,
    TimedOut,
    Interrupted,
}

impl AttemptStatus {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Errored | Self::TimedOut)
    }
}

/// An error, without colour codes.
#[derive(Clone, Debug, Default)]
pub struct TestError {
    /// The exception's type, where the report names it.
    pub kind: Option<String>,
    /// For Playwright this includes the call log.
    pub message: String,
    /// The stack trace, or a JUnit failure's body, as the producer wrote it.
    pub details: String,
    /// The frames that lie in the workspace, innermost first.
    pub stack: Vec<Location>,
}

/// A file that a test left behind. `ingest::read_attachment` opens it.
#[derive(Clone, Debug)]
pub struct Attachment {
    pub name: String,
    pub content_type: String,
    pub body: AttachmentBody,
}

#[derive(Clone, Debug)]
pub enum AttachmentBody {
    File(PathBuf),
    Inline(Arc<[u8]>),
    Packed { archive: Arc<dyn Unpack>, entry: usize },
}

/// An open archive.
pub trait Unpack: std::fmt::Debug + Send + Sync {
    fn unpack(&self, entry: usize) -> anyhow::Result<Vec<u8>>;
}
