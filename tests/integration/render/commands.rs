//! The command that runs a failed test again.

use serde_json::Value;

use crate::support::binary::{Finish, fixture, isolated};
use crate::support::project::Project;

fn first_command(project: &Project, report: &str) -> String {
    let run = project.testmend(&["report", report, "--json", "-"]).finish().expect_code(1);
    serde_json::from_str::<Value>(&run.stdout).unwrap()["failures"][0]["command"].as_str().unwrap().to_owned()
}

#[test]
fn real_junit_reports_name_their_runner() {
    let project = Project::new();
    ["reports", "pytest", "surefire"]
        .iter()
        .fold(&project, |project, part| project.copy_in(&fixture("diagnosis").join(part)));
    assert_eq!(first_command(&project, "pytest.xml"), "pytest test_basket.py::test_total");
    assert_eq!(first_command(&project, "jest.xml"), "npx jest -t 'adds tax'");
    assert_eq!(
        first_command(&project, "TEST-shop.ShippingTest.xml"),
        "mvn test '-Dtest=shop.ShippingTest#addsShipping'"
    );
}

#[test]
fn a_shell_runs_just_that_playwright_test_in_a_monorepo() {
    let project = Project::with_playwright();
    let config = "export default { projects: [{ name: \"it's $wide\" }, { name: 'narrow' }] };";
    let spec =
        "import { test } from '@playwright/test';\ntest('fails', () => { throw 1; });\ntest('passes', () => {});\n";
    project.write("web app/e2e.config.ts", config).write("web app/(shop)/[id]+1.spec.ts", spec);
    project.record("../blob", &["--config", "web app/e2e.config.ts", "--project", "it's $wide"]).expect_code(1);
    let again = isolated("sh", &project.root).args(["-c", &first_command(&project, "../blob")]).finish().expect_code(1);
    assert!(again.stdout.contains("Running 1 test") && again.stdout.contains("[it's $wide]"), "{again:?}");
}
