//! GitHub Enterprise Server's REST API, as the Actions token sees it.

use std::process::Stdio;

use serde_json::{Value, json};

use super::*;
use crate::support::binary::{Finish, isolated};

pub(super) fn answer(call: &mut Call) -> HttpResponse {
    let route = call.route(&["/api/v3/repos/shop/web/", "/api/v3/"]);
    match (call.http.method.as_str(), &route.iter().map(String::as_str).collect::<Vec<_>>()[..]) {
        ("GET", ["user"]) => error(403, "Resource not accessible by integration"),
        ("GET", ["pulls"]) => {
            let (head, is_all) = (call.http.parameter("head"), call.http.parameter("state").as_deref() == Some("all"));
            let wanted = |request: &Request| {
                let owner = if request.is_from_fork { "stranger" } else { "shop" };
                head == Some(format!("{owner}:{}", request.branch)) && (is_all || request.state == State::Open)
            };
            list(call, call.numbers(wanted).into_iter().map(|number| pull(call, number)), None)
        }
        ("POST", ["pulls"]) => {
            let [branch, base, title, body] =
                ["/head", "/base", "/title", "/body"].map(|name| call.text(name).unwrap());
            match call.open(Request {
                branch,
                base,
                title,
                body,
                is_draft: call.body["draft"] == true,
                ..Request::default()
            }) {
                Ok(number) => reply(201, pull(call, number)),
                Err(_) => invalid("A pull request already exists for shop."),
            }
        }
        ("PATCH", ["pulls", number]) => {
            call.request(number).body = call.text("/body").unwrap();
            if call.body["state"] == "closed" {
                call.request(number).state = State::Closed;
            }
            reply(200, pull(call, id(number)))
        }
        ("POST", ["issues", number, "labels"]) => {
            call.request(number).labels = call.texts("labels");
            reply(200, json!([]))
        }
        ("POST", ["pulls", number, "requested_reviewers"]) => {
            call.request(number).reviewers = [call.texts("reviewers"), call.texts("team_reviewers")].concat();
            reply(201, pull(call, id(number)))
        }
        ("GET", ["issues", number, "comments"]) => {
            list(call, call.comments_on(number).into_iter().map(|id| comment(call, id)), None)
        }
        ("POST", ["issues", number, "comments"]) => {
            let id = call.add_comment(number, "/body");
            reply(201, comment(call, id))
        }
        ("PATCH", ["issues", "comments", id]) => {
            let id = call.edit_comment(id, "/body");
            reply(200, comment(call, id))
        }
        ("DELETE", ["issues", "comments", id]) => call.delete_comment(id),
        (_, ["actions" | "storage", ..]) => actions(call, &route),
        (_, ["git", kind, rest @ ..]) => git_data(call, kind, &rest.join("/")),
        _ => error(404, "Not Found"),
    }
}

pub fn invalid(message: &str) -> HttpResponse {
    reply(
        422,
        json!({ "message": "Validation Failed", "errors": [{ "resource": "PullRequest", "code": "custom", "message": message }] }),
    )
}

fn list(call: &Call, items: impl Iterator<Item = Value>, field: Option<&str>) -> HttpResponse {
    let (items, next) = call.page(items);
    let response = reply(200, field.map_or(json!(items), |field| json!({ field: items })));
    match next {
        Some(next) => response
            .with_header("Link", format!("<{}{}?page={next}>; rel=\"next\"", call.server.address(), call.http.path)),
        None => response,
    }
}

fn pull(call: &Call, number: usize) -> Value {
    let request = &call.data.requests[number - 1];
    json!({
        "number": number,
        "html_url": format!("{}/{REPOSITORY}/pull/{number}", call.server.address()),
        "state": if request.state == State::Open { "open" } else { "closed" },
        "title": request.title,
        "head": { "sha": request.head_commit.clone().unwrap_or("d".repeat(40)) },
        "body": Some(&request.body).filter(|body| !body.is_empty()),
        "merged_at": request.merged_commit.as_ref().map(|_| "2027-01-01T00:00:00Z"),
        "merge_commit_sha": request.merged_commit.clone().unwrap_or("e".repeat(40)),
    })
}

