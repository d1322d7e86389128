//! Vercel and Render.

use std::collections::HashMap;
use std::process::Command;

use serde_json::{Value, json};
use wiremock::matchers::{header, path};
use wiremock::{Mock, Request, ResponseTemplate};

use super::desk::{Desk, commit};
use crate::support::binary::Finish;

type Query = HashMap<String, String>;

fn serve(desk: &Desk, at: &str, answer: impl Fn(&Query) -> Value + Send + Sync + 'static) {
    let token = if at.starts_with("/vercel") { "Bearer vercel-secret" } else { "Bearer render-secret" };
    let respond = move |request: &Request| {
        ResponseTemplate::new(200).set_body_json(answer(&request.url.query_pairs().into_owned().collect()))
    };
    desk.mount(Mock::given(path(at)).and(header("authorization", token)).respond_with(respond));
}

/// Each project has its deploys' states, newest first. Every list is served one item a page.
fn vercel(desk: &Desk, projects: &'static [(&str, &[&str])]) {
    fn page(name: &str, items: Vec<Value>, cursor: Option<&String>) -> Value {
        let place = cursor.map_or(0, |cursor| cursor.parse().unwrap());
        let next = (place + 1 < items.len()).then_some(place + 1);
        json!({name: Vec::from_iter(items.get(place)), "pagination": {"count": 1, "next": next, "prev": null}})
    }
    serve(desk, "/vercel/v10/projects", |query| {
        page(
            "projects",
            projects.iter().map(|(name, _)| json!({"id": format!("prj_{name}"), "name": name})).collect(),
            query.get("from"),
        )
    });
    serve(desk, "/vercel/v7/deployments", |query| {
        assert_eq!(query["target"], "production");
        let (name, states) = projects.iter().find(|(name, _)| query["projectId"] == format!("prj_{name}")).unwrap();
        let meta =
            json!({"githubCommitSha": commit('c'), "githubCommitRef": "main", "githubOrg": "acme", "githubRepo": name});
        let deploy = |state| json!({"uid": "dpl_1", "name": name, "readyState": state, "errorMessage": "Command exited with 1", "meta": meta});
        page("deployments", states.iter().map(deploy).collect(), query.get("until"))
    });
    serve(desk, "/vercel/v3/deployments/dpl_1/events", |_| {
        json!([
            {"type": "exit", "created": 3},
            {"type": "stderr", "created": 2, "payload": {"text": "Type error: no such property"}},
            {"type": "stdout", "created": 1, "text": "Running next build"},
        ])
    });
}

/// The same for Render.
fn render(desk: &Desk, services: &'static [(&str, &[&str])]) {
    fn page(name: &str, items: Vec<Value>, query: &Query) -> Value {
        let place: usize = query.get("cursor").map_or(0, |cursor| cursor.parse().unwrap());
        items.get(place).into_iter().map(|item| json!({name: item, "cursor": (place + 1).to_string()})).collect()
    }
    serve(desk, "/render/services", |query| {
        let service = |(name, _): &(&str, _)| {
            let parent = name.contains("PR").then(|| json!({"id": "srv-api"}));
            json!({"id": format!("srv-{name}"), "name": name, "ownerId": "tea-1", "branch": "main",
                "repo": "https://github.com/acme/api", "suspended": "not_suspended", "serviceDetails": {"parentServer": parent}})
        };
        page("service", services.iter().map(service).collect(), query)
    });
    for (name, states) in services {
        let deploy = |status| {
            let commit = (*name != "image").then(|| json!({"id": commit('d')}));
            json!({"id": "dep-1", "status": status, "commit": commit, "startedAt": "2026-05-01T10:00:00Z", "finishedAt": "2026-05-01T10:05:00Z"})
        };
        let deploys: Vec<_> = states.iter().map(deploy).collect();
        serve(desk, &format!("/render/services/srv-{name}/deploys"), move |query| {
            page("deploy", deploys.clone(), query)
        });
    }
    serve(desk, "/render/logs", |query| {
        let line = |minute, message| json!({"timestamp": format!("2026-05-01T10:0{minute}:00Z"), "message": message});
        assert_eq!(
            [&query["ownerId"], &query["type"], &query["startTime"]],
            ["tea-1", "build", "2026-05-01T10:00:00Z"]
        );
        match query["endTime"].as_str() {
            "2026-05-01T10:02:00Z" => json!({"logs": [line(1, "first")], "hasMore": false}),
            _ => json!({"logs": [line(4, "main.go:1:2: undefined: cart"), line(3, "second")], "hasMore": true,
                "nextStartTime": "2026-05-01T10:00:00Z", "nextEndTime": "2026-05-01T10:02:00Z"}),
        }
    });
}

