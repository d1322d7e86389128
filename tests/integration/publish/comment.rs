//! The sticky comment.

use std::sync::atomic::{AtomicBool, Ordering};

use super::scene::*;
use crate::support::git_server::READ_TOKEN;
use crate::support::mock_forge::{BOT, Comment, KINDS, Kind, PERSON, error};

fn on_request<'a>(scene: &'a Scene, changes: &[Change]) -> Invocation<'a> {
    scene.run("pr", changes).in_env(scene.forge.request_env(1, &scene.head())).with(&["--state", "none"])
}

fn own_comments(scene: &Scene) -> Vec<String> {
    let comments = scene.forge.data().comments.clone();
    comments
        .into_iter()
        .filter(|comment| comment.author == BOT && !comment.is_deleted)
        .map(|comment| comment.body)
        .collect()
}

fn with_request(kind: Kind) -> Scene {
    let scene = Scene::on(kind);
    scene.push("feature", "feature.txt", "new");
    scene.forge.open_by_hand("feature");
    scene
}

#[test]
fn one_comment_shows_unpublished_fixes_as_diffs_and_is_updated_in_place() {
    for kind in KINDS {
        let scene = with_request(kind);
        on_request(&scene, &[]).go();
        assert!(own_comments(&scene).is_empty());

        on_request(&scene, &[BUY]).go();
        let [first] = &own_comments(&scene)[..] else { panic!() };
        assert!(
            first.contains("+ await page.getByTestId('buy-now').click();") && first.contains("not the default branch"),
            "{first}"
        );
        assert_eq!(first.contains("<!--"), kind != Kind::Bitbucket);

        // Someone's copies come first and fill a page, and a racing run left a twin.
        let copy = |author| Comment { request: 1, author, body: first.clone(), is_deleted: false };
        scene.forge.data().comments.splice(..0, [PERSON, PERSON, PERSON, BOT].map(copy));
        on_request(&scene, &[]).go();
        let [last] = &own_comments(&scene)[..] else { panic!() };
        assert!(!last.contains("buy-now"));
        assert_eq!(scene.forge.data().comments[0].body, *first);
    }
}

#[test]
fn a_lost_answer_posts_no_second_comment_and_a_read_only_token_is_named() {
    let scene = with_request(Kind::GitHub);
    on_request(&scene, &[BUY]).set("TESTMEND_TOKEN", READ_TOKEN).go().says("`pull-requests: write`");
    let was_lost = AtomicBool::new(false);
    scene.forge.intercept(move |http, answer| {
        let real = answer();
        if http.method == "POST" && !http.is_git() && !was_lost.swap(true, Ordering::SeqCst) {
            error(502, "Bad gateway")
        } else {
            real
        }
    });
    on_request(&scene, &[BUY]).go();
    assert_eq!(scene.forge.data().comments.len(), 1);
}

#[test]
fn a_gitlab_branch_pipeline_finds_its_merge_request() {
    let scene = with_request(Kind::GitLab);
    let env = scene.forge.push_env("feature", &scene.head());
    scene.run("none", &[BUY]).in_env(env).set("CI_OPEN_MERGE_REQUESTS", "other/web!9,shop/web!1").go();
    assert_eq!(own_comments(&scene).len(), 1);
}

#[test]
fn workflow_run_finds_a_forks_request_by_its_branch_and_commit() {
    let scene = with_request(Kind::GitHub);
    scene.forge.data().requests[0].is_from_fork = true;
    let tested = serde_json::json!({
        "id": 1, "event": "pull_request", "pull_requests": [], "head_sha": scene.head(), "head_branch": "feature",
        "head_repository": { "full_name": "stranger/web" },
    });
    let payload = scene.forge.event_file(serde_json::json!({ "workflow_run": tested }));
    let run =
        || scene.run("none", &[BUY]).set("GITHUB_EVENT_NAME", "workflow_run").set("GITHUB_EVENT_PATH", &payload).go();
    run();
    assert!(own_comments(&scene).is_empty());
    scene.forge.data().requests[0].head_commit = Some(scene.head());
    run();
    assert_eq!(own_comments(&scene).len(), 1);
}
