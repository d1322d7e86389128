//! Bitbucket Cloud.

use anyhow::{Result, bail};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use itertools::Itertools;
use secrecy::ExposeSecret;
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::Api;
use super::http::Request;
use super::interface::*;
use crate::git::{Hosting, MissingPermission, Token};

const NO_PIPELINES: &str = "testmend reads the jobs and artifacts of GitHub and GitLab only";

pub struct Bitbucket {
    api: Api,
    is_personal: bool,
    root: String,
    /// The address of the repository's pull requests in the API.
    url: String,
}

#[derive(Deserialize)]
struct PullRequest {
    id: u64,
    title: String,
    state: String,
    summary: Option<Text>,
    links: Value,
    source: Value,
    destination: Value,
    merge_commit: Option<Commit>,
    #[serde(default)]
    reviewers: Vec<Account>,
}

#[derive(Deserialize)]
struct Text {
    #[serde(default)]
    raw: String,
}

#[derive(Deserialize)]
struct Commit {
    hash: String,
}

#[derive(Deserialize)]
struct Account {
    uuid: String,
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Deserialize)]
struct PullComment {
    id: u64,
    content: Text,
    user: Option<Account>,
    #[serde(default)]
    deleted: bool,
}

impl From<PullRequest> for ChangeRequest {
    fn from(request: PullRequest) -> Self {
        Self {
            number: request.id,
            url: request.links["html"]["href"].as_str().unwrap_or_default().to_owned(),
            state: match request.state.as_str() {
                "MERGED" => RequestState::Merged,
                "DECLINED" | "SUPERSEDED" => RequestState::Closed,
                _ => RequestState::Open,
            },
            body: request.summary.map(|text| text.raw).unwrap_or_default(),
            merged_commit: request.merge_commit.map(|commit| commit.hash),
        }
    }
}

impl Bitbucket {
    pub fn new(hosting: &Hosting, token: &Token) -> Self {
        let secret = token.secret.expose_secret();
        // A person's API token goes with their address; a repository's or workspace's access token stands alone.
        let email = crate::ci::variable("BITBUCKET_EMAIL");
        let authorization = match &email {
            Some(email) => format!("Basic {}", BASE64_STANDARD.encode(format!("{email}:{secret}"))),
            None => format!("Bearer {secret}"),
        };
        let api = Api {
            headers: &[],
            credential: ("authorization", authorization.into()),
            permission: "the token needs the scope `pullrequest:write`, and a person's API token also `read:user`",
            page_size: ("pagelen", 50),
        };
        let url = format!("{}/repositories/{}/pullrequests", hosting.api_url, hosting.repository);
        Self { api, is_personal: email.is_some(), root: hosting.api_url.clone(), url }
    }

    /// An update clears the reviewers that it leaves out, so they are read first.
    fn edit_request(&self, number: u64, body: Option<&str>, new_reviewers: &[String]) -> Result<()> {
        let (action, url) = ("update the pull request", format!("{}/{number}", self.url));
        let request: PullRequest = self.api.json(action, Request::get(&url))?;
        let uuids = request.reviewers.iter().map(|account| &account.uuid).chain(new_reviewers).unique();
        let fields = json!({
            "title": request.title,
            "description": body.or(request.summary.as_ref().map(|text| text.raw.as_str())).unwrap_or_default(),
            "reviewers": uuids.map(|uuid| json!({ "uuid": uuid })).collect_vec(),
        });
        self.api.send(action, Request::put(url).json(fields)).map(drop)
    }

    fn comments_url(&self, number: u64) -> String {
        format!("{}/{number}/comments", self.url)
    }
}

