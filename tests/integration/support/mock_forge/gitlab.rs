//! GitLab's REST API.

use serde_json::{Value, json};

use super::*;

pub(super) fn answer(call: &mut Call) -> HttpResponse {
    let route = call.route(&["/api/v4/projects/shop%2Fweb/", "/api/v4/"]);
    let route: Vec<&str> = route.iter().map(String::as_str).collect();
    let method = call.http.method.as_str();
    if call.http.header("job-token").is_some() && !(method == "GET" && route[0] == "merge_requests") {
        return error(404, "404 Project Not Found");
    }
    match (method, &route[..]) {
        ("GET", ["user"]) => reply(200, json!({ "id": BOT })),
        ("GET", ["users"]) if call.http.parameter("username").as_deref() == Some("qa") => {
            reply(200, json!([{ "id": PERSON }]))
        }
        ("GET", ["users"]) => reply(200, json!([])),
        ("GET", ["merge_requests"]) => {
            let numbers =
                call.numbers(|request| call.http.parameter("source_branch").as_ref() == Some(&request.branch));
            list(call, numbers.into_iter().map(|number| merge_request(call, number)))
        }
        ("POST", ["merge_requests"]) => {
            let names = ["/source_branch", "/target_branch", "/title", "/description"];
            let [branch, base, title, body] = names.map(|name| call.text(name).unwrap());
            match call.open(Request {
                is_draft: title.starts_with("Draft:"),
                branch,
                base,
                title,
                body,
                ..Request::default()
            }) {
                Ok(number) => reply(201, merge_request(call, number)),
                Err(twin) => {
                    let message = format!("Another open merge request already exists for this source branch: !{twin}");
                    reply(409, json!({ "message": [message] }))
                }
            }
        }
        ("PUT", ["merge_requests", number]) => {
            let (body, labels, reviewers) =
                (call.text("/description"), call.texts("add_labels"), call.texts("reviewer_ids"));
            let closes = call.body["state_event"] == "close";
            let request = call.request(number);
            request.body = body.unwrap_or(request.body.clone());
            request.state = if closes { State::Closed } else { request.state };
            request.labels = [request.labels.clone(), labels].concat();
            request.labels.dedup();
            request.reviewers = if reviewers.is_empty() { request.reviewers.clone() } else { reviewers };
            reply(200, merge_request(call, id(number)))
        }
        ("GET", ["merge_requests", number, "notes"]) => {
            list(call, call.comments_on(number).into_iter().map(|id| note(call, id)))
        }
        ("POST", ["merge_requests", number, "notes"]) => {
            let id = call.add_comment(number, "/body");
            reply(201, note(call, id))
        }
        ("PUT", ["merge_requests", _, "notes", id]) => {
            let id = call.edit_comment(id, "/body");
            reply(200, note(call, id))
        }
        ("DELETE", ["merge_requests", _, "notes", id]) => call.delete_comment(id),
        ("GET", ["pipelines", RUN_ID, "jobs"]) => {
            list(call, (1..).zip(&call.data.jobs).map(|(id, listed)| job(call, id, listed)))
        }
        ("GET", ["jobs", id, "trace"]) => HttpResponse::new(200, call.job(id).log.clone()),
        ("GET", ["jobs", id, "artifacts"]) => HttpResponse::new(200, call.job(id).artifact.clone().unwrap()),
        _ => error(404, "404 Not found"),
    }
}

fn list(call: &Call, items: impl Iterator<Item = Value>) -> HttpResponse {
    let (items, next) = call.page(items);
    reply(200, json!(items)).with_header("X-Next-Page", next.map(|next| next.to_string()).unwrap_or_default())
}

fn merge_request(call: &Call, number: usize) -> Value {
    let request = &call.data.requests[number - 1];
    json!({
        "iid": number,
        "web_url": format!("{}/{REPOSITORY}/-/merge_requests/{number}", call.server.address()),
        "state": match request.state {
            State::Open => "opened",
            State::Merged => "merged",
            State::Closed => "closed",
        },
        "title": request.title,
        "description": request.body,
        "source_project_id": if request.is_from_fork { 8 } else { 7 },
        "target_project_id": 7,
        "sha": "e".repeat(40),
        "merge_commit_sha": request.merged_commit,
        "squash_commit_sha": null,
    })
}

fn note(call: &Call, id: usize) -> Value {
    let Comment { author, body, .. } = &call.data.comments[id - 1];
    json!({ "id": id, "body": body, "author": { "id": author }, "system": false })
}

fn job(call: &Call, id: u64, job: &Job) -> Value {
    let mut listed = json!({
        "id": id,
        "name": job.name,
        "status": if job.has_failed { "failed" } else { "success" },
        "allow_failure": false,
        "web_url": format!("{}/{REPOSITORY}/-/jobs/{id}", call.server.address()),
    });
    if let Some(zip) = &job.artifact {
        listed["artifacts_file"] = json!({ "filename": "artifacts.zip", "size": zip.len() });
    }
    listed
}
