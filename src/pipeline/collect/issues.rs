//! Carries each shard's issues and fixes over to the tests of the joined run.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use crate::model::{Findings, Fix, Issue, Outcome, Run, Status, TestIndex, TestResult};
use crate::text::short_hash;

/// What the shards say about their failures.
#[derive(Default)]
pub struct Claims {
    issues: Vec<Issue>,
    fixes: Vec<Fix>,
    /// By [`execution`], the position of its issue.
    issue_of: HashMap<String, usize>,
    /// By [`execution`], the positions of the fixes that it needs.
    fixes_of: HashMap<String, Vec<usize>>,
}

/// Merging moves tests and gives them legs, but leaves this alone. A re-run that passed changes it.
fn execution(test: &TestResult) -> String {
    let attempt = test.failed_attempts().next();
    let facts = format!("{} {:?} {:?}", test.line, test.outcome, attempt.map(|attempt| attempt.duration_ms));
    let messages = attempt.into_iter().flat_map(|attempt| &attempt.errors).map(|error| &error.message);
    short_hash([&test.key(), &facts].into_iter().chain(messages))
}

impl Claims {
    pub fn add(&mut self, run: &Run, issues: Vec<Issue>, fixes: Vec<Fix>) {
        for mut issue in issues {
            for test in std::mem::take(&mut issue.tests) {
                let known = self.issue_of.entry(execution(&run.tests[test])).or_insert(self.issues.len());
                // Where two legs that look alike disagree, a bug outranks the rest.
                if self.issues.get(*known).is_some_and(|other| issue.category < other.category) {
                    *known = self.issues.len();
                }
            }
            self.issues.push(issue);
        }
        for mut fix in fixes {
            for test in std::mem::take(&mut fix.tests) {
                self.fixes_of.entry(execution(&run.tests[test])).or_default().push(self.fixes.len());
            }
            self.fixes.push(fix);
        }
    }

    /// Fills in the issues and fixes of `joined`. `diagnose` is called if a failure is in no shard's result.
    pub fn settle(mut self, joined: &mut Findings, diagnose: impl FnOnce(&Run) -> Vec<Issue>) {
        let mut unclaimed: Vec<TestIndex> = Vec::new();
        for (index, test) in joined.run.tests.iter().enumerate().filter(|(_, test)| test.outcome >= Outcome::Flaky) {
            let execution = execution(test);
            match self.issue_of.get(&execution) {
                Some(&issue) => self.issues[issue].tests.push(index),
                None => unclaimed.push(index),
            }
            for &fix in self.fixes_of.get(&execution).into_iter().flatten().dedup() {
                self.fixes[fix].tests.push(index);
            }
        }
        if !unclaimed.is_empty() {
            self.issues.extend(diagnose(&joined.run).into_iter().map(|mut issue| {
                issue.tests.retain(|test| unclaimed.binary_search(test).is_ok());
                issue
            }));
        }
        joined.issues = merge(self.issues.into_iter().filter(|issue| !issue.tests.is_empty()));
        joined.fixes = self.fixes.into_iter().filter(|fix| !fix.tests.is_empty()).collect();
    }
}

fn merge(issues: impl Iterator<Item = Issue>) -> Vec<Issue> {
    let mut by_id = BTreeMap::<_, Vec<_>>::new();
    issues.for_each(|issue| by_id.entry(issue.id.clone()).or_default().push(issue));
    let merged = by_id.into_values().filter_map(|mut same| {
        same.sort_by_key(|issue| (issue.category, issue.tests[0]));
        same.into_iter().reduce(absorb)
    });
    merged.sorted_by_key(|issue| (issue.category, Reverse(issue.tests.len()), issue.tests[0])).collect()
}

/// One shard's success says nothing of another's tests, so the least hopeful status stands.
fn absorb(mut issue: Issue, other: Issue) -> Issue {
    let hope = |status: &Status| match status {
        Status::ApplicationBug => 0,
        Status::NoFix { .. } => 1,
        Status::Held { .. } => 2,
        Status::Proposed => 3,
        Status::Verified => 4,
    };
    issue.status = std::cmp::min_by_key(issue.status, other.status, hope);
    issue.confidence = issue.confidence.min(other.confidence);
    issue.tests.extend(other.tests);
    issue.fixes = issue.fixes.into_iter().chain(other.fixes).unique().collect();
    issue.transcript = issue.transcript.or(other.transcript);
    issue
}
