//! `status` and `review`.

use serde_json::json;
use testmend::model::{Alternative, Category, Findings};

use super::scene::*;
use crate::render::sample::add_failure;
use crate::support::binary::Finish;
use crate::support::mock_forge::State;
use crate::support::project::Project;

#[test]
fn status_lists_fixes_requests_and_limits_as_the_forge_has_them_now() {
    let scene = Scene::github();
    let id = scene.run("pr", &[BUY]).go().fix_id();
    let text = scene.by_hand(&["status"]).expect_code(0).stdout;
    let fix =
        format!("{id} {SPEC}:4 getByTestId('buy') → getByTestId('buy-now') (score 94, verified, open in request 1)");
    for part in [&fix, "request 1: open, 1 fix http://", "4 of 5 publications left", "2 of 3 open requests left"] {
        assert!(text.contains(part), "{part} is not in:\n{text}");
    }

    scene.forge.merge(1);
    let refs = scene.refs();
    let status = scene.status();
    assert_eq!((&status["awaiting_review"], &status["publications"][0]["state"]), (&json!([]), &json!("merged")));
    assert_eq!(status["limits"]["requests_left"], 3);
    assert_eq!(scene.refs(), refs);
}

#[test]
fn review_shows_the_evidence_and_its_verdicts_bind_later_runs() {
    let scene = Scene::github();
    let run = || scene.run("pr", &[BUY]).with(&["--target-cooldown", "0"]).go();
    let id = run().fix_id();
    let shown = scene.by_hand(&["review", "show", &id[..5]]).expect_code(0).stdout;
    for part in
        ["+ getByTestId('buy-now')", "Score 94", "same role, place and neighbours", "npx playwright test cart", "buys"]
    {
        assert!(shown.contains(part), "{part} is not in:\n{shown}");
    }

    scene.by_hand(&["review", "reject", &id]).expect_code(0);
    run().says("Withdrew request 1: its fixes were rejected").says("rejected with `testmend review`");
    scene.by_hand(&["review", "accept", &id]).expect_code(0);
    run().says("Opened request 2");

    // Accepting overrules a closing that no run has seen yet.
    scene.forge.data().requests[1].state = State::Closed;
    scene.by_hand(&["review", "accept", &id]).expect_code(0);
    run().says("Opened request 3");
}

#[test]
fn a_candidate_is_confirmed_by_number_or_written_out() {
    let scene = Scene::github();
    let declined = |findings: &mut Findings| {
        add_failure(findings, "pays", Category::UiChange, "Two buttons fit");
        let issue = findings.issues.last_mut().unwrap();
        issue.locator = Some("getByTestId('pay')".into());
        let candidate = |(name, score)| Alternative { locator: format!("getByTestId('{name}')"), score };
        issue.alternatives = [("pay-later", 70), ("pay-now", 68)].map(candidate).into();
    };
    let fix = scene.run("none", &[BUY]).change(declined).go().fix_id();
    let id = scene.status()["declined"][0]["id"].as_str().unwrap().to_owned();
    assert!(scene.by_hand(&["review", "show", &id]).stdout.contains("2. getByTestId('pay-now') (score 68)"));
    for (arguments, message) in [
        (&["confirm", &id, "3"][..], "there is no candidate 3"),
        (&["confirm", &id, "process.exit()"], "neither a number nor a locator"),
        (&["accept", &id], "review confirm"),
        (&["show", "zzz"], "no fix or issue `zzz`"),
    ] {
        let stderr = scene.by_hand(&[&["review"], arguments].concat()).expect_code(2).stderr;
        assert!(stderr.contains(message), "{stderr}");
    }
    scene.by_hand(&["review", "confirm", &id, "2"]).expect_code(0);
    scene.by_hand(&["review", "confirm", &fix, "page.getByText(\"Buy\")"]).expect_code(0);
    let ledger = scene.ledger();
    assert_eq!(
        ledger["confirmed"][0],
        json!({ "file": SPEC, "locators": { "old": "getByTestId('pay')", "new": "getByTestId('pay-now')" } })
    );
    assert_eq!(ledger["confirmed"][1]["locators"]["new"], "getByText('Buy')");
    assert_eq!(ledger["verdicts"][&fix]["is_accepted"], false);
    assert_eq!(scene.by_hand(&["review"]).stdout, "No fix awaits review.\n");
}

#[test]
fn the_ledger_holds_no_secret_and_no_text_of_a_revision() {
    let scene = Scene::github();
    let run = scene.run("pr", &[BUY, TOTAL]).set("SHOP_PASSWORD", "correct-horse-battery");
    run.change(|findings| findings.fixes[0].facts.push("It is next to correct-horse-battery.".into())).go();
    let ledger = scene.ledger().to_string();
    assert!(ledger.contains("next to ***") && !ledger.contains("correct-horse") && !ledger.contains("$35"), "{ledger}");
}

#[test]
fn without_any_state_status_says_where_to_find_some() {
    let stderr = Project::new().testmend(&["status"]).finish().expect_code(2).stderr;
    assert!(stderr.contains("--state DIR"), "{stderr}");
}
