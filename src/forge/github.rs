//! github.com and GitHub Enterprise Server.

use anyhow::Result;
use itertools::Itertools;
use secrecy::ExposeSecret;
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::{Api, artifact_request, checked_run_id};
use super::http::Request;
use super::interface::*;
use super::links::in_path;
use crate::git::{Hosting, MissingPermission, Token};

pub struct GitHub {
    pulls: Api,
    actions: Api,
    contents: Api,
    root: String,
    owner: String,
    /// The repository's address in the API.
    url: String,
}

#[derive(Deserialize)]
struct Pull {
    number: u64,
    html_url: String,
    state: String,
    body: Option<String>,
    merged_at: Option<String>,
    merge_commit_sha: Option<String>,
    head: Option<GitObject>,
}

impl From<Pull> for ChangeRequest {
    fn from(pull: Pull) -> Self {
        let state = match (pull.state.as_str(), &pull.merged_at) {
            ("open", _) => RequestState::Open,
            (_, Some(_)) => RequestState::Merged,
            (_, None) => RequestState::Closed,
        };
        // An open request has this field too: it names the trial merge.
        let merged_commit = pull.merge_commit_sha.filter(|_| state == RequestState::Merged);
        Self { number: pull.number, url: pull.html_url, state, body: pull.body.unwrap_or_default(), merged_commit }
    }
}

#[derive(Deserialize)]
struct IssueComment {
    id: u64,
    #[serde(default)]
    body: String,
    user: Option<User>,
}

#[derive(Deserialize)]
struct User {
    id: u64,
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Deserialize)]
struct RunJob {
    id: u64,
    name: String,
    html_url: Option<String>,
    conclusion: Option<String>,
    #[serde(default)]
    steps: Vec<Step>,
}

#[derive(Deserialize)]
struct Step {
    name: String,
    conclusion: Option<String>,
}

#[derive(Deserialize)]
struct RunArtifact {
    id: u64,
    name: String,
    size_in_bytes: u64,
    expired: bool,
}

#[derive(Deserialize)]
struct GitObject {
    sha: String,
}

impl GitHub {
    pub fn new(hosting: &Hosting, token: &Token) -> Self {
        let api = |permission| Api {
            headers: &[("accept", "application/vnd.github+json"), ("x-github-api-version", "2022-11-28")],
            credential: ("authorization", format!("Bearer {}", token.secret.expose_secret()).into()),
            permission,
            page_size: ("per_page", 100),
        };
        Self {
            pulls: api("the token needs the permission `pull-requests: write`"),
            actions: api("the run must exist, and the token needs the permission `actions: read`"),
            contents: api(hosting.push_permission()),
            root: hosting.api_url.clone(),
            owner: hosting.repository.split('/').next().unwrap_or_default().to_owned(),
            url: format!("{}/repos/{}", hosting.api_url, hosting.repository),
        }
    }

    fn edit_request(&self, action: &str, number: u64, fields: Value) -> Result<()> {
        self.pulls.send(action, Request::patch(format!("{}/pulls/{number}", self.url)).json(fields)).map(drop)
    }
}

impl Forge for GitHub {
    fn requests_from(&self, branch: &str) -> Result<Vec<ChangeRequest>> {
        let request = Request::get(format!("{}/pulls", self.url)).query("state", "all");
        let request = request.query("head", format!("{}:{branch}", self.owner));
        Ok(self.pulls.list::<Pull>("list pull requests", request, "")?.into_iter().map_into().collect())
    }

    fn request_at(&self, owner: &str, branch: &str, commit: &str) -> Result<Option<u64>> {
        let request = Request::get(format!("{}/pulls", self.url)).query("head", format!("{owner}:{branch}"));
        let open: Vec<Pull> = self.pulls.list("list pull requests", request, "")?;
        Ok(open.iter().find(|pull| pull.head.as_ref().is_some_and(|head| head.sha == commit)).map(|pull| pull.number))
    }

    fn open_request(&self, new: &NewRequest) -> Result<ChangeRequest> {
        let fields = json!({
            "title": new.title, "body": new.body, "head": new.branch, "base": new.base, "draft": new.draft != Draft::No,
        });
        let request = Request::post(format!("{}/pulls", self.url)).json(fields);
        let mut error = match self.pulls.json::<Pull>("open a pull request", request) {
            Ok(pull) => return Ok(pull.into()),
            Err(error) => error,
        };
        // Only the message tells these two from other refusals.
        let message = error.root_cause().to_string();
        if new.draft == Draft::Preferred && message.contains("Draft pull requests are not supported") {
            return self.open_request(&NewRequest { draft: Draft::No, ..new.clone() });
        }
        if let Some(missing) =
            error.downcast_mut::<MissingPermission>().filter(|_| message.contains("not permitted to create"))
        {
            missing.remedy =
                "turn on \"Allow GitHub Actions to create and approve pull requests\" under Settings, Actions, General";
        }
        Err(error)
    }

    fn describe_request(&self, number: u64, body: &str) -> Result<()> {
        self.edit_request("update the pull request", number, json!({ "body": body }))
    }

    fn close_request(&self, number: u64, body: &str) -> Result<()> {
        self.edit_request("close the pull request", number, json!({ "body": body, "state": "closed" }))
    }

    fn add_labels(&self, number: u64, labels: &[String]) -> Result<()> {
        let request = Request::post(format!("{}/issues/{number}/labels", self.url)).repeatable();
        self.pulls.send("add labels", request.json(json!({ "labels": labels }))).map(drop)
    }

