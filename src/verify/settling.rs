//! Turns the end of the rounds into fixes and the statuses of issues.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::rounds::{Patient, Session, State};
use crate::model::{Category, Files, Findings, Fix, FixKind, Issue, Status, TestIndex, Verification};
use crate::text::short_hash;

pub(super) struct Settlement {
    fixes: Vec<Fix>,
    originals: Files,
    endings: BTreeMap<TestIndex, Ending>,
}

/// How healing ended for one test.
#[derive(Clone)]
enum Ending {
    Fixed {
        status: Status,
        fixes: Vec<String>,
    },
    Unfixed(String),
    Unstable,
    /// Behind the broken locator lay another failure, which may be a bug.
    Later(Box<Issue>),
}

impl Ending {
    /// Tests of one issue that ended with different names are split into issues of their own.
    fn name(&self) -> String {
        match self {
            Self::Fixed { status, .. } => format!("{status:?}"),
            Self::Unfixed(reason) => format!("unfixed {reason}"),
            Self::Unstable => "unstable".to_owned(),
            Self::Later(issue) => format!("later {}", issue.id),
        }
    }
}

impl Session<'_> {
    fn is_fixed(&self, patient: &Patient) -> bool {
        matches!(patient.state, State::Green) || (matches!(patient.state, State::Edited) && self.unverified.is_some())
    }

    pub(super) fn settle(self) -> Settlement {
        let is_revision = |draft: &usize| self.drafts[*draft].fix.kind == FixKind::Revision;
        let mut fixes = BTreeMap::new();
        for (number, draft) in self.live_drafts() {
            let served = self
                .patients
                .values()
                .filter(|patient| self.is_fixed(patient) && patient.drafts.contains(&number))
                .collect_vec();
            if served.is_empty() {
                continue;
            }
            let mut fix = draft.fix.clone();
            fix.tests = served.iter().flat_map(|patient| patient.tests.clone()).sorted().collect();
            // A fix whose only proof rests on a revision goes out with that revision.
            if served.iter().all(|patient| patient.drafts.iter().any(is_revision)) {
                fix.kind = FixKind::Revision;
            }
            fix.verification = match (&self.unverified, &self.healer.verifier) {
                (None, Some(verifier)) => {
                    let selections = self.selections(fix.tests.iter().copied(), &[]);
                    Verification::Passed {
                        tests: draft.passed.len(),
                        runs: 1,
                        command: verifier.command_for(&selections),
                    }
                }
                (reason, _) => Verification::NotRun { reason: reason.clone().unwrap_or_default() },
            };
            fixes.insert(number, fix);
        }

        let ending = |patient: &Patient| match &patient.state {
            _ if self.is_fixed(patient) => {
                let own = patient.drafts.iter().filter_map(|draft| fixes.get(draft)).collect_vec();
                let is_done = own.iter().all(|fix| fix.is_verified() && fix.kind == FixKind::Locator);
                Ending::Fixed {
                    status: if is_done { Status::Verified } else { Status::Proposed },
                    fixes: own.iter().map(|fix| fix.id()).collect(),
                }
            }
            State::Unstable => Ending::Unstable,
            State::Stuck(_, Some(later)) if later.category != Category::Unstable => Ending::Later(later.clone()),
            State::Stuck(reason, _) => Ending::Unfixed(reason.clone()),
            State::Broken(_) | State::Edited | State::Green => {
                Ending::Unfixed("The test kept breaking for more rounds than one run allows.".to_owned())
            }
        };
        let endings = self
            .patients
            .values()
            .flat_map(|patient| patient.tests.iter().copied().zip(std::iter::repeat(ending(patient))))
            .collect();
        let fixes = fixes.into_values().sorted_by(|one, other| one.location.cmp(&other.location)).collect_vec();
        let edited: BTreeSet<&String> = fixes.iter().flat_map(|fix| &fix.edits).map(|edit| &edit.file).collect();
        let originals = self
            .originals
            .iter()
            .filter(|(file, _)| edited.contains(file))
            .map(|(file, text)| (file.clone(), text.clone()))
            .collect();
        Settlement { originals, fixes, endings }
    }
}

impl Settlement {
    pub(super) fn apply(self, findings: &mut Findings) {
        let mut issues: Vec<Issue> = Vec::new();
        for issue in std::mem::take(&mut findings.issues) {
            let groups = issue.tests.iter().copied().into_group_map_by(|test| self.endings.get(test).map(Ending::name));
            for (order, (name, tests)) in groups.into_iter().sorted().enumerate() {
                let endings = tests.iter().filter_map(|test| self.endings.get(test)).collect_vec();
                let id = if order == 0 { issue.id.clone() } else { short_hash([&issue.id, &name.unwrap_or_default()]) };
                let settled = settled(Issue { id, tests, ..issue.clone() }, &endings);
                match issues.iter_mut().find(|other| other.id == settled.id) {
                    Some(same) => same.tests.extend(settled.tests),
                    None => issues.push(settled),
                }
            }
        }
        issues.sort_by_key(|issue| issue.category != Category::ActualBug);
        findings.issues = issues;
        findings.fixes.extend(self.fixes);
        findings.originals.extend(self.originals);
    }
}

fn settled(mut issue: Issue, endings: &[&Ending]) -> Issue {
    match endings.first() {
        None => {}
        Some(Ending::Fixed { status, .. }) => {
            let ids = endings
                .iter()
                .flat_map(|ending| if let Ending::Fixed { fixes, .. } = ending { &fixes[..] } else { &[] });
            (issue.status, issue.fixes) = (status.clone(), ids.unique().cloned().collect());
        }
        Some(Ending::Unfixed(reason)) => issue.status = Status::NoFix { reason: reason.clone() },
        Some(Ending::Unstable) => {
            issue.category = Category::Unstable;
            issue.title =
                format!("The element of {} is there only sometimes", issue.locator.as_deref().unwrap_or("the locator"));
            issue.facts = vec!["In the re-run, the old locator found its element too.".to_owned()];
            issue.status = Status::NoFix { reason: "The locator is right, so no edit was needed.".to_owned() };
        }
        Some(Ending::Later(later)) => {
            let first_break = format!(
                "The test first broke on a stale locator ({}). With that healed, it ran into this.",
                issue.title
            );
            issue = Issue { tests: issue.tests, ..(**later).clone() };
            issue.facts.push(first_break);
        }
    }
    issue
}
