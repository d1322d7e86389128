//! What testmend asks of a forge.

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

/// A forge's API, for one repository. An error that a permission would cure holds a
/// [`MissingPermission`](crate::git::MissingPermission); any other failed call holds its [`http::Error`](super::http::Error).
pub trait Forge: Send + Sync {
    /// The requests from a branch of this repository, never from a fork's, newest first.
    fn requests_from(&self, branch: &str) -> Result<Vec<ChangeRequest>>;

    /// The open request from a branch, or else its newest.
    fn find_request(&self, branch: &str) -> Result<Option<ChangeRequest>> {
        Ok(self.requests_from(branch)?.into_iter().min_by_key(|request| request.state != RequestState::Open))
    }

    /// The number of the open request from `owner`'s `branch`, if `commit` is still its head. Only GitHub's
    /// pipelines can lack the number.
    fn request_at(&self, _owner: &str, _branch: &str, _commit: &str) -> Result<Option<u64>> {
        Ok(None)
    }

    /// Sent once. After an error the request may exist all the same.
    fn open_request(&self, request: &NewRequest) -> Result<ChangeRequest>;

    fn describe_request(&self, number: u64, body: &str) -> Result<()>;

    /// Closes a request, with `body` as its last description.
    fn close_request(&self, number: u64, body: &str) -> Result<()>;

    fn add_labels(&self, number: u64, labels: &[String]) -> Result<()>;

    fn add_reviewers(&self, number: u64, reviewers: &[String]) -> Result<()>;

    /// The token's own comments whose first line is `marker`, oldest first. Anyone can paste a marker.
    fn own_comments(&self, number: u64, marker: &str) -> Result<Vec<Comment>>;

    /// Sent once. After an error the comment may exist all the same.
    fn add_comment(&self, number: u64, body: &str) -> Result<()>;

    fn edit_comment(&self, number: u64, comment: u64, body: &str) -> Result<()>;

    fn delete_comment(&self, number: u64, comment: u64) -> Result<()>;

    /// The jobs that failed a pipeline run, in their latest attempt.
    fn failed_jobs(&self, run_id: &str) -> Result<Vec<Job>>;

    /// The last 4 MiB of a job's log, not masked.
    fn job_log(&self, job: &Job) -> Result<String>;

    /// The archives that a pipeline run still keeps, the newest of each name.
    fn artifacts(&self, run_id: &str) -> Result<Vec<Artifact>>;

    /// An artifact as a zip file.
    fn download(&self, artifact: &Artifact) -> Result<Vec<u8>>;

    /// Has the forge make and sign a commit and move a branch to it. Answers the commit's id.
    fn push_signed(&self, _commit: &SignedCommit) -> Result<String> {
        bail!("`signed-commits` works only on GitHub")
    }
}

pub(super) const MAX_LOG_BYTES: usize = 4 << 20;
pub const MAX_ARTIFACT_BYTES: usize = 1 << 30;

/// A pull or merge request.
#[derive(Clone, Debug)]
pub struct ChangeRequest {
    pub number: u64,
    pub url: String,
    pub state: RequestState,
    pub body: String,
    /// The commit that brought it into its base.
    pub merged_commit: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RequestState {
    Open,
    Merged,
    Closed,
}

#[derive(Clone, Debug)]
pub struct NewRequest<'a> {
    pub branch: &'a str,
    pub base: &'a str,
    pub title: &'a str,
    pub body: &'a str,
    pub draft: Draft,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Draft {
    No,
    /// Unless the repository's plan has no drafts.
    Preferred,
    Required,
}

#[derive(Clone, Debug)]
pub struct Comment {
    pub id: u64,
    pub body: String,
}

#[derive(Clone, Debug)]
pub struct Job {
    pub id: u64,
    pub name: String,
    pub url: Option<String>,
    /// GitLab's jobs have no steps.
    pub failed_step: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Artifact {
    pub id: u64,
    pub name: String,
    pub bytes: u64,
}

#[derive(Clone, Debug)]
pub struct SignedCommit<'a> {
    pub branch: &'a str,
    pub movement: Movement,
    pub parent: String,
    pub parent_tree: String,
    pub message: &'a str,
    pub files: Vec<ChangedFile<'a>>,
}

/// How a branch gets to its new commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Movement {
    Create,
    FastForward,
    Replace,
}

#[derive(Clone, Debug)]
pub struct ChangedFile<'a> {
    pub path: &'a str,
    pub text: &'a str,
    pub is_executable: bool,
}

pub(super) fn has_marker(body: &str, marker: &str) -> bool {
    body.lines().next().is_some_and(|line| line.trim() == marker)
}
