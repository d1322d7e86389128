//! Gathers failures that share a root cause into issues.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::mem::discriminant;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::case::Case;
use super::verdict::{Cause, Verdict, excerpt};
use crate::model::{Category, Issue, Outcome, Symptom, steady_text};
use crate::text::short_hash;

/// The issues so far.
#[derive(Default)]
pub struct Groups {
    positions: FxHashMap<(Cause, Category, String), usize>,
    issues: Vec<Issue>,
}

impl Groups {
    pub fn add(&mut self, case: &Case, mut verdict: Verdict) {
        match self.positions.entry((verdict.cause, verdict.category, std::mem::take(&mut verdict.subject))) {
            Entry::Occupied(known) => {
                let issue = &mut self.issues[*known.get()];
                issue.tests.push(case.observation.test);
                issue.confidence = issue.confidence.min(verdict.confidence);
            }
            Entry::Vacant(new) => {
                let (cause, category, subject) = new.key();
                let id = format!("{}-{}", cause.name(), short_hash([subject.as_bytes(), &[*category as u8]]));
                new.insert(self.issues.len());
                self.issues.push(open_issue(id, case, verdict));
            }
        }
    }

    pub fn into_issues(mut self) -> Vec<Issue> {
        self.issues.sort_by_key(|issue| (issue.category, Reverse(issue.tests.len())));
        self.issues
    }
}

/// Joins the issues that the very same fixes mend, such as the uses of one locator in different chains.
pub fn join_by_fixes(issues: &mut Vec<Issue>) {
    let mut joined: Vec<Issue> = Vec::with_capacity(issues.len());
    let mut positions = FxHashMap::default();
    for mut issue in std::mem::take(issues) {
        let cause = (issue.category, discriminant(&issue.status), issue.fixes.iter().cloned().sorted().collect_vec());
        let position =
            if issue.fixes.is_empty() { joined.len() } else { *positions.entry(cause).or_insert(joined.len()) };
        let Some(same) = joined.get_mut(position) else {
            joined.push(issue);
            continue;
        };
        // The shortest chain is nearest to the part that broke.
        let length = |issue: &Issue| (issue.locator.as_ref().map(String::len), issue.id.clone());
        if length(&issue) < length(same) {
            std::mem::swap(same, &mut issue);
        }
        same.confidence = same.confidence.min(issue.confidence);
        same.tests.extend(issue.tests);
    }
    *issues = joined;
}

fn open_issue(id: String, case: &Case, verdict: Verdict) -> Issue {
    let Verdict { title, category, confidence, mut facts, status, .. } = verdict;
    if case.test.outcome == Outcome::Failed {
        facts.extend(retries(case).into_iter().chain(passes_elsewhere(case)));
    }
    let element = case.observation.element.as_ref();
    Issue {
        id,
        title: title.strip_prefix("Error: ").map(str::to_owned).unwrap_or(title),
        category,
        confidence,
        kind: case.kind,
        facts,
        tests: vec![case.observation.test],
        location: case.location(),
        locator: element.map(|element| element.locator.clone()).or_else(|| case.symptom.locator.clone()),
        alternatives: element.map(|element| element.alternatives.clone()).unwrap_or_default(),
        status,
        fixes: Vec::new(),
        trend: None,
        transcript: None,
    }
}

fn retries(case: &Case) -> Option<String> {
    let count = Some(case.test.failed_attempts().count()).filter(|count| *count > 1)?;
    let all = if count == 2 { "Both".to_owned() } else { format!("All {count}") };
    let manner = |symptom: &Symptom| (steady_text(&symptom.headline), symptom.locator.clone());
    let other = case.test.failed_attempts().map(Symptom::of).find(|other| manner(other) != manner(case.symptom));
    Some(match other {
        Some(other) => format!("{all} attempts failed, one of them differently: {}", excerpt(&other.headline)),
        None => format!("{all} attempts failed in the same way."),
    })
}

fn passes_elsewhere(case: &Case) -> Option<String> {
    let others = case.passing.iter().filter(|other| other.suite != case.test.suite);
    let names =
        others.map(|other| other.suite.leg.iter().chain(&other.suite.project).join(" ")).unique().take(5).join(", ");
    (!names.is_empty()).then(|| format!("The same test passed in {names}."))
}
