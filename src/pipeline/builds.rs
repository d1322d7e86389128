//! Adds the jobs that failed without a test report.

use super::Context;
use crate::handoff::failed_build_jobs;
use crate::model::Findings;

/// Adds the jobs of this pipeline that failed before any test ran.
pub fn add_failed_builds(context: &Context, findings: &mut Findings) {
    let Context { settings, ci, workspace, masker, .. } = context;
    match failed_build_jobs(settings, ci, workspace, masker) {
        Ok(jobs) => findings.failed_builds = jobs.into_iter().flatten().map(|job| job.summary()).collect(),
        // With every report there, nobody wonders why tests did not run, and the token may rightly lack the permission.
        Err(_) if findings.run.is_complete() => {}
        Err(error) => findings.notes.push(format!("Whether a build failed is not known: {error:#}")),
    }
}
