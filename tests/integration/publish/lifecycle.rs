//! What later runs do with earlier requests.

use super::scene::*;
use crate::support::mock_forge::{KINDS, State};

const NO_COOLDOWN: [&str; 2] = ["--target-cooldown", "0"];

#[test]
fn an_open_request_follows_the_fixes_and_closes_when_its_tests_pass() {
    for kind in KINDS {
        let scene = Scene::on(kind);
        scene.run("pr", &[BUY]).with(&["--reviewers", "qa"]).go();
        scene.run("pr", &[BUY, EMPTY]).go().says("Updated request 1");
        let [request] = &scene.forge.requests()[..] else { panic!() };
        assert_eq!(scene.spec_on(&request.branch), healed(&[BUY, EMPTY]));
        assert!(request.body.contains("'clear'") && request.reviewers.len() == 1);

        scene.run("pr", &[]).go().says("Withdrew request 1: its tests pass without it");
        assert_eq!((scene.forge.requests()[0].state, scene.heal_branches().len()), (State::Closed, 0));
        // testmend's own closing is no rejection.
        scene.run("pr", &[BUY]).with(&NO_COOLDOWN).go().says("Opened request 2");
    }
}

#[test]
fn a_request_loses_a_fix_only_when_its_test_is_seen_to_pass() {
    let scene = Scene::github();
    let old = scene.head();
    scene.push("main", "app.js", "redesigned");
    scene.run("pr", &[BUY, EMPTY]).go();
    let branch = &scene.heal_branches()[0];

    scene.run("pr", &[BUY]).without("empties").go().says("already holds");
    scene.run("pr", &[]).without("empties").go();
    scene.project.git(&["reset", "-q", "--hard", &old]);
    scene.run("pr", &[]).go();
    // That old commit's tests say nothing of the branch either.
    scene.run("pr", &[BUY]).go();
    assert_eq!((scene.spec_on(branch), scene.forge.requests()[0].state), (healed(&[BUY, EMPTY]), State::Open));

    scene.check_out("main");
    scene.run("pr", &[BUY]).go().says("Updated request 1");
    assert_eq!(scene.spec_on(branch), healed(&[BUY]));
}

#[test]
fn a_branch_is_rebuilt_only_when_the_base_changes_its_files() {
    let scene = Scene::github();
    scene.run("pr", &[BUY]).go();
    scene.push("main", "notes.txt", "elsewhere");
    scene.run("pr", &[BUY]).go().says("already holds");
    assert!(scene.forge.requests()[0].body.contains(&scene.head()[..7]));
    let base = scene.push("main", SPEC, &format!("// New.\n{SOURCE}"));
    scene.run("pr", &[BUY]).go().says("Updated request 1");
    assert_eq!(scene.forge.git(&["rev-parse", &format!("{}^", scene.heal_branches()[0])]), base);
    assert_eq!(scene.status()["limits"]["publications_left"], 4);
}

#[test]
fn a_persons_commit_or_amendment_is_never_overwritten() {
    for arguments in [&["-m", "Tidy"][..], &["--amend", "--no-edit"]] {
        let scene = Scene::github();
        scene.run("pr", &[BUY]).go();
        let branch = &scene.heal_branches()[0];
        scene.check_out(branch);
        scene.project.write("playwright.config.ts", "// Mine.\n").git(&[&["commit", "-qa"], arguments].concat());
        let theirs = scene.head();
        scene.forge.receive(&scene.project, &format!("HEAD:refs/heads/{branch}"));
        scene.check_out("main");

        scene
            .run("pr", &[BUY, EMPTY])
            .go()
            .says("A person has committed to request 1")
            .says("Opened request 2 with 1 fix");
        scene.run("pr", &[]).go().says("Withdrew request 2");
        assert_eq!((scene.forge.git(&["rev-parse", branch]), scene.forge.requests()[0].state), (theirs, State::Open));
    }
}

