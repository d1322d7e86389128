//! Where the repository is hosted, and the token for it.

use secrecy::SecretString;
use url::Url;

use super::Checkout;
use crate::ci::{self, Ci, Platform};
use crate::config::ForgeKind;
use crate::model::Workspace;

/// The remote repository.
#[derive(Clone, Debug)]
pub struct Hosting {
    /// `None` for a plain git server.
    pub forge: Option<ForgeKind>,
    /// An HTTP address without credentials, or a path.
    pub git_url: String,
    /// The repository's page.
    pub web_url: String,
    /// The root of the forge's REST API.
    pub api_url: String,
    /// Such as `owner/name`.
    pub repository: String,
    pub token: Option<Token>,
}

/// A credential for the remote.
#[derive(Clone, Debug)]
pub struct Token {
    pub secret: SecretString,
    /// The user name that goes with it in git.
    pub user: String,
    /// GitLab's job token, which can do little but read.
    pub is_job_token: bool,
}

/// The remote refused something that another token would be allowed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}; {remedy}")]
pub struct MissingPermission {
    /// The remote's own words.
    pub cause: String,
    pub remedy: &'static str,
}

impl MissingPermission {
    pub fn caused(error: &anyhow::Error) -> bool {
        error.chain().any(|cause| cause.is::<Self>())
    }

    /// For what a run can do without.
    pub fn as_none<T>(result: anyhow::Result<T>) -> anyhow::Result<Option<T>> {
        result.map(Some).or_else(|error| if Self::caused(&error) { Ok(None) } else { Err(error) })
    }
}

impl Hosting {
    /// The repository that CI names, or else the checkout's `origin`. `forge` says what an unknown host runs.
    pub fn locate(ci: &Ci, workspace: &Workspace, forge: Option<ForgeKind>) -> Option<Self> {
        let named = ci.repository_url.as_ref().map(|page| format!("{page}.git"));
        let native = forge_of(ci).filter(|_| named.is_some());
        let address = named.or_else(|| Checkout::open(workspace).ok()?.origin_url())?;
        let Some(mut url) = http_address(&address) else {
            let git_url =
                if address.contains("://") { address } else { workspace.root.join(address).display().to_string() };
            let (web_url, api_url, repository) = Default::default();
            return Some(Self { forge: None, git_url, web_url, api_url, repository, token: None });
        };
        let embedded = take_credentials(&mut url);
        let public = match url.host_str() {
            Some("github.com") => Some((ForgeKind::GitHub, "https://api.github.com")),
            Some("gitlab.com") => Some((ForgeKind::GitLab, "https://gitlab.com/api/v4")),
            Some("bitbucket.org") => Some((ForgeKind::Bitbucket, "https://api.bitbucket.org/2.0")),
            _ => None,
        };
        // A platform's usual variable goes only to the host that it is known to be for.
        let certain = native.or(public.map(|(forge, _)| forge));
        let forge = certain.or(forge);
        let api_path = match forge {
            Some(ForgeKind::GitHub) => "/api/v3",
            Some(ForgeKind::GitLab) => "/api/v4",
            Some(ForgeKind::Bitbucket) | None => "/2.0",
        };
        let api_url = ci.api_url.clone().or(public.map(|(_, api)| api.to_owned()));
        let plain = |text: &str| text.trim_matches('/').trim_end_matches(".git").to_owned();
        Some(Self {
            forge,
            web_url: plain(url.as_str()),
            api_url: plain(&api_url.unwrap_or_else(|| url.origin().ascii_serialization() + api_path)),
            repository: ci.repository.clone().unwrap_or_else(|| plain(url.path())),
            token: token_from_env(forge, certain).or(embedded),
            git_url: url.into(),
        })
    }

    /// Another repository on the same host, with the same token. `repository` is such as `owner/name`.
    pub fn sibling(&self, repository: &str) -> Option<Self> {
        let is_plain = |name: &str| {
            !name.trim_matches('.').is_empty()
                && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
        };
        let host = self.web_url.strip_suffix(&self.repository).filter(|_| repository.split('/').all(is_plain))?;
        let web_url = format!("{host}{repository}");
        Some(Self { git_url: format!("{web_url}.git"), web_url, repository: repository.to_owned(), ..self.clone() })
    }

