//! The failed jobs of the current GitHub or GitLab pipeline.

use anyhow::Result;
use rayon::prelude::*;

use super::Found;
use crate::ci::{self, Ci, Trigger};
use crate::config::Settings;
use crate::forge::{self, Job};
use crate::git::Hosting;
use crate::handoff::failure::FIX_BRANCH_PREFIX;
use crate::handoff::{BuildFailure, BuildLog, Handoff, Platform};
use crate::model::Workspace;
use crate::text::Masker;

/// Fifty red shards are not worth fifty downloads. Builds come first in a pipeline, so they have the lowest ids.
const MAX_LOGS: usize = 10;

/// The jobs that failed without a failed test. `None` outside such a pipeline, and without a token.
pub fn failed_build_jobs(
    settings: &Settings,
    ci: &Ci,
    workspace: &Workspace,
    masker: &Masker,
) -> Result<Option<Vec<BuildFailure>>> {
    let platform = match ci.platform {
        ci::Platform::GitHub => Platform::GitHub,
        ci::Platform::GitLab => Platform::GitLab,
        _ => return Ok(None),
    };
    let hosting = Hosting::locate(ci, workspace, settings.publishing.forge);
    // GitLab's job token cannot list jobs.
    let hosting = hosting.filter(|hosting| hosting.token.as_ref().is_some_and(|token| !token.is_job_token));
    let (Some(hosting), Some(run)) = (hosting, &ci.run_id) else { return Ok(None) };
    let Some(forge) = forge::connect(&hosting) else { return Ok(None) };
    let mut jobs = forge.failed_jobs(run)?;
    jobs.sort_by_key(|job| job.id);
    jobs.truncate(MAX_LOGS);
    let project = hosting.repository.rsplit('/').next().unwrap_or_default();
    let examine = |job: Job| {
        let log = match forge.job_log(&job).map(|text| BuildLog::new(&text, masker)) {
            Ok(log) if log.has_failed_tests() => return None,
            Ok(log) => log,
            Err(error) => return Some(Err(error)),
        };
        Some(Ok(BuildFailure {
            job: Some(job.failed_step.map_or_else(|| job.name.clone(), |step| format!("{} ({step})", job.name))),
            repository: Some(hosting.web_url.clone()),
            branch: ci.branch.clone(),
            commit: ci.commit.clone(),
            deploy: Some(job.id.to_string()),
            url: job.url,
            ..BuildFailure::new(project, platform, log)
        }))
    };
    let (builds, errors): (Vec<_>, Vec<_>) = jobs.into_par_iter().filter_map(examine).partition(Result::is_ok);
    // A job that never started has no log, and must not hide one that has.
    if builds.is_empty() { errors } else { builds }.into_iter().collect::<Result<_>>().map(Some)
}

pub fn failures(handoff: &Handoff, project: Option<&str>) -> Option<Found> {
    let Handoff { settings, ci, workspace, masker, .. } = handoff;
    let adopt = |build: BuildFailure| {
        let project = project.map_or(build.project, str::to_owned);
        Ok(BuildFailure { project, only_reported: unwatched(settings, ci), ..build })
    };
    match failed_build_jobs(settings, ci, workspace, masker) {
        Ok(builds) => Some(builds?.into_iter().map(adopt).collect()),
        Err(error) => Some(vec![Err(error)]),
    }
}

/// Why this pipeline's failures are not for the agent: work in progress is its author's to fix.
fn unwatched(settings: &Settings, ci: &Ci) -> Option<String> {
    let branch = ci.branch.as_deref().unwrap_or_default();
    let publishing = &settings.publishing;
    let is_default = ci.default_branch.as_deref().is_none_or(|default| default == branch);
    let is_listed = if publishing.branches.is_empty() { is_default } else { publishing.lists_branch(branch) };
    let is_watched = ci.trigger == Trigger::Branch && is_listed && !publishing.is_heal_branch(branch);
    // The rules send a fix branch's failure to a person.
    (!is_watched && !branch.starts_with(FIX_BRANCH_PREFIX))
        .then(|| "it is not on the default branch, or on one in `branches`".to_owned())
}
