//! Verification in projects that pnpm, yarn and bun really installed. The other tests cover npm.

use super::*;
use crate::support::binary::isolated;
use crate::support::shop::copy;

fn heals_and_verifies(manager: &str, playwright: &[&str]) {
    let project = Project::new();
    copy(&tool(&format!("projects/{manager}")), &project.root);
    project.write(".gitignore", "node_modules\n.yarn\ntest-results\nblob-report\n");
    kiosk::commit_to(&project, "");
    let path = path_with(&tool("managers"));
    let workflow = project.testmend(&["init", "--dry-run", "--forge=github"]).finish().expect_code(0).stdout;
    assert!(workflow.contains(&format!("{} test", playwright.join(" "))), "{workflow}");

    let mut tests = isolated(playwright[0], &project.root);
    tests.args(&playwright[1..]).args(["test", "--reporter=blob,line", "--trace=retain-on-failure"]);
    tests.env("PATH", &path).finish().expect_code(1);
    project.testmend(&["fix", "--no-replay"]).env("PATH", &path).finish().expect_code(0);
    kiosk::assert_healed(&project.read("tests/kiosk.spec.js"));
}

#[test]
fn pnpm() {
    heals_and_verifies("pnpm", &["pnpm", "exec", "playwright"]);
}

#[test]
fn yarn_with_plug_and_play() {
    heals_and_verifies("yarn", &["yarn", "playwright"]);
}

#[test]
fn bun() {
    heals_and_verifies("bun", &["bunx", "playwright"]);
}
