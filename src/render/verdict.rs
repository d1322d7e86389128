//! What a run comes to, and the words for it. Every destination says the same.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use crate::model::{Category, EvidenceSource, Findings, Issue, Outcome, Status, TestError, TestResult};
use crate::text::count;

/// What an issue asks of the reader, most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Group {
    Bugs,
    Fixes,
    /// The test is out of date, and there is no fix for it.
    Updates,
    Others,
    /// Every test passed on a retry.
    Flaky,
}

impl Group {
    pub fn of(issue: &Issue, findings: &Findings) -> Self {
        if failed_tests(issue, findings) == 0 {
            Self::Flaky
        } else if issue.category == Category::ActualBug || issue.status == Status::ApplicationBug {
            Self::Bugs
        } else if !issue.fixes.is_empty() {
            Self::Fixes
        } else if matches!(issue.category, Category::UiChange | Category::TestOutdated) {
            Self::Updates
        } else {
            Self::Others
        }
    }

    pub fn heading(self) -> &'static str {
        match self {
            Self::Bugs => "Bugs in the application",
            Self::Fixes => "Fixes to review",
            Self::Updates => "Tests to update",
            Self::Others => "Other failures",
            Self::Flaky => "Flaky tests",
        }
    }
}

/// The issues, most urgent first, and within a group those with most tests first.
pub fn ranked(findings: &Findings) -> Vec<(Group, &Issue)> {
    let mut issues: Vec<_> = findings.issues.iter().map(|issue| (Group::of(issue, findings), issue)).collect();
    issues.sort_by_key(|(group, issue)| (*group, std::cmp::Reverse(issue.tests.len())));
    issues
}

fn failed_tests(issue: &Issue, findings: &Findings) -> usize {
    issue.tests.iter().filter(|&&test| findings.run.tests[test].outcome == Outcome::Failed).count()
}

pub fn failures_by_category(findings: &Findings) -> BTreeMap<Category, usize> {
    let counts = findings.issues.iter().map(|issue| (issue.category, failed_tests(issue, findings)));
    counts.into_grouping_map().sum().into_iter().collect()
}

/// The first error of the last attempt that failed. A bare time-out is followed by the error of the call that hung.
pub fn main_error(test: &TestResult) -> Option<&TestError> {
    let errors = &test.failed_attempts().next()?.errors;
    errors
        .iter()
        .find(|error| !error.message.starts_with("Test timeout of") || error.message.contains('\n'))
        .or(errors.first())
}

/// The error's message, or its details where the producer wrote none.
pub fn error_text(error: &TestError) -> &str {
    if error.message.trim().is_empty() { &error.details } else { &error.message }
}

/// The worst that can be said of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    Incomplete,
    Failed,
    /// Every failure has a fix.
    Fixable,
    Passed,
}

#[derive(Serialize)]
pub struct Verdict {
    pub tone: Tone,
    /// Incomplete first, then bugs, then fixes to review.
    pub headline: String,
    /// The totals, in words.
    pub tally: String,
}

impl Verdict {
    pub fn of(findings: &Findings) -> Self {
        Self::judge(findings, findings.run.is_complete())
    }

    /// The verdict on one shard by itself, where the only thing missing is the other shards.
    pub fn of_shard(findings: &Findings) -> Option<Self> {
        let run = &findings.run;
        let (number, total) = run.shards.iter().exactly_one().ok()?.number?;
        (!run.gaps.is_empty() && run.gaps == run.absent_shards).then(|| {
            let verdict = Self::judge(findings, true);
            Self { headline: format!("Shard {number} of {total}: {}", verdict.headline), ..verdict }
        })
    }

