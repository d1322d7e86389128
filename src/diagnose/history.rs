//! How each test fared in recent runs. It describes an issue, and never decides its category.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::model::{Findings, Issue, Outcome, Run, Status, TestIndex, TestResult, Trend};
use crate::state::Document;
use crate::text::{Masker, short_hash, shorten};

const OUTCOMES_PER_TEST: usize = 50;
const REMEMBERED_RUNS: usize = 200;
/// A test that has not run for this long was renamed or deleted.
const FORGET_AFTER_DAYS: u32 = 60;
const MAX_TESTS: usize = 50_000;
const MAX_NAME_BYTES: usize = 300;

const PASSED: char = '.';
const FLAKY: char = '~';
const FAILED: char = 'x';

/// How each test fared in recent runs of the trusted branches.
#[derive(Default, Serialize, Deserialize)]
pub struct History {
    /// The ids of the latest runs, so that none counts twice.
    runs: Vec<String>,
    /// By `TestResult::key`.
    tests: BTreeMap<String, Record>,
}

impl Document for History {
    const NAME: &'static str = "history";
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Record {
    /// One letter a run, oldest first.
    outcomes: String,
    /// The day of its last run, counted from 1970.
    day: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    green: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    streak: Option<Streak>,
    /// The run in which it first passed after being healed.
    #[serde(skip_serializing_if = "Option::is_none")]
    recovered_in: Option<String>,
    /// Kept only while it is flaky, for `testmend status`.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
}

/// The failures since a test last passed.
#[derive(Serialize, Deserialize)]
struct Streak {
    first_run: String,
    first_commit: Option<String>,
    healed: bool,
}

/// A test that was flaky in a recent run.
#[derive(Debug, PartialEq, Eq)]
pub struct FlakyTest {
    pub name: String,
    pub flaky_runs: u32,
    pub recent_runs: u32,
}

/// One run, as the history sees it.
pub struct Entry<'a> {
    id: String,
    findings: &'a Findings,
    /// The key of each test, by position.
    keys: Vec<String>,
    day: u32,
}

/// What the history says of one run.
pub struct Comparison {
    /// For each issue, in order.
    pub trends: Vec<Option<Trend>>,
    pub recovered: Vec<TestIndex>,
}

impl<'a> Entry<'a> {
    pub fn new(findings: &'a Findings, pipeline_run: Option<&str>, now: jiff::Timestamp) -> Self {
        let keys: Vec<_> = findings.run.tests.iter().map(TestResult::key).collect();
        // Two executions of one commit differ in their timings, and the same reports read twice do not.
        let results = findings.run.tests.iter().flat_map(|test| [test.duration_ms, test.outcome as u32]);
        let results: Vec<u8> = results.flat_map(u32::to_le_bytes).collect();
        let names = [findings.commit.as_deref(), pipeline_run].map(Option::unwrap_or_default);
        let id =
            short_hash(names.into_iter().chain(keys.iter().map(String::as_str)).map(str::as_bytes).chain([&*results]));
        Self { id, findings, keys, day: u32::try_from(now.as_second() / 86_400).unwrap_or(0) }
    }

    fn run(&self) -> &'a Run {
        &self.findings.run
    }

    /// Each test that ran, once: of its legs and repeats, the one that fared worst.
    fn results(&self) -> impl Iterator<Item = (&String, TestIndex)> {
        let outcome = |test: &TestIndex| self.run().tests[*test].outcome;
        let ran = self.keys.iter().zip(0..).filter(|(_, test)| outcome(test) != Outcome::Skipped);
        ran.into_grouping_map().max_by_key(|_, test| outcome(test)).into_iter()
    }
}

