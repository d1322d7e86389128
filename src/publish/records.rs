//! Keeps evidence in the ledger for `review`, and records what a person decides.

use std::collections::BTreeSet;

use itertools::Itertools;
use jiff::Timestamp;

use super::Session;
use super::ledger::{DAY, DeclinedIssue, FixRecord, Ledger, Member, Verdict, is_within};
use crate::model::{
    Alternative, ConfirmedReplacement, Findings, Fix, FixKind, Issue, Location, LocatorChange, Outcome, Run, Status,
    TestIndex, Verification,
};
use crate::text::{short_hash, shorten};

const MAX_TEXT_BYTES: usize = 500;
const MAX_ITEMS: usize = 8;
/// A locator in a shared page object can break thousands of tests. A sample tells whether they pass.
const MAX_TEST_KEYS: usize = 50;

/// What one run adds to the ledger.
pub struct Evidence {
    fixes: Vec<(String, FixRecord)>,
    declined: Vec<(String, DeclinedIssue)>,
    fixed_issues: Vec<String>,
}

impl Evidence {
    pub fn of(session: &Session, findings: &Findings) -> Self {
        let recorder = Recorder { session, findings, now: Timestamp::now() };
        let fixed = findings.issues.iter().filter(|issue| !issue.fixes.is_empty());
        Self {
            fixes: findings.fixes.iter().map(|fix| (fix.id(), recorder.fix(fix))).collect(),
            declined: findings
                .issues
                .iter()
                .filter_map(|issue| Some((issue.id.clone(), recorder.declined(issue)?)))
                .collect(),
            fixed_issues: fixed.map(|issue| issue.id.clone()).collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.fixes.is_empty() && self.declined.is_empty()
    }

    /// Evidence that was seen today already is left as it is, so that a duplicate run writes nothing.
    pub fn add_to(&self, ledger: &mut Ledger) {
        for (id, fix) in &self.fixes {
            let is_same = |old: &FixRecord| {
                is_within(DAY, old.seen_at, fix.seen_at) && *old == FixRecord { seen_at: old.seen_at, ..fix.clone() }
            };
            if !ledger.fixes.get(id).is_some_and(is_same) {
                ledger.fixes.insert(id.clone(), fix.clone());
            }
        }
        for (id, issue) in &self.declined {
            let is_same = |old: &DeclinedIssue| {
                is_within(DAY, old.seen_at, issue.seen_at)
                    && *old == DeclinedIssue { seen_at: old.seen_at, ..issue.clone() }
            };
            if !ledger.declined.get(id).is_some_and(is_same) {
                ledger.declined.insert(id.clone(), issue.clone());
            }
        }
        ledger.declined.retain(|id, _| !self.fixed_issues.contains(id));
        ledger.prune(Timestamp::now());
    }
}

struct Recorder<'a> {
    session: &'a Session<'a>,
    findings: &'a Findings,
    now: Timestamp,
}

impl Recorder<'_> {
    fn fix(&self, fix: &Fix) -> FixRecord {
        let id = fix.id();
        let is_about_it = |issue: &&Issue| {
            issue.fixes.contains(&id) && issue.locator.as_ref() == fix.locators.as_ref().map(|change| &change.old)
        };
        let alternatives = self.findings.issues.iter().find(is_about_it).map(|issue| self.alternatives(issue));
        let locators = fix.locators.as_ref().filter(|_| fix.kind == FixKind::Locator);
        FixRecord {
            seen_at: self.now,
            kind: fix.kind,
            location: self.location(&fix.location),
            locators: locators.map(|change| LocatorChange { old: self.text(&change.old), new: self.text(&change.new) }),
            score: fix.score,
            source: fix.source,
            facts: self.texts(fix.facts.iter().filter(|_| fix.kind == FixKind::Locator)),
            is_verified: fix.is_verified(),
            verification: match &fix.verification {
                Verification::Passed { command: text, .. } | Verification::NotRun { reason: text } => self.text(text),
            },
            model: fix.model.as_ref().map(|model| self.text(model)),
            tests: self.texts(fix.tests.iter().map(|&test| self.findings.run.tests[test].full_title())),
            test_files: self.test_files(&fix.tests),
            alternatives: alternatives.unwrap_or_default(),
            commit: self.findings.commit.as_ref().map(|commit| self.text(commit)),
            run_url: self.session.ci.run_url.clone(),
        }
    }

    fn declined(&self, issue: &Issue) -> Option<DeclinedIssue> {
        let locator = issue.locator.as_ref().filter(|_| issue.fixes.is_empty() && !issue.alternatives.is_empty())?;
        Some(DeclinedIssue {
            seen_at: self.now,
            location: issue.location.as_ref().map(|location| self.location(location)),
            locator: self.text(locator),
            reason: match &issue.status {
                Status::NoFix { reason } | Status::Held { reason } => self.text(reason),
                _ => "the test looks right, and the application broken".to_owned(),
            },
            facts: self.texts(&issue.facts),
            test_files: self.test_files(&issue.tests),
            test_keys: test_keys(&self.findings.run, &issue.tests),
            alternatives: self.alternatives(issue),
        })
    }

    fn alternatives(&self, issue: &Issue) -> Vec<Alternative> {
        let best = issue.alternatives.iter().take(MAX_ITEMS);
        best.map(|alternative| Alternative { locator: self.text(&alternative.locator), ..*alternative }).collect()
    }

    fn test_files(&self, tests: &[TestIndex]) -> Vec<String> {
        self.texts(tests.iter().filter_map(|&test| self.findings.run.tests[test].suite.file.as_ref()).unique())
    }

    fn location(&self, location: &Location) -> Location {
        Location { file: self.text(&location.file), ..*location }
    }

    fn texts(&self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
        texts.into_iter().take(MAX_ITEMS).map(|text| self.text(text.as_ref())).collect()
    }

    fn text(&self, text: &str) -> String {
        shorten(&self.session.masker.mask(text), MAX_TEXT_BYTES).into_owned()
    }
}