    /// Whether the environment holds a token that might be used. It reads no repository.
    pub fn has_token(ci: &Ci) -> bool {
        token_from_env(forge_of(ci), forge_of(ci)).is_some()
    }

    /// What the user must grant so that a push is accepted.
    pub fn push_permission(&self) -> &'static str {
        match (self.forge, &self.token) {
            (_, None) => "set TESTMEND_TOKEN to a token that may push",
            (Some(ForgeKind::GitHub), _) => "the token needs the permission `contents: write`",
            (Some(ForgeKind::GitLab), Some(Token { is_job_token: true, .. })) => {
                "a job token may not push by default; set TESTMEND_TOKEN to an access token with the `api` scope"
            }
            (Some(ForgeKind::GitLab), _) => "the token needs the `api` scope and the Developer role",
            (Some(ForgeKind::Bitbucket), _) => "the token needs the scope `repository:write`",
            (None, _) => "TESTMEND_TOKEN needs the right to push",
        }
    }
}

fn forge_of(ci: &Ci) -> Option<ForgeKind> {
    match ci.platform {
        Platform::GitHub => Some(ForgeKind::GitHub),
        Platform::GitLab => Some(ForgeKind::GitLab),
        Platform::Bitbucket => Some(ForgeKind::Bitbucket),
        Platform::Local | Platform::Other => None,
    }
}

/// The HTTP form of a remote's address. testmend speaks no SSH, and forges serve the same path over HTTPS.
fn http_address(address: &str) -> Option<Url> {
    let https = |host: &str, path: &str| Url::parse(&format!("https://{host}/{}", path.trim_start_matches('/'))).ok();
    if !address.contains("://") {
        // `git@host:path`, but neither `./a:b` nor `C:\a`.
        let (host, path) = address.split_once(':').filter(|(host, _)| host.len() > 1 && !host.contains('/'))?;
        return https(host.rsplit('@').next()?, path);
    }
    let url = Url::parse(address).ok()?;
    match url.scheme() {
        "http" | "https" => Some(url),
        "file" => None,
        _ => https(url.host_str()?, url.path()),
    }
}

fn take_credentials(url: &mut Url) -> Option<Token> {
    let decode = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    let user = decode(url.username());
    let is_job_token = user == "gitlab-ci-token";
    let token = url.password().map(|password| Token { secret: decode(password).into(), user, is_job_token });
    let _ = (url.set_password(None), url.set_username(""));
    token
}

fn token_from_env(forge: Option<ForgeKind>, usual_for: Option<ForgeKind>) -> Option<Token> {
    let usual: &[&str] = match usual_for {
        Some(ForgeKind::GitHub) => &["INPUT_TOKEN", "GITHUB_TOKEN", "GH_TOKEN"],
        Some(ForgeKind::GitLab) => &["GITLAB_TOKEN", "CI_JOB_TOKEN"],
        Some(ForgeKind::Bitbucket) => &["BITBUCKET_TOKEN"],
        None => &[],
    };
    let name = ["TESTMEND_TOKEN"].iter().chain(usual).find(|name| ci::secret(name).is_some())?;
    let is_job_token = ci::variable(name) == ci::variable("CI_JOB_TOKEN");
    let user = match forge {
        _ if is_job_token => "gitlab-ci-token",
        Some(ForgeKind::GitLab) => "oauth2",
        Some(ForgeKind::Bitbucket) if ci::variable("BITBUCKET_EMAIL").is_some() => "x-bitbucket-api-token-auth",
        Some(ForgeKind::Bitbucket) => "x-token-auth",
        Some(ForgeKind::GitHub) | None => "x-access-token",
    };
    Some(Token { secret: ci::secret(name)?, user: user.to_owned(), is_job_token })
}
