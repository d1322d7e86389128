//! Each mode on each forge, twice.

use testmend::model::{EvidenceSource, Findings, Verification};

use super::scene::*;
use crate::support::git_server::{HttpRequest, READ_TOKEN, WRITE_TOKEN};
use crate::support::mock_forge::{KINDS, Kind, error, invalid};

fn unverified(findings: &mut Findings) {
    findings.fixes.iter_mut().for_each(|fix| fix.verification = Verification::NotRun { reason: "it is off".into() });
}

#[test]
fn none_and_a_dry_run_write_nothing_remote() {
    let scene = Scene::github();
    for mode in ["commit", "branch", "pr"] {
        scene.run(mode, &[BUY]).with(&["--dry-run"]).go().says("Dry run: testmend would");
    }
    let ran = scene.run("none", &[BUY]).with(&["--state", "none"]).go();
    assert!(ran.patch.contains("+  await page.getByTestId('buy-now').click();"));
    assert!(!scene.forge.take_log().iter().any(HttpRequest::is_write));
}

#[test]
fn branch_pushes_one_commit_and_links_to_the_comparison() {
    for (kind, page) in KINDS.into_iter().zip(["/compare/main...", "/-/compare/main...", "/pull-requests/new?source="])
    {
        let scene = Scene::on(kind);
        let first = scene.run("branch", &[BUY, EMPTY]).go().says("Pushed 2 fixes");
        let [branch] = &scene.heal_branches()[..] else { panic!("{}", scene.refs()) };
        assert_eq!(scene.spec_on(branch), healed(&[BUY, EMPTY]));
        assert_eq!(scene.forge.git(&["rev-parse", &format!("{branch}^")]), scene.head());
        assert!(first.summary.contains(&format!("/shop/web{page}{branch}")), "{}", first.summary);

        let refs = scene.refs();
        let second = scene.run("branch", &[BUY, EMPTY]).go().says("already holds 2 fixes");
        assert_eq!(second.delivery()["commit"], first.delivery()["commit"]);
        assert_eq!((scene.refs(), scene.forge.requests().len()), (refs, 0));
    }
}

#[test]
fn a_request_is_one_draft_with_its_evidence_labels_and_reviewers() {
    let expected: [(&[&str], &[&str]); 3] = [(&["tests"], &["qa"]), (&["tests"], &["2"]), (&[], &["{qa}"])];
    for (kind, (labels, reviewers)) in KINDS.into_iter().zip(expected) {
        let scene = Scene::on(kind);
        let run = || scene.run("mr", &[BUY, EMPTY]).with(&["--labels", "tests", "--reviewers", "qa"]).go();
        let first = run().says("Opened request 1 with 2 fixes");
        let [request] = &scene.forge.requests()[..] else { panic!() };
        assert!(request.is_draft && request.base == "main" && request.title.ends_with("test: heal broken locators"));
        assert_eq!(request.labels, labels);
        assert_eq!(request.reviewers, reviewers);
        for part in
            ["getByTestId('buy-now')", "getByTestId('clear')", "score 94", "Verified", "npx playwright test cart"]
        {
            assert!(request.body.contains(part), "{part} is not in {}", request.body);
        }
        assert!(first.summary.contains(first.delivery()["request_url"].as_str().unwrap()));

        scene.forge.take_log();
        run().says("request 1 already holds");
        let writes: Vec<_> =
            scene.forge.take_log().into_iter().filter(HttpRequest::is_write).map(|http| http.path).collect();
        assert_eq!(writes, [""; 0], "{kind:?}");
    }
}

#[test]
fn commit_lands_on_the_real_head_and_revisions_get_a_request_of_their_own() {
    for kind in KINDS {
        let scene = Scene::on(kind);
        let tested = scene.push("feature", "feature.txt", "new");
        let number = scene.forge.open_by_hand("feature");
        // As in a request's pipeline, the checkout also holds the base's newer work.
        let env = scene.forge.request_env(number, &tested);
        scene.project.write(SPEC, format!("// From main.\n{SOURCE}")).commit("Temporary merge");
        let checkout =
            || (scene.head(), scene.project.git(&["status", "--porcelain"]), scene.project.git(&["for-each-ref"]));
        let before = checkout();

        scene
            .run("commit", &[BUY, TOTAL])
            .in_env(env.clone())
            .go()
            .says("Committed 1 fix")
            .says("request 2 with 1 revision");
        assert_eq!(scene.spec_on("feature"), healed(&[BUY]));
        assert_eq!(scene.forge.git(&["rev-parse", "feature^"]), tested);
        assert!(scene.forge.git(&["log", "-1", "--format=%B", "feature"]).contains("auto-fixed · needs review"));
        let revision = &scene.forge.requests()[1];
        assert_eq!(revision.base, "feature");
        assert!(scene.spec_on(&revision.branch).contains("'$35'"));

        let head = scene.forge.git(&["rev-parse", "feature"]);
        scene.run("commit", &[BUY, TOTAL]).in_env(env).go().says("it is already on `feature`");
        assert_eq!((scene.forge.git(&["rev-parse", "feature"]), scene.forge.requests().len()), (head, 2));
        assert_eq!(checkout(), before);
    }
}

