//! Failed deploys on Render: <https://api-docs.render.com/>.

use anyhow::{Context, Result};
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use secrecy::SecretString;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{DeployPlatform, Project, paged, segment};
use crate::config::HandoffSettings;
use crate::forge::http::Request;
use crate::handoff::{BuildFailure, BuildLog, Platform};
use crate::text::Masker;

const PAGE_SIZE: usize = 100;
const MAX_LOG_LINES: usize = 1000;
/// A build's last lines may be stamped just after its deploy has ended.
const LOG_DELAY: SignedDuration = SignedDuration::from_secs(10);

pub struct Render {
    url: String,
    token: SecretString,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Deploy {
    id: String,
    #[serde(default)]
    status: String,
    /// A deploy of an image has none.
    commit: Option<Commit>,
    created_at: Option<Timestamp>,
    started_at: Option<Timestamp>,
    finished_at: Option<Timestamp>,
}

#[derive(Deserialize)]
struct Commit {
    id: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LogPage {
    logs: Option<Vec<LogLine>>,
    #[serde(default)]
    has_more: bool,
    next_start_time: Option<Timestamp>,
    next_end_time: Option<Timestamp>,
}

#[derive(Deserialize)]
struct LogLine {
    timestamp: Option<Timestamp>,
    #[serde(default)]
    message: String,
}

impl Render {
    pub fn connect(settings: &HandoffSettings) -> Option<Self> {
        Some(Self {
            url: settings.render_url.trim_end_matches('/').to_owned(),
            token: crate::ci::secret("RENDER_API_KEY")?,
        })
    }

    fn get(&self, path: &str) -> Request {
        Request::get(format!("{}{path}", self.url)).bearer(&self.token).query("limit", PAGE_SIZE)
    }

    /// Each item lies under `name`, beside its cursor. Only an empty page shows that there are no more.
    fn list<T: DeserializeOwned>(&self, path: &str, name: &str, is_enough: impl Fn(&T) -> bool) -> Result<Vec<T>> {
        let page = |cursor: Option<&String>| {
            let request = cursor.into_iter().fold(self.get(path), |request, cursor| request.query("cursor", cursor));
            let items = request.send()?.json::<Option<Vec<Value>>>()?.unwrap_or_default();
            let next = items.last().and_then(|item| item["cursor"].as_str()).map(str::to_owned);
            Ok((items.iter().map(|item| T::deserialize(&item[name])).try_collect()?, next))
        };
        paged(page, is_enough)
    }

    /// Logs belong to the service, so the deploy's own times select them. Without any, Render gives the last hour.
    fn log(&self, service: &Project, deploy: &Deploy) -> Result<String> {
        let request = self.get("/logs").query("ownerId", service.owner_id.as_deref().unwrap_or_default());
        let request = request.query("resource", &service.id).query("type", "build").query("direction", "backward");
        let whole = [
            deploy.started_at.or(deploy.created_at),
            deploy.finished_at.and_then(|end| end.checked_add(LOG_DELAY).ok()),
        ];
        let mut count = 0;
        let page = |window: Option<&[Option<Timestamp>; 2]>| {
            let bounds = ["startTime", "endTime"].into_iter().zip(window.unwrap_or(&whole));
            let bounds = bounds.filter_map(|(name, time)| Some((name, (*time)?)));
            let page: LogPage =
                bounds.fold(request.clone(), |request, (name, time)| request.query(name, time)).send()?.json()?;
            let lines = page.logs.unwrap_or_default();
            count += lines.len();
            Ok((lines, (page.has_more && count < MAX_LOG_LINES).then_some([page.next_start_time, page.next_end_time])))
        };
        let lines = paged(page, |_| false)?;
        Ok(lines.iter().rev().sorted_by_key(|line| line.timestamp).map(|line| &line.message).join("\n"))
    }
}

impl DeployPlatform for Render {
    fn projects(&self) -> Result<Vec<Project>> {
        let list = || -> Result<_> {
            let services: Vec<Value> = self.list("/services", "service", |_| false)?;
            // A pull request's preview is a service too, with a parent.
            let is_live = |service: &&Value| {
                service["serviceDetails"]["parentServer"].is_null() && service["suspended"] != "suspended"
            };
            Ok(services.iter().filter(is_live).map(Project::deserialize).try_collect()?)
        };
        list().context("cannot list Render's services")
    }

    fn failure(&self, service: &Project, masker: &Masker) -> Result<Option<BuildFailure>> {
        let context = || format!("cannot check {} on Render", service.name);
        let counts = |deploy: &Deploy| deploy.status != "canceled";
        let deploys = self
            .list(&format!("/services/{}/deploys", segment(&service.id)), "deploy", counts)
            .with_context(context)?;
        let Some(newest) = deploys.into_iter().find(counts) else { return Ok(None) };
        let (log, only_reported) = match newest.status.as_str() {
            "build_failed" => (BuildLog::new(&self.log(service, &newest).with_context(context)?, masker), None),
            status @ ("update_failed" | "pre_deploy_failed") => {
                (BuildLog::default(), Some(format!("the build passed, and the deploy ended in {status}")))
            }
            _ => return Ok(None),
        };
        Ok(Some(BuildFailure {
            repository: service.repo.clone(),
            branch: service.branch.clone(),
            commit: newest.commit.and_then(|commit| commit.id),
            deploy: Some(newest.id),
            only_reported,
            ..BuildFailure::new(&service.name, Platform::Render, log)
        }))
    }
}
