//! The variables that hold credentials.

use secrecy::SecretString;

/// Every variable from which testmend reads a credential, and the CI system's own. The tests never see them.
pub const SECRET_VARIABLES: &[&str] = &[
    "TESTMEND_TOKEN",
    "TESTMEND_ROUTINE_TOKEN",
    "TESTMEND_WEBHOOK_URL",
    "INPUT_TOKEN",
    "GITHUB_TOKEN",
    "GH_TOKEN",
    "ACTIONS_RUNTIME_TOKEN",
    "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
    "GITLAB_TOKEN",
    "CI_JOB_TOKEN",
    // GitLab repeats the job token in these three.
    "CI_REPOSITORY_URL",
    "CI_REGISTRY_PASSWORD",
    "CI_DEPENDENCY_PROXY_PASSWORD",
    "BITBUCKET_TOKEN",
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "OPENAI_API_KEY",
    "VERCEL_TOKEN",
    "RENDER_API_KEY",
];

/// The value of one of [`SECRET_VARIABLES`], unless it is unset or empty.
pub fn secret(name: &str) -> Option<SecretString> {
    debug_assert!(SECRET_VARIABLES.contains(&name), "{name} would reach the tests' environment");
    super::variable(name).map(SecretString::from)
}
