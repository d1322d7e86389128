//! Turns findings into text for each destination. Nothing here prints or writes a file.

pub mod annotations;
pub mod html;
pub mod json;
pub mod junit;
pub mod markdown;
pub mod outputs;
pub mod patch;
pub mod terminal;
pub mod webhook;

mod highlight;
mod reproduce;
mod verdict;
mod view;

use std::path::Path;

use url::Url;

pub use self::verdict::evidence_label;
use crate::ci::Ci;
use crate::config::Settings;
use crate::model::Workspace;
use crate::text::Masker;

/// What rendering needs besides the findings.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub ci: &'a Ci,
    pub masker: &'a Masker,
    /// The user's own template for the summary and the comment.
    pub template: Option<&'a Path>,
    /// Set for a page that is saved as a file, and so can link to others.
    pub saved_at: Option<SavedAt<'a>>,
}

/// Where a page is saved.
#[derive(Clone, Copy)]
pub struct SavedAt<'a> {
    pub path: &'a Path,
    pub workspace: &'a Workspace,
}

impl SavedAt<'_> {
    /// The relative address of a file of the workspace, if it is there.
    fn link_to(&self, file: &str) -> Option<String> {
        // Parsing the address again resolves each `..` in the page's path.
        let page = Url::parse(Url::from_file_path(self.workspace.directory.join(self.path)).ok()?.as_str()).ok()?;
        let target = Url::from_file_path(self.workspace.existing(file)?).ok()?;
        Some(format!("./{}", page.make_relative(&target)?))
    }
}

impl<'a> Options<'a> {
    pub fn new(settings: &'a Settings, ci: &'a Ci, masker: &'a Masker) -> Self {
        // The template lies in the checkout, which may be a fork's.
        let template = settings.output.summary_template.as_deref().filter(|_| !ci.untrusted_code);
        Self { ci, masker, template, saved_at: None }
    }
}