impl Forge for Bitbucket {
    fn requests_from(&self, branch: &str) -> Result<Vec<ChangeRequest>> {
        let request = Request::get(&self.url).query("q", format!("source.branch.name={}", json!(branch)));
        let states = ["OPEN", "MERGED", "DECLINED", "SUPERSEDED"];
        let request = states.iter().fold(request, |request, state| request.query("state", state));
        let all: Vec<PullRequest> = self.api.list("list pull requests", request, "/values")?;
        let is_own = |request: &PullRequest| {
            request.source["repository"]["full_name"] == request.destination["repository"]["full_name"]
        };
        Ok(all.into_iter().filter(is_own).sorted_by_key(|request| request.id).rev().map_into().collect())
    }

    fn open_request(&self, new: &NewRequest) -> Result<ChangeRequest> {
        let fields = json!({
            "title": new.title,
            "description": new.body,
            "source": { "branch": { "name": new.branch } },
            "destination": { "branch": { "name": new.base } },
            "close_source_branch": true,
            "draft": new.draft != Draft::No,
        });
        Ok(self.api.json::<PullRequest>("open a pull request", Request::post(&self.url).json(fields))?.into())
    }

    fn describe_request(&self, number: u64, body: &str) -> Result<()> {
        self.edit_request(number, Some(body), &[])
    }

    fn close_request(&self, number: u64, body: &str) -> Result<()> {
        self.describe_request(number, body)?;
        self.api.send("decline the pull request", Request::post(format!("{}/{number}/decline", self.url))).map(drop)
    }

    fn add_labels(&self, _number: u64, _labels: &[String]) -> Result<()> {
        bail!("Bitbucket's pull requests have no labels")
    }

    fn add_reviewers(&self, number: u64, reviewers: &[String]) -> Result<()> {
        let braced = reviewers.iter().map(|uuid| format!("{{{}}}", uuid.trim_matches(['{', '}'])));
        self.edit_request(number, None, &braced.collect_vec())
    }

    fn own_comments(&self, number: u64, marker: &str) -> Result<Vec<Comment>> {
        let request = Request::get(self.comments_url(number));
        let mut comments: Vec<PullComment> = self.api.list("read the comments", request, "/values")?;
        comments.retain(|comment| !comment.deleted && has_marker(&comment.content.raw, marker));
        if comments.is_empty() {
            return Ok(Vec::new());
        }
        // An access token may not ask who it is. It posts as an app, which no person can.
        let me = self.api.json::<Account>("identify the token", Request::get(format!("{}/user", self.root)));
        let me = if self.is_personal { Some(me?) } else { MissingPermission::as_none(me)? };
        let is_me = |account: &Account| me.as_ref().map_or(account.kind == "app_user", |me| me.uuid == account.uuid);
        let own = comments.into_iter().filter(|comment| comment.user.as_ref().is_some_and(is_me));
        Ok(own
            .map(|comment| Comment { id: comment.id, body: comment.content.raw })
            .sorted_by_key(|own| own.id)
            .collect())
    }

    fn add_comment(&self, number: u64, body: &str) -> Result<()> {
        let request = Request::post(self.comments_url(number));
        self.api.send("comment", request.json(json!({ "content": { "raw": body } }))).map(drop)
    }

    fn edit_comment(&self, number: u64, comment: u64, body: &str) -> Result<()> {
        let request = Request::put(format!("{}/{comment}", self.comments_url(number)));
        self.api.send("update the comment", request.json(json!({ "content": { "raw": body } }))).map(drop)
    }

    fn delete_comment(&self, number: u64, comment: u64) -> Result<()> {
        self.api.send("delete a comment", Request::delete(format!("{}/{comment}", self.comments_url(number)))).map(drop)
    }

    fn failed_jobs(&self, _run_id: &str) -> Result<Vec<Job>> {
        bail!(NO_PIPELINES)
    }

    fn job_log(&self, _job: &Job) -> Result<String> {
        bail!(NO_PIPELINES)
    }

    fn artifacts(&self, _run_id: &str) -> Result<Vec<Artifact>> {
        bail!(NO_PIPELINES)
    }

    fn download(&self, _artifact: &Artifact) -> Result<Vec<u8>> {
        bail!(NO_PIPELINES)
    }
}
