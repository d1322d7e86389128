//! Totals, completeness, and the merging of issues and fixes.

use serde_json::json;
use testmend::model::{Category, Fix, Outcome, Spend, Status, Verification};

use super::{Pipeline, pluck};
use crate::render::sample::*;
use crate::support::binary::Finish;

#[test]
fn green_shards_make_a_complete_green_run() {
    let pipeline = Pipeline::new();
    let result = pipeline.shard(1, |_| ()).shard(2, |_| ()).join(0, &["--junit", "../merged.xml"]);
    assert_eq!((&result["complete"], &result["commit"]), (&json!(true), &json!(pipeline.commit)));
    assert_eq!(result["totals"], json!({"tests": 2, "passed": 2, "failed": 0, "skipped": 0, "flaky": 0}));
    assert_eq!(pipeline.project.read("../merged.xml").matches("<testcase ").count(), 2);
}

#[test]
fn equal_fixes_and_issues_become_one_and_no_test_code_runs() {
    let pipeline = Pipeline::new();
    let spend = || Some(Spend { usd: 0.25, ..Spend::default() });
    pipeline.shard(1, |findings| {
        add_fixed(findings, "pays", 3, buy_fix());
        add_failure(findings, "searches", Category::Unstable, "Results came late");
        findings.spend = spend();
    });
    pipeline.shard(2, |findings| {
        add_failure(findings, "adds up", Category::ActualBug, "The total is wrong");
        add_fixed(findings, "pays twice", 3, buy_fix());
        findings.spend = spend();
    });
    let result = pipeline.join(1, &["--verify-command", "touch ran"]);
    assert_eq!(result["totals"], json!({"tests": 6, "passed": 2, "failed": 3, "skipped": 0, "flaky": 1}));
    assert_eq!(pluck(&result["failures"], "category"), ["ui_change", "actual_bug", "ui_change"]);
    assert_eq!(pluck(&result["issues"], "status"), ["application_bug", "verified", "no_fix"]);
    assert_eq!(pluck(&result["fixes"], "id"), [buy_fix().id()]);
    assert_eq!(result["fixes"][0]["tests"], json!([result["failures"][0]["id"], result["failures"][2]["id"]]));
    assert_eq!((&result["complete"], &result["spend"]["usd"]), (&json!(true), &json!(0.5)));

    pipeline.project.git(&["apply", "../joined.patch"]);
    assert_eq!(pipeline.project.read(SPEC), SOURCE.replace("'Buy'", "'Buy now'"));
}

#[test]
fn a_joined_fix_counts_the_tests_that_each_shard_proved() {
    let proven = |verification| Fix { verification, ..buy_fix() };
    let passed = |tests| Verification::Passed { tests, runs: 1, command: "npx playwright test".into() };
    let not_run = Verification::NotRun { reason: "no browser".into() };
    for (other, tests) in [(passed(1), 2), (passed(5), 5), (not_run, 1)] {
        let pipeline = Pipeline::new();
        pipeline.shard(1, |findings| add_fixed(findings, "pays", 3, proven(passed(1))));
        pipeline.shard(2, |findings| add_fixed(findings, "pays twice", 3, proven(other)));
        assert_eq!(pipeline.join(1, &[])["fixes"][0]["verification"]["tests"], tests);
    }
}

#[test]
fn an_issue_is_fixed_only_if_every_shard_fixed_it() {
    let pipeline = Pipeline::new();
    pipeline.shard(1, |findings| add_fixed(findings, "pays", 3, buy_fix())).shard(2, |findings| {
        add_fixed(findings, "pays twice", 3, buy_fix());
        findings.fixes.clear();
        findings.issues[0].status = Status::NoFix { reason: "it still fails".into() };
    });
    assert_eq!(pluck(&pipeline.join(1, &["--summary", "../summary.md"])["issues"], "reason"), ["it still fails"]);
    assert!(pipeline.project.read("../summary.md").contains("**Fixed for only some of its tests:** it still fails"));
}

#[test]
fn a_set_up_that_fails_in_every_shard_is_named_once_with_what_it_kept_from_running() {
    let pipeline = Pipeline::new();
    for number in [1, 2] {
        pipeline.shard(number, |findings| {
            add_fixed(findings, "logs in", 3, buy_fix());
            findings.run.tests.push(test(&format!("pays {number}"), 7, Outcome::Skipped, ""));
            findings.run.never_ran = 1;
        });
    }
    pipeline.join(1, &["--summary", "../summary.md"]);
    let summary = pipeline.project.read("../summary.md");
    assert!(summary.contains("2 failed, 2 passed, 2 did not run"), "{summary}");
    assert!(summary.contains("- Test that broke: ") && !summary.contains("testmend-1"), "{summary}");
}

