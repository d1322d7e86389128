//! A mock of each forge's API in front of a real git server. `scripts/check-mock-forges` compares what they
//! exchange with the published API descriptions.

mod bitbucket;
mod github;
mod gitlab;

pub use github::invalid;

use std::io::Write;
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use super::git_server::{GitServer, HttpRequest, HttpResponse, READ_TOKEN, REPOSITORY, WRITE_TOKEN};
use super::project::Project;

pub const RUN_ID: &str = "4711";
/// The account that the tokens belong to.
pub const BOT: u64 = 1;
pub const PERSON: u64 = 2;
/// Short, so that every list has several pages.
const PAGE_LENGTH: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    GitHub,
    GitLab,
    Bitbucket,
}

pub const KINDS: [Kind; 3] = [Kind::GitHub, Kind::GitLab, Kind::Bitbucket];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum State {
    #[default]
    Open,
    Merged,
    Closed,
}

/// A pull or merge request. Its number is its position plus one.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub branch: String,
    pub base: String,
    pub title: String,
    pub body: String,
    pub state: State,
    pub is_draft: bool,
    pub is_from_fork: bool,
    pub labels: Vec<String>,
    pub reviewers: Vec<String>,
    pub merged_commit: Option<String>,
    pub head_commit: Option<String>,
}

/// A comment. Its id is its position plus one.
#[derive(Clone, Debug, Default)]
pub struct Comment {
    pub request: usize,
    pub author: u64,
    pub body: String,
    pub is_deleted: bool,
}

/// A job of the run [`RUN_ID`]. Its id is its position plus one.
#[derive(Clone, Debug, Default)]
pub struct Job {
    pub name: String,
    pub has_failed: bool,
    pub log: String,
    /// A zip file.
    pub artifact: Option<Vec<u8>>,
}

#[derive(Default)]
pub struct Data {
    pub requests: Vec<Request>,
    pub comments: Vec<Comment>,
    pub jobs: Vec<Job>,
    /// Accept a second open request for a branch, as a forge may when two arrive together.
    pub allows_duplicates: bool,
}

/// One API call, for a dialect to answer.
struct Call<'a> {
    server: &'a GitServer,
    http: &'a HttpRequest,
    body: Value,
    data: &'a mut Data,
}

pub struct MockForge {
    pub kind: Kind,
    server: Arc<GitServer>,
    data: Arc<Mutex<Data>>,
}

impl Deref for MockForge {
    type Target = GitServer;
    fn deref(&self) -> &GitServer {
        &self.server
    }
}

impl MockForge {
    /// Hosts the project's `main`, as its `origin`.
    pub fn hosting(kind: Kind, project: &Project) -> Self {
        let data = Arc::<Mutex<Data>>::default();
        let shared = data.clone();
        let server = GitServer::with_api(move |server, http| {
            let body = serde_json::from_slice(&http.body).unwrap_or_default();
            let mut call = Call { server, http, body, data: &mut shared.lock().unwrap() };
            let response = call.refusal().unwrap_or_else(|| match kind {
                Kind::GitHub => github::answer(&mut call),
                Kind::GitLab => gitlab::answer(&mut call),
                Kind::Bitbucket => bitbucket::answer(&mut call),
            });
            record(kind, &call, &response);
            response
        });
        server.adopt(project);
        Self { kind, server, data }
    }

