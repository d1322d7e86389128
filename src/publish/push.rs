//! Puts a batch's commit on its branch.

use std::collections::BTreeSet;

use anyhow::{Context, Result, anyhow, bail};

use super::claim::Job;
use super::ledger::Route;
use super::rebase::Head;
use super::{Remote, Session, message};
use crate::config::ForgeKind;
use crate::forge::{ChangedFile, Movement, SignedCommit};
use crate::git::{CommitId, PushError, branch_ref};
use crate::model::Files;

const MAX_RACES: usize = 6;

/// What became of a branch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pushed {
    Created(String),
    Updated(String),
    /// It held these fixes already.
    UpToDate(String),
    /// It holds fixes that this run knows nothing of, and was left alone.
    HoldsOthers,
    HasHumanCommits,
    /// The base changed under the fixes while they were being pushed.
    Drifted,
}

impl Pushed {
    /// The commit that holds just this run's fixes.
    pub fn commit(&self) -> Option<&String> {
        match self {
            Self::Created(commit) | Self::Updated(commit) | Self::UpToDate(commit) => Some(commit),
            Self::HoldsOthers | Self::HasHumanCommits | Self::Drifted => None,
        }
    }
}

pub struct Pusher<'a> {
    pub session: &'a Session<'a>,
    pub remote: &'a Remote,
    pub job: &'a Job<'a>,
    pub originals: &'a Files,
}

impl Pusher<'_> {
    pub fn push(&self, mut base: CommitId) -> Result<Pushed> {
        let (mirror, branch) = (&self.remote.mirror, self.job.batch.branch());
        for _ in 0..MAX_RACES {
            let tip = mirror.fetch(&branch_ref(branch))?;
            if self.job.batch.route == Route::Commit {
                base = tip.with_context(|| format!("the branch `{branch}` was deleted"))?;
            }
            let files = Head::read(mirror, base, self.originals)?.with(&self.job.fixes)?;
            if let Some(tip) = tip
                && let Some(settled) = self.reason_to_leave(tip, files.as_ref())?
            {
                return Ok(settled);
            }
            let Some(files) = files else { return Ok(Pushed::Drifted) };
            match self.write(base, tip, &files) {
                Ok(commit) if tip.is_none() || self.job.batch.route == Route::Commit => {
                    return Ok(Pushed::Created(commit));
                }
                Ok(commit) => return Ok(Pushed::Updated(commit)),
                Err(PushError::Stale) => {}
                Err(error) => return Err(error).with_context(|| format!("cannot push `{branch}`")),
            }
        }
        bail!("`{branch}` moved {MAX_RACES} times while testmend was pushing to it")
    }

    fn reason_to_leave(&self, tip: CommitId, files: Option<&Files>) -> Result<Option<Pushed>> {
        let mirror = &self.remote.mirror;
        let ours: BTreeSet<String> = self.job.fixes.iter().map(|fix| fix.id()).collect();
        let held = message::fixes_in(&mirror.info(tip)?);
        if self.job.batch.route == Route::Commit {
            return Ok(held.filter(|held| held.is_superset(&ours)).map(|_| Pushed::UpToDate(tip.to_string())));
        }
        let Some(held) = held else { return Ok(Some(Pushed::HasHumanCommits)) };
        if !held.is_subset(&(&ours | &self.job.superseded)) {
            return Ok(Some(Pushed::HoldsOthers));
        }
        // A base that moved elsewhere is no reason to push: that would restart checks and dismiss approvals.
        let mut is_current = held == ours;
        for (path, text) in files.into_iter().flatten() {
            is_current &= mirror.read(tip, path)?.as_deref() == Some(text.as_bytes());
        }
        Ok(is_current.then(|| Pushed::UpToDate(tip.to_string())))
    }

    fn write(&self, base: CommitId, tip: Option<CommitId>, files: &Files) -> Result<String, PushError> {
        let (mirror, batch, settings) = (&self.remote.mirror, &self.job.batch, &self.session.settings.publishing);
        let contents = files.iter().map(|(path, text)| (path.as_str(), Some(text.as_bytes())));
        let tree = mirror.tree_with(Some(base), contents).map_err(PushError::Failed)?;
        let message = message::write(&settings.commit_message, batch.kind, &self.job.fixes, tree, self.session.masker);
        if !settings.signed_commits {
            let commit = mirror.commit(tree, Some(base), &message).map_err(PushError::Failed)?;
            return mirror.push(&branch_ref(batch.branch()), tip, Some(commit)).map(|()| commit.to_string());
        }
        // The API has no lease, so the branch is looked at just before and after.
        let has_moved = || mirror.list().is_ok_and(|references| references.branch(batch.branch()) != tip);
        if has_moved() {
            return Err(PushError::Stale);
        }
        let signed = self.write_signed(base, tip, files, &message);
        signed.map_err(|error| if has_moved() { PushError::Stale } else { PushError::Failed(error) })
    }

    fn write_signed(&self, base: CommitId, tip: Option<CommitId>, files: &Files, message: &str) -> Result<String> {
        let mirror = &self.remote.mirror;
        let forge = self.remote.forge.as_ref().filter(|_| mirror.hosting().forge == Some(ForgeKind::GitHub));
        let forge = forge.ok_or_else(|| anyhow!("`signed-commits` needs GitHub and a token for it"))?;
        let mut changed = Vec::new();
        for (path, text) in files {
            changed.push(ChangedFile { path, text, is_executable: mirror.is_executable(base, path)? });
        }
        forge.push_signed(&SignedCommit {
            branch: self.job.batch.branch(),
            movement: match tip {
                None => Movement::Create,
                Some(tip) if tip == base => Movement::FastForward,
                Some(_) => Movement::Replace,
            },
            parent: base.to_string(),
            parent_tree: mirror.info(base)?.tree.to_string(),
            message,
            files: changed,
        })
    }
}
