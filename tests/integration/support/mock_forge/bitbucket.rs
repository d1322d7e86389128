//! Bitbucket Cloud's REST API, as a repository access token sees it.

use serde_json::{Value, json};

use super::*;

pub(super) fn answer(call: &mut Call) -> HttpResponse {
    let route = call.route(&["/2.0/repositories/shop/web/", "/2.0/"]);
    match (call.http.method.as_str(), &route.iter().map(String::as_str).collect::<Vec<_>>()[..]) {
        ("GET", ["user"]) => refusal(403, "This API is not accessible by this authentication mechanism"),
        ("GET", ["pullrequests"]) => {
            let (filter, states) = (call.http.parameter("q"), call.http.parameters("state"));
            let wanted = |request: &Request| {
                let is_listed = states.iter().any(|state| state == state_of(request));
                is_listed && filter == Some(format!("source.branch.name=\"{}\"", request.branch))
            };
            list(call, call.numbers(wanted).into_iter().map(|number| pull_request(call, number)))
        }
        ("POST", ["pullrequests"]) => {
            let names = ["/source/branch/name", "/destination/branch/name", "/title", "/description"];
            let [branch, base, title, body] = names.map(|name| call.text(name).unwrap());
            // Bitbucket answers a duplicate with the request that is open already.
            let (Ok(number) | Err(number)) = call.open(Request {
                branch,
                base,
                title,
                body,
                is_draft: call.body["draft"] == true,
                ..Request::default()
            });
            reply(201, pull_request(call, number))
        }
        ("GET", ["pullrequests", number]) => reply(200, pull_request(call, id(number))),
        ("PUT", ["pullrequests", number]) if call.data.requests[id(number) - 1].state != State::Open => {
            refusal(400, "Can only update an open pull request.")
        }
        ("PUT", ["pullrequests", number]) => {
            let reviewers = call.body["reviewers"].as_array().into_iter().flatten();
            call.request(number).reviewers =
                reviewers.map(|account| account["uuid"].as_str().unwrap().to_owned()).collect();
            call.request(number).body = call.text("/description").unwrap_or_default();
            reply(200, pull_request(call, id(number)))
        }
        ("POST", ["pullrequests", number, "decline"]) => {
            call.request(number).state = State::Closed;
            reply(200, pull_request(call, id(number)))
        }
        ("GET", ["pullrequests", number, "comments"]) => {
            list(call, call.comments_on(number).into_iter().map(|id| comment(call, id)))
        }
        ("POST", ["pullrequests", number, "comments"]) => {
            let id = call.add_comment(number, "/content/raw");
            reply(201, comment(call, id))
        }
        ("PUT", ["pullrequests", _, "comments", id]) => {
            let id = call.edit_comment(id, "/content/raw");
            reply(200, comment(call, id))
        }
        ("DELETE", ["pullrequests", _, "comments", id]) => call.delete_comment(id),
        _ => refusal(404, "Resource not found"),
    }
}

fn refusal(status: u16, message: &str) -> HttpResponse {
    reply(status, json!({ "type": "error", "error": { "message": message } }))
}

fn list(call: &Call, items: impl Iterator<Item = Value>) -> HttpResponse {
    let (values, next) = call.page(items);
    let mut page = json!({ "values": values });
    if let Some(next) = next {
        page["next"] = format!("{}{}?page={next}", call.server.address(), call.http.path).into();
    }
    reply(200, page)
}

fn state_of(request: &Request) -> &'static str {
    match request.state {
        State::Open => "OPEN",
        State::Merged => "MERGED",
        State::Closed => "DECLINED",
    }
}

fn pull_request(call: &Call, number: usize) -> Value {
    let request = &call.data.requests[number - 1];
    let end = |branch: &str, repository: &str| json!({ "branch": { "name": branch }, "repository": { "full_name": repository } });
    json!({
        "type": "pullrequest",
        "id": number,
        "title": request.title,
        "state": state_of(request),
        "summary": { "raw": request.body },
        "links": { "html": { "href": format!("{}/{REPOSITORY}/pull-requests/{number}", call.server.address()) } },
        "source": end(&request.branch, if request.is_from_fork { "stranger/web" } else { REPOSITORY }),
        "destination": end(&request.base, REPOSITORY),
        "merge_commit": request.merged_commit.as_ref().map(|commit| json!({ "hash": &commit[..12] })),
        "reviewers": request.reviewers.iter().map(|uuid| json!({ "type": "user", "uuid": uuid })).collect::<Vec<_>>(),
    })
}

fn comment(call: &Call, id: usize) -> Value {
    let Comment { author, body, .. } = &call.data.comments[id - 1];
    let user = json!({ "type": if *author == BOT { "app_user" } else { "user" }, "uuid": format!("{{{author}}}") });
    json!({ "type": "pullrequest_comment", "id": id, "content": { "raw": body }, "user": user, "deleted": false })
}