fn comment(call: &Call, id: usize) -> Value {
    let Comment { author, body, .. } = &call.data.comments[id - 1];
    json!({ "id": id, "body": body, "user": { "id": author, "type": if *author == BOT { "Bot" } else { "User" } } })
}

fn actions(call: &Call, route: &[String]) -> HttpResponse {
    let jobs = (1..).zip(&call.data.jobs);
    // Another origin, as the real storage is. It must never see the token.
    let stored = |path: String| {
        HttpResponse::new(302, "")
            .with_header("Location", format!("http://localhost:{}/storage/{path}", call.server.port))
    };
    match &route.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["actions", "runs", RUN_ID, "jobs"] => {
            let listed = |(id, job): (u64, &Job)| {
                let conclusion = if job.has_failed { "failure" } else { "success" };
                let (url, step) = (
                    format!("{}/job/{id}", call.server.address()),
                    json!({ "name": "Build", "conclusion": conclusion }),
                );
                json!({ "id": id, "name": job.name, "conclusion": conclusion, "html_url": url, "steps": [step] })
            };
            list(call, jobs.map(listed), Some("jobs"))
        }
        ["actions", "runs", RUN_ID, "artifacts"] => {
            let listed = |(id, job): (u64, &Job)| {
                Some(
                    json!({ "id": id, "name": job.name, "size_in_bytes": job.artifact.as_ref()?.len(), "expired": false }),
                )
            };
            list(call, jobs.filter_map(listed), Some("artifacts"))
        }
        ["actions", "jobs", id, "logs"] => stored(format!("log/{id}")),
        ["actions", "artifacts", id, "zip"] => stored(format!("zip/{id}")),
        ["storage", ..] if call.http.token().is_some() => error(400, "a token reached the storage host"),
        ["storage", "log", id] => HttpResponse::new(200, call.job(id).log.clone()),
        ["storage", "zip", id] => HttpResponse::new(200, call.job(id).artifact.clone().unwrap()),
        _ => error(404, "Not Found"),
    }
}

fn git_data(call: &Call, kind: &str, name: &str) -> HttpResponse {
    let (server, text) = (call.server, |pointer: &str| call.text(pointer).unwrap());
    let succeeds = |arguments: &[&str]| {
        isolated("git", &server.bare()).args(arguments).stderr(Stdio::null()).status().unwrap().success()
    };
    match kind {
        "trees" => {
            let scratch = tempfile::tempdir().unwrap();
            let (index, blob) = (scratch.path().join("index"), scratch.path().join("blob"));
            let staged = |arguments: &[&str]| {
                isolated("git", &server.bare())
                    .env("GIT_INDEX_FILE", &index)
                    .args(arguments)
                    .finish()
                    .expect_code(0)
                    .stdout
            };
            staged(&["read-tree", &text("/base_tree")]);
            for entry in call.body["tree"].as_array().unwrap() {
                let [mode, path, content] = ["mode", "path", "content"].map(|name| entry[name].as_str().unwrap());
                std::fs::write(&blob, content).unwrap();
                let id = server.git(&["hash-object", "-w", blob.to_str().unwrap()]);
                staged(&["update-index", "--add", "--cacheinfo", mode, &id, path]);
            }
            reply(201, json!({ "sha": staged(&["write-tree"]).trim() }))
        }
        "commits" => {
            let sha = server.git(&["commit-tree", &text("/tree"), "-p", &text("/parents/0"), "-m", &text("/message")]);
            reply(201, json!({ "sha": sha }))
        }
        "refs" if name.is_empty() => match succeeds(&["update-ref", &text("/ref"), &text("/sha"), ""]) {
            true => reply(201, json!({ "ref": text("/ref") })),
            false => error(422, "Reference already exists"),
        },
        "refs" if call.body["force"] == true || succeeds(&["merge-base", "--is-ancestor", name, &text("/sha")]) => {
            server.git(&["update-ref", &format!("refs/{name}"), &text("/sha")]);
            reply(200, json!({ "ref": format!("refs/{name}") }))
        }
        _ => error(422, "Update is not a fast forward"),
    }
}
