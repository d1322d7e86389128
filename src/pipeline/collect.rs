//! Joins the results of shards that healed their own failures.

use anyhow::Result;

use super::Context;
use crate::model::Findings;

/// The merged findings, where the inputs are testmend's own JSON results. No test code runs for them.
pub fn shard_results(_context: &Context) -> Result<Option<Findings>> {
    Ok(None)
}
