//! Finds out what became of earlier batches, and withdraws those that are no longer needed.

use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::ledger::{Batch, BatchState, Ledger, Route, is_within};
use super::{Remote, Session, message, request};
use crate::git::{References, branch_ref};

/// A claim with nothing pushed after this long belongs to a run that died.
const CLAIM_LIFETIME: Duration = Duration::from_secs(60 * 60);

/// How many commits back the base is searched for a heal branch that was merged without a request.
const MERGE_SEARCH_DEPTH: u16 = 100;

/// What the remote says of the live batches.
#[derive(Default)]
pub struct News {
    /// Each batch as the ledger had it and as it is. `None` is a claim that came to nothing.
    changes: Vec<(Batch, Option<Batch>)>,
    /// What could not be found out or done, a sentence each.
    pub troubles: Vec<String>,
}

impl News {
    /// `references` must have been listed after `ledger` was read, or a branch that was just pushed would look deleted.
    pub fn gather(remote: &Remote, ledger: &Ledger, references: &References) -> Self {
        let mut news = Self::default();
        for batch in ledger.batches.iter().filter(|batch| batch.is_live()) {
            match observe(remote, batch, references) {
                Ok(now) => news.changes.push((batch.clone(), now)),
                Err(error) => news.troubles.push(format!("What became of {} is unknown: {error:#}.", batch.place())),
            }
        }
        news
    }

    /// Closes each batch for which `reason` gives one. Answers what was done, a sentence each.
    pub(super) fn withdraw(&mut self, remote: &Remote, reason: impl Fn(&Batch) -> Option<&'static str>) -> Vec<String> {
        let mut done = Vec::new();
        let open = self.changes.iter_mut().filter_map(|(_, now)| now.as_mut());
        for batch in open.filter(|batch| batch.state == BatchState::Open && !batch.has_human_commits) {
            let Some(reason) = reason(batch) else { continue };
            let closed = batch.request.as_ref().map_or(Ok(()), |link| {
                request::withdraw(remote.forge.as_deref().context("there is no token")?, link.number, reason)
            });
            if let Err(error) = closed {
                self.troubles.push(format!("Could not close {}: {error:#}.", batch.place()));
                continue;
            }
            batch.state = BatchState::Withdrawn;
            done.push(format!("Withdrew {}: {reason}", batch.place()));
        }
        done
    }

    /// Only once the ledger says that they were withdrawn: a branch that is simply gone counts as rejected.
    pub(super) fn delete_withdrawn_branches(&self, remote: &Remote) {
        let batches = self.changes.iter().filter_map(|(_, now)| now.as_ref());
        for batch in batches.filter(|batch| batch.state == BatchState::Withdrawn && !batch.has_human_commits) {
            // The lease spares a commit that a person has only just added. A branch that stays does no harm.
            if let Some(tip) = batch.commit.as_ref().and_then(|commit| commit.parse().ok()) {
                let _ = remote.mirror.push(&branch_ref(&batch.name), Some(tip), None);
            }
        }
    }

    /// A batch that another run has changed in the meantime is left to that run.
    pub fn apply(&self, ledger: &mut Ledger) {
        for (seen, now) in self.changes.iter().filter(|(seen, now)| Some(seen) != now.as_ref()) {
            let Some(position) = ledger.batches.iter().position(|batch| batch == seen) else { continue };
            let Some(now) = now else {
                ledger.batches.remove(position);
                continue;
            };
            ledger.batches[position] = now.clone();
            if !now.is_live() {
                ledger.end_batch(&now.name, now.state, Timestamp::now());
            }
        }
    }
}

fn observe(remote: &Remote, batch: &Batch, references: &References) -> Result<Option<Batch>> {
    let mut now = batch.clone();
    let is_fresh = is_within(CLAIM_LIFETIME, batch.changed_at, Timestamp::now());
    if batch.route == Route::Commit {
        // The run that claimed it may have died just after its push.
        let tip = remote.mirror.fetch(&branch_ref(&batch.base))?;
        let held = tip.map(|tip| remote.mirror.info(tip)).transpose()?.as_ref().and_then(message::fixes_in);
        if held.is_some_and(|held| held.iter().any(|id| batch.holds(id))) {
            return Ok(Some(Batch { state: BatchState::Merged, commit: tip.map(|tip| tip.to_string()), ..now }));
        }
        return Ok(is_fresh.then_some(now));
    }
    let requests = remote.requests_from(&batch.name)?;
    let deciding = requests.as_deref().and_then(request::deciding);
    // The name of a claim can be that of a forgotten batch, whose withdrawn request says nothing of this one.
    let deciding =
        deciding.filter(|found| batch.request.is_some() || request::state_of(found) != BatchState::Withdrawn);
    let tip = references.branch(&batch.name);
    match (deciding, tip) {
        (Some(found), _) if request::state_of(found) != BatchState::Open || batch.route != Route::Request => {
            now.state = request::state_of(found);
            now.request = Some(found.into());
        }
        // A request that the ledger lacks is linked by the run that also gives it its labels and reviewers.
        (Some(found), _) if batch.request.is_none() && !is_fresh => {
            now.request = Some(found.into());
        }
        (Some(_), _) | (None, Some(_)) => {}
        (None, None) if batch.state == BatchState::Claimed => return Ok(is_fresh.then_some(now)),
        (None, None) if requests.is_none() && batch.request.is_some() => {}
        (None, None) if is_on_base(remote, batch)? => now.state = BatchState::Merged,
        (None, None) => now.state = BatchState::Closed,
    }
    if let Some(tip) = tip.filter(|tip| now.is_live() && batch.commit != Some(tip.to_string())) {
        let tip = remote.mirror.fetch(&branch_ref(&batch.name))?.unwrap_or(tip);
        now.has_human_commits = message::fixes_in(&remote.mirror.info(tip)?).is_none();
        (now.commit, now.state) = (Some(tip.to_string()), BatchState::Open);
    }
    Ok(Some(now))
}

/// Whether a branch that is gone was merged by hand. Its fixes' ids outlast a rebase and the usual squash message.
fn is_on_base(remote: &Remote, batch: &Batch) -> Result<bool> {
    let messages = remote.mirror.recent_messages(&branch_ref(&batch.base), MERGE_SEARCH_DEPTH)?;
    Ok(batch.members.iter().any(|member| messages.iter().any(|message| message.contains(&member.id))))
}

/// The news, for a command that publishes nothing. Without a live batch the remote is not contacted.
pub fn refresh(session: &Session, ledger: &Ledger) -> News {
    let Some(hosting) = ledger.batches.iter().any(Batch::is_live).then(|| session.hosting()).flatten() else {
        return News::default();
    };
    let gathered = Remote::new(hosting).and_then(|remote| Ok(News::gather(&remote, ledger, &remote.mirror.list()?)));
    gathered.unwrap_or_else(|error| News {
        changes: Vec::new(),
        troubles: vec![format!("Requests are shown as the ledger last saw them: {error:#}.")],
    })
}