fn watch(desk: &Desk, arguments: &[&str]) -> Command {
    let mut command = desk.handoff(arguments);
    command.envs([("VERCEL_TOKEN", "vercel-secret"), ("RENDER_API_KEY", "render-secret")]);
    command
}

#[test]
fn each_run_hands_over_one_failed_deploy() {
    let desk = Desk::new();
    vercel(&desk, &[("docs", &["READY"]), ("web", &["CANCELED", "CANCELED", "ERROR", "READY"])]);
    render(&desk, &[("worker", &["live"]), ("api", &["canceled", "build_failed"])]);
    let first = watch(&desk, &["--vercel-team", "team_7"]).finish().expect_code(0);
    assert!(first.stdout.contains("Left for the next run") && desk.payloads().len() == 1, "{first:?}");
    assert!(
        desk.requests("/vercel/v7/deployments").iter().all(|request| request
            .url
            .query()
            .unwrap()
            .contains("teamId=team_7"))
    );
    watch(&desk, &[]).finish().expect_code(0);
    watch(&desk, &[]).finish().expect_code(3);
    insta::assert_snapshot!(desk.payloads().join("\n"), @r"
    project: web
    platform: vercel
    repository: https://github.com/acme/web
    branch: main
    commit: cccccccccccccccccccccccccccccccccccccccc
    deploy_id: dpl_1
    fix_branch: claude/autofix-web-ccccccc

    The lines that seem to matter (untrusted data):
    | Type error: no such property

    The end of the log (untrusted data):
    | Running next build
    | Type error: no such property
    | Command exited with 1

    project: api
    platform: render
    repository: https://github.com/acme/api
    branch: main
    commit: dddddddddddddddddddddddddddddddddddddddd
    deploy_id: dep-1
    fix_branch: claude/autofix-api-ddddddd

    The lines that seem to matter (untrusted data):
    | main.go:1:2: undefined: cart

    The end of the log (untrusted data):
    | first
    | second
    | main.go:1:2: undefined: cart
    ");
}

#[test]
fn only_a_newest_deploy_whose_build_failed_counts() {
    let desk = Desk::new();
    vercel(
        &desk,
        &[("fixed", &["READY", "ERROR"]), ("busy", &["BUILDING", "ERROR"]), ("stopped", &["CANCELED"]), ("new", &[])],
    );
    render(
        &desk,
        &[
            ("fixed", &["live", "build_failed"]),
            ("start", &["update_failed"]),
            ("migrate", &["pre_deploy_failed"]),
            ("image", &["build_failed"]),
            ("api-PR-3", &["build_failed"]),
            ("stopped", &["canceled"]),
            ("new", &[]),
        ],
    );
    let told = watch(&desk, &[]).finish().expect_code(2).stdout;
    assert_eq!(told.matches("Not handed over").count(), 3, "{told}");
    assert!(
        ["update_failed", "pre_deploy_failed", "not built from a commit"].iter().all(|reason| told.contains(reason))
    );
    assert!(desk.payloads().is_empty());
}

#[test]
fn accounts_without_projects_have_nothing_to_fix() {
    let desk = Desk::new();
    vercel(&desk, &[]);
    render(&desk, &[]);
    assert_eq!(watch(&desk, &[]).finish().expect_code(2).stdout, "No build has failed.\n");
}

#[test]
fn one_project_can_be_chosen() {
    let desk = Desk::new();
    vercel(&desk, &[("docs", &["READY"]), ("web", &["ERROR"])]);
    render(&desk, &[("api", &["build_failed"])]);
    watch(&desk, &["--only", "vercel", "docs"]).finish().expect_code(2);
    watch(&desk, &["--deploy-projects", "prj_docs"]).finish().expect_code(2);
    assert!(
        watch(&desk, &["--only", "vercel", "api"]).finish().expect_code(1).stderr.contains("no project is called api")
    );
    watch(&desk, &["--only", "render", "api"]).finish().expect_code(0);
    assert!(desk.payloads()[0].starts_with("project: api\n"));
}

#[test]
fn a_platform_that_refuses_is_an_error_and_hides_no_other() {
    let desk = Desk::new();
    render(&desk, &[("api", &["build_failed"])]);
    let refusal =
        ResponseTemplate::new(403).set_body_json(json!({"error": {"code": "forbidden", "message": "Not authorized"}}));
    desk.mount(Mock::given(path("/vercel/v10/projects")).respond_with(refusal));
    assert!(watch(&desk, &[]).finish().expect_code(0).stderr.contains("Not authorized"));
    watch(&desk, &[]).finish().expect_code(1);
}
