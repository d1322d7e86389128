//! Runs that must not publish.

use serde_json::json;
use testmend::model::Findings;

use super::scene::*;
use crate::support::git_server::HttpRequest;
use crate::support::mock_forge::{KINDS, Kind};

#[test]
fn only_complete_unfiltered_runs_on_listed_branches_publish() {
    let scene = Scene::github();
    scene.forge.receive(&scene.project, "HEAD:refs/heads/release/1");
    let run = || scene.run("pr", &[BUY]);
    let lose_a_shard = |findings: &mut Findings| findings.run.gaps.push("report-2.zip is cut off.".into());
    run().change(lose_a_shard).go().says("the run is incomplete");
    run().change(|findings| findings.run.filter = Some("--grep".into())).go().says("filtered with `--grep`");
    run().set("GITHUB_REF", "refs/heads/release/1").go().says("not the default branch");
    run().with(&["--branches", "release/*"]).go().says("`main` is not among `branches`");
    run().set("GITHUB_REF", "refs/heads/gone").with(&["--branches", "*"]).go().says("no branch `gone`");
    run().set("GITHUB_REF", "refs/heads/testmend/heal/1").with(&["--branches", "*"]).go().says("on a heal branch");
    run().with(&["--branch-prefix", "a..b/"]).go().says("`branch-prefix` is");
    assert!(scene.heal_branches().is_empty());

    run().set("GITHUB_REF", "refs/heads/release/1").with(&["--branches", "release/*"]).go().says("Opened request 1");
    assert_eq!(scene.forge.requests()[0].base, "release/1");
}

#[test]
fn tags_and_merge_queues_write_nothing() {
    type Variables = &'static [(&'static str, &'static str)];
    let cases: [(Kind, Variables, &str); 6] = [
        (Kind::GitHub, &[("GITHUB_REF", "refs/tags/main")], "a tag"),
        (Kind::GitHub, &[("GITHUB_EVENT_NAME", "merge_group")], "a merge queue"),
        (Kind::GitHub, &[("GITHUB_REF", "refs/heads/gh-readonly-queue/main/pr-1")], "a merge queue"),
        (Kind::GitLab, &[("CI_COMMIT_TAG", "v1"), ("CI_COMMIT_BRANCH", "")], "a tag"),
        (
            Kind::GitLab,
            &[("CI_MERGE_REQUEST_IID", "1"), ("CI_MERGE_REQUEST_EVENT_TYPE", "merge_train")],
            "a merge queue",
        ),
        (Kind::Bitbucket, &[("BITBUCKET_TAG", "v1"), ("BITBUCKET_BRANCH", "")], "a tag"),
    ];
    for kind in KINDS {
        let scene = Scene::on(kind);
        for (_, variables, reason) in cases.iter().filter(|case| case.0 == kind) {
            let run = scene.run("commit", &[BUY]).with(&["--no-comment"]);
            variables.iter().fold(run, |run, (name, value)| run.set(name, *value)).go().says(reason);
        }
        assert!(!scene.forge.take_log().iter().any(HttpRequest::is_write), "{kind:?}");
    }
}

#[test]
fn a_forks_code_is_only_reported_and_its_settings_are_not_read() {
    for kind in [Kind::GitHub, Kind::GitLab] {
        let scene = Scene::on(kind);
        // The fork's branch is also called `main`.
        let number = scene.forge.open_by_hand("main");
        scene.forge.data().requests[0].is_from_fork = true;
        let run = || scene.run("commit", &[BUY]).in_env(scene.forge.request_env(number, &scene.head()));
        let reported =
            |run: Invocation| assert!(run.go().result["publication"]["deliveries"].as_array().unwrap().is_empty());
        reported(run().set("CI_PROJECT_ID", "8"));
        assert!(scene.forge.data().comments.is_empty());

        scene.project.write("testmend.yaml", "no-such-key: would be an error\n");
        reported(run().set("GITHUB_EVENT_NAME", "pull_request_target"));
        assert_eq!(scene.forge.data().comments.len(), 1);
        if kind == Kind::GitHub {
            let tested = json!({ "id": 1, "event": "push", "head_sha": scene.head(), "head_branch": "main", "head_repository": { "full_name": "stranger/web" } });
            for payload in [scene.forge.event_file(json!({ "workflow_run": tested })), "/missing".into()] {
                reported(
                    scene
                        .run("commit", &[BUY])
                        .set("GITHUB_EVENT_NAME", "workflow_run")
                        .set("GITHUB_EVENT_PATH", payload),
                );
            }
        }
        assert!(!scene.forge.take_log().iter().any(|http| http.pushes("")), "{kind:?}");
    }
}

#[test]
fn workflow_run_publishes_for_the_tested_branch_not_the_default_one() {
    let scene = Scene::github();
    let commit = scene.push("feature", "feature.txt", "new");
    let tested = json!({ "id": 1, "event": "push", "head_sha": commit, "head_branch": "feature", "head_repository": { "full_name": "shop/web" } });
    let payload = scene.forge.event_file(json!({ "workflow_run": tested, "repository": { "default_branch": "main" } }));
    let run =
        |mode| scene.run(mode, &[BUY]).set("GITHUB_EVENT_NAME", "workflow_run").set("GITHUB_EVENT_PATH", &payload).go();
    run("pr").says("`feature` is not the default branch");
    run("commit");
    assert_eq!((scene.spec_on("feature"), scene.spec_on("main")), (healed(&[BUY]), SOURCE.into()));
}

#[test]
fn it_never_reacts_to_its_own_commit() {
    let scene = Scene::github();
    scene.run("commit", &[BUY]).go();
    scene.check_out("main");
    scene.run("commit", &[EMPTY]).go().says("testmend's own");

    // The branch has moved on, and the old pipeline is run again.
    let own = scene.head();
    scene.push("main", "notes.txt", "by a person");
    scene.project.git(&["reset", "-q", "--hard", &own]);
    scene.run("commit", &[EMPTY]).go().says("testmend's own");
    scene.check_out("main");
    scene.run("commit", &[EMPTY]).go().says("Committed 1 fix");
}
