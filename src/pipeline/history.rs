//! Compares the run with earlier ones, and remembers it.

use super::Context;
use crate::model::Findings;

/// Compares the run with earlier ones, and remembers it.
pub fn record(_context: &Context, _findings: &mut Findings) {}
