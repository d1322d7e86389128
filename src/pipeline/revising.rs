//! Asks the model to revise what is still unfixed.

use super::Context;
use crate::model::Findings;

/// Asks the model to revise what is still unfixed.
pub fn revise(_context: &Context, _findings: &mut Findings) {}
