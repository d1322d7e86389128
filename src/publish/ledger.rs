//! The record of what was found, published and decided. `docs/state.md` describes its file.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::forge::ChangeRequest;
use crate::model::{Alternative, ConfirmedReplacement, EvidenceSource, FixKind, Location, LocatorChange};
use crate::state::Document;

pub const DAY: Duration = Duration::from_secs(24 * 60 * 60);

const MAX_FIXES: usize = 1000;
const MAX_DECLINED: usize = 200;
const MAX_VERDICTS: usize = 10_000;
const MAX_CONFIRMED: usize = 1000;
const MAX_ENDED_BATCHES: usize = 200;

/// The record of what was found, published and decided. Its text is masked.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ledger {
    /// By fix id.
    pub fixes: BTreeMap<String, FixRecord>,
    /// By issue id.
    pub declined: BTreeMap<String, DeclinedIssue>,
    /// By fix id.
    pub verdicts: BTreeMap<String, Verdict>,
    /// Oldest first.
    pub confirmed: Vec<ConfirmedReplacement>,
    /// Oldest first.
    pub batches: Vec<Batch>,
}

impl Document for Ledger {
    const NAME: &'static str = "ledger";
}

/// A fix's evidence. A revision's text and reasons are not kept, because they may quote values that the test types.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FixRecord {
    pub seen_at: Timestamp,
    pub kind: FixKind,
    pub location: Location,
    pub locators: Option<LocatorChange>,
    pub score: u8,
    pub source: EvidenceSource,
    pub facts: Vec<String>,
    pub is_verified: bool,
    /// The command that repeats the verification, or why there was none.
    pub verification: String,
    pub model: Option<String>,
    pub tests: Vec<String>,
    pub test_files: Vec<String>,
    pub alternatives: Vec<Alternative>,
    pub commit: Option<String>,
    pub run_url: Option<String>,
}

/// A broken locator that got no fix, with the elements that it might have meant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeclinedIssue {
    pub seen_at: Timestamp,
    pub location: Option<Location>,
    pub locator: String,
    pub reason: String,
    pub facts: Vec<String>,
    pub test_files: Vec<String>,
    pub test_keys: Vec<String>,
    pub alternatives: Vec<Alternative>,
}

/// A person's word on a fix.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Verdict {
    pub at: Timestamp,
    pub is_accepted: bool,
    /// How it was given, as a clause.
    pub reason: String,
}

/// Fixes that went out in one commit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    /// The heal branch. A batch that is committed directly has such a name too, but no branch.
    pub name: String,
    /// The branch that it is for.
    pub base: String,
    pub route: Route,
    pub kind: FixKind,
    pub state: BatchState,
    pub changed_at: Timestamp,
    /// Each time that it took new fixes, and so counted against the daily limit.
    pub published_at: Vec<Timestamp>,
    pub commit: Option<String>,
    pub request: Option<RequestLink>,
    pub has_human_commits: bool,
    /// What stopped the last run that worked on it.
    pub error: Option<String>,
    pub members: Vec<Member>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    Commit,
    Branch,
    Request,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BatchState {
    /// A run has taken room for it, and may or may not have pushed.
    Claimed,
    Open,
    /// It is on its base, by a merge or a direct commit.
    Merged,
    /// A person closed its request or deleted its branch.
    Closed,
    /// testmend closed it, because it was no longer needed.
    Withdrawn,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RequestLink {
    pub number: u64,
    pub url: String,
}

impl From<&ChangeRequest> for RequestLink {
    fn from(request: &ChangeRequest) -> Self {
        Self { number: request.number, url: request.url.clone() }
    }
}

/// What the limits need to know of one fix in a batch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub id: String,
    pub target: String,
    /// Hashes of the file with the locator before and after, which link one fix to the next at its call site.
    pub replaces: Option<String>,
    pub leaves: Option<String>,
    pub test_keys: Vec<String>,
    pub published_at: Timestamp,
    /// Its tests have passed on the base since it was merged.
    pub is_proven: bool,
}