    pub fn data(&self) -> MutexGuard<'_, Data> {
        self.data.lock().unwrap()
    }

    pub fn requests(&self) -> Vec<Request> {
        self.data().requests.clone()
    }

    /// The variables of a pipeline for a push of `commit` to `branch`, with a token that may write.
    pub fn push_env(&self, branch: &str, commit: &str) -> Vec<(&'static str, String)> {
        let address = self.address();
        let own = match self.kind {
            Kind::GitHub => vec![
                ("GITHUB_ACTIONS", "true".into()),
                ("GITHUB_EVENT_NAME", "push".into()),
                ("GITHUB_REPOSITORY", REPOSITORY.into()),
                ("GITHUB_SHA", commit.into()),
                ("GITHUB_REF", format!("refs/heads/{branch}")),
                ("GITHUB_RUN_ID", RUN_ID.into()),
                ("GITHUB_API_URL", format!("{address}/api/v3")),
                ("GITHUB_SERVER_URL", address),
            ],
            Kind::GitLab => vec![
                ("GITLAB_CI", "true".into()),
                ("CI_PROJECT_ID", "7".into()),
                ("CI_PROJECT_PATH", REPOSITORY.into()),
                ("CI_COMMIT_SHA", commit.into()),
                ("CI_COMMIT_BRANCH", branch.into()),
                ("CI_DEFAULT_BRANCH", "main".into()),
                ("CI_PIPELINE_ID", RUN_ID.into()),
                ("CI_API_V4_URL", format!("{address}/api/v4")),
                ("CI_SERVER_URL", address),
            ],
            Kind::Bitbucket => vec![
                ("BITBUCKET_BUILD_NUMBER", RUN_ID.into()),
                ("BITBUCKET_REPO_FULL_NAME", REPOSITORY.into()),
                ("BITBUCKET_COMMIT", commit.into()),
                ("BITBUCKET_BRANCH", branch.into()),
                ("BITBUCKET_GIT_HTTP_ORIGIN", format!("{address}/{REPOSITORY}")),
            ],
        };
        [own, vec![("CI", "true".into()), ("TESTMEND_TOKEN", WRITE_TOKEN.into())]].concat()
    }

    /// The variables of a pipeline for request `number`, whose head is `commit`.
    pub fn request_env(&self, number: usize, commit: &str) -> Vec<(&'static str, String)> {
        let Request { branch, is_from_fork, .. } = self.data().requests[number - 1].clone();
        let temporary_merge = "f".repeat(40);
        let own = match self.kind {
            Kind::GitHub => {
                let repository = json!({ "full_name": if is_from_fork { "stranger/web" } else { REPOSITORY } });
                let head = json!({ "sha": commit, "ref": branch, "repo": repository });
                vec![
                    ("GITHUB_EVENT_NAME", "pull_request".into()),
                    (
                        "GITHUB_EVENT_PATH",
                        self.event_file(json!({ "pull_request": { "number": number, "head": head } })),
                    ),
                    ("GITHUB_REF", format!("refs/pull/{number}/merge")),
                    ("GITHUB_SHA", temporary_merge),
                ]
            }
            Kind::GitLab => vec![
                ("CI_COMMIT_BRANCH", String::new()),
                ("CI_COMMIT_SHA", temporary_merge),
                ("CI_MERGE_REQUEST_EVENT_TYPE", "merged_result".into()),
                ("CI_MERGE_REQUEST_IID", number.to_string()),
                ("CI_MERGE_REQUEST_PROJECT_ID", "7".into()),
                ("CI_MERGE_REQUEST_SOURCE_PROJECT_ID", if is_from_fork { "8" } else { "7" }.into()),
                ("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", branch.clone()),
                ("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", commit.into()),
            ],
            Kind::Bitbucket => vec![("BITBUCKET_PR_ID", number.to_string())],
        };
        [self.push_env(&branch, commit), own].concat()
    }

    /// Writes a GitHub event's payload and answers its path.
    pub fn event_file(&self, payload: Value) -> String {
        let path = self.bare().join(format!("event-{}.json", testmend::text::short_hash([payload.to_string()])));
        std::fs::write(&path, payload.to_string()).unwrap();
        path.display().to_string()
    }

    /// Adds a person's request from `branch` into `main`, and answers its number.
    pub fn open_by_hand(&self, branch: &str) -> usize {
        let mut data = self.data();
        data.requests.push(Request { branch: branch.into(), base: "main".into(), ..Request::default() });
        data.requests.len()
    }

    /// Merges a request whose base has not moved, and deletes its branch.
    pub fn merge(&self, number: usize) {
        let request = &mut self.data().requests[number - 1];
        let (base, branch) = (&request.base, &request.branch);
        let commit = self.git(&["commit-tree", &format!("{branch}^{{tree}}"), "-p", base, "-p", branch, "-m", "Merge"]);
        self.git(&["update-ref", &format!("refs/heads/{base}"), &commit]);
        self.git(&["update-ref", "-d", &format!("refs/heads/{branch}")]);
        (request.state, request.merged_commit) = (State::Merged, Some(commit));
    }
}

