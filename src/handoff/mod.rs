//! Hands failed builds to a coding agent, once each.

mod dispatch;
mod failure;
mod follow;
mod ledger;
mod log;
mod outside;
mod payload;
mod routine;
mod rules;
mod sources;

pub use dispatch::{Ending, Handoff};
pub use failure::{BuildFailure, Platform};
pub use ledger::{Handover, Handovers};
pub use log::BuildLog;
pub use sources::{GivenLog, Source, failed_build_jobs};

/// The instructions to paste into the routine.
pub const ROUTINE_PROMPT: &str = include_str!("prompt.md");
