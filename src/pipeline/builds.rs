//! Adds the jobs that failed without a test report.

use super::Context;
use crate::model::Findings;

/// Adds the jobs that failed without a test report.
pub fn add_failed_builds(_context: &Context, _findings: &mut Findings) {}