impl Member {
    /// Whether `later` changes the call site that this changed. A revision has no one site, so its tests stand in.
    pub fn shares_site(&self, later: &Member, kind: FixKind) -> bool {
        self.target == later.target
            || (self.leaves.is_some() && self.leaves == later.replaces)
            || (kind == FixKind::Revision && self.shares_test(&later.test_keys))
    }

    pub fn shares_test(&self, keys: &[String]) -> bool {
        self.test_keys.iter().any(|key| keys.contains(key))
    }
}

impl Batch {
    pub fn is_live(&self) -> bool {
        matches!(self.state, BatchState::Claimed | BatchState::Open)
    }

    /// The branch that holds its commit.
    pub fn branch(&self) -> &str {
        if self.route == Route::Commit { &self.base } else { &self.name }
    }

    /// Where a person finds it, for use in a sentence.
    pub fn place(&self) -> String {
        match &self.request {
            Some(request) => format!("request {}", request.number),
            None => format!("branch `{}`", self.branch()),
        }
    }

    pub fn holds(&self, fix_id: &str) -> bool {
        self.members.iter().any(|member| member.id == fix_id)
    }
}

impl Ledger {
    pub fn batch_mut(&mut self, name: &str) -> Option<&mut Batch> {
        self.batches.iter_mut().find(|batch| batch.name == name)
    }

    pub fn rejection_of(&self, fix_id: &str) -> Option<&Verdict> {
        self.verdicts.get(fix_id).filter(|verdict| !verdict.is_accepted)
    }

    pub fn is_accepted_since(&self, fix_id: &str, time: Timestamp) -> bool {
        self.verdicts.get(fix_id).is_some_and(|verdict| verdict.is_accepted && verdict.at >= time)
    }

    pub fn publications_today(&self, now: Timestamp) -> usize {
        self.batches.iter().flat_map(|batch| &batch.published_at).filter(|at| is_within(DAY, **at, now)).count()
    }

    pub fn open_requests(&self) -> usize {
        let is_request = |batch: &&Batch| batch.route == Route::Request || batch.request.is_some();
        self.batches.iter().filter(|batch| batch.is_live()).filter(is_request).count()
    }

    /// Ends a batch. Whoever closes one rejects its fixes.
    pub fn end_batch(&mut self, name: &str, state: BatchState, now: Timestamp) {
        let Some(batch) = self.batch_mut(name) else { return };
        (batch.state, batch.changed_at) = (state, now);
        if state == BatchState::Closed {
            let ending = if batch.request.is_some() { "closed" } else { "deleted" };
            let verdict = Verdict { at: now, is_accepted: false, reason: format!("{} was {ending}", batch.place()) };
            let verdicts = batch.members.iter().map(|member| (member.id.clone(), verdict.clone())).collect_vec();
            self.verdicts.extend(verdicts);
        }
    }

    /// Forgets the oldest entries. Batches that are live, or count against a limit, always stay.
    pub fn prune(&mut self, now: Timestamp) {
        keep_newest(&mut self.fixes, MAX_FIXES, |fix| fix.seen_at);
        keep_newest(&mut self.declined, MAX_DECLINED, |issue| issue.seen_at);
        keep_newest(&mut self.verdicts, MAX_VERDICTS, |verdict| verdict.at);
        self.confirmed.drain(..self.confirmed.len().saturating_sub(MAX_CONFIRMED));
        let mut excess = self.batches.iter().filter(|batch| !batch.is_live()).count().saturating_sub(MAX_ENDED_BATCHES);
        self.batches.retain(|batch| {
            let goes = excess > 0 && !batch.is_live() && !is_within(DAY, batch.changed_at, now);
            excess -= usize::from(goes);
            !goes
        });
    }
}

/// A time in the future, from a runner whose clock is ahead, counts as recent.
pub fn is_within(span: Duration, at: Timestamp, now: Timestamp) -> bool {
    !span.is_zero() && now.duration_since(at).as_secs_f64() < span.as_secs_f64()
}

fn keep_newest<T>(entries: &mut BTreeMap<String, T>, count: usize, time: impl Fn(&T) -> Timestamp) {
    if entries.len() > count {
        let newest = std::mem::take(entries).into_iter().sorted_by_key(|(_, entry)| Reverse(time(entry)));
        *entries = newest.take(count).collect();
    }
}