    fn judge(findings: &Findings, complete: bool) -> Self {
        let totals = findings.run.totals();
        let groups = findings.issues.iter().map(|issue| Group::of(issue, findings)).counts();
        let [bugs, updates, others] =
            [Group::Bugs, Group::Updates, Group::Others].map(|group| groups.get(&group).copied().unwrap_or(0));
        let (builds, fixes) = (findings.failed_builds.len(), findings.fixes.len());
        let other = if bugs + fixes + updates > 0 { "other failure" } else { "failure" };
        let parts = [
            (!complete, "Incomplete run".to_owned()),
            (builds > 0, count(builds, "failed build")),
            (bugs > 0, format!("{} in the application", count(bugs, "bug"))),
            (fixes > 0, format!("{} to review", count(fixes, "fix"))),
            (updates > 0, format!("{} to make", count(updates, "test update"))),
            (others > 0, format!("{} to look into", count(others, other))),
        ];
        let problems = parts.into_iter().filter_map(|(applies, part)| applies.then_some(part)).join(", ");
        let (tone, headline) = match totals.passed + totals.flaky {
            _ if !complete => (Tone::Incomplete, problems),
            _ if builds + bugs + updates + others > 0 => (Tone::Failed, problems),
            _ if fixes > 0 => (Tone::Fixable, problems),
            _ if totals.failed > 0 => (Tone::Failed, format!("{} failed", count(totals.failed, "test"))),
            0 => (Tone::Passed, "No tests ran".to_owned()),
            passed if totals.flaky > 0 => {
                (Tone::Passed, format!("{} passed, {} only on a retry", count(passed, "test"), totals.flaky))
            }
            passed => (Tone::Passed, format!("{} passed", count(passed, "test"))),
        };
        let never_ran = findings.run.never_ran.min(totals.skipped);
        let outcomes = [
            (totals.failed, "failed"),
            (totals.flaky, "flaky"),
            (totals.passed, "passed"),
            (totals.skipped - never_ran, "skipped"),
            (never_ran, "did not run"),
        ];
        let outcomes =
            outcomes.iter().filter(|(tests, _)| *tests > 0).map(|(tests, word)| format!("{tests} {word}")).join(", ");
        let mut tally = count(totals.tests, "test");
        if !outcomes.is_empty() {
            tally += &format!(": {outcomes}");
        }
        if !findings.run.shards.is_empty() {
            tally += &format!(" · {}", count(findings.run.shards.len(), "report"));
        }
        if !findings.run.shard_count_checked {
            tally += " · shard count not checked";
        }
        Self { tone, headline, tally }
    }
}

pub fn category_label(category: Category) -> &'static str {
    match category {
        Category::ActualBug => "Actual bug",
        Category::UiChange => "UI change",
        Category::TestOutdated => "Test outdated",
        Category::Unstable => "Unstable",
        Category::Miscellaneous => "Miscellaneous",
    }
}

/// The status, and its reason.
pub fn status_in_words(issue: &Issue) -> (&'static str, Option<&str>) {
    let (words, reason) = match &issue.status {
        Status::Verified => ("Fixed and verified", ""),
        Status::Proposed => ("Fix proposed", ""),
        // One shard mended its tests and another did not.
        Status::NoFix { reason } if !issue.fixes.is_empty() => ("Fixed for only some of its tests", reason.as_str()),
        Status::NoFix { reason } => ("No fix available", reason.as_str()),
        Status::ApplicationBug => ("The test is right and the application needs fixing", ""),
        Status::Held { reason } => ("Held by a limit", reason.as_str()),
    };
    (words, Some(reason).filter(|reason| !reason.is_empty()))
}

pub fn evidence_label(source: EvidenceSource) -> &'static str {
    match source {
        EvidenceSource::Confirmed => "a replacement that a person confirmed",
        EvidenceSource::Baseline => "the baseline from a passing run",
        EvidenceSource::Replay => "a replay of the last green commit",
        EvidenceSource::ApplicationDiff => "the application's diff",
        EvidenceSource::LocatorWords => "the locator's own words",
        EvidenceSource::Model => "a model's reasoning",
    }
}

/// The limits that held something back, a sentence each.
pub fn reached_limits(findings: &Findings) -> impl Iterator<Item = &String> {
    findings.publication.reached_limits.iter().chain(findings.spend.iter().flat_map(|spend| &spend.reached_limits))
}

/// What testmend itself failed to do, a sentence each.
pub fn errors(findings: &Findings) -> Vec<String> {
    let publishing = findings.publication.error.iter().map(|error| format!("Publishing failed: {error}"));
    findings.write_error.iter().cloned().chain(publishing).collect()
}