#[test]
fn unverified_fixes_need_a_baseline_and_go_out_only_as_drafts() {
    let scene = Scene::github();
    scene.run("commit", &[BUY]).change(unverified).go().says("only verified fixes are committed");
    let guessed = |findings: &mut Findings| findings.fixes[0].source = EvidenceSource::LocatorWords;
    scene.run("pr", &[BUY]).change(unverified).change(guessed).go().says("neither a baseline nor a person");
    assert_eq!((scene.spec_on("main"), scene.heal_branches().len()), (SOURCE.into(), 0));

    scene.run("pr", &[BUY]).with(&["--no-draft"]).go();
    let second_is_unverified =
        |findings: &mut Findings| findings.fixes[1].verification = Verification::NotRun { reason: "no time".into() };
    scene.run("pr", &[BUY, EMPTY]).with(&["--no-draft"]).change(second_is_unverified).go().says("1 fix (1 unverified)");
    let [ready, draft] = &scene.forge.requests()[..] else { panic!() };
    assert!(!ready.is_draft && draft.is_draft && draft.body.contains("Unverified"));
    assert_eq!(scene.spec_on(&ready.branch), healed(&[BUY]));
}

#[test]
fn a_plan_without_drafts_gets_a_plain_request_but_never_an_unverified_one() {
    let scene = Scene::github();
    scene.forge.intercept(|http, answer| match String::from_utf8_lossy(&http.body).contains("\"draft\":true") {
        true => invalid("Draft pull requests are not supported in this repository."),
        false => answer(),
    });
    scene.run("pr", &[EMPTY]).change(unverified).exits(2).says("Draft pull requests are not supported");
    assert!(scene.forge.requests().is_empty());
    scene.run("pr", &[BUY]).go().says("Opened request 1");
}

#[test]
fn a_token_that_may_not_write_names_the_permission() {
    let scene = Scene::github();
    let ran = scene.run("pr", &[BUY]).set("TESTMEND_TOKEN", READ_TOKEN).go().says("`contents: write`");
    assert!(ran.patch.contains("buy-now") && ran.summary.contains("contents: write"));
    scene.run("pr", &[BUY]).set("TESTMEND_TOKEN", "").go().says("set TESTMEND_TOKEN");
    scene.run("pr", &[BUY]).set("TESTMEND_TOKEN", "expired-token-0123").go().says("the token was not accepted");
    assert!(scene.heal_branches().is_empty());

    for (message, remedy) in [
        ("Resource not accessible by integration", "`pull-requests: write`"),
        ("GitHub Actions is not permitted to create or approve pull requests.", "Allow GitHub Actions to create"),
    ] {
        scene.forge.intercept(
            move |http, answer| if !http.is_git() && http.is_write() { error(403, message) } else { answer() },
        );
        let ran = scene.run("pr", &[BUY]).go().says(message).says(remedy);
        assert!(ran.summary.contains("/compare/main..."));
    }
    scene.forge.stop_intercepting();
    scene.run("pr", &[BUY]).go().says("Opened request 1");
    assert_eq!(scene.status()["limits"]["publications_left"], 4);
}

#[test]
fn a_gitlab_job_token_pushes_where_it_may_and_asks_for_an_access_token() {
    let scene = Scene::on(Kind::GitLab);
    let with = |token: &str| scene.run("mr", &[BUY]).set("TESTMEND_TOKEN", "").set("CI_JOB_TOKEN", token).go();
    assert!(with(READ_TOKEN).says("a job token may not push").patch.contains("buy-now"));
    with(WRITE_TOKEN).says("Pushed 1 fix").says("a job token cannot open a merge request").says("`api` scope");
    assert!(scene.forge.take_log().iter().all(|http| http.header("private-token").is_none()));
}

#[test]
fn signed_commits_go_through_the_api_in_every_movement() {
    let scene = Scene::github();
    let run = |mode, changes: &[Change]| scene.run(mode, changes).with(&["--signed-commits"]).go();
    run("pr", &[BUY]).says("Opened request 1");
    run("pr", &[BUY]).says("already holds");
    run("pr", &[BUY, EMPTY]).says("Updated request 1");
    assert_eq!(scene.spec_on(&scene.heal_branches()[0]), healed(&[BUY, EMPTY]));
    run("commit", &[COUPON]).says("Committed 1 fix");
    assert_eq!(scene.spec_on("main"), healed(&[COUPON]));
    assert_eq!(scene.forge.git(&["log", "-1", "--format=%an", "main"]), "forge");
}

#[test]
fn outside_ci_it_publishes_to_origin_what_origin_has() {
    let scene = Scene::github();
    let run = |mode| scene.run(mode, &[BUY]).in_env(vec![("TESTMEND_TOKEN", WRITE_TOKEN.into())]);
    scene.project.write("app.js", "one").commit("Not pushed");
    run("branch").go().says("push it first");
    scene.forge.receive(&scene.project, "main");
    scene.project.write("app.js", "two");
    run("branch").go().says("uncommitted changes to `app.js`");
    scene.project.write("app.js", "one");
    run("branch").go().says("Pushed 1 fix");
    run("pr").exits(2).says("set `forge`");
    run("pr").with(&["--forge", "github"]).go().says("Opened request 1");
    assert_eq!(scene.heal_branches().len(), 1);
}
