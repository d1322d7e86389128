//! What exactly is committed when the branch is not what was tested.

use std::sync::atomic::{AtomicBool, Ordering};

use testmend::model::{Edit, apply_edits};
use testmend::publish::carry;

use super::scene::*;
use crate::support::binary::{Finish, isolated};

/// Puts `text` on the remote's `main` while the checkout stays at the tested commit.
fn move_on(scene: &Scene, text: &str) {
    let tested = scene.head();
    scene.push("main", SPEC, text);
    scene.project.git(&["reset", "-q", "--hard", &tested]);
}

#[test]
fn edits_follow_moved_lines_and_drifted_ones_are_dropped() {
    let scene = Scene::github();
    let drifted =
        format!("// Ünïcode moved every offset.\n{}", SOURCE.replace("'empty').click()", "'empty').dblclick()"));
    move_on(&scene, &drifted);
    scene.run("commit", &[BUY, EMPTY]).go().says("cart.spec.ts:8` was not published: its lines on `main` are not");
    assert_eq!(scene.spec_on("main"), drifted.replace(BUY.1, BUY.2));
}

#[test]
fn a_twin_line_in_another_test_is_not_edited_instead() {
    let scene = Scene::github();
    let twin = "\ntest('buys twice', async ({ page }) => {\n  await page.getByTestId('buy').click();\n});\n";
    scene.push("main", SPEC, &format!("{SOURCE}{twin}"));
    let without_the_test = format!("import {{ test }} from '@playwright/test';\n{twin}");
    move_on(&scene, &without_the_test);
    scene.run("commit", &[BUY]).go().says("not the ones that were tested");
    assert_eq!(scene.spec_on("main"), without_the_test);
}

#[test]
fn a_fix_that_is_useless_without_a_dropped_one_stays_back() {
    let scene = Scene::github();
    move_on(&scene, &SOURCE.replace("'empty').click()", "'empty').dblclick()"));
    let run = scene.run("branch", &[BUY, EMPTY]).change(|findings| {
        let both = [findings.fixes[0].tests.clone(), findings.fixes[1].tests.clone()].concat();
        findings.fixes[1].tests = both;
    });
    run.go().says("also need a fix that was not published");
    assert!(scene.heal_branches().is_empty());
}

#[test]
fn line_endings_marks_and_modes_are_the_branchs_not_the_checkouts() {
    let crlf = |text: &str| text.replace('\n', "\r\n");
    let marked = format!("\u{feff}{SOURCE}");
    for (stored, checked_out) in [(crlf(&marked), marked.clone()), (SOURCE.into(), crlf(SOURCE))] {
        let scene = Scene::github();
        isolated("chmod", &scene.project.root).args(["+x", SPEC]).finish().expect_code(0);
        scene.push("main", SPEC, &stored);
        scene.project.write(SPEC, checked_out);
        scene.run("commit", &[BUY, COUPON]).go().says("Committed 2 fixes");
        let committed = isolated("git", &scene.forge.bare()).args(["show", &format!("main:{SPEC}")]).finish().stdout;
        assert_eq!(committed, stored.replace(BUY.1, BUY.2).replace(COUPON.1, COUPON.2));
        assert!(scene.forge.git(&["ls-tree", "main", SPEC]).starts_with("100755"));
    }
}

#[test]
fn a_persons_push_in_the_last_moment_is_kept() {
    let scene = Scene::github();
    let tested = scene.head();
    let theirs = scene.push("staged", "notes.txt", "by a person");
    scene.project.git(&["reset", "-q", "--hard", &tested]);
    let (bare, commit, has_pushed) = (scene.forge.bare(), theirs.clone(), AtomicBool::new(false));
    scene.forge.intercept(move |http, answer| {
        if http.pushes("refs/heads/main") && !has_pushed.swap(true, Ordering::SeqCst) {
            isolated("git", &bare).args(["update-ref", "refs/heads/main", &commit]).finish().expect_code(0);
        }
        answer()
    });
    scene.run("commit", &[BUY]).go().says("Committed 1 fix");
    assert_eq!(scene.forge.git(&["rev-parse", "main^"]), theirs);
}

#[test]
fn a_carried_edit_changes_its_own_line_and_nothing_else() {
    let random = &mut fastrand::Rng::with_seed(6);
    for _ in 0..2000 {
        let mut lines: Vec<String> =
            (0..random.usize(..12)).map(|_| ["", "});", "  é();"][random.usize(..3)].into()).collect();
        lines.insert(random.usize(..=lines.len()), "  find('old');".into());
        let tested = lines.join(["\n", "\r\n"][random.usize(..2)]);
        for _ in 0..random.usize(..4) {
            lines.insert(random.usize(..=lines.len()), "// ü".into());
            lines.remove(random.usize(..lines.len()));
        }
        let ending = ["\n", "\r\n"][random.usize(..2)];
        let head = lines.join(ending) + ending;
        let start = tested.find("'old'").unwrap();
        let edit =
            Edit { file: SPEC.into(), span: start..start + 5, expected: "'old'".into(), replacement: "\n'new'".into() };
        let edited = carry(&edit, &tested, &head)
            .map(|edit| apply_edits(&[(SPEC.into(), head.clone())].into(), [&edit]).unwrap());
        let expected = head.contains("'old'").then(|| head.replace("'old'", &format!("{ending}'new'")));
        assert_eq!(edited.map(|mut files| files.remove(SPEC).unwrap()), expected, "{tested:?} to {head:?}");
    }
}