#[test]
fn a_missing_damaged_or_foreign_shard_makes_the_run_incomplete() {
    let pipeline = Pipeline::new();
    let assert_gap = |phrase: &str| {
        let result = pipeline.join(1, &[]);
        assert!(result["complete"] == false && result["gaps"].to_string().contains(phrase), "{result:#}");
        assert_eq!(result["fixes"], json!([]));
    };
    pipeline.shard(1, |_| ());
    assert_gap("Shard 2 of 2 is missing");

    pipeline.shard(2, |findings| findings.run.gaps.push("The run was interrupted.".into()));
    assert_gap("The run was interrupted.");

    pipeline.shard(2, |findings| {
        add_fixed(findings, "pays", 3, buy_fix());
        findings.commit = Some(COMMIT.into());
    });
    assert_gap("testmend-2.json is for commit `0123456789ab`");

    let file = "../results/testmend-2.json";
    let whole = pipeline.shard(2, |_| ()).project.read(file);
    let damages = [
        (whole[..whole.len() / 2].to_owned(), "testmend-2.json could not be read"),
        (String::new(), "testmend-2.json could not be read"),
        (whole.replace("\"version\": 1", "\"version\": 2"), "it has version 2"),
        (whole.replace("\"failed\": 0", "\"failed\": 1"), "totals do not match"),
    ];
    for (text, phrase) in damages {
        pipeline.project.write(file, text);
        assert_gap(phrase);
    }
}

#[test]
fn results_that_are_all_unreadable_are_not_called_absent() {
    let pipeline = Pipeline::new();
    let whole = pipeline.shard(1, |_| ()).project.read("../results/testmend-1.json");
    pipeline.project.write("../results/testmend-1.json", &whole[..whole.len() / 2]);
    let result = pipeline.join(1, &[]);
    let [gap] = &result["gaps"].as_array().unwrap()[..] else { panic!("{result:#}") };
    assert!(gap.as_str().unwrap().contains("testmend-1.json could not be read"), "{gap}");
}

#[test]
fn a_result_as_other_tools_save_it_still_counts() {
    let pipeline = Pipeline::new();
    let whole = pipeline.shard(1, |_| ()).shard(2, |_| ()).project.read("../results/testmend-2.json");
    pipeline.project.write("../results/testmend-2.json", format!("\u{FEFF}{}", whole.replace('\n', "\r\n")));
    pipeline.project.write("../results/copy/testmend-2.json", whole);
    assert_eq!(pipeline.join(0, &[])["totals"]["tests"], 2);
}

#[test]
fn a_shard_that_passes_when_run_again_needs_no_fix() {
    let pipeline = Pipeline::new();
    pipeline.result("attempt-1/testmend-1.json", 1, |findings| add_fixed(findings, "pays", 3, buy_fix()));
    pipeline.result("attempt-2/testmend-1.json", 1, |findings| {
        findings.run.tests.push(test("pays", 3, Outcome::Passed, ""))
    });
    let result = pipeline.result("attempt-1/testmend-2.json", 2, |_| ()).join(0, &[]);
    assert_eq!((pluck(&result["flaky"], "category"), &result["fixes"]), (vec!["unstable"], &json!([])));
}

#[test]
fn a_raw_report_beside_the_results_counts_too() {
    let pipeline = Pipeline::new();
    let unit =
        r#"<testsuite name="unit"><testcase name="rounds"><failure message="assert 1 == 2"/></testcase></testsuite>"#;
    pipeline.project.write("../results/unit.xml", unit);
    let result = pipeline.shard(1, |findings| add_fixed(findings, "pays", 3, buy_fix())).shard(2, |_| ()).join(1, &[]);
    assert_eq!(pluck(&result["issues"], "status"), ["application_bug", "verified"]);
    assert_eq!(result["totals"]["tests"], 4);
}

#[test]
fn results_of_plain_reports_are_counted_by_the_shards_setting() {
    let project = Pipeline::new().project;
    for (shard, body) in [(1, ""), (2, r#"<failure message="assert 1 == 2"/>"#)] {
        project.write(
            "../junit.xml",
            format!(r#"<testsuite name="s"><testcase name="t{shard}">{body}</testcase></testsuite>"#),
        );
        project.testmend(&["fix", "../junit.xml", "--json", &format!("../results/{shard}.json")]).finish();
    }
    let join = |shards| project.testmend(&["report", "../results", "--shards", shards]).finish().expect_code(1).stdout;
    assert!(
        join("2").ends_with("\n1 bug in the application\n2 tests: 1 failed, 1 passed · 2 reports\n"),
        "{}",
        join("2")
    );
    assert!(join("3").contains("Shard 3 of 3 is missing"), "{}", join("3"));
}

#[test]
fn an_earlier_output_among_the_reports_is_not_a_shard() {
    let project = Pipeline::new().project;
    project.write("../out/junit.xml", r#"<testsuite name="s"><testcase name="t"/></testsuite>"#);
    for (command, output) in [("fix", "a"), ("fix", "a"), ("report", "a"), ("report", "b")] {
        let run = project.testmend(&[command, "../out", "--json", &format!("../out/{output}.json")]).finish();
        assert!(run.expect_code(0).stdout.contains("1 test: 1 passed · 1 report"));
    }
    let refusal = project.testmend(&["run", "../out/b.json"]).finish().expect_code(2).stderr;
    assert!(refusal.contains("b.json") && refusal.contains("testmend fix --json"), "{refusal}");
}
