//! Turns the end of the rounds into fixes and the statuses of issues.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::rounds::Byproducts;
use super::session::{Patient, Session, State};
use crate::model::{Category, Files, Fix, FixKind, Issue, Status, TestIndex, Verification};
use crate::text::short_hash;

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
    /// Sets the status of each issue. Answers the fixes that stand, and the texts that they apply to.
    pub fn settle(mut self) -> (Vec<Fix>, Files, Byproducts) {
        let fixes: BTreeMap<usize, Fix> =
            self.live_drafts().filter_map(|(number, _)| Some((number, self.fix_of(number)?))).collect();
        let mut endings = BTreeMap::new();
        for patient in self.patients.values() {
            let ending = self.ending_of(patient, &fixes);
            endings.extend(patient.tests.iter().map(|test| (*test, ending.clone())));
        }
        *self.issues = regroup(std::mem::take(self.issues), &endings);

        let fixes = fixes.into_values().sorted_by(|one, other| one.location.cmp(&other.location)).collect_vec();
        let edited: BTreeSet<&String> = fixes.iter().flat_map(|fix| &fix.edits).map(|edit| &edit.file).collect();
        self.originals.retain(|file, _| edited.contains(file));
        (fixes, self.originals, self.byproducts)
    }

    fn is_fixed(&self, patient: &Patient) -> bool {
        patient.is_green() || (patient.is_edited() && self.unverified.is_some())
    }

    /// The draft with its proof, if a test that needs it is fixed.
    fn fix_of(&self, number: usize) -> Option<Fix> {
        let needs_it = |patient: &&Patient| self.is_fixed(patient) && patient.drafts.contains(&number);
        let served = self.patients.values().filter(needs_it).collect_vec();
        served.first()?;
        let draft = &self.drafts[number];
        let mut fix = draft.fix.clone();
        fix.tests = served.iter().flat_map(|patient| patient.tests.clone()).sorted().collect();
        // A fix whose only proof rests on a revision goes out with that revision.
        let is_revision = |draft: &usize| self.drafts[*draft].fix.kind == FixKind::Revision;
        if served.iter().all(|patient| patient.drafts.iter().any(is_revision)) {
            fix.kind = FixKind::Revision;
        }
        fix.verification = match (&self.unverified, &self.healer.verifier) {
            (None, Some(verifier)) => {
                let command = verifier.command_for(&self.selections(fix.tests.iter().copied(), &[]));
                Verification::Passed { tests: draft.passed.len(), runs: 1, command }
            }
            (reason, _) => Verification::NotRun { reason: reason.clone().unwrap_or_default() },
        };
        Some(fix)
    }

    fn ending_of(&self, patient: &Patient, fixes: &BTreeMap<usize, Fix>) -> Ending {
        let is_undone = patient.drafts.iter().any(|draft| self.drafts[*draft].withdrawn.is_some());
        match (&patient.state, patient.later.clone()) {
            _ if self.is_fixed(patient) => {
                let own = patient.drafts.iter().filter_map(|draft| fixes.get(draft)).collect_vec();
                let is_done = own.iter().all(|fix| fix.is_verified() && fix.kind == FixKind::Locator);
                Ending::Fixed {
                    status: if is_done { Status::Verified } else { Status::Proposed },
                    fixes: own.iter().map(|fix| fix.id()).collect(),
                }
            }
            (State::Unstable, _) => Ending::Unstable,
            (State::FailsLater, Some(later)) => Ending::Later(later),
            (State::Stuck(reason), Some(later)) if !is_undone => {
                Ending::Later(Issue { status: Status::NoFix { reason: reason.clone() }, ..*later }.into())
            }
            (State::Stuck(reason), _) => Ending::Unfixed(reason.clone()),
            _ => Ending::Unfixed("The test kept breaking for more rounds than one run allows.".to_owned()),
        }
    }
}

/// Splits the issues whose tests ended differently, and joins those that ran into the same later failure.
fn regroup(diagnosed: Vec<Issue>, endings: &BTreeMap<TestIndex, Ending>) -> Vec<Issue> {
    let mut issues: Vec<Issue> = Vec::new();
    for issue in diagnosed {
        let groups = issue.tests.iter().copied().into_group_map_by(|test| endings.get(test).map(Ending::name));
        for (order, (name, tests)) in groups.into_iter().sorted().enumerate() {
            let endings = tests.iter().filter_map(|test| endings.get(test)).collect_vec();
            let id = if order == 0 { issue.id.clone() } else { short_hash([&issue.id, &name.unwrap_or_default()]) };
            let settled = settled(Issue { id, tests, ..issue.clone() }, &endings);
            match issues.iter_mut().find(|other| other.id == settled.id) {
                Some(same) => same.tests.extend(settled.tests),
                None => issues.push(settled),
            }
        }
    }
    issues.sort_by_key(|issue| issue.category != Category::ActualBug);
    issues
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
            let stale = issue.locator.map_or("a stale locator".to_owned(), |locator| format!("the stale `{locator}`"));
            let first_break = format!("The test first broke on {stale}. With that healed, it ran into this.");
            issue = Issue { tests: issue.tests, ..(**later).clone() };
            issue.facts.push(first_break);
        }
    }
    issue
}