    fn add_reviewers(&self, number: u64, reviewers: &[String]) -> Result<()> {
        let (teams, users): (Vec<_>, Vec<_>) = reviewers.iter().partition(|name| name.contains('/'));
        let teams = teams.iter().filter_map(|team| team.rsplit('/').next()).collect_vec();
        let request = Request::post(format!("{}/pulls/{number}/requested_reviewers", self.url)).repeatable();
        self.pulls
            .send("ask for reviews", request.json(json!({ "reviewers": users, "team_reviewers": teams })))
            .map(drop)
    }

    fn own_comments(&self, number: u64, marker: &str) -> Result<Vec<Comment>> {
        let request = Request::get(format!("{}/issues/{number}/comments", self.url));
        let mut comments: Vec<IssueComment> = self.pulls.list("read the comments", request, "")?;
        comments.retain(|comment| has_marker(&comment.body, marker));
        if comments.is_empty() {
            return Ok(Vec::new());
        }
        // An app's token, such as that of Actions, may not ask who it is. No person can post as a bot.
        let me = self.pulls.json::<User>("identify the token", Request::get(format!("{}/user", self.root)));
        let me = MissingPermission::as_none(me)?;
        let is_me = |user: &User| me.as_ref().map_or(user.kind == "Bot", |me| me.id == user.id);
        let own = comments.into_iter().filter(|comment| comment.user.as_ref().is_some_and(is_me));
        Ok(own.map(|IssueComment { id, body, .. }| Comment { id, body }).collect())
    }

    fn add_comment(&self, number: u64, body: &str) -> Result<()> {
        let request = Request::post(format!("{}/issues/{number}/comments", self.url));
        self.pulls.send("comment", request.json(json!({ "body": body }))).map(drop)
    }

    fn edit_comment(&self, _number: u64, comment: u64, body: &str) -> Result<()> {
        let request = Request::patch(format!("{}/issues/comments/{comment}", self.url));
        self.pulls.send("update the comment", request.json(json!({ "body": body }))).map(drop)
    }

    fn delete_comment(&self, _number: u64, comment: u64) -> Result<()> {
        self.pulls
            .send("delete a comment", Request::delete(format!("{}/issues/comments/{comment}", self.url)))
            .map(drop)
    }

    fn failed_jobs(&self, run_id: &str) -> Result<Vec<Job>> {
        let request = Request::get(format!("{}/actions/runs/{}/jobs", self.url, checked_run_id(run_id)?));
        let jobs: Vec<RunJob> = self.actions.list("list the run's jobs", request.query("filter", "latest"), "/jobs")?;
        let is_failure = |conclusion: &Option<String>| matches!(conclusion.as_deref(), Some("failure" | "timed_out"));
        let failed = jobs.into_iter().filter(|job| is_failure(&job.conclusion)).map(|job| {
            let failed_step = job.steps.into_iter().find(|step| is_failure(&step.conclusion)).map(|step| step.name);
            Job { id: job.id, name: job.name, url: job.html_url, failed_step }
        });
        Ok(failed.collect())
    }

    fn job_log(&self, job: &Job) -> Result<String> {
        let request = Request::get(format!("{}/actions/jobs/{}/logs", self.url, job.id));
        Ok(self.actions.send("read a job's log", request.last_bytes(MAX_LOG_BYTES))?.text())
    }

    fn artifacts(&self, run_id: &str) -> Result<Vec<Artifact>> {
        let request = Request::get(format!("{}/actions/runs/{}/artifacts", self.url, checked_run_id(run_id)?));
        let all: Vec<RunArtifact> = self.actions.list("list the run's artifacts", request, "/artifacts")?;
        let newest_first =
            all.into_iter().filter(|artifact| !artifact.expired).sorted_by_key(|artifact| artifact.id).rev();
        let kept = newest_first.unique_by(|artifact| artifact.name.clone());
        Ok(kept
            .map(|artifact| Artifact { id: artifact.id, name: artifact.name, bytes: artifact.size_in_bytes })
            .collect())
    }

    fn download(&self, artifact: &Artifact) -> Result<Vec<u8>> {
        let request = artifact_request(format!("{}/actions/artifacts/{}/zip", self.url, artifact.id));
        Ok(self.actions.send("download an artifact", request)?.body)
    }

    fn push_signed(&self, commit: &SignedCommit) -> Result<String> {
        // An object that is made twice does no harm.
        let create = |kind: &str, fields: Value| {
            let request = Request::post(format!("{}/git/{kind}", self.url)).repeatable().json(fields);
            self.contents.json::<GitObject>("make a signed commit", request).map(|object| object.sha)
        };
        let entry = |file: &ChangedFile| {
            let mode = if file.is_executable { "100755" } else { "100644" };
            json!({ "path": file.path, "mode": mode, "type": "blob", "content": file.text })
        };
        let tree = create(
            "trees",
            json!({ "base_tree": commit.parent_tree, "tree": commit.files.iter().map(entry).collect_vec() }),
        )?;
        // GitHub signs only a commit that names neither author nor committer.
        let sha = create("commits", json!({ "message": commit.message, "tree": tree, "parents": [commit.parent] }))?;
        let request = match commit.movement {
            Movement::Create => Request::post(format!("{}/git/refs", self.url))
                .repeatable()
                .json(json!({ "ref": crate::git::branch_ref(commit.branch), "sha": sha })),
            movement => Request::patch(format!("{}/git/refs/heads/{}", self.url, in_path(commit.branch)))
                .json(json!({ "sha": sha, "force": movement == Movement::Replace })),
        };
        self.contents.send("move the branch", request)?;
        Ok(sha)
    }
}
