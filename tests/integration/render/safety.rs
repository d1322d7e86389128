//! No secret and no command gets through any destination.

use std::process::Command;

use testmend::ci::Platform;
use testmend::model::Findings;
use testmend::render::{Options, annotations, html, json, markdown, patch, terminal, webhook};
use testmend::text::Masker;

use super::sample::*;
use crate::support::binary::{Finish, fixture};
use crate::support::project::Project;
use crate::text::{HOSTILE, tokens};

fn everything(findings: &Findings, masker: &Masker) -> String {
    let options = Options { ci: &ci(Platform::GitHub), masker, template: None, saved_at: None };
    let mut result = Vec::new();
    json::write(findings, masker, json::Content::WithHandover, &mut result).unwrap();
    let texts = [
        String::from_utf8(result).unwrap(),
        markdown::comment(findings, options).unwrap(),
        markdown::request_body(findings, &findings.fixes.iter().collect::<Vec<_>>(), options).unwrap(),
        html::page(findings, options).unwrap(),
        patch::all(findings, masker).unwrap(),
        annotations::github(findings, options),
        annotations::code_quality(findings, options),
        terminal::report(findings, options),
        webhook::payload(&webhook::message(findings, options).unwrap(), masker).to_string(),
    ];
    texts.join("\n")
}

#[test]
fn no_field_carries_a_secret_out() {
    let mut masker = Masker::default();
    masker.add("it's Zq7Xw2 <typed>");
    // Cutting or escaping before masking would leave a part that is no longer known.
    let at_the_cut = format!("{} {}", "x".repeat(280), tokens()[0]);
    for text in [&tokens()[0], "it's Zq7Xw2 <typed>", &at_the_cut] {
        let leaks: Vec<_> = everything(&saying(text), &masker)
            .lines()
            .filter(|line| line.contains("Zq7X"))
            .map(str::to_owned)
            .collect();
        assert!(leaks.is_empty(), "{leaks:#?}");
    }
}

#[test]
fn the_only_workflow_commands_are_our_own() {
    for text in HOSTILE {
        let (findings, options) = (
            saying(text),
            Options { ci: &ci(Platform::GitHub), masker: &Masker::default(), template: None, saved_at: None },
        );
        let log = terminal::report(&findings, options);
        let commands = log.lines().filter(|line| line.trim_start().starts_with("::"));
        assert!(commands.into_iter().all(|line| line.starts_with("::group::") || line == "::endgroup::"), "{log}");
        let notes = annotations::github(&findings, options);
        assert_eq!(notes.lines().count(), 8, "{notes}");
        assert!(![log, notes].iter().any(|text| text.contains("##[") || text.contains(['\r', '\x1b'])));
    }
}

/// Has `command` write every output to `../out`, and looks for the mark that all these tests' secrets carry.
#[track_caller]
fn assert_no_leak(project: &Project, command: &mut Command) {
    let outputs = ["summary", "json", "junit", "html", "code-quality", "dotenv"];
    command.args(outputs.map(|name| format!("--{name}=../out/{name}"))).env("GITHUB_ACTIONS", "true");
    let run = command.finish().expect_code(1);
    let files = outputs.map(|name| project.read(&format!("../out/{name}")));
    for text in files.into_iter().chain([run.stdout, run.stderr]) {
        assert_eq!(text.lines().find(|line| line.to_lowercase().contains("zq7xw2")), None);
    }
}

#[test]
fn secrets_of_the_environment_reach_no_file_and_no_log() {
    let project = Project::new();
    let said = format!("Zq7Xw2-from-env, Zq7Xw2-in-url and {}", tokens().join(" "));
    let case = format!(
        r#"<testcase name="{said}" file="a.py"><failure message="{said}">{said}</failure><system-out>{said}</system-out></testcase>"#
    );
    project.write("junit.xml", format!(r#"<testsuite name="s">{case}</testsuite>"#));
    let variables = [("SHOP_PASSWORD", "Zq7Xw2-from-env"), ("DATABASE_URL", "postgres://shop:Zq7Xw2-in-url@db/shop")];
    assert_no_leak(&project, project.testmend(&["fix", "junit.xml"]).envs(variables));
    assert_eq!(
        project.json("../out/json")["failures"][0]["title"].as_str().unwrap().matches("***").count(),
        tokens().len() + 2
    );
}

#[test]
fn a_password_that_only_the_trace_knows_is_masked() {
    let project = Project::with_playwright();
    project.copy_in(&fixture("outputs")).record("../blob", &["password", "--trace=on"]).expect_code(1);
    assert_no_leak(&project, &mut project.testmend(&["fix", "../blob", "--no-verify"]));
    assert!(project.read("../out/summary").contains("Received: \"Refused ***\""), "{}", project.read("../out/summary"));
}
