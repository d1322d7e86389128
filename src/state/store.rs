//! Chooses where the state lives, and who may write it.

use std::path::PathBuf;
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result};

use super::folder;
use super::format::{self, Document};
use super::remote::RemoteState;
use crate::ci::{Ci, Platform, Trigger};
use crate::config::{PublishMode, PublishingSettings, Settings};
use crate::diagnostic::with_remedy;
use crate::git::{Checkout, Hosting, Mirror};
use crate::model::Workspace;

/// The state, wherever it lives. Nothing is fetched before the first read.
pub struct Store {
    place: Place,
    settings: PublishingSettings,
    ci: Ci,
    workspace: Workspace,
    /// Finding it out may take a request.
    is_on_trusted_branch: OnceLock<bool>,
}

enum Place {
    Nowhere,
    Folder(PathBuf),
    Remote(Box<Hosting>, Mutex<Option<Box<RemoteState>>>),
}

impl Store {
    /// Without a `state` setting, the remote is used by a run that has a token for it or is to publish there.
    pub fn open(settings: &Settings, ci: &Ci, workspace: &Workspace) -> Result<Self> {
        let wants_remote = Hosting::has_token(ci) || settings.publishing.publish != PublishMode::None;
        Self::open_with(&settings.publishing, ci, workspace, wants_remote)
    }

    /// For the commands that are about the state: without a `state` setting, the remote is used if there is one.
    pub fn open_shared(settings: &Settings, ci: &Ci, workspace: &Workspace) -> Result<Self> {
        Self::open_with(&settings.publishing, ci, workspace, true)
    }

    fn open_with(settings: &PublishingSettings, ci: &Ci, workspace: &Workspace, wants_remote: bool) -> Result<Self> {
        let remote = || Some(Place::Remote(Hosting::locate(ci, workspace, settings.forge)?.into(), Mutex::default()));
        let place = match settings.state.as_deref() {
            Some("none") => Place::Nowhere,
            Some("remote") => remote().ok_or_else(|| {
                with_remedy("`state` is `remote`, but there is no remote", "add `origin`, or give `state` a folder")
            })?,
            Some(folder) => Place::Folder(workspace.directory.join(folder)),
            None => wants_remote.then(remote).flatten().unwrap_or(Place::Nowhere),
        };
        Ok(Self {
            place,
            settings: settings.clone(),
            ci: ci.clone(),
            workspace: workspace.clone(),
            is_on_trusted_branch: OnceLock::new(),
        })
    }

    /// Whether there is any state.
    pub fn is_enabled(&self) -> bool {
        !matches!(self.place, Place::Nowhere)
    }

    /// Whether this run is trusted to write baselines and history.
    pub fn may_learn(&self) -> bool {
        match (&self.place, self.ci.platform) {
            (Place::Nowhere, _) => false,
            // Whoever names a folder where no branch can be known also decides which runs share it.
            (Place::Folder(_), Platform::Local | Platform::Other) => true,
            // A working tree on someone's machine is not the branch.
            (Place::Remote(..), Platform::Local) => false,
            (Place::Remote(..), _) if self.settings.dry_run => false,
            _ => *self.is_on_trusted_branch.get_or_init(|| self.trusts_branch()),
        }
    }

    /// The stored document, or the default where there is none. Damaged or newer state is an error.
    pub fn read<D: Document>(&self) -> Result<D> {
        let stored = match &self.place {
            Place::Nowhere => Ok(None),
            Place::Folder(path) => folder::load(path, D::NAME),
            Place::Remote(..) => self.with_remote(|remote| remote.load(D::NAME)),
        };
        stored.and_then(|stored| format::decode(stored.as_ref())).context("cannot read the state")
    }

    /// Changes a document atomically. `change` runs again on the newer document when another run wins the race,
    /// and must not use the store itself. A change that changes nothing writes nothing, and neither does one to
    /// the remote in a dry run.
    pub fn update<D: Document, T>(&self, mut change: impl FnMut(&mut D) -> T) -> Result<T> {
        match &self.place {
            Place::Folder(path) => folder::update(path, change),
            Place::Remote(..) if !self.settings.dry_run => self.with_remote(|remote| remote.update(change)),
            Place::Remote(..) | Place::Nowhere => return Ok(change(&mut self.read()?)),
        }
        .context("cannot update the state")
    }

    fn trusts_branch(&self) -> bool {
        let checked_out =
            || Checkout::open(&self.workspace).ok()?.branch().filter(|_| self.ci.platform == Platform::Other);
        let Some(branch) = self.ci.branch.clone().or_else(checked_out) else { return false };
        let is_own_branch = self.ci.trigger == Trigger::Branch && !self.ci.from_fork;
        is_own_branch
            && !self.settings.is_heal_branch(&branch)
            && (self.settings.lists_branch(&branch) || self.default_branch() == Some(branch))
    }

    fn default_branch(&self) -> Option<String> {
        self.ci.default_branch.clone().or_else(|| match &self.place {
            Place::Remote(..) => self.with_remote(|remote| Ok(remote.default_branch())).ok()?,
            Place::Folder(_) | Place::Nowhere => {
                let hosting = Hosting::locate(&self.ci, &self.workspace, self.settings.forge);
                let mirror = Mirror::new(hosting.filter(|hosting| hosting.token.is_some())?).ok()?;
                mirror.list().ok()?.default_branch
            }
        })
    }

    fn with_remote<T>(&self, action: impl FnOnce(&mut RemoteState) -> Result<T>) -> Result<T> {
        let Place::Remote(hosting, slot) = &self.place else { anyhow::bail!("the state is not on the remote") };
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        match &mut *slot {
            Some(remote) => action(remote),
            empty => action(empty.insert(RemoteState::new((**hosting).clone())?.into())),
        }
    }
}
