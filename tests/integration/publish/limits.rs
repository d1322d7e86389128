//! The limits, across runs and between racing ones.

use super::scene::*;
use crate::support::mock_forge::{KINDS, State};

/// The run of a suite that has only this test.
fn alone<'a>(scene: &'a Scene, mode: &str, change: Change) -> Invocation<'a> {
    ["buys", "empties", "redeems", "adds up"]
        .into_iter()
        .filter(|title| *title != change.0)
        .fold(scene.run(mode, &[change]), Invocation::without)
}

fn race<'a>(runs: impl IntoIterator<Item = Invocation<'a>>) -> Vec<Ran> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = runs.into_iter().map(|run| scope.spawn(|| run.go())).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
fn eight_racing_runs_give_one_request_and_an_intact_ledger() {
    for kind in KINDS {
        let scene = Scene::on(kind);
        let runs = race((0..8).map(|_| scene.run("pr", &[BUY, EMPTY])));
        let [request] = &scene.forge.requests()[..] else { panic!("{kind:?}: {:?}", scene.forge.requests()) };
        assert_eq!(scene.heal_branches(), std::slice::from_ref(&request.branch));
        assert!(runs.iter().all(|ran| ran.delivery()["request_url"].as_str().unwrap().ends_with("/1")));
        let ledger = scene.ledger();
        let [batch] = &ledger["batches"].as_array().unwrap()[..] else { panic!("{ledger}") };
        assert_eq!((&batch["state"], &batch["request"]["number"]), (&"open".into(), &1.into()));
        assert_eq!(batch["published_at"].as_array().unwrap().len(), 1);
        assert_eq!(batch["commit"], scene.forge.git(&["rev-parse", &request.branch]));
        scene.forge.git(&["fsck", "--strict"]);
    }
}

#[test]
fn racing_commits_land_once() {
    let scene = Scene::github();
    race((0..4).map(|_| scene.run("commit", &[BUY])));
    assert_eq!(scene.forge.git(&["rev-parse", "main^"]), scene.head());
    assert_eq!(scene.status()["limits"]["publications_left"], 4);
}

#[test]
fn a_twin_that_the_forge_lets_through_is_closed() {
    let scene = Scene::github();
    scene.forge.data().allows_duplicates = true;
    scene.forge.intercept(|http, answer| {
        if http.method == "POST" && http.path.ends_with("/pulls") {
            answer();
        }
        answer()
    });
    scene.run("pr", &[BUY]).go();
    assert_eq!(
        scene.forge.requests().iter().map(|request| request.state).collect::<Vec<_>>(),
        [State::Open, State::Closed]
    );
    scene.run("pr", &[BUY]).go().says("request 1 already holds");
}

#[test]
fn racing_runs_with_different_fixes_share_the_limits() {
    for limit in ["--max-open-prs", "--max-fixes-per-day"] {
        let scene = Scene::github();
        let runs = race([BUY, EMPTY, COUPON, TOTAL].map(|change| alone(&scene, "pr", change).with(&[limit, "2"])));
        assert_eq!((scene.forge.requests().len(), scene.heal_branches().len()), (2, 2));
        let held: Vec<_> = runs.iter().filter(|ran| ran.delivery().is_null()).collect();
        assert_eq!(held.len(), 2);
        for ran in held {
            assert_eq!(ran.result["issues"][0]["status"], "held");
            assert!(ran.summary.contains(&limit[2..]) && ran.summary.contains("```diff"), "{}", ran.summary);
        }
    }
}

#[test]
fn a_merge_frees_a_request_but_not_the_day() {
    let scene = Scene::github();
    let run = |change| alone(&scene, "pr", change).with(&["--max-open-prs", "1", "--max-fixes-per-day", "2"]).go();
    run(BUY);
    run(EMPTY).says("`max-open-prs` is 1");
    scene.forge.merge(1);
    scene.check_out("main");
    run(EMPTY).says("Opened request 2");
    scene.forge.data().requests[1].state = State::Closed;
    run(COUPON).says("`max-fixes-per-day` is 2");
}

#[test]
fn a_call_site_waits_for_its_cooldown_and_the_day_ends() {
    let scene = Scene::github();
    let run = |change| scene.run("pr", &[change]).with(&["--state", "../state", "--max-fixes-per-day", "1"]).go();
    let other = Change(BUY.0, BUY.1, "getByTestId('purchase')");
    run(BUY);
    run(other).says("`target-cooldown` is 1h");

    let times = regex::Regex::new(r"\d{4}(-\d\d-\d\dT)").unwrap();
    scene
        .project
        .write("../state/ledger.json", &*times.replace_all(&scene.project.read("../state/ledger.json"), "2020$1"));
    run(other).says("Updated request 1");
    assert_eq!(scene.spec_on(&scene.heal_branches()[0]), healed(&[other]));
}

#[test]
fn without_a_readable_ledger_nothing_is_published() {
    let scene = Scene::github();
    for (content, cause) in
        [("{\"version\":1,\"data\":{\"fixes\":", "is damaged"), ("{\"version\":9,\"data\":[]}", "newer testmend")]
    {
        scene.project.write("../state/ledger.json", content);
        let ran = scene.run("pr", &[BUY]).with(&["--state", "../state"]).exits(2).says(cause);
        assert!(ran.patch.contains("buy-now"));
        assert_eq!(scene.project.read("../state/ledger.json"), content);
    }
    assert!(scene.heal_branches().is_empty());
}
