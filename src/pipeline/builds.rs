//! Adds the jobs that failed without a test report.

use super::Context;
use crate::handoff::failed_build_jobs;
use crate::model::Findings;

/// Adds the jobs of this pipeline that failed before any test ran.
pub fn add_failed_builds(context: &Context, findings: &mut Findings) {
    let Context { settings, ci, workspace, masker, .. } = context;
    match failed_build_jobs(settings, ci, workspace, masker) {
        Ok(jobs) => {
            // Failed tests explain a failed job, though its runner may have printed nothing that shows it.
            let is_explained = findings.run.is_complete() && findings.run.totals().failed > 0;
            let builds = jobs.into_iter().flatten().filter(|job| !is_explained || job.log.blames_code());
            findings.failed_builds = builds.map(|job| job.summary()).collect();
        }
        // With every report there, nobody wonders why tests did not run, and the token may rightly lack the permission.
        Err(_) if findings.run.is_complete() => {}
        Err(error) => findings.notes.push(format!("Whether a build failed is not known: {error:#}")),
    }
}
