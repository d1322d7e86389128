//! Takes room in the ledger for a run's fixes. It runs inside one compare-and-swap, so the limits hold across
//! racing jobs, and a second run with the same fixes finds the first one's batch.

use std::collections::BTreeSet;

use itertools::Itertools;
use jiff::Timestamp;

use super::ledger::{Batch, BatchState, Ledger, Member, Route, is_within};
use super::records::Passing;
use super::screen::{Candidate, Hold, hold_dependents, rejection};
use crate::config::{PublishMode, PublishingSettings};
use crate::model::{Fix, FixKind};
use crate::text::{count, duration, short_hash};

/// One batch to bring the remote in line with.
pub struct Job<'a> {
    /// As the claim left it.
    pub batch: Batch,
    /// As the claim found it.
    pub previous: Option<Batch>,
    pub fixes: Vec<&'a Fix>,
    /// Fixes that may be taken off its branch: replaced, rejected or no longer needed.
    pub superseded: BTreeSet<String>,
}

#[derive(Default)]
pub struct Plan<'a> {
    pub jobs: Vec<Job<'a>>,
    pub holds: Vec<Hold<'a>>,
}

pub struct Claim<'a> {
    pub settings: &'a PublishingSettings,
    pub base: &'a str,
    pub passing: &'a Passing,
    pub now: Timestamp,
    /// The batches that had ended when the fixes were screened.
    pub ended: &'a BTreeSet<String>,
}

impl Claim<'_> {
    pub fn make<'a>(&self, ledger: &mut Ledger, mut candidates: Vec<Candidate<'a>>, holds: Vec<Hold<'a>>) -> Plan<'a> {
        let mut plan = Plan { jobs: Vec::new(), holds };
        let all = candidates.clone();
        candidates.retain(|candidate| {
            let hold = self.objection(ledger, candidate, &all);
            let stays = hold.is_none();
            plan.holds.extend(hold);
            stays
        });
        hold_dependents(&mut candidates, &mut plan.holds);
        for kind in [FixKind::Locator, FixKind::Revision] {
            let group = candidates.iter().filter(|candidate| candidate.fix.kind == kind).collect_vec();
            for (name, share) in self.share_out(ledger, &group, &candidates) {
                self.take_room(ledger, name, &share, &mut plan);
            }
        }
        ledger.prune(self.now);
        plan
    }

    fn route(&self, kind: FixKind) -> Route {
        match (self.settings.publish, kind) {
            (PublishMode::Commit, FixKind::Locator) => Route::Commit,
            (PublishMode::Branch, _) => Route::Branch,
            _ => Route::Request,
        }
    }

    /// The batches that a fix of this kind could be, or become, part of. One that a racing run has just committed
    /// is among them.
    fn peers<'l>(&self, ledger: &'l Ledger, kind: FixKind) -> impl Iterator<Item = &'l Batch> {
        let is_direct = self.route(kind) == Route::Commit;
        ledger.batches.iter().filter(move |batch| {
            let is_current = batch.is_live() || (is_direct && !self.ended.contains(&batch.name));
            is_current && batch.base == self.base && batch.kind == kind && (batch.route == Route::Commit) == is_direct
        })
    }

    fn home<'l>(&self, ledger: &'l Ledger, candidate: &Candidate) -> Option<&'l Batch> {
        self.peers(ledger, candidate.fix.kind).find(|batch| batch.holds(&candidate.member.id))
    }

    /// The batch that holds another fix for the same place.
    fn rival<'l>(&self, ledger: &'l Ledger, Candidate { fix, member }: &Candidate) -> Option<&'l Batch> {
        let has_site = |batch: &&Batch| batch.members.iter().any(|earlier| earlier.shares_site(member, fix.kind));
        self.peers(ledger, fix.kind).filter(|batch| batch.route != Route::Commit).find(has_site)
    }

    fn is_superseded(&self, ledger: &Ledger, earlier: &Member, candidates: &[&Candidate]) -> bool {
        let is_replaced = || candidates.iter().any(|candidate| earlier.target == candidate.member.target);
        !candidates.iter().any(|candidate| candidate.member.id == earlier.id)
            && (is_replaced() || self.passing.covers(&earlier.test_keys) || ledger.rejection_of(&earlier.id).is_some())
    }

    /// Rewriting a branch must lose nothing: neither a person's commit, nor a fix that this run knows nothing of.
    fn can_rewrite(&self, ledger: &Ledger, batch: &Batch, candidates: &[Candidate]) -> bool {
        let candidates = candidates.iter().collect_vec();
        let is_known = |earlier: &Member| {
            candidates.iter().any(|candidate| candidate.member.id == earlier.id)
                || self.is_superseded(ledger, earlier, &candidates)
        };
        batch.route != Route::Commit && !batch.has_human_commits && batch.members.iter().all(is_known)
    }

    fn objection<'a>(&self, ledger: &Ledger, candidate: &Candidate<'a>, all: &[Candidate]) -> Option<Hold<'a>> {
        let Candidate { fix, member } = candidate;
        if let Some(reason) = rejection(ledger, member, fix.kind) {
            return Some(candidate.hold(reason));
        }
        if self.home(ledger, candidate).is_some() {
            return None;
        }
        let may_replace =
            |batch| fix.kind == FixKind::Locator && fix.is_verified() && self.can_rewrite(ledger, batch, all);
        if let Some(rival) = self.rival(ledger, candidate).filter(|rival| !may_replace(rival)) {
            return Some(candidate.hold(format!("another fix for this place awaits review in {}", rival.place())));
        }
        let reason = cooldown(ledger, self.settings, self.now, |earlier| earlier.shares_site(member, fix.kind))?;
        Some(Hold { is_limit: true, ..candidate.hold(reason) })
    }

    /// Sends each fix to the batch that has it or its place. The others join one of those, or start a batch.
    fn share_out<'c, 'a>(
        &self,
        ledger: &Ledger,
        group: &[&'c Candidate<'a>],
        all: &[Candidate],
    ) -> Vec<(Option<String>, Vec<&'c Candidate<'a>>)> {
        let place = |candidate| self.home(ledger, candidate).or_else(|| self.rival(ledger, candidate));
        // A request that a person has marked ready must not gain an unverified fix.
        let may_join = group.iter().all(|candidate| candidate.fix.is_verified() || place(candidate).is_some());
        let host = group
            .iter()
            .filter_map(|candidate| place(candidate))
            .find(|batch| may_join && self.can_rewrite(ledger, batch, all));
        let named =
            group.iter().map(|candidate| (place(candidate).or(host).map(|batch| batch.name.clone()), *candidate));
        named.into_group_map().into_iter().sorted_by(|left, right| right.0.cmp(&left.0)).collect()
    }

    fn take_room<'a>(&self, ledger: &mut Ledger, name: Option<String>, share: &[&Candidate<'a>], plan: &mut Plan<'a>) {
        let Some(kind) = share.first().map(|candidate| candidate.fix.kind) else { return };
        let previous = name.and_then(|name| ledger.batch_mut(&name).cloned());
        let mut batch = previous.clone().unwrap_or_else(|| self.new_batch(ledger, kind, share));
        let (mut going, fresh): (Vec<&Candidate>, Vec<_>) =
            share.iter().partition(|candidate| batch.holds(&candidate.member.id));
        let wants_request = self.route(kind) == Route::Request;
        let no_request_room = open_limit(ledger, self.settings).filter(|_| wants_request);
        let limit =
            daily_limit(ledger, self.settings, self.now).or(no_request_room.clone().filter(|_| previous.is_none()));
        match limit {
            _ if fresh.is_empty() => {}
            Some(reason) => {
                plan.holds.extend(fresh.iter().map(|candidate| Hold { is_limit: true, ..candidate.hold(&reason) }))
            }
            None => {
                batch.members.extend(
                    fresh.iter().map(|candidate| candidate.member.clone()).unique_by(|member| member.id.clone()),
                );
                batch.published_at.push(self.now);
                batch.changed_at = self.now;
                going.extend(fresh);
            }
        }
        if going.is_empty() {
            return;
        }
        if wants_request && (no_request_room.is_none() || batch.request.is_some()) {
            batch.route = Route::Request;
        }
        let superseded = batch.members.iter().filter(|earlier| self.is_superseded(ledger, earlier, &going));
        let superseded = superseded.map(|earlier| earlier.id.clone()).collect();
        match ledger.batch_mut(&batch.name) {
            Some(stored) => *stored = batch.clone(),
            None => ledger.batches.push(batch.clone()),
        }
        let fixes = going.iter().map(|candidate| candidate.fix).sorted_by_key(|fix| &fix.location).collect();
        plan.jobs.push(Job { batch, previous, fixes, superseded });
    }

    /// The name follows from the fixes, so that even a run without the ledger finds the branch again.
    fn new_batch(&self, ledger: &Ledger, kind: FixKind, share: &[&Candidate]) -> Batch {
        let ids = share.iter().map(|candidate| candidate.member.id.as_str()).sorted().dedup();
        let stem = format!("{}{}", self.settings.branch_prefix, short_hash([self.base].into_iter().chain(ids)));
        let mut names = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
        let is_free = |name: &String| ledger.batches.iter().all(|batch| batch.name != *name);
        Batch {
            name: names.find(is_free).unwrap_or_default(),
            base: self.base.to_owned(),
            route: self.route(kind),
            kind,
            state: BatchState::Claimed,
            changed_at: self.now,
            published_at: Vec::new(),
            commit: None,
            request: None,
            has_human_commits: false,
            error: None,
            members: Vec::new(),
        }
    }
}

