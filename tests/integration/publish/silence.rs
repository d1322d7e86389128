//! Servers that accept a connection and never answer.

use std::net::TcpListener;

use super::scene::*;
use crate::support::git_server::HttpRequest;
use crate::support::mock_forge::Kind;

const COMPLAINT: &str =
    "no answer came in time; run this job again when the server answers, or raise `network-timeout`";

/// Long enough for the requests that are answered, even on a busy machine.
const PATIENT: [&str; 2] = ["--network-timeout", "8s"];

fn never_answer(scene: &Scene, is_ignored: fn(&HttpRequest) -> bool) {
    scene.forge.intercept(move |http, answer| {
        while is_ignored(http) {
            std::thread::park();
        }
        answer()
    });
}

#[test]
fn a_silent_host_is_waited_for_once_by_git_and_once_by_the_api() {
    for scheme in ["http", "https"] {
        let (scene, listener) = (Scene::github(), TcpListener::bind("127.0.0.1:0").unwrap());
        let address = format!("{scheme}://{}", listener.local_addr().unwrap());
        let run = scene.run("pr", &[BUY]).with(&["--network-timeout", "1s"]);
        let ran = run.set("GITHUB_SERVER_URL", &address).set("GITHUB_API_URL", &address).exits(2).says(COMPLAINT);
        assert!(ran.summary.contains("Publishing failed") && ran.patch.contains("buy-now"), "{}", ran.summary);
        assert!(ran.finished.stdout.contains("::error title=testmend::Publishing failed"), "{:?}", ran.finished);
        listener.set_nonblocking(true).unwrap();
        assert_eq!(listener.incoming().map_while(Result::ok).count(), 2, "{scheme}");

        scene.project.git(&["remote", "set-url", "origin", &format!("{address}/shop/web.git")]);
        let status = scene.by_hand(&["status", "--network-timeout", "1s"]).expect_code(2);
        assert!(status.stderr.contains("no answer came in time\nhelp: run this job again"), "{status:?}");
    }
}

#[test]
fn a_silent_api_is_asked_once_for_builds_requests_and_the_comment_together() {
    let scene = Scene::on(Kind::GitLab);
    let env = scene.forge.request_env(scene.forge.open_by_hand("main"), &scene.head());
    never_answer(&scene, |http| !http.is_git());
    let ran = scene.run("mr", &[BUY]).in_env(env).with(&PATIENT).exits(2).says(COMPLAINT);
    assert!(
        ran.summary.contains("cannot list merge requests") && ran.summary.contains("was not posted"),
        "{}",
        ran.summary
    );
    assert_eq!(scene.forge.take_log().iter().filter(|http| !http.is_git()).count(), 1);
}

#[test]
fn a_push_that_gets_no_answer_is_not_tried_again() {
    let scene = Scene::github();
    never_answer(&scene, HttpRequest::is_write);
    scene.run("pr", &[BUY]).with(&PATIENT).exits(2).says(COMPLAINT);
    assert_eq!(scene.forge.take_log().iter().filter(|http| http.is_write()).count(), 1);

    scene.forge.stop_intercepting();
    scene.run("pr", &[BUY]).go().says("Opened request 1");
}
