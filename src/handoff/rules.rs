//! Whether the ledger allows a hand-over.

use jiff::SignedDuration;

use super::Ending;
use super::failure::FIX_BRANCH_PREFIX;
use super::ledger::{Handover, Handovers, Progress};
use crate::config::HandoffSettings;
use crate::forge::RequestState;

/// An entry that is being sent is the lock. It lapses, so that a killed job blocks nobody for long.
const LOCK_LIFETIME: SignedDuration = SignedDuration::from_mins(5);
/// For this long after a hand-over, the same errors mean that its merged fix did not work.
const RELAPSE_HOURS: i64 = 7 * 24;

pub enum Ruling {
    Go,
    /// A fix failed in its turn, which is to be recorded and announced.
    ToAPerson(String),
    Refused(Ending, String),
}

/// Rules on `new`, a failure on `branch`.
pub fn rule(ledger: &Handovers, new: &Handover, branch: Option<&str>, settings: &HandoffSettings) -> Ruling {
    let now = new.time;
    let is_lock =
        |entry: &&Handover| entry.status == Progress::Sending && now.duration_since(entry.time).abs() < LOCK_LIFETIME;
    if let Some(holder) = ledger.newest_first().find(is_lock) {
        return Ruling::Refused(
            Ending::Locked,
            format!("Another run holds the lock: it is handing over {}.", holder.project),
        );
    }
    let is_same = |entry: &&Handover| entry.fix_branch == new.fix_branch && entry.status != Progress::RateLimited;
    if let Some(same) = ledger.newest_first().find(is_same) {
        return Ruling::Refused(Ending::AlreadyBeingFixed, format!("It is not handed over twice: {}", same.describe()));
    }
    if let Some(branch) = branch.filter(|branch| branch.starts_with(FIX_BRANCH_PREFIX)) {
        return Ruling::ToAPerson(format!("the fix on {branch} does not build"));
    }
    let earlier = || ledger.newest_first().filter(|entry| entry.project == new.project);
    for entry in earlier() {
        let Some(merged) = entry.request_in(RequestState::Merged) else { continue };
        let is_its_commit = merged.merged_commit.as_ref().is_some_and(|commit| commit.starts_with(&new.commit));
        if is_its_commit || (entry.signature == new.signature && entry.is_younger_than(RELAPSE_HOURS, now)) {
            return Ruling::ToAPerson(format!("the build still fails after the fix in {} was merged", merged.url));
        }
    }
    if let Some(open) = earlier().find_map(|entry| entry.request_in(RequestState::Open)) {
        return Ruling::Refused(Ending::AlreadyBeingFixed, format!("It waits while the fix in {} is open.", open.url));
    }
    let caps = [
        (
            ledger.sent_today(now).filter(|entry| entry.project == new.project).count(),
            settings.max_handoffs_per_project,
            "project",
        ),
        (ledger.sent_today(now).count(), settings.max_handoffs_per_day, "day"),
    ];
    match caps.into_iter().find(|(used, cap, _)| *used >= *cap as usize) {
        Some((_, cap, unit)) => {
            Ruling::Refused(Ending::CapReached, format!("`max-handoffs-per-{unit}` is reached: {cap} in 24 hours."))
        }
        None => Ruling::Go,
    }
}
