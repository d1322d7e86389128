//! The ledger as `status` and `review` show it. These types are the documented JSON of `status --json`.

use std::cmp::Reverse;
use std::time::Duration;

use itertools::Itertools;
use jiff::Timestamp;
use serde::Serialize;

use super::ledger::{Batch, BatchState, DAY, FixRecord, Ledger, Route, is_within};
use crate::config::PublishingSettings;
use crate::model::FixKind;

/// What has not been touched for this long is no longer listed, unless it is still open.
const LISTED_FOR: Duration = DAY.saturating_mul(30);

#[derive(Serialize)]
pub struct Overview {
    pub awaiting_review: Vec<WaitingFix>,
    pub declined: Vec<Declined>,
    pub publications: Vec<Published>,
    pub limits: Limits,
}

#[derive(Serialize)]
pub struct WaitingFix {
    pub id: String,
    pub kind: FixKind,
    pub file: String,
    pub line: u32,
    pub old: Option<String>,
    pub new: Option<String>,
    pub score: u8,
    pub verified: bool,
    /// Where it is, as a phrase.
    pub standing: String,
}

#[derive(Serialize)]
pub struct Declined {
    pub id: String,
    pub file: Option<String>,
    pub locator: String,
    pub candidates: usize,
}

#[derive(Serialize)]
pub struct Published {
    pub branch: String,
    pub base: String,
    pub state: &'static str,
    pub request: Option<u64>,
    pub url: Option<String>,
    pub commit: Option<String>,
    pub fixes: Vec<String>,
    pub changed_at: Timestamp,
    pub error: Option<String>,
}

#[derive(Serialize)]
pub struct Limits {
    pub max_fixes_per_day: u32,
    pub publications_left: usize,
    pub max_open_prs: u32,
    pub requests_left: usize,
    /// Call sites that `target-cooldown` still holds.
    pub cooling_down: usize,
}

impl Overview {
    pub fn of(ledger: &Ledger, settings: &PublishingSettings) -> Self {
        let now = Timestamp::now();
        let is_waiting = |id: &str, fix: &FixRecord| {
            let is_recent = is_within(LISTED_FOR, fix.seen_at, now);
            let is_open = match ledger.last_batch_with(id) {
                Some(batch) => batch.is_live() || (batch.route == Route::Commit && is_recent),
                None => is_recent,
            };
            is_open && !ledger.verdicts.contains_key(id)
        };
        let fixes = ledger.fixes.iter().filter(|(id, fix)| is_waiting(id, fix)).sorted_by_key(|(_, fix)| &fix.location);
        let declined = ledger.declined.iter().filter(|(_, issue)| is_within(LISTED_FOR, issue.seen_at, now));
        let batches =
            ledger.batches.iter().filter(|batch| batch.is_live() || is_within(LISTED_FOR, batch.changed_at, now));
        let members = ledger.batches.iter().flat_map(|batch| &batch.members);
        let cooling = members.filter(|member| is_within(settings.target_cooldown, member.published_at, now));
        Self {
            awaiting_review: fixes.map(|(id, fix)| WaitingFix::of(id, fix, ledger)).collect(),
            declined: declined
                .map(|(id, issue)| Declined {
                    id: id.clone(),
                    file: issue.location.as_ref().map(|location| location.file.clone()),
                    locator: issue.locator.clone(),
                    candidates: issue.alternatives.len(),
                })
                .collect(),
            publications: batches
                .sorted_by_key(|batch| (!batch.is_live(), Reverse(batch.changed_at)))
                .map(Published::of)
                .collect(),
            limits: Limits {
                max_fixes_per_day: settings.max_fixes_per_day,
                publications_left: (settings.max_fixes_per_day as usize).saturating_sub(ledger.publications_today(now)),
                max_open_prs: settings.max_open_prs,
                requests_left: (settings.max_open_prs as usize).saturating_sub(ledger.open_requests()),
                cooling_down: cooling.unique_by(|member| &member.target).count(),
            },
        }
    }
}

impl WaitingFix {
    fn of(id: &str, fix: &FixRecord, ledger: &Ledger) -> Self {
        Self {
            id: id.to_owned(),
            kind: fix.kind,
            file: fix.location.file.clone(),
            line: fix.location.line,
            old: fix.locators.as_ref().map(|change| change.old.clone()),
            new: fix.locators.as_ref().map(|change| change.new.clone()),
            score: fix.score,
            verified: fix.is_verified,
            standing: ledger.standing_of(id),
        }
    }
}

impl Published {
    fn of(batch: &Batch) -> Self {
        Self {
            branch: batch.branch().to_owned(),
            base: batch.base.clone(),
            state: state_word(batch),
            request: batch.request.as_ref().map(|request| request.number),
            url: batch.request.as_ref().map(|request| request.url.clone()),
            commit: batch.commit.clone(),
            fixes: batch.members.iter().map(|member| member.id.clone()).collect(),
            changed_at: batch.changed_at,
            error: batch.error.clone(),
        }
    }
}

impl Ledger {
    /// Such as `open in request 7`.
    pub fn standing_of(&self, fix_id: &str) -> String {
        let place = |batch: &Batch| format!("{} in {}", state_word(batch), batch.place());
        self.last_batch_with(fix_id).map_or("not published".to_owned(), place)
    }

    fn last_batch_with(&self, fix_id: &str) -> Option<&Batch> {
        self.batches.iter().rev().find(|batch| batch.holds(fix_id))
    }
}

fn state_word(batch: &Batch) -> &'static str {
    match batch.state {
        BatchState::Claimed => "pending",
        BatchState::Open => "open",
        BatchState::Merged if batch.route == Route::Commit => "committed",
        BatchState::Merged => "merged",
        BatchState::Closed => "closed",
        BatchState::Withdrawn => "withdrawn",
    }
}
