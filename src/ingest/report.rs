//! One report, as read and before merging.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::model::{Attempt, Outcome, Run, Suite, TestResult};

/// Poorest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Format {
    /// A file that should have been a report.
    #[default]
    Unknown,
    /// The JUnit file that testmend itself writes.
    Merged,
    Junit,
    Html,
    Json,
    Blob,
    /// What a shard's own run of testmend made of its reports.
    Result,
}

#[derive(Debug, Default)]
pub struct Report {
    pub name: String,
    pub format: Format,
    pub tests: Vec<TestResult>,
    /// One for each test, set by [`Report::identify`].
    pub ids: Vec<u64>,
    /// Equal for two copies of one report, set by [`Report::identify`].
    pub digest: u64,
    pub number: Option<(u32, u32)>,
    /// Since the Unix epoch.
    pub started_ms: Option<i64>,
    pub duration_ms: u64,
    /// A hash of the times and host names that set this run apart from others of the same tests.
    pub stamp: u64,
    pub filter: Option<String>,
    pub never_ran: usize,
    pub is_damaged: bool,
    pub gaps: Vec<String>,
    pub warnings: Vec<String>,
}

pub fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

pub fn milliseconds(duration: f64) -> u32 {
    (duration + 0.5) as u32
}

impl Report {
    pub fn new(name: &str, format: Format) -> Self {
        Self { name: name.to_owned(), format, ..Self::default() }
    }

    /// The reports behind the result file `name`, whose tests are in the order of its shards.
    pub fn all_in(name: &str, run: Run) -> Vec<Self> {
        let mut tests = run.tests.into_iter();
        let has_several = run.shards.len() > 1;
        let mut reports: Vec<_> = (run.shards.into_iter())
            .map(|shard| Self {
                tests: tests.by_ref().take(shard.tests).collect(),
                number: shard.number,
                duration_ms: shard.duration_ms,
                ..Self::new(&if has_several { format!("{name}/{}", shard.name) } else { name.into() }, Format::Result)
            })
            .collect();
        if reports.is_empty() {
            reports.push(Self::new(name, Format::Unknown));
        }
        (reports[0].gaps, reports[0].warnings, reports[0].filter) = (run.gaps, run.warnings, run.filter);
        reports[0].never_ran = run.never_ran;
        reports.iter_mut().for_each(Self::identify);
        reports
    }

    /// Records that the file ends early or stops making sense.
    pub fn damaged(&mut self, cause: impl std::fmt::Display) {
        self.is_damaged = true;
        let name = &self.name;
        self.gaps.push(format!(
            "{name} could not be read in full: {cause:#}. Run that shard again, or fetch its report again."
        ));
    }

    pub fn is_playwright(&self) -> bool {
        self.format > Format::Junit || self.tests.first().is_some_and(|test| test.suite.playwright.is_some())
    }

    /// Gives every test an identity that is unique in this report, numbering those that share a title.
    pub fn identify(&mut self) {
        let mut seen = FxHashMap::with_capacity_and_hasher(self.tests.len(), FxBuildHasher);
        let mut last: Option<(Arc<Suite>, u64)> = None;
        self.digest = hash((self.format, self.number, self.started_ms, self.duration_ms, self.stamp, self.gaps.len()));
        self.ids = Vec::with_capacity(self.tests.len());
        for test in &mut self.tests {
            let suite = match &last {
                Some((suite, id)) if Arc::ptr_eq(suite, &test.suite) => *id,
                _ => {
                    last.insert((test.suite.clone(), hash((&test.suite.file, &test.suite.titles, &test.suite.project))))
                        .1
                }
            };
            let title = hash((suite, &test.title));
            let twins: &mut u32 = seen.entry(hash((title, test.repeat))).or_default();
            test.repeat = test.repeat.saturating_add(*twins);
            *twins += 1;
            let id = hash((title, test.repeat));
            self.ids.push(id);
            self.digest = hash((self.digest, id, test.outcome as u8, test.duration_ms));
            for error in test.attempts.iter().flat_map(|attempt| &attempt.errors) {
                self.digest = hash((self.digest, &error.message));
            }
        }
    }
}

/// The attempts worth keeping: all of a test that failed at some point, and only the traces of a pass.
pub fn worth_keeping(outcome: Outcome, mut attempts: Vec<Attempt>) -> Box<[Attempt]> {
    if matches!(outcome, Outcome::Passed | Outcome::Skipped) {
        attempts.retain_mut(|attempt| {
            attempt.log = String::new();
            attempt.attachments.retain(|attachment| attachment.name == "trace");
            outcome == Outcome::Passed && !attempt.attachments.is_empty()
        });
    }
    attempts.into()
}

/// Makes `older` the earlier attempts of `newer`. A later skip does not clear a failure.
pub fn fold_retry(older: &mut TestResult, newer: &mut TestResult) {
    if !matches!(older.outcome, Outcome::Failed | Outcome::Flaky) {
        return;
    }
    let mut attempts = std::mem::take(&mut older.attempts).into_vec();
    if newer.outcome == Outcome::Passed && newer.attempts.is_empty() {
        newer.attempts = [Attempt { duration_ms: newer.duration_ms, ..Attempt::default() }].into();
    }
    attempts.extend(std::mem::take(&mut newer.attempts));
    newer.attempts = attempts.into();
    newer.duration_ms = newer.duration_ms.saturating_add(older.duration_ms);
    newer.outcome = match newer.outcome {
        Outcome::Passed | Outcome::Flaky => Outcome::Flaky,
        Outcome::Skipped => older.outcome,
        Outcome::Failed => Outcome::Failed,
    };
}
