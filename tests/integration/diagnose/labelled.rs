//! Part of the labelled failures of `fixtures/diagnosis`. `bench/diagnosis.py` scores them all.

use serde_json::Value;

use crate::support::binary::{Finish, fixture};
use crate::support::project::Project;
use crate::support::shop::restored;

/// The browser cases tagged `@quick`, against the healthy and the broken application. Both runs are of one commit,
/// as nightly runs against a separately deployed application are.
fn recorded() -> Project {
    restored("diagnosis", include_bytes!("labelled.rs"), || {
        let project = Project::with_playwright();
        project.copy_in(&fixture("diagnosis/browser")).commit("Add the tests");
        project.record("../green", &["--grep=@quick"]).expect_code(0);
        let mut red = project.playwright();
        red.args(["--reporter=blob", "--grep=@quick"]).env("BROKEN", "1");
        red.env("PLAYWRIGHT_BLOB_OUTPUT_DIR", project.path("../red")).finish().expect_code(1);
        project
    })
}

fn report(project: &Project, reports: &str, code: i32) -> Value {
    project
        .testmend(&["report", reports, "--state", "../state", "--json", "../result.json"])
        .finish()
        .expect_code(code);
    project.json("../result.json")
}

#[track_caller]
fn assert_as_labelled(result: &Value, count: usize) {
    let labels = std::fs::read_to_string(fixture("diagnosis/labels.tsv")).unwrap();
    let troubled: Vec<_> = ["failures", "flaky"].iter().flat_map(|list| result[list].as_array().unwrap()).collect();
    assert_eq!(troubled.len(), count);
    for test in troubled {
        let title = format!(" {}", test["title"].as_str().unwrap());
        let label = labels.lines().find(|line| title.ends_with(&format!(" {}", line.rsplit('\t').next().unwrap())));
        let issue = result["issues"].as_array().unwrap().iter().find(|issue| issue["id"] == test["issue"]).unwrap();
        assert_eq!(test["category"].as_str(), label.unwrap().split('\t').next(), "{title}: {issue:#}");
    }
}

#[test]
fn a_night_that_turns_red_on_the_same_commit_is_diagnosed_as_labelled() {
    let project = recorded();
    report(&project, "../green", 0);
    let result = report(&project, "../red", 1);
    assert_as_labelled(&result, 17);
    let issues = result["issues"].as_array().unwrap();
    let shared = issues.iter().filter(|issue| issue["tests"].as_array().unwrap().len() > 1);
    assert_eq!(
        shared.map(|issue| &issue["title"]).collect::<Vec<_>>(),
        ["GET /api/orders answered 500", "A server does not answer"]
    );
    assert!(issues.iter().all(|issue| issue["facts"][0].is_string() && issue["trend"]["failing_since"].is_null()));
}

#[test]
fn the_failures_of_pytest_jest_and_surefire_are_diagnosed_as_labelled() {
    let project = Project::new();
    project.copy_in(&fixture("diagnosis/reports"));
    assert_as_labelled(&report(&project, "*.xml", 1), 18);
}
