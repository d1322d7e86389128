//! GitLab.com and self-managed GitLab.

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::{Api, artifact_request, checked_run_id};
use super::http::Request;
use super::interface::*;
use crate::git::{Hosting, MissingPermission, Token};

const JOB_TOKEN_REMEDY: &str = "set TESTMEND_TOKEN to an access token with the `api` scope";

pub struct GitLab {
    api: Api,
    is_job_token: bool,
    root: String,
    /// The project's address in the API.
    url: String,
}

#[derive(Deserialize)]
struct MergeRequest {
    iid: u64,
    web_url: String,
    state: String,
    description: Option<String>,
    source_project_id: Option<u64>,
    target_project_id: Option<u64>,
    sha: Option<String>,
    merge_commit_sha: Option<String>,
    squash_commit_sha: Option<String>,
}

impl From<MergeRequest> for ChangeRequest {
    fn from(request: MergeRequest) -> Self {
        let state = match request.state.as_str() {
            "merged" => RequestState::Merged,
            "closed" => RequestState::Closed,
            // `locked` lasts while a merge is under way.
            _ => RequestState::Open,
        };
        // A fast-forward merge makes no commit of its own.
        let last_commit = request.merge_commit_sha.or(request.squash_commit_sha).or(request.sha);
        Self {
            number: request.iid,
            url: request.web_url,
            state,
            body: request.description.unwrap_or_default(),
            merged_commit: last_commit.filter(|_| state == RequestState::Merged),
        }
    }
}

#[derive(Deserialize)]
struct Note {
    id: u64,
    body: String,
    author: User,
    system: bool,
}

#[derive(Deserialize)]
struct User {
    id: u64,
}

#[derive(Deserialize)]
struct PipelineJob {
    id: u64,
    name: String,
    status: String,
    web_url: Option<String>,
    #[serde(default)]
    allow_failure: bool,
    artifacts_file: Option<ArtifactsFile>,
}

#[derive(Deserialize)]
struct ArtifactsFile {
    size: Option<u64>,
}

impl GitLab {
    pub fn new(hosting: &Hosting, token: &Token) -> Self {
        let (header, permission) = match token.is_job_token {
            true => ("job-token", JOB_TOKEN_REMEDY),
            false => ("private-token", "the token needs the `api` scope and the Developer role"),
        };
        Self {
            api: Api {
                headers: &[],
                credential: (header, token.secret.clone()),
                permission,
                page_size: ("per_page", 100),
            },
            is_job_token: token.is_job_token,
            root: hosting.api_url.clone(),
            url: format!("{}/projects/{}", hosting.api_url, hosting.repository.replace('/', "%2F")),
        }
    }

    /// For what a job token can never do. GitLab's own refusal would be a misleading 401 or 404.
    fn full_api(&self, action: &str) -> Result<&Api> {
        let missing = MissingPermission { cause: format!("a job token cannot {action}"), remedy: JOB_TOKEN_REMEDY };
        if self.is_job_token { Err(missing.into()) } else { Ok(&self.api) }
    }

    fn write(&self, action: &str, request: Request) -> Result<()> {
        self.full_api(action)?.send(action, request).map(drop)
    }

    fn edit_request(&self, action: &str, number: u64, fields: Value) -> Result<()> {
        self.write(action, Request::put(format!("{}/merge_requests/{number}", self.url)).json(fields))
    }

    fn notes_url(&self, number: u64) -> String {
        format!("{}/merge_requests/{number}/notes", self.url)
    }

    fn jobs(&self, pipeline: &str) -> Result<Vec<PipelineJob>> {
        let request = Request::get(format!("{}/pipelines/{}/jobs", self.url, checked_run_id(pipeline)?));
        self.full_api("list jobs")?.list("list the pipeline's jobs", request, "")
    }
}

impl Forge for GitLab {
    fn requests_from(&self, branch: &str) -> Result<Vec<ChangeRequest>> {
        let request = Request::get(format!("{}/merge_requests", self.url)).query("state", "all");
        let all: Vec<MergeRequest> =
            self.api.list("list merge requests", request.query("source_branch", branch), "")?;
        Ok(all
            .into_iter()
            .filter(|request| request.source_project_id == request.target_project_id)
            .map_into()
            .collect())
    }

