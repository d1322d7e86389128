//! What earlier runs add to an issue.

use std::sync::Arc;

use serde_json::{Value, json};
use testmend::diagnose::history::Entry;
use testmend::diagnose::{History, diagnose};
use testmend::model::{Findings, Outcome, Run, Status, Suite, TestResult};
use testmend::text::Masker;

use super::junit::junit;
use crate::support::binary::Finish;
use crate::support::project::Project;

const PASS: &str = "";
const FAILURE: &str = r#"<failure message="assert 1 == 2"/>"#;
const FLAKE: &str = r#"<flakyFailure message="assert 1 == 2"/>"#;

/// Reports a run of one test at the checked-out commit.
fn report(project: &Project, outcome: &str) -> Value {
    project.write("../junit.xml", junit([("pays".to_owned(), outcome.to_owned())]));
    let arguments = ["report", "../junit.xml", "--state", "../state", "--json", "../result.json", "--fail-on", "never"];
    project.testmend(&arguments).finish().expect_code(0);
    project.json("../result.json")
}

#[test]
fn an_issue_is_new_and_then_failing_since_its_commit() {
    let project = Project::new();
    let run = |outcome| (project.commit("next"), report(&project, outcome)["issues"][0]["trend"].clone());
    assert_eq!(run(FLAKE).1, Value::Null);
    run(PASS);
    let (first_red, trend) = run(FAILURE);
    assert_eq!(trend, json!({"failing_since": null, "flaky_runs": 1, "recent_runs": 3}));

    let stored = project.read("../state/history.json");
    assert_eq!(report(&project, FAILURE)["issues"][0]["trend"], trend, "the same run, read twice");
    assert_eq!(project.read("../state/history.json"), stored);

    assert_eq!(run(FAILURE).1["failing_since"], first_red);
    run(PASS);
    assert_eq!(run(FAILURE).1["failing_since"], Value::Null);
}

#[test]
fn green_yesterday_and_red_today_on_one_commit_is_not_unstable() {
    let project = Project::new();
    project.commit("the tests");
    report(&project, PASS);
    assert_eq!(report(&project, FAILURE)["failures"][0]["category"], "actual_bug");
}

#[test]
fn a_damaged_history_is_a_note_and_is_left_alone() {
    let project = Project::new();
    project.write("../state/history.json", "{");
    let result = report(&project, FAILURE);
    assert!(result["notes"].to_string().contains("history.json is damaged"), "{result}");
    assert_eq!((&result["totals"]["failed"], project.read("../state/history.json")), (&json!(1), "{".to_owned()));
}

fn findings(day: i64, tests: impl IntoIterator<Item = (String, Outcome)>) -> Findings {
    let suite = Arc::new(Suite { file: Some("tests/checkout/payment.spec.ts".to_owned()), ..Suite::default() });
    let test = |(title, outcome): (String, _)| TestResult {
        suite: suite.clone(),
        title: title.into(),
        line: 1,
        repeat: 0,
        outcome,
        is_held_back: false,
        duration_ms: 1,
        attempts: [].into(),
    };
    let run = Run { tests: tests.into_iter().map(test).collect(), ..Run::default() };
    Findings { issues: diagnose(&run, &[], None), run, commit: Some(format!("{day:040}")), ..Findings::default() }
}

/// Answers the tests that recovered.
fn add(history: &mut History, day: i64, findings: &Findings) -> Vec<usize> {
    history
        .add(&Entry::new(findings, None, jiff::Timestamp::from_second(day * 86_400).unwrap()), &Masker::default())
        .recovered
}

#[test]
fn a_healed_test_is_fixed_in_the_first_run_that_it_passes() {
    let mut history = History::default();
    let run = |day, outcome| findings(day, ["healed", "not healed"].map(|title| (title.to_owned(), outcome)));
    add(&mut history, 1, &run(1, Outcome::Passed));
    let mut red = run(2, Outcome::Failed);
    red.issues[0].tests = vec![0];
    red.issues[0].status = Status::Verified;
    add(&mut history, 2, &red);
    assert_eq!(history.last_green_commit(&red.run.tests[0]), Some(format!("{:040}", 1).as_str()));
    let later = [(3, Outcome::Skipped), (4, Outcome::Passed), (4, Outcome::Passed), (5, Outcome::Passed)];
    assert_eq!(
        later.map(|(day, outcome)| add(&mut history, day, &run(day, outcome))),
        [vec![], vec![0], vec![0], vec![]]
    );
}

#[test]
fn a_year_of_runs_stays_small() {
    let mut history = History::default();
    for day in 0..365 {
        // Each day one test of a hundred is renamed, and one is flaky.
        let outcome = |test| if test == day % 100 { Outcome::Flaky } else { Outcome::Passed };
        let tests = (0..100).map(|test| (format!("pays in way {test}, edition {}", (day + test) / 100), outcome(test)));
        add(&mut history, day, &findings(day, tests));
    }
    let bytes_for_5000_tests = serde_json::to_vec(&history).unwrap().len() * 50;
    assert!(bytes_for_5000_tests < 2 << 20, "{bytes_for_5000_tests}");
    assert!(history.flaky_tests().iter().all(|test| test.flaky_runs == 1 && test.recent_runs <= 50));
    assert!(history.flaky_tests().len() >= 50);
}
