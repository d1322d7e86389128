//! Failed production deploys on Vercel: <https://vercel.com/docs/rest-api>.

use anyhow::{Context, Result};
use itertools::Itertools;
use secrecy::SecretString;
use serde::Deserialize;
use serde_json::Value;

use super::{DeployPlatform, Project, paged, segment};
use crate::config::HandoffSettings;
use crate::forge::http::Request;
use crate::handoff::{BuildFailure, BuildLog, Platform};
use crate::text::Masker;

const MAX_EVENTS: usize = 2000;

pub struct Vercel {
    url: String,
    team: Option<String>,
    token: SecretString,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Deployment {
    uid: String,
    ready_state: Option<String>,
    state: Option<String>,
    error_message: Option<String>,
    inspector_url: Option<String>,
    #[serde(default)]
    meta: Value,
}

impl Vercel {
    pub fn connect(settings: &HandoffSettings) -> Option<Self> {
        let url = settings.vercel_url.trim_end_matches('/').to_owned();
        Some(Self { url, team: settings.vercel_team.clone(), token: crate::ci::secret("VERCEL_TOKEN")? })
    }

    fn get(&self, path: &str) -> Request {
        let request = Request::get(format!("{}{path}", self.url)).bearer(&self.token);
        match &self.team {
            Some(team) => request.query(if team.starts_with("team_") { "teamId" } else { "slug" }, team),
            None => request,
        }
    }

    /// Lists what the answers hold under `name`. `cursor` is the parameter that takes `pagination.next`.
    fn list<T: serde::de::DeserializeOwned>(
        request: Request,
        name: &str,
        cursor: &str,
        is_enough: impl Fn(&T) -> bool,
    ) -> Result<Vec<T>> {
        let page = |next: Option<&String>| {
            let answer: Value =
                next.into_iter().fold(request.clone(), |request, next| request.query(cursor, next)).send()?.json()?;
            let next = match &answer["pagination"]["next"] {
                Value::String(token) => Some(token.clone()),
                other => other.as_number().map(ToString::to_string),
            };
            Ok((Vec::deserialize(answer.get(name).unwrap_or(&answer))?, next))
        };
        paged(page, is_enough)
    }

    fn log(&self, deployment: &Deployment) -> Result<String> {
        let request = self.get(&format!("/v3/deployments/{}/events", segment(&deployment.uid)));
        let request = request.query("builds", 1).query("direction", "backward").query("limit", MAX_EVENTS);
        let events: Option<Vec<Value>> = request.send()?.json()?;
        let in_order = events.iter().flatten().rev().sorted_by_key(|event| event["created"].as_u64());
        let lines = in_order.filter_map(|event| event["text"].as_str().or(event["payload"]["text"].as_str()));
        Ok(lines.chain(deployment.error_message.as_deref()).join("\n"))
    }
}

impl DeployPlatform for Vercel {
    fn projects(&self) -> Result<Vec<Project>> {
        Self::list(self.get("/v10/projects").query("limit", 100), "projects", "from", |_| false)
            .context("cannot list Vercel's projects")
    }

    fn failure(&self, project: &Project, masker: &Masker) -> Result<Option<BuildFailure>> {
        let context = || format!("cannot check {} on Vercel", project.name);
        let request = self
            .get("/v7/deployments")
            .query("projectId", &project.id)
            .query("target", "production")
            .query("limit", 20);
        let deployments = Self::list(request, "deployments", "until", Deployment::counts).with_context(context)?;
        let Some(newest) = deployments.into_iter().find(Deployment::counts).filter(|newest| newest.state() == "ERROR")
        else {
            return Ok(None);
        };
        let log = BuildLog::new(&self.log(&newest).with_context(context)?, masker);
        Ok(Some(BuildFailure {
            repository: newest.repository(),
            branch: newest.git("CommitRef"),
            commit: newest.git("CommitSha"),
            url: newest.inspector_url,
            deploy: Some(newest.uid),
            ..BuildFailure::new(&project.name, Platform::Vercel, log)
        }))
    }
}

impl Deployment {
    fn state(&self) -> &str {
        self.ready_state.as_deref().or(self.state.as_deref()).unwrap_or_default()
    }

    fn counts(&self) -> bool {
        !matches!(self.state(), "CANCELED" | "DELETED")
    }

    /// A value that `meta` names after the forge, such as `githubCommitSha`.
    fn git(&self, name: &str) -> Option<String> {
        ["github", "gitlab", "bitbucket"]
            .iter()
            .find_map(|forge| self.meta[format!("{forge}{name}")].as_str())
            .map(str::to_owned)
    }

    fn repository(&self) -> Option<String> {
        let meta = |name: &str| self.meta[name].as_str();
        let page =
            |host: &str, owner: &str, name: &str| Some(format!("https://{host}/{}/{}", meta(owner)?, meta(name)?));
        page("github.com", "githubOrg", "githubRepo")
            .or_else(|| page("github.com", "githubCommitOrg", "githubCommitRepo"))
            .or_else(|| page("bitbucket.org", "bitbucketRepoOwner", "bitbucketRepoSlug"))
            .or_else(|| Some(format!("https://gitlab.com/{}", meta("gitlabProjectPath")?)))
    }
}