#[test]
fn a_closed_fix_is_not_offered_again_even_without_the_ledger() {
    for kind in KINDS {
        let scene = Scene::on(kind);
        scene.run("pr", &[BUY]).go();
        scene.forge.data().requests[0].state = State::Closed;
        scene.forge.git(&["update-ref", "-d", &format!("refs/heads/{}", scene.heal_branches()[0])]);
        scene.run("pr", &[BUY]).with(&["--state", "none"]).go().says("request 1 was closed");
        assert!(scene.heal_branches().is_empty());

        scene.run("pr", &[BUY, EMPTY]).with(&NO_COOLDOWN).go().says("request 1 was closed, so it is not offered again");
        assert_eq!(scene.spec_on(&scene.forge.requests()[1].branch), healed(&[EMPTY]));
    }
}

#[test]
fn a_forks_request_from_a_branch_of_the_same_name_is_not_ours() {
    for kind in KINDS {
        let scene = Scene::on(kind);
        let planned = scene.run("pr", &[BUY]).with(&["--dry-run"]).go();
        scene.forge.open_by_hand(planned.delivery()["branch"].as_str().unwrap());
        scene.forge.data().requests[0].is_from_fork = true;
        scene.run("pr", &[BUY]).go().says("Opened request 2");
    }
}

#[test]
fn a_deleted_heal_branch_counts_as_closed() {
    let scene = Scene::github();
    scene.run("branch", &[BUY]).go();
    scene.run("branch", &[]).go().says("Withdrew branch");
    scene.run("branch", &[BUY]).with(&NO_COOLDOWN).go().says("Pushed 1 fix");
    scene.forge.git(&["update-ref", "-d", &format!("refs/heads/{}", scene.heal_branches()[0])]);
    scene.run("branch", &[BUY]).with(&NO_COOLDOWN).go().says("was deleted, so it is not offered again");
}

#[test]
fn a_heal_branch_that_was_merged_by_hand_and_deleted_is_not_rejected() {
    for is_squashed in [false, true] {
        let scene = Scene::github();
        scene.run("branch", &[BUY]).go();
        let branch = format!("refs/heads/{}", scene.heal_branches()[0]);
        let forge = |arguments: &[&str]| {
            scene.forge.git(&[&["-c", "user.name=Dev", "-c", "user.email=dev@example.com"], arguments].concat())
        };
        let tree = format!("{branch}^{{tree}}");
        let mut tip = match is_squashed {
            true => forge(&["commit-tree", &tree, "-p", "main", "-m", &forge(&["log", "-1", &branch])]),
            false => forge(&["commit-tree", &tree, "-p", "main", "-p", &branch, "-m", "Merge"]),
        };
        tip = forge(&["commit-tree", &tree, "-p", &tip, "-m", "Later work"]);
        forge(&["update-ref", "refs/heads/main", &tip]);
        forge(&["update-ref", "-d", &branch]);
        scene.check_out("main");
        scene.run("branch", &[]).go();
        assert_eq!(scene.status()["publications"][0]["state"], "merged");
        assert_eq!(scene.ledger()["verdicts"], serde_json::json!({}));
    }
}

#[test]
fn a_reworded_revision_neither_doubles_an_open_one_nor_revives_a_closed_one() {
    let scene = Scene::github();
    let reworded =
        || scene.run("pr", &[Change(TOTAL.0, "toHaveText('$30')", "toHaveText(`$35`)")]).with(&NO_COOLDOWN).go();
    scene.run("pr", &[TOTAL]).go();
    reworded().says("awaits review in request 1");
    scene.forge.data().requests[0].state = State::Closed;
    reworded().says("an earlier revision of the test was rejected");
    assert_eq!(scene.forge.requests().len(), 1);
}

#[test]
fn a_fix_that_fails_after_merging_goes_to_a_person() {
    let scene = Scene::github();
    let again = || scene.run("pr", &[Change(BUY.0, BUY.2, "getByTestId('purchase')")]).with(&NO_COOLDOWN).go();
    scene.run("pr", &[BUY]).go();
    scene.forge.merge(1);
    scene.check_out("main");
    again().says("was merged from request 1 and did not last");
    assert_eq!(scene.forge.requests().len(), 1);

    // Once the fix has been seen to work, a new break is a new matter. A revert never is.
    scene.run("pr", &[]).go();
    again().says("Opened request 2");
    scene.push("main", SPEC, SOURCE);
    scene.run("pr", &[BUY]).with(&NO_COOLDOWN).go().says("did not last");
}