/// Why nothing more may be published today, as a clause.
pub fn daily_limit(ledger: &Ledger, settings: &PublishingSettings, now: Timestamp) -> Option<String> {
    let (used, limit) = (ledger.publications_today(now), settings.max_fixes_per_day);
    let reason = || format!("`max-fixes-per-day` is {limit}, and the last 24 hours saw {}", count(used, "publication"));
    (used >= limit as usize).then(reason)
}

/// Why no request may be opened, as a clause.
pub fn open_limit(ledger: &Ledger, settings: &PublishingSettings) -> Option<String> {
    let (used, limit) = (ledger.open_requests(), settings.max_open_prs);
    (used >= limit as usize).then(|| format!("`max-open-prs` is {limit}, with {} open", count(used, "heal request")))
}

/// Why a place must still wait, as a clause.
pub fn cooldown(
    ledger: &Ledger,
    settings: &PublishingSettings,
    now: Timestamp,
    is_same_place: impl Fn(&Member) -> bool,
) -> Option<String> {
    let earlier = ledger.batches.iter().flat_map(|batch| &batch.members).filter(|member| is_same_place(member));
    let last =
        earlier.map(|member| member.published_at).max().filter(|at| is_within(settings.target_cooldown, *at, now))?;
    let wait = duration(u64::try_from(settings.target_cooldown.as_millis()).unwrap_or(u64::MAX));
    Some(format!(
        "`target-cooldown` is {wait}, and a fix for the same place or test was published at {}",
        last.strftime("%F %H:%M UTC")
    ))
}
