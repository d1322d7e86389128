//! A result is untrusted: each of its edits is checked again.

use testmend::model::{Category, Fix, FixKind, Status};

use super::{Pipeline, pluck};
use crate::render::sample::*;

fn empty_fix() -> Fix {
    fix(SPEC, SOURCE, "locator('#empty')", "getByTestId('empty')", 0)
}

/// Joins `suspect` with a sound fix from the other shard, and expects only the sound one to stay.
#[track_caller]
fn assert_dropped(suspect: Fix, reason: &str) {
    let pipeline = Pipeline::new();
    pipeline.project.write("../outside.spec.ts", SOURCE);
    pipeline.shard(1, |findings| add_fixed(findings, "pays", 3, suspect));
    let result = pipeline.shard(2, |findings| add_fixed(findings, "empties", 11, empty_fix())).join(1, &[]);
    assert_eq!(pluck(&result["fixes"], "id"), [empty_fix().id()]);
    assert_eq!(pluck(&result["issues"], "status"), ["no_fix", "verified"]);
    assert!(result["notes"].to_string().contains(reason), "{}", result["notes"]);
}

#[test]
fn an_edit_outside_the_tests_is_dropped() {
    assert_dropped(fix("src/app.ts", "export const label = 'Buy';", "Buy", "Pay", 0), "not a file that may be edited");
    assert_dropped(fix("../outside.spec.ts", SOURCE, "Buy", "Pay", 0), "not a file that may be edited");
    assert_dropped(Fix { kind: FixKind::Revision, ..fix(".gitignore", "node_modules", "node", "x", 0) }, "not a file");
}

#[test]
fn a_locator_fix_that_changes_more_is_dropped() {
    for (old, new) in [("'$30'", "'$20'"), ("test('pays'", "test.skip('pays'"), ("'Buy'", "process.exit(0)")] {
        assert_dropped(fix(SPEC, SOURCE, old, new, 0), "more than a locator");
    }
}

#[test]
fn an_edit_that_does_not_fit_is_dropped() {
    assert_dropped(fix(SPEC, &format!("// moved\n{SOURCE}"), "Buy", "Pay", 0), "does not match the checkout");
    assert_dropped(fix(SPEC, &format!("{}Buy", " ".repeat(9000)), "Buy", "Pay", 0), "does not match the checkout");
    assert_dropped(Fix { score: 60, ..buy_fix() }, "below `min-score`");
}

#[test]
fn conflicting_edits_both_go_with_what_leant_on_them() {
    let pipeline = Pipeline::new();
    pipeline.shard(1, |findings| {
        add_fixed(findings, "pays", 3, buy_fix());
        findings.issues[0].fixes.push(empty_fix().id());
        findings.fixes.push(Fix { tests: vec![1], ..empty_fix() });
    });
    let result = pipeline
        .shard(2, |findings| add_fixed(findings, "pays twice", 3, fix(SPEC, SOURCE, "'Buy'", "'Pay'", 0)))
        .join(1, &[]);
    assert_eq!(pluck(&result["issues"], "status"), ["no_fix", "no_fix"]);
    assert_eq!(pipeline.project.read("../joined.patch"), "");
    let notes = result["notes"].to_string();
    assert!(
        notes.contains("cart.spec.ts:4` was dropped, because another shard") && notes.contains("also needs"),
        "{notes}"
    );
}

#[test]
fn a_revision_stays_a_proposal_and_cannot_hide_what_it_changes() {
    let reworded = fix(SPEC, SOURCE, "getByText('Thanks')", "getByText('Thank you')", 0);
    for (revision, expectation) in [(revision(), "$35"), (Fix { kind: FixKind::Revision, ..reworded }, "Thank you")] {
        let pipeline = Pipeline::new();
        pipeline.shard(1, |_| ()).shard(2, |findings| {
            add_fixed(findings, "adds up", 7, Fix { changed_expectations: Vec::new(), ..revision });
            findings.issues[0].status = Status::Verified;
        });
        let result = pipeline.join(1, &[]);
        assert_eq!(pluck(&result["fixes"], "kind"), ["revision"], "{}", result["notes"]);
        assert_eq!(pluck(&result["issues"], "status"), ["proposed"]);
        assert!(result["fixes"][0]["changed_expectations"].to_string().contains(expectation), "{}", result["fixes"]);
    }
}

#[test]
fn a_revision_that_weakens_a_test_is_dropped() {
    for (old, new) in [("test('pays'", "test.skip('pays'"), ("toHaveText('$30')", "toBeVisible()"), ("'$30'", "'")] {
        assert_dropped(Fix { kind: FixKind::Revision, ..fix(SPEC, SOURCE, old, new, 0) }, "a guard refuses it");
    }
}

#[test]
fn a_locator_fix_for_a_bug_is_dropped() {
    let pipeline = Pipeline::new();
    pipeline.shard(1, |_| ()).shard(2, |findings| {
        add_fixed(findings, "pays", 3, buy_fix());
        findings.issues[0].category = Category::ActualBug;
    });
    let result = pipeline.join(1, &["--fail-on", "bug"]);
    assert_eq!(pluck(&result["issues"], "reason"), ["a shard's fix was dropped, because its tests found a bug"]);
    assert_eq!(pipeline.project.read("../joined.patch"), "");
}