    fn open_request(&self, new: &NewRequest) -> Result<ChangeRequest> {
        let fields = json!({
            "source_branch": new.branch,
            "target_branch": new.base,
            "title": if new.draft == Draft::No { new.title.to_owned() } else { format!("Draft: {}", new.title) },
            "description": new.body,
            "remove_source_branch": true,
        });
        let (action, request) = ("open a merge request", Request::post(format!("{}/merge_requests", self.url)));
        Ok(self.full_api(action)?.json::<MergeRequest>(action, request.json(fields))?.into())
    }

    fn describe_request(&self, number: u64, body: &str) -> Result<()> {
        self.edit_request("update the merge request", number, json!({ "description": body }))
    }

    fn close_request(&self, number: u64, body: &str) -> Result<()> {
        self.edit_request("close the merge request", number, json!({ "description": body, "state_event": "close" }))
    }

    fn add_labels(&self, number: u64, labels: &[String]) -> Result<()> {
        self.edit_request("add labels", number, json!({ "add_labels": labels }))
    }

    fn add_reviewers(&self, number: u64, reviewers: &[String]) -> Result<()> {
        let id_of = |name: &String| {
            let request = Request::get(format!("{}/users", self.root)).query("username", name);
            let users: Vec<User> = self.api.json("find a reviewer", request)?;
            users.first().map(|user| user.id).with_context(|| format!("GitLab has no user `{name}`"))
        };
        let ids: Vec<u64> = reviewers.iter().map(id_of).try_collect()?;
        self.edit_request("ask for reviews", number, json!({ "reviewer_ids": ids }))
    }

    fn own_comments(&self, number: u64, marker: &str) -> Result<Vec<Comment>> {
        let api = self.full_api("comment")?;
        let mut notes: Vec<Note> =
            api.list("read the comments", Request::get(self.notes_url(number)).query("sort", "asc"), "")?;
        notes.retain(|note| !note.system && has_marker(&note.body, marker));
        if !notes.is_empty() {
            let me: User = api.json("identify the token", Request::get(format!("{}/user", self.root)))?;
            notes.retain(|note| note.author.id == me.id);
        }
        Ok(notes.into_iter().map(|Note { id, body, .. }| Comment { id, body }).collect())
    }

    fn add_comment(&self, number: u64, body: &str) -> Result<()> {
        self.write("comment", Request::post(self.notes_url(number)).json(json!({ "body": body })))
    }

    fn edit_comment(&self, number: u64, comment: u64, body: &str) -> Result<()> {
        let request = Request::put(format!("{}/{comment}", self.notes_url(number)));
        self.write("update the comment", request.json(json!({ "body": body })))
    }

    fn delete_comment(&self, number: u64, comment: u64) -> Result<()> {
        self.write("delete a comment", Request::delete(format!("{}/{comment}", self.notes_url(number))))
    }

    fn failed_jobs(&self, run_id: &str) -> Result<Vec<Job>> {
        let failed = self.jobs(run_id)?.into_iter().filter(|job| job.status == "failed" && !job.allow_failure);
        Ok(failed.map(|job| Job { id: job.id, name: job.name, url: job.web_url, failed_step: None }).collect())
    }

    fn job_log(&self, job: &Job) -> Result<String> {
        let request = Request::get(format!("{}/jobs/{}/trace", self.url, job.id));
        Ok(self.api.send("read a job's log", request.last_bytes(MAX_LOG_BYTES))?.text())
    }

    fn artifacts(&self, run_id: &str) -> Result<Vec<Artifact>> {
        let archive =
            |job: PipelineJob| Some(Artifact { id: job.id, name: job.name, bytes: job.artifacts_file?.size? });
        Ok(self.jobs(run_id)?.into_iter().filter_map(archive).collect())
    }

    fn download(&self, artifact: &Artifact) -> Result<Vec<u8>> {
        let request = artifact_request(format!("{}/jobs/{}/artifacts", self.url, artifact.id));
        Ok(self.api.send("download a job's artifacts", request)?.body)
    }
}
