//! The layers of settings, seen through where the summary lands and through the exit code.

use std::process::Command;

use crate::support::binary::Finish;
use crate::support::project::Project;

const FILE: &str = "summary: top.md\nprofiles:\n  nightly:\n    summary: nightly.md\n  smoke:\n    fail-on: never\n";

fn project(settings: impl AsRef<[u8]>) -> Project {
    let project = Project::new();
    let failure = r#"<testsuite name="s"><testcase name="t"><error message="boom"/></testcase></testsuite>"#;
    project.write("junit.xml", failure).write("testmend.yaml", settings);
    project
}

fn report(project: &Project, arguments: &[&str]) -> Command {
    let mut command = project.testmend(&["report", "junit.xml"]);
    command.args(arguments);
    command
}

/// The markdown files that a run writes.
fn summaries(project: &Project, command: &mut Command) -> Vec<String> {
    let run = command.finish();
    assert_ne!(run.code, 2, "{run:?}");
    let paths = glob::glob(&format!("{}/**/*.md", project.root.display())).unwrap().map(Result::unwrap);
    let names = paths.inspect(|path| std::fs::remove_file(path).unwrap());
    names.map(|path| path.strip_prefix(&project.root).unwrap().display().to_string()).collect()
}

#[track_caller]
fn assert_refused(command: &mut Command, phrases: &[&str]) {
    let stderr = command.finish().expect_code(2).stderr;
    assert!(phrases.iter().all(|phrase| stderr.contains(phrase)), "{stderr}");
}

#[test]
fn a_flag_beats_a_variable_which_beats_a_profile_which_beats_the_file() {
    let project = project(FILE);
    let mut command = report(&project, &[]);
    assert_eq!(summaries(&project, &mut command), ["top.md"]);
    assert_eq!(summaries(&project, command.env("TESTMEND_PROFILE", "nightly")), ["nightly.md"]);
    assert_eq!(summaries(&project, command.env("TESTMEND_SUMMARY", "variable.md")), ["variable.md"]);
    assert_eq!(summaries(&project, command.args(["--summary", "flag.md"])), ["flag.md"]);
}

#[test]
fn a_profile_keeps_what_it_does_not_set() {
    let project = project(FILE);
    report(&project, &["--profile", "smoke"]).finish().expect_code(0);
    assert!(project.path("top.md").exists());
}

#[test]
fn an_empty_variable_is_not_given() {
    let project = project(FILE);
    let mut command = report(&project, &[]);
    command.envs([("TESTMEND_SUMMARY", ""), ("TESTMEND_PROFILE", ""), ("TESTMEND_SHARDS", " ")]);
    assert_eq!(summaries(&project, &mut command), ["top.md"]);
}

#[test]
fn a_container_steps_inputs_count_only_on_github() {
    let project = project("");
    let mut command = report(&project, &[]);
    command.env("INPUT_FAIL-ON", "never").finish().expect_code(1);
    command.env("GITHUB_ACTIONS", "true").finish().expect_code(0);
    command.env("TESTMEND_FAIL_ON", "failure").finish().expect_code(1);
}

#[test]
fn a_switch_has_every_usual_spelling() {
    let project = project("annotations: no\n");
    let annotates = |arguments: &[&str]| {
        report(&project, arguments).env("GITHUB_ACTIONS", "true").finish().expect_code(1).stdout.contains("::error")
    };
    assert!(
        annotates(&["--annotations"]) && annotates(&["--annotations=true"]) && annotates(&["--annotations", "true"])
    );
    assert!(!annotates(&[]) && !annotates(&["--annotations", "false"]) && !annotates(&["--no-annotations"]));
}

#[test]
fn reports_come_from_a_list_or_from_lines() {
    let project = project("reports:\n  - junit.xml\n  - more.xml\njson: out.json\n");
    project.write("more.xml", r#"<testsuite name="m"><testcase name="u"/></testsuite>"#);
    let count = |command: &mut Command| {
        command.finish();
        project.json("out.json")["totals"]["tests"].as_u64().unwrap()
    };
    assert_eq!(count(&mut project.testmend(&["report"])), 2);
    assert_eq!(count(project.testmend(&["report"]).env("TESTMEND_REPORTS", "\n  more.xml\r\n\n")), 1);
    assert_eq!(count(&mut project.testmend(&["report", "more.xml"])), 1);
}

#[test]
fn a_file_as_editors_save_it_is_read() {
    let utf16 = "\u{FEFF}summary: top.md\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for file in ["\u{FEFF}---\r\n# Ours\r\nsummary: 'top.md' # here\r\n".as_bytes(), &utf16] {
        let project = project(file);
        assert_eq!(summaries(&project, &mut report(&project, &[])), ["top.md"]);
    }
    report(&project("# Nothing yet\n"), &[]).finish().expect_code(1);
}

#[test]
fn the_nearest_file_or_the_named_one_is_used() {
    let project = project("fail-on: never\n");
    project.write("web/app/.keep", "").write("strict.yaml", "fail-on: failure\n");
    let below = || project.testmend(&["report", "../../junit.xml"]).current_dir(project.path("web/app")).finish();
    below().expect_code(0);
    project.write("web/testmend.yml", "fail-on: failure\n");
    below().expect_code(1);
    report(&project, &["--config", "strict.yaml"]).finish().expect_code(1);
}

#[test]
fn a_mistake_is_refused_with_its_place_and_a_remedy() {
    let cases: &[(&str, &[&str])] = &[
        ("min-scor: 90", &["`min-scor`", "testmend.yaml", "did you mean `min-score`?"]),
        ("fail_on: bug", &["did you mean `fail-on`?"]),
        ("profiles:\n  nightly:\n    publsh: pr", &["profile `nightly`", "did you mean `publish`?"]),
        ("min-score: 101", &["`min-score`", "testmend.yaml", "0 to 100"]),
        ("publish: everywhere", &["`publish`", "none, commit, branch, pr, mr"]),
        ("target-cooldown: soon", &["`target-cooldown`", "1h"]),
        ("summary: [a", &["testmend.yaml"]),
        ("- summary", &["testmend.yaml", "`name: value`"]),
    ];
    for (file, phrases) in cases {
        assert_refused(&mut report(&project(file), &[]), phrases);
    }
    let project = project(FILE);
    assert_refused(&mut report(&project, &["--profile", "weekly"]), &["`weekly`", "nightly, smoke"]);
    assert_refused(&mut report(&project, &["--config", "absent.yaml"]), &["absent.yaml"]);
    assert_refused(
        report(&project, &[]).env("TESTMEND_SHARDS", "four"),
        &["`shards`", "TESTMEND_SHARDS", "whole number"],
    );
}

#[test]
fn a_token_in_the_file_is_refused_and_not_shown() {
    for file in ["token: hunter2hunter2\n", "token: hunter2hunter2\nsummary: [a\n"] {
        let stderr = report(&project(file), &[]).finish().expect_code(2).stderr;
        assert!(stderr.contains("testmend.yaml") && !stderr.contains("hunter2"), "{stderr}");
    }
}
