//! The summary, the comment and the request body.

use testmend::ci::Platform;
use testmend::model::Findings;
use testmend::render::{Options, markdown};
use testmend::text::Masker;

use super::sample::*;

fn on<T>(platform: Platform, render: impl FnOnce(Options) -> anyhow::Result<T>) -> T {
    render(Options { ci: &ci(platform), masker: &Masker::default(), template: None }).unwrap()
}

fn summary(findings: &Findings) -> String {
    on(Platform::GitHub, |options| markdown::summary(findings, options, markdown::SUMMARY_BYTES))
}

#[test]
fn a_green_run_is_two_lines() {
    assert_eq!(summary(&green()), "## ✅ 1 test passed\n1 test: 1 passed\n");
}

#[test]
fn the_summary_leads_with_gaps_then_bugs_then_fixes() {
    let mut findings = mixed();
    findings.run.gaps.push("Shard 3 of 3 is missing.".into());
    insta::assert_snapshot!(summary(&findings));
}

#[test]
fn a_request_marks_what_needs_a_closer_look() {
    let mut findings = mixed();
    add_fixed(&mut findings, "adds up again", 7, revision());
    let fixes: Vec<_> = findings.fixes.iter().collect();
    insta::assert_snapshot!(on(Platform::GitLab, |options| markdown::request_body(&findings, &fixes, options)));
}
