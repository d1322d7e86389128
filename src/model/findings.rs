//! Everything that one invocation found and did.

use super::{FailedBuild, Files, Fix, Issue, Publication, Run, Spend, TestIndex};

/// Everything that one invocation found and did. Its text is not masked yet.
#[derive(Debug, Default)]
pub struct Findings {
    pub run: Run,
    /// The commit that was tested.
    pub commit: Option<String>,
    pub issues: Vec<Issue>,
    pub fixes: Vec<Fix>,
    /// The text of each file that a fix edits, before any edit.
    pub originals: Files,
    /// Why the fixes could not be written to the working tree, as a sentence. testmend then did not do its job.
    pub write_error: Option<String>,
    /// Tests that were healed earlier and now pass on the branch.
    pub recovered: Vec<TestIndex>,
    /// Baselines that this run learnt but may not store, for the job that may.
    pub lessons: Vec<serde_json::Value>,
    pub failed_builds: Vec<FailedBuild>,
    pub spend: Option<Spend>,
    pub publication: Publication,
    /// Things that the user should know, a sentence each.
    pub notes: Vec<String>,
}
