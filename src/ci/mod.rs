//! The CI environment, read once.

pub mod network;

mod platforms;
mod secrets;

pub use secrets::{SECRET_VARIABLES, secret};

/// The CI environment, read once.
#[derive(Clone, Debug, Default)]
pub struct Ci {
    pub platform: Platform,
    pub trigger: Trigger,
    /// The commit under test. For a request this is its real head, not the temporary merge that was checked out.
    pub commit: Option<String>,
    /// The branch under test. For a request this is its source branch.
    pub branch: Option<String>,
    pub default_branch: Option<String>,
    /// The number of the pull or merge request under test.
    pub request: Option<u64>,
    /// The owner of the repository whose request is under test, where the payload leaves out the request's number.
    pub request_owner: Option<String>,
    /// Such as `owner/name`, or `group/subgroup/name`.
    pub repository: Option<String>,
    /// The repository's page, such as `https://github.com/owner/name`.
    pub repository_url: Option<String>,
    /// The root of the forge's REST API.
    pub api_url: Option<String>,
    /// The pipeline run that ran the tests.
    pub run_id: Option<String>,
    /// The page of this pipeline run.
    pub run_url: Option<String>,
    /// The code comes from a fork, or nothing shows that it does not.
    pub from_fork: bool,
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

/// What the pipeline runs for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Trigger {
    /// A push, a schedule or a start by hand.
    #[default]
    Branch,
    /// A pull or merge request.
    Request,
    Tag,
    /// A merge queue or merge train.
    MergeQueue,
}

impl Ci {
    pub fn from_env() -> Self {
        if is_on("GITHUB_ACTIONS") {
            platforms::github()
        } else if is_on("GITLAB_CI") {
            platforms::gitlab()
        } else if variable("BITBUCKET_BUILD_NUMBER").is_some() {
            platforms::bitbucket()
        } else {
            Self { platform: if is_on("CI") { Platform::Other } else { Platform::Local }, ..Self::default() }
        }
    }

    pub fn is_ci(&self) -> bool {
        self.platform != Platform::Local
    }
}

/// CI systems set a variable that does not apply to empty text, so empty means unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn is_on(name: &str) -> bool {
    variable(name).is_some_and(|value| !matches!(value.to_lowercase().as_str(), "false" | "0"))
}
