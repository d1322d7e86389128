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

pub use self::verdict::evidence_label;
use crate::ci::Ci;
use crate::config::Settings;
use crate::text::Masker;

/// What rendering needs besides the findings.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub ci: &'a Ci,
    pub masker: &'a Masker,
    /// The user's own template for the summary and the comment.
    pub template: Option<&'a Path>,
}

impl<'a> Options<'a> {
    pub fn new(settings: &'a Settings, ci: &'a Ci, masker: &'a Masker) -> Self {
        // The template lies in the checkout, which may be a fork's.
        let template = settings.output.summary_template.as_deref().filter(|_| !ci.untrusted_code);
        Self { ci, masker, template }
    }
}