pub(super) fn member(fix: &Fix, run: &Run, now: Timestamp) -> Member {
    let site = |locator: &String| short_hash([&fix.location.file, locator]);
    Member {
        id: fix.id(),
        target: fix.target(),
        replaces: fix.locators.as_ref().map(|change| site(&change.old)),
        leaves: fix.locators.as_ref().map(|change| site(&change.new)),
        test_keys: test_keys(run, &fix.tests),
        published_at: now,
        is_proven: false,
    }
}

pub(super) fn test_keys(run: &Run, tests: &[TestIndex]) -> Vec<String> {
    tests.iter().map(|&test| run.tests[test].key()).sorted().dedup().take(MAX_TEST_KEYS).collect()
}

/// The tests that passed at the first attempt in every leg.
#[derive(Default)]
pub struct Passing(BTreeSet<String>);

impl Passing {
    pub fn in_run(run: &Run) -> Self {
        let keys = |passed: bool| -> BTreeSet<String> {
            run.tests.iter().filter(|test| (test.outcome == Outcome::Passed) == passed).map(|test| test.key()).collect()
        };
        Self(&keys(true) - &keys(false))
    }

    /// A test that did not run has not passed.
    pub fn covers(&self, keys: &[String]) -> bool {
        !keys.is_empty() && keys.iter().all(|key| self.0.contains(key))
    }
}

impl Ledger {
    /// Records a verdict. Accepting a locator fix also confirms its replacement.
    pub fn decide(&mut self, fix_id: &str, is_accepted: bool) {
        let reason = format!("it was {} with `testmend review`", if is_accepted { "accepted" } else { "rejected" });
        self.verdicts.insert(fix_id.to_owned(), Verdict { at: Timestamp::now(), is_accepted, reason });
        let Some(FixRecord { locators: Some(change), test_files, .. }) = self.fixes.get(fix_id).cloned() else {
            return;
        };
        if is_accepted {
            self.confirm(&test_files, &change);
        } else {
            self.confirmed.retain(|known| !(known.locators == change && test_files.contains(&known.file)));
        }
    }

    /// Records a person's choice for a fix or a declined issue. Choosing another element rejects the fix.
    pub fn confirm_for(&mut self, id: &str, test_files: &[String], change: &LocatorChange) {
        self.declined.remove(id);
        if let Some(fix) = self.fixes.get(id) {
            self.decide(id, fix.locators.as_ref() == Some(change));
        }
        self.confirm(test_files, change);
    }

    /// Records that `change.new` finds what `change.old` meant. It replaces any earlier word on that locator.
    fn confirm(&mut self, test_files: &[String], change: &LocatorChange) {
        self.confirmed.retain(|known| !(known.locators.old == change.old && test_files.contains(&known.file)));
        let replacement = |file: &String| ConfirmedReplacement { file: file.clone(), locators: change.clone() };
        self.confirmed.extend(test_files.iter().filter(|_| change.is_whole()).map(replacement));
        self.prune(Timestamp::now());
    }
}

impl LocatorChange {
    /// A locator that was masked or cut for the ledger is no longer the one that works.
    pub fn is_whole(&self) -> bool {
        [&self.old, &self.new]
            .iter()
            .all(|text| !text.contains("***") && !text.ends_with('…') && text.len() <= MAX_TEXT_BYTES)
    }
}
