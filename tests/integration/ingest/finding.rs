//! Files, folders, globs and the usual places.

use super::*;

#[test]
fn the_usual_places_leave_out_dependencies_samples_and_other_files() {
    let project = Project::new();
    project
        .write("api/target/surefire-reports/TEST-a.xml", suite("a", &["adds"]))
        .write("junit.xml", suite("b", &["adds"]));
    project
        .write("node_modules/x/junit.xml", suite("c", &["no!"]))
        .write("tests/fixtures/junit.xml", suite("d", &["no!"]));
    project
        .write("test-results/coverage.xml", "<coverage/>")
        .write("test-results/.last-run.json", r#"{"status":"passed"}"#);
    project.write("reports/phpunit.xml", "<phpunit><testsuites><testsuite name=\"all\"/></testsuites></phpunit>");
    project
        .write("test-results/a/trace.zip", "")
        .write("reports/list.json", "[1]")
        .write("reports/jest.json", r#"{"suites":3}"#);
    let run = read(&project, &[]);
    assert_complete(&run, [2, 0, 0, 0]);
    assert_eq!(run.shards.len(), 2);
}

#[test]
fn formats_are_told_by_content() {
    let project = shop_in("");
    project.write("r/one.bin", recorded_blob(1)).write("r/two.txt", recorded("shard-2/results.json"));
    project.write("r/three", suite("a", &["adds"]));
    assert_complete(&read(&project, &["r/**"]), [3, 1, 1, 1]);
}

#[test]
fn a_glob_follows_links_but_stays_out_of_dependencies() {
    let project = Project::new();
    project.write("apps/web/junit.xml", suite("a", &["adds"])).write("../kept/junit.xml", suite("b", &["adds"]));
    let link = |target: &str, name: &str| std::os::unix::fs::symlink(project.path(target), project.path(name)).unwrap();
    link("../kept", "apps/api");
    link("apps", "apps/web/up");
    // Packages that depend on each other, as pnpm links them.
    let packages = ["a", "b", "c"].map(|name| format!("node_modules/.pnpm/{name}"));
    for package in &packages {
        project.write(&format!("{package}/junit.xml"), suite("c", &["no!"]));
    }
    for package in &packages {
        packages.iter().enumerate().for_each(|(number, other)| link(other, &format!("{package}/{number}")));
    }
    for pattern in ["**/junit.xml", "./apps/*/junit.xml", "apps/[aw]??", "*/*/*.xml"] {
        assert_complete(&read(&project, &[pattern]), [2, 0, 0, 0]);
    }
}

#[test]
fn finding_nothing_is_never_green() {
    let project = Project::new();
    project.write("r/a.xml", suite("a", &["adds"])).write("docs/notes.txt", "hello");
    std::fs::create_dir(project.path("empty")).unwrap();
    assert_gap(&read(&project, &[]), "No report was found in the usual places");
    assert_gap(&read(&project, &["docs"]), "No report was found in docs");
    for (pattern, words) in [
        ("lost/*.xml", "lost/*.xml matches no files"),
        ("lost", "lost does not exist"),
        ("empty", "holds no files"),
        ("a[", "not a valid glob"),
    ] {
        let run = read(&project, &["r", pattern]);
        assert_eq!(counts(&run), [1, 0, 0, 0]);
        assert_gap(&run, words);
    }
    assert_eq!(report(&project, &["lost/*.xml"], 1)["complete"], false);
}

#[test]
fn results_in_another_xml_format_are_named() {
    let run = read_one("r.trx", "<TestRun><Results/></TestRun>");
    assert!(run.warnings[0].contains("TRX") && !run.is_complete());
}
