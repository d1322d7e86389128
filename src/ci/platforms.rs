//! What each CI system's variables mean.

use serde_json::Value;

use super::{Ci, Platform, Trigger, variable};

pub fn github() -> Ci {
    let event = variable("GITHUB_EVENT_NAME").unwrap_or_default();
    let payload = variable("GITHUB_EVENT_PATH").and_then(|path| std::fs::read(path).ok());
    let payload: Value = payload.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
    let text = |pointer: &str| payload.pointer(pointer).and_then(Value::as_str).map(str::to_owned);
    let number = |pointer: &str| payload.pointer(pointer).and_then(Value::as_u64);
    let repository = variable("GITHUB_REPOSITORY");
    // A deleted fork has no repository, and an unreadable payload proves nothing.
    let is_fork = |pointer: &str| text(pointer).is_none() || text(pointer) != repository;
    let reference = variable("GITHUB_REF").unwrap_or_default();

    let mut ci = Ci {
        platform: Platform::GitHub,
        commit: variable("GITHUB_SHA"),
        branch: reference.strip_prefix("refs/heads/").map(str::to_owned),
        default_branch: text("/repository/default_branch"),
        repository: repository.clone(),
        repository_url: page_of(variable("GITHUB_SERVER_URL"), repository.as_deref()),
        api_url: variable("GITHUB_API_URL"),
        run_id: variable("GITHUB_RUN_ID"),
        ..Ci::default()
    };
    if event.starts_with("pull_request") {
        ci.trigger = Trigger::Request;
        ci.commit = text("/pull_request/head/sha").or(ci.commit);
        ci.branch = text("/pull_request/head/ref").or_else(|| variable("GITHUB_HEAD_REF"));
        ci.request = number("/pull_request/number");
        ci.from_fork = is_fork("/pull_request/head/repo/full_name");
    } else if event == "workflow_run" {
        // Here GITHUB_SHA and GITHUB_REF describe the default branch, whatever was tested.
        ci.commit = text("/workflow_run/head_sha");
        ci.branch = text("/workflow_run/head_branch");
        ci.run_id = number("/workflow_run/id").map(|id| id.to_string());
        ci.from_fork = is_fork("/workflow_run/head_repository/full_name");
        if text("/workflow_run/event").is_some_and(|event| event.starts_with("pull_request")) {
            ci.trigger = Trigger::Request;
            ci.request = number("/workflow_run/pull_requests/0/number").filter(|_| !ci.from_fork);
            let source = text("/workflow_run/head_repository/full_name");
            ci.request_owner = source.and_then(|name| Some(name.split_once('/')?.0.to_owned()));
        }
    } else if payload.pointer("/issue/pull_request").is_some() {
        // A comment on a request: the payload does not say whose code the job checks out.
        (ci.trigger, ci.request, ci.from_fork) = (Trigger::Request, number("/issue/number"), true);
        (ci.commit, ci.branch) = (None, None);
    } else if reference.starts_with("refs/tags/") {
        ci.trigger = Trigger::Tag;
    } else if event == "schedule" {
        ci.default_branch = ci.default_branch.or(ci.branch.clone());
    }
    if event == "merge_group" || ci.branch.as_ref().is_some_and(|branch| branch.starts_with("gh-readonly-queue/")) {
        ci.trigger = Trigger::MergeQueue;
    }
    ci.untrusted_code = ci.from_fork && event != "pull_request";
    ci.run_url = run_page(&ci, "actions/runs");
    ci
}

pub fn gitlab() -> Ci {
    let repository = variable("CI_PROJECT_PATH");
    let mut ci = Ci {
        platform: Platform::GitLab,
        commit: variable("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA").or_else(|| variable("CI_COMMIT_SHA")),
        branch: variable("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME").or_else(|| variable("CI_COMMIT_BRANCH")),
        default_branch: variable("CI_DEFAULT_BRANCH"),
        repository_url: page_of(variable("CI_SERVER_URL"), repository.as_deref()),
        repository,
        api_url: variable("CI_API_V4_URL"),
        run_id: variable("CI_PIPELINE_ID"),
        ..Ci::default()
    };
    if let Some(iid) = variable("CI_MERGE_REQUEST_IID") {
        let is_train = variable("CI_MERGE_REQUEST_EVENT_TYPE").as_deref() == Some("merge_train");
        ci.trigger = if is_train { Trigger::MergeQueue } else { Trigger::Request };
        let target = variable("CI_MERGE_REQUEST_PROJECT_ID");
        ci.from_fork = variable("CI_MERGE_REQUEST_SOURCE_PROJECT_ID") != target;
        let runs_in_target = variable("CI_PROJECT_ID") == target;
        ci.untrusted_code = ci.from_fork && runs_in_target;
        // In the fork's own pipeline the number belongs to another project.
        ci.request = iid.parse().ok().filter(|_| !ci.from_fork || runs_in_target);
    } else if variable("CI_COMMIT_TAG").is_some() {
        ci.trigger = Trigger::Tag;
    } else if ci.branch != ci.default_branch {
        let open = variable("CI_OPEN_MERGE_REQUESTS").unwrap_or_default();
        let mut requests = open.split(',').filter_map(|item| item.trim().split_once('!'));
        let own = requests.find(|(project, _)| Some(*project) == ci.repository.as_deref());
        ci.request = own.and_then(|(_, iid)| iid.parse().ok());
    }
    ci.run_url = variable("CI_PIPELINE_URL").or_else(|| run_page(&ci, "-/pipelines"));
    ci
}

pub fn bitbucket() -> Ci {
    let request = variable("BITBUCKET_PR_ID").and_then(|id| id.parse().ok());
    // The origin is plain HTTP for the sake of the runner's own proxy; a token goes only over TLS.
    let origin = variable("BITBUCKET_GIT_HTTP_ORIGIN");
    let mut ci = Ci {
        platform: Platform::Bitbucket,
        trigger: match (request, variable("BITBUCKET_TAG")) {
            (Some(_), _) => Trigger::Request,
            (None, Some(_)) => Trigger::Tag,
            (None, None) => Trigger::Branch,
        },
        commit: variable("BITBUCKET_COMMIT"),
        branch: variable("BITBUCKET_BRANCH"),
        request,
        repository: variable("BITBUCKET_REPO_FULL_NAME"),
        repository_url: origin.map(|origin| origin.replacen("http://bitbucket.org/", "https://bitbucket.org/", 1)),
        run_id: variable("BITBUCKET_BUILD_NUMBER"),
        ..Ci::default()
    };
    ci.run_url = run_page(&ci, "pipelines/results");
    ci
}

fn page_of(server: Option<String>, repository: Option<&str>) -> Option<String> {
    Some(format!("{}/{}", server?.trim_end_matches('/'), repository?))
}

fn run_page(ci: &Ci, section: &str) -> Option<String> {
    Some(format!("{}/{section}/{}", ci.repository_url.as_ref()?, ci.run_id.as_ref()?))
}
