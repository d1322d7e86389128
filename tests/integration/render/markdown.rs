//! The summary, the comment and the request body.

use testmend::ci::Platform;
use testmend::model::{Category, Findings};
use testmend::render::{Options, markdown};
use testmend::text::Masker;

use super::sample::*;
use crate::text::{HOSTILE, assert_inert};

fn on<T>(platform: Platform, render: impl FnOnce(Options) -> anyhow::Result<T>) -> T {
    render(Options { ci: &ci(platform), masker: &Masker::default(), template: None, saved_at: None }).unwrap()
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

#[test]
fn bitbucket_gets_no_html() {
    let findings = mixed();
    let comment = on(Platform::Bitbucket, |options| markdown::comment(&findings, options));
    assert!(!comment.contains('<'), "{comment}");
    assert!(comment.contains("### Flaky tests") && comment.contains("/tests/cart.spec.ts#lines-4"), "{comment}");
}

/// A fix, and as many bugs and other failures as asked for, each with a long error of its own.
fn crowded(bugs: usize, others: usize) -> Findings {
    let mut findings = green();
    add_fixed(&mut findings, "pays", 3, buy_fix());
    let log = "  - waiting for the naïve locator to settle down at last\n".repeat(40);
    for (category, name, count) in [(Category::Miscellaneous, "other", others), (Category::ActualBug, "bug", bugs)] {
        (0..count)
            .for_each(|number| add_failure(&mut findings, "a test", category, &format!("{name} {number}!\n{log}")));
    }
    findings
}

#[test]
fn detail_goes_before_any_issue_does() {
    let comment = on(Platform::GitHub, |options| markdown::comment(&crowded(300, 200), options));
    assert!(comment.len() <= markdown::BODY_BYTES);
    assert_eq!((comment.matches("\\!").count(), comment.contains("Left out")), (500, false));
    assert!(comment.contains("+ await page.getByRole('button', { name: 'Buy now' })") && comment.contains("--json"));
}

#[test]
fn bugs_go_last_and_what_went_is_counted() {
    let comment = on(Platform::GitHub, |options| markdown::comment(&crowded(300, 3000), options));
    let others = comment.matches("**other ").count();
    assert!((markdown::BODY_BYTES * 9 / 10..=markdown::BODY_BYTES).contains(&comment.len()), "{}", comment.len());
    assert_eq!(comment.matches("**bug ").count(), 300);
    assert!(comment.contains(&format!("Left out to fit: {0} more issues ({0} tests).** The JSON", 3000 - others)));

    let comment = on(Platform::GitHub, |options| markdown::comment(&crowded(3000, 5), options));
    assert!(comment.contains(&format!("including {} bugs", 3000 - comment.matches("**bug ").count())));
}

#[test]
fn the_summary_fits_any_room() {
    let mut findings = crowded(40, 40);
    findings.run.gaps = vec!["é".repeat(100_000); 50];
    findings.notes = findings.run.gaps.clone();
    findings.issues[1].title = "<".repeat(100_000);
    for bytes in [300, 1000, 5000, 20_000] {
        let text = on(Platform::GitHub, |options| markdown::summary(&findings, options, bytes));
        assert!(text.len() <= bytes && text.starts_with("## ⚠️ Incomplete run") && text.contains("--json"), "{text}");
    }
}

#[test]
fn a_request_with_very_many_fixes_fits() {
    let (findings, fix) = (mixed(), buy_fix());
    let body = on(Platform::GitHub, |options| markdown::request_body(&findings, &[&fix; 2000], options));
    assert!(body.len() <= markdown::BODY_BYTES);
    assert!(body.contains(&format!("Left out to fit: {} more changes", 2000 - body.matches("score 94").count())));
}

#[test]
fn no_field_lets_its_text_loose() {
    for text in HOSTILE {
        let findings = saying(text);
        assert_inert(&summary(&findings));
        let fixes: Vec<_> = findings.fixes.iter().collect();
        assert_inert(&on(Platform::GitLab, |options| markdown::request_body(&findings, &fixes, options)));
    }
}
