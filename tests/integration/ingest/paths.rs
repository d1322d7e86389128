//! Paths from other machines.

use testmend::ingest::reroot;

use super::*;

fn places(project: &Project, directory: &str, recorded_root: &'static str) -> [String; 3] {
    let root = serde_json::to_string(recorded_root).unwrap();
    project.write("../r.zip", edited_blob(1, |events| events.replace("/tmp/shop", root.trim_matches('"'))));
    let workspace = Workspace::containing(&project.path(directory)).unwrap();
    let run = testmend::ingest::read(&[project.path("../r.zip").display().to_string()], None, &workspace).unwrap();
    let test = titled(&run, "totals");
    let setup = test.suite.playwright.as_ref().unwrap();
    let frame = test.attempts[0].errors[0].stack[0].file.clone();
    assert_eq!(reroot(&format!("{recorded_root}/tests/till.js"), setup, &workspace).as_ref(), Some(&frame));
    assert_eq!(reroot(&format!("{recorded_root}/../../../../../etc/passwd"), setup, &workspace), None);
    [setup.config_file.clone().unwrap(), test.suite.file.clone().unwrap(), frame]
}

#[test]
fn runners_containers_windows_and_packages_are_rerooted() {
    let cases = [
        ("", ".", "/home/runner/work/shop/shop"),
        ("", ".", r"d:\a\my shop\shop"),
        ("packages/e2e/", ".", "/builds/group/shop/packages/e2e"),
        ("packages/e2e/", "packages/e2e", r"C:\work\packages\e2e"),
        ("packages/e2e/", ".", "/app"),
        ("packages/e2e/", "packages/e2e", "/app"),
    ];
    for (folder, directory, recorded_root) in cases {
        let expected =
            ["playwright.config.js", "tests/cart.spec.js", "tests/till.js"].map(|file| format!("{folder}{file}"));
        assert_eq!(places(&shop_in(folder), directory, recorded_root), expected, "{recorded_root} from {directory}");
    }
}

#[test]
fn a_package_is_not_mistaken_for_its_twin() {
    let project = shop_in("apps/admin/");
    project.write("apps/web/playwright.config.js", "").write("apps/web/tests/cart.spec.js", "");
    assert_eq!(places(&project, "apps/admin", "/ci/apps/web")[1], "apps/web/tests/cart.spec.js");
}

#[test]
fn attachments_stay_inside_the_workspace_and_the_reports_folder() {
    let project = Project::new();
    project.write("../private/key.png", "secret").write(".env", "secret").write("shots/own.png", "own");
    std::os::unix::fs::symlink(project.path("../private"), project.path("link")).unwrap();
    let absolute = project.path("../private/key.png");
    let paths =
        ["../private/key.png", absolute.to_str().unwrap(), "link/key.png", ".env", ".git/HEAD", "/ci/shots/own.png"];
    let markers = paths.map(|path| format!("[[ATTACHMENT|{path}]]\n")).concat();
    let case = format!(
        r#"<testcase name="a" file="../../etc/passwd"><failure/><system-out>{markers}</system-out></testcase>"#
    );
    let run = read(project.write("r.xml", format!("<testsuite>{case}</testsuite>")), &["r.xml"]);
    let read: Vec<_> = run.tests[0].attempts[0]
        .attachments
        .iter()
        .map(|file| testmend::ingest::read_attachment(file).unwrap())
        .collect();
    assert_eq!(read, [b"own"]);
    assert_eq!(run.tests[0].suite.file.as_deref(), Some("etc/passwd"));
}
