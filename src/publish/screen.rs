//! Which fixes may go out at all, whatever room the limits leave.

use std::time::Duration;

use jiff::Timestamp;

use super::Session;
use super::ledger::{Batch, BatchState, Ledger, Member, Route, is_within};
use super::rebase::Head;
use crate::config::PublishMode;
use crate::model::{EvidenceSource, Findings, Fix, FixKind};
use crate::render::patch::adds_secret;

/// A model words a revision differently each time, so a closed one rules out others for its tests for this long.
const REVISION_PAUSE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// A fix on its way out.
#[derive(Clone)]
pub struct Candidate<'a> {
    pub fix: &'a Fix,
    pub member: Member,
}

/// A fix that stays back.
#[derive(Clone)]
pub struct Hold<'a> {
    pub fix: &'a Fix,
    /// A clause.
    pub reason: String,
    /// The setting `max-open-prs`, `max-fixes-per-day` or `target-cooldown` is the cause.
    pub is_limit: bool,
}

impl<'a> Candidate<'a> {
    pub fn hold(&self, reason: impl Into<String>) -> Hold<'a> {
        Hold { fix: self.fix, reason: reason.into(), is_limit: false }
    }
}

pub struct Screen<'a> {
    pub session: &'a Session<'a>,
    pub findings: &'a Findings,
    pub ledger: &'a Ledger,
    pub base: &'a str,
    pub head: &'a Head<'a>,
}

impl Screen<'_> {
    /// Why a fix may not go out, as a clause.
    pub fn objection(&self, Candidate { fix, member }: &Candidate) -> Option<String> {
        if let Some(reason) = rejection(self.ledger, member, fix.kind) {
            return Some(reason);
        }
        if !fix.is_verified() {
            if !matches!(fix.source, EvidenceSource::Confirmed | EvidenceSource::Baseline | EvidenceSource::Replay) {
                return Some("it is unverified, and neither a baseline nor a person backs it".into());
            }
            if self.session.settings.publishing.publish == PublishMode::Commit && fix.kind == FixKind::Locator {
                return Some("it is unverified, and only verified fixes are committed".into());
            }
        }
        if adds_secret(fix, &self.findings.originals, self.session.masker) {
            return Some("it would write a secret into the repository".into());
        }
        let mut merged =
            self.ledger.batches.iter().filter(|batch| batch.state == BatchState::Merged && batch.base == self.base);
        if fix.edits.is_empty() || self.head.edits_of(fix).is_none() {
            return Some(match merged.any(|batch| batch.holds(&member.id)) {
                true => format!("it is already on `{}`", self.base),
                false => format!("its lines on `{}` are not the ones that were tested", self.base),
            });
        }
        let has_failed = |batch: &&Batch| {
            let is_repeated = |earlier: &Member| {
                earlier.id == member.id
                    || (!earlier.is_proven && batch.kind == fix.kind && earlier.shares_site(member, fix.kind))
            };
            batch.members.iter().any(is_repeated) && !self.ledger.is_accepted_since(&member.id, batch.changed_at)
        };
        merged.find(has_failed).map(|batch| {
            let how = if batch.route == Route::Commit { "committed to" } else { "merged from" };
            let (place, id) = (batch.place(), &member.id);
            format!("a fix for this place was {how} {place} and did not last, so a person must decide; `testmend review accept {id}` lets it through")
        })
    }
}

/// Why a person's earlier word rules a fix out, as a clause.
pub fn rejection(ledger: &Ledger, member: &Member, kind: FixKind) -> Option<String> {
    let similar = || closed_revision(ledger, &member.test_keys).filter(|_| !ledger.verdicts.contains_key(&member.id));
    let own = ledger.rejection_of(&member.id).map(|verdict| verdict.reason.clone());
    let reason = own.or_else(|| (kind == FixKind::Revision).then(similar).flatten())?;
    Some(format!("{reason}, so it is not offered again; `testmend review accept {}` undoes that", member.id))
}

/// How a revision of one of these tests was recently rejected, as a clause.
pub fn closed_revision(ledger: &Ledger, test_keys: &[String]) -> Option<String> {
    let revisions =
        ledger.batches.iter().filter(|batch| batch.kind == FixKind::Revision).flat_map(|batch| &batch.members);
    let mut verdicts =
        revisions.filter(|member| member.shares_test(test_keys)).filter_map(|member| ledger.rejection_of(&member.id));
    let verdict = verdicts.find(|verdict| is_within(REVISION_PAUSE, verdict.at, Timestamp::now()))?;
    Some(format!("an earlier revision of the test was rejected ({})", verdict.reason))
}

/// Also holds each fix that would end in no green test without those that are held already.
pub fn hold_dependents<'a>(candidates: &mut Vec<Candidate<'a>>, holds: &mut Vec<Hold<'a>>) {
    loop {
        let is_doomed = |test: &usize| holds.iter().any(|hold| hold.fix.tests.contains(test));
        let is_useless =
            |candidate: &Candidate| !candidate.fix.tests.is_empty() && candidate.fix.tests.iter().all(is_doomed);
        let Some(position) = candidates.iter().position(is_useless) else { return };
        holds.push(candidates.remove(position).hold("its tests also need a fix that was not published"));
    }
}