impl History {
    /// Adds a run, unless it is there already, and says what the earlier ones add to it.
    pub fn add(&mut self, entry: &Entry, masker: &Masker) -> Comparison {
        if !self.runs.contains(&entry.id) {
            self.runs.push(entry.id.clone());
            for (key, test) in entry.results() {
                self.tests.entry(key.clone()).or_default().add(&entry.run().tests[test], entry, masker);
            }
        }
        let healed =
            entry.findings.issues.iter().filter(|issue| matches!(issue.status, Status::Verified | Status::Proposed));
        for &test in healed.flat_map(|issue| &issue.tests) {
            if let Some(streak) = self.tests.get_mut(&entry.keys[test]).and_then(|record| record.streak.as_mut()) {
                streak.healed = true;
            }
        }
        let is_recovered = |test: &TestIndex| {
            self.tests.get(&entry.keys[*test]).is_some_and(|record| record.recovered_in.as_ref() == Some(&entry.id))
        };
        let comparison = Comparison {
            trends: entry.findings.issues.iter().map(|issue| self.trend(issue, entry)).collect(),
            recovered: (0..entry.keys.len()).filter(is_recovered).unique_by(|&test| &entry.keys[test]).collect(),
        };
        self.forget(entry.day);
        comparison
    }

    /// The last commit at which the test passed.
    pub fn last_green_commit(&self, test: &TestResult) -> Option<&str> {
        self.tests.get(&test.key())?.green.as_deref()
    }

    /// The flakiest first.
    pub fn flaky_tests(&self) -> Vec<FlakyTest> {
        let flaky = self.tests.values().filter_map(|record| {
            let (flaky_runs, recent_runs) = record.flake_rate();
            Some(FlakyTest { name: record.name.clone()?, flaky_runs, recent_runs })
        });
        flaky.sorted_by_key(|test| (Reverse(test.flaky_runs), test.name.clone())).collect()
    }

    fn trend(&self, issue: &Issue, entry: &Entry) -> Option<Trend> {
        self.runs.iter().find(|run| **run != entry.id)?;
        let records = || issue.tests.iter().filter_map(|&test| self.tests.get(&entry.keys[test]));
        let (flaky_runs, recent_runs) = records().map(Record::flake_rate).max()?;
        // The cause is no older than the shortest streak: a test that failed before had a reason of its own.
        let youngest = records()
            .min_by_key(|record| record.outcomes.chars().rev().take_while(|letter| *letter == FAILED).count())?;
        let failing_since = match youngest.streak.as_ref().filter(|streak| streak.first_run != entry.id) {
            Some(streak) => Some(streak.first_commit.clone()?),
            None => None,
        };
        Some(Trend { failing_since, flaky_runs, recent_runs })
    }

    fn forget(&mut self, today: u32) {
        self.runs.drain(..self.runs.len().saturating_sub(REMEMBERED_RUNS));
        self.tests.retain(|_, record| today.saturating_sub(record.day) <= FORGET_AFTER_DAYS);
        if self.tests.len() > MAX_TESTS {
            let worth = |record: &Record| (record.outcomes.contains([FLAKY, FAILED]), record.day);
            let by_worth =
                std::mem::take(&mut self.tests).into_iter().sorted_by_cached_key(|(_, record)| Reverse(worth(record)));
            self.tests = by_worth.take(MAX_TESTS).collect();
        }
    }
}

impl Record {
    fn add(&mut self, test: &TestResult, entry: &Entry, masker: &Masker) {
        let commit = &entry.findings.commit;
        let letter = match test.outcome {
            Outcome::Failed => FAILED,
            Outcome::Flaky => FLAKY,
            Outcome::Passed | Outcome::Skipped => PASSED,
        };
        let dropped = (self.outcomes.chars().count() + 1).saturating_sub(OUTCOMES_PER_TEST);
        self.outcomes = self.outcomes.chars().skip(dropped).chain([letter]).collect();
        self.day = entry.day;
        if letter == FAILED {
            self.streak.get_or_insert_with(|| Streak {
                first_run: entry.id.clone(),
                first_commit: commit.clone(),
                healed: false,
            });
            self.recovered_in = None;
        } else {
            self.green = commit.clone().or(self.green.take());
            self.recovered_in = self.streak.take().filter(|streak| streak.healed).map(|_| entry.id.clone());
        }
        self.name = self.outcomes.contains(FLAKY).then(|| {
            let name = test.suite.project.iter().chain(&test.suite.file).chain([&test.full_title()]).join(" › ");
            shorten(&masker.mask(&name), MAX_NAME_BYTES).into_owned()
        });
    }

    fn flake_rate(&self) -> (u32, u32) {
        self.outcomes.chars().fold((0, 0), |(flaky, all), letter| (flaky + u32::from(letter == FLAKY), all + 1))
    }
}
