//! The CI environment, read once.

/// The CI environment, read once.
#[derive(Clone, Debug, Default)]
pub struct Ci {
    pub platform: Platform,
    /// The commit under test.
    pub commit: Option<String>,
    /// The branch under test.
    pub branch: Option<String>,
    /// The repository's page, such as `https://github.com/owner/name`.
    pub repository_url: Option<String>,
    /// The page of this pipeline run.
    pub run_url: Option<String>,
    /// A fork's code in a job that holds the parent's secrets: report only, and trust none of its files.
    pub untrusted_code: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Platform {
    /// Not in CI.
    #[default]
    Local,
    GitHub,
    GitLab,
    Bitbucket,
    /// Any other system that sets `CI`.
    Other,
}

impl Ci {
    pub fn from_env() -> Self {
        Self::default()
    }

    pub fn is_ci(&self) -> bool {
        self.platform != Platform::Local
    }
}
