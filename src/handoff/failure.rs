//! One failed build, wherever it ran.

use serde::{Deserialize, Serialize};

use super::BuildLog;
use crate::model::FailedBuild;

/// A routine may push only to branches below `claude/`.
pub const FIX_BRANCH_PREFIX: &str = "claude/autofix-";

const MAX_SLUG_CHARS: usize = 60;

/// Where a build ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Platform {
    /// Anywhere: its log was given as a file.
    Log,
    GitHub,
    GitLab,
    Vercel,
    Render,
}

impl Platform {
    pub fn name(self) -> &'static str {
        match self {
            Self::Log => "log",
            Self::GitHub => "github",
            Self::GitLab => "gitlab",
            Self::Vercel => "vercel",
            Self::Render => "render",
        }
    }
}

/// One failed build.
pub struct BuildFailure {
    pub project: String,
    pub platform: Platform,
    /// The job's name, where the project has several.
    pub job: Option<String>,
    /// The repository's page, or `owner/name`.
    pub repository: Option<String>,
    pub branch: Option<String>,
    pub commit: Option<String>,
    /// The id of the deploy or the job.
    pub deploy: Option<String>,
    pub url: Option<String>,
    pub log: BuildLog,
    /// Why it is only reported, whatever its log says.
    pub only_reported: Option<String>,
}

impl BuildFailure {
    pub fn new(project: &str, platform: Platform, log: BuildLog) -> Self {
        let (job, repository, branch, commit, deploy, url, only_reported) = Default::default();
        Self { project: project.to_owned(), platform, job, repository, branch, commit, deploy, url, log, only_reported }
    }

    /// The branch for its fix, which also identifies the failure: a new attempt at one commit is the same one.
    pub fn fix_branch(&self) -> Option<String> {
        let commit = self.commit.as_deref().filter(|commit| is_commit_id(commit))?;
        Some(format!("{FIX_BRANCH_PREFIX}{}-{}", slug(&self.project), commit[..7].to_lowercase()))
    }

    pub fn summary(&self) -> FailedBuild {
        FailedBuild {
            name: self.job.as_ref().unwrap_or(&self.project).clone(),
            url: self.url.clone(),
            lines: self.log.key_lines().to_vec(),
            outside_cause: self.log.outside_cause().map(str::to_owned),
        }
    }
}

pub fn is_commit_id(text: &str) -> bool {
    (7..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A project's name as part of a branch's.
fn slug(project: &str) -> String {
    let words =
        project.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").chars().take(MAX_SLUG_CHARS).collect()
}
