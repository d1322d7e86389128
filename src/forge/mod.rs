//! GitHub, GitLab and Bitbucket behind one trait, and all use of reqwest.

pub mod http;

mod api;
mod artifacts;
mod bitbucket;
mod github;
mod gitlab;
mod interface;
mod links;

pub use artifacts::download_artifacts;
pub use interface::*;
pub use links::{compare_url, permalink};

use crate::config::ForgeKind;
use crate::git::Hosting;

/// The API of the repository's host. `None` for a plain git server, and without a token. Nothing is sent yet.
pub fn connect(hosting: &Hosting) -> Option<Box<dyn Forge>> {
    let token = hosting.token.as_ref()?;
    Some(match hosting.forge? {
        ForgeKind::GitHub => Box::new(github::GitHub::new(hosting, token)),
        ForgeKind::GitLab => Box::new(gitlab::GitLab::new(hosting, token)),
        ForgeKind::Bitbucket => Box::new(bitbucket::Bitbucket::new(hosting, token)),
    })
}
