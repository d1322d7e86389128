//! What every step of publishing works with.

use anyhow::Result;

use crate::ci::Ci;
use crate::config::Settings;
use crate::forge::{self, ChangeRequest, Forge};
use crate::git::{Hosting, Mirror, MissingPermission};
use crate::model::Workspace;
use crate::render;
use crate::state::Store;
use crate::text::Masker;

/// The invocation that publishes.
#[derive(Clone, Copy)]
pub struct Session<'a> {
    pub settings: &'a Settings,
    pub ci: &'a Ci,
    pub workspace: &'a Workspace,
    pub store: &'a Store,
    pub masker: &'a Masker,
}

impl Session<'_> {
    pub fn hosting(&self) -> Option<Hosting> {
        Hosting::locate(self.ci, self.workspace, self.settings.publishing.forge)
    }

    pub(super) fn render_options(&self) -> render::Options<'_> {
        render::Options::new(self.settings, self.ci, self.masker)
    }
}

/// The remote repository, and its forge where one is known and there is a token.
pub struct Remote {
    pub mirror: Mirror,
    pub forge: Option<Box<dyn Forge>>,
}

impl Remote {
    pub fn new(hosting: Hosting) -> Result<Self> {
        Ok(Self { forge: forge::connect(&hosting), mirror: Mirror::new(hosting)? })
    }

    /// `None` where this run has no way to know. A token that may only push is enough for a heal branch.
    pub(super) fn requests_from(&self, branch: &str) -> Result<Option<Vec<ChangeRequest>>> {
        self.forge.as_ref().map_or(Ok(None), |forge| MissingPermission::as_none(forge.requests_from(branch)))
    }
}
