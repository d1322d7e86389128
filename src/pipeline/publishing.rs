//! Publishes the fixes as the settings say.

use super::Context;
use crate::model::Findings;

/// Publishes the fixes as the settings say.
pub fn publish(_context: &Context, _findings: &mut Findings) {}

/// The replacements that people have confirmed.
pub fn confirmed_replacements(_context: &Context) -> Vec<crate::model::ConfirmedReplacement> {
    Vec::new()
}

/// Downloads the reports of a past pipeline run into a folder that lasts as long as the value.
pub fn download_run(_context: &Context, _run_id: &str) -> anyhow::Result<tempfile::TempDir> {
    anyhow::bail!("no forge is supported yet")
}