impl Call<'_> {
    fn refusal(&self) -> Option<HttpResponse> {
        match self.http.token().as_deref() {
            _ if self.http.path.starts_with("/storage/") => None,
            Some(READ_TOKEN) if self.http.is_write() => Some(error(403, "Resource not accessible by integration")),
            Some(READ_TOKEN | WRITE_TOKEN) => None,
            _ => Some(error(401, "Bad credentials")),
        }
    }

    /// The path's segments after the first of `prefixes` that it has.
    fn route(&self, prefixes: &[&str]) -> Vec<String> {
        let rest = prefixes.iter().find_map(|prefix| self.http.path.strip_prefix(prefix)).unwrap_or(&self.http.path);
        rest.trim_matches('/').split('/').map(str::to_owned).collect()
    }

    fn text(&self, pointer: &str) -> Option<String> {
        self.body.pointer(pointer)?.as_str().map(str::to_owned)
    }

    fn texts(&self, name: &str) -> Vec<String> {
        let plain = |item: &Value| item.as_str().map_or(item.to_string(), str::to_owned);
        self.body[name].as_array().into_iter().flatten().map(plain).collect()
    }

    /// The page that was asked for, and the number of the next if there is one.
    fn page(&self, items: impl IntoIterator<Item = Value>) -> (Vec<Value>, Option<usize>) {
        let number: usize = self.http.parameter("page").map_or(1, |number| number.parse().unwrap());
        let mut rest = items.into_iter().skip((number - 1) * PAGE_LENGTH);
        (rest.by_ref().take(PAGE_LENGTH).collect(), rest.next().map(|_| number + 1))
    }

    /// The numbers of the requests that `wanted` picks, newest first.
    fn numbers(&self, wanted: impl Fn(&Request) -> bool) -> Vec<usize> {
        (1..=self.data.requests.len()).rev().filter(|number| wanted(&self.data.requests[number - 1])).collect()
    }

    /// Adds a request and answers its number, or that of the open one which it repeats.
    fn open(&mut self, request: Request) -> Result<usize, usize> {
        assert!(self.server.branches("").contains(&request.branch), "no branch {}", request.branch);
        let is_twin =
            |other: &Request| other.state == State::Open && other.branch == request.branch && !other.is_from_fork;
        if let Some(twin) = self.numbers(is_twin).first().filter(|_| !self.data.allows_duplicates) {
            return Err(*twin);
        }
        self.data.requests.push(request);
        Ok(self.data.requests.len())
    }

    fn request(&mut self, number: &str) -> &mut Request {
        &mut self.data.requests[id(number) - 1]
    }

    fn comments_on(&self, number: &str) -> Vec<usize> {
        let is_listed = |comment: &Comment| comment.request == id(number) && !comment.is_deleted;
        (1..=self.data.comments.len()).filter(|id| is_listed(&self.data.comments[id - 1])).collect()
    }

    fn add_comment(&mut self, number: &str, pointer: &str) -> usize {
        let body = self.text(pointer).unwrap();
        self.data.comments.push(Comment { request: id(number), author: BOT, body, is_deleted: false });
        self.data.comments.len()
    }

    fn edit_comment(&mut self, comment: &str, pointer: &str) -> usize {
        self.data.comments[id(comment) - 1].body = self.text(pointer).unwrap();
        id(comment)
    }

    fn delete_comment(&mut self, comment: &str) -> HttpResponse {
        self.data.comments[id(comment) - 1].is_deleted = true;
        HttpResponse::new(204, "")
    }

    fn job(&self, job: &str) -> &Job {
        &self.data.jobs[id(job) - 1]
    }
}

fn id(text: &str) -> usize {
    text.parse().unwrap()
}

fn reply(status: u16, body: Value) -> HttpResponse {
    HttpResponse::new(status, body.to_string()).with_header("Content-Type", "application/json")
}

pub fn error(status: u16, message: &str) -> HttpResponse {
    reply(status, json!({ "message": message }))
}

/// Appends the exchange to a file in the folder `FORGE_EXCHANGES`, where that is set.
fn record(kind: Kind, call: &Call, response: &HttpResponse) {
    let Ok(folder) = std::env::var("FORGE_EXCHANGES") else { return };
    let HttpRequest { method, path, query, .. } = call.http;
    let answer: Value = serde_json::from_slice(&response.body).unwrap_or_default();
    let exchange = json!({ "method": method, "path": path, "query": query, "body": call.body, "status": response.status, "answer": answer });
    let file = std::fs::File::options().create(true).append(true).open(format!("{folder}/{kind:?}.jsonl"));
    file.unwrap().write_all(format!("{exchange}\n").as_bytes()).unwrap();
}
