//! Playwright's four formats, from the oldest supported version and the newest.

use testmend::ingest::read_attachment;
use testmend::model::{AttemptStatus, Location};

use super::*;

const SHOP: Counts = [2, 1, 1, 1];
const VERSIONS: [&str; 2] = ["1.40.1", "1.66.1"];

fn read_recorded(version: &str, pattern: &str) -> Run {
    read(&shop_in(""), &[&format!("{}/{pattern}", fixture(&format!("reports/playwright-{version}")).display())])
}

#[test]
fn every_format_gives_the_same_failure_with_its_stack_and_trace() {
    for version in VERSIONS {
        for pattern in ["*/blobs", "*/results.json", "*/html", "*/junit.xml"] {
            let case = format!("{version} {pattern}");
            let run = read_recorded(version, pattern);
            // Playwright's JUnit file does not say that a test was retried.
            assert_complete(&run, if pattern.ends_with("xml") { [3, 1, 1, 0] } else { SHOP });

            let test = titled(&run, "totals");
            assert_eq!((test.suite.file.as_deref(), test.line), (Some("tests/cart.spec.js"), 5), "{case}");
            assert_eq!(
                (&*test.full_title(), test.suite.project.as_deref()),
                ("cart › totals", Some("desktop")),
                "{case}"
            );
            let setup = test.suite.playwright.as_ref().unwrap();
            assert_eq!(setup.config_file.as_deref(), Some("playwright.config.js"), "{case}");
            assert_eq!(test.failed_attempts().count(), 2, "{case}");

            let last = test.failed_attempts().next().unwrap();
            let [error] = &last.errors[..] else { panic!("{case}: {:#?}", last.errors) };
            assert!(error.message.ends_with("Expected: 3\nReceived: 2"), "{case}: {}", error.message);
            let stack: Vec<_> = error.stack.iter().map(Location::to_string).collect();
            assert_eq!(stack, ["tests/till.js:2", "tests/cart.spec.js:5"], "{case}");
            assert!(last.log.contains("summing"), "{case}");
            for attempt in test.attempts.iter().chain(&titled(&run, "adds").attempts[..1]) {
                let trace = attempt.attachment("trace").unwrap_or_else(|| panic!("{case}: {attempt:#?}"));
                assert!(read_attachment(trace).unwrap().starts_with(b"PK"), "{case}");
            }
        }
    }
}

#[test]
fn one_run_in_every_format_counts_once_from_the_blobs() {
    for version in VERSIONS {
        let run = read_recorded(version, "*");
        assert_complete(&run, SHOP);
        assert_eq!(run.warnings, [""; 0]);
        assert!(run.shards.iter().all(|shard| shard.name.ends_with(".zip")), "{:?}", run.shards);
    }
}

#[test]
fn a_report_from_merge_reports_counts_once_beside_its_shards() {
    let project = Project::with_playwright();
    for shard in [1, 2] {
        project.write(&format!("blobs/report-{shard}.zip"), recorded_blob(shard));
        project.write(&format!("json/{shard}.json"), recorded(&format!("shard-{shard}/results.json")));
    }
    let mut merge = crate::support::binary::isolated(project.path("node_modules/.bin/playwright"), &project.root);
    merge
        .args(["merge-reports", "--reporter=html", "blobs"])
        .env("PLAYWRIGHT_HTML_OPEN", "never")
        .finish()
        .expect_code(0);
    for shards in ["blobs/*.zip", "json"] {
        assert_complete(&read(&project, &["playwright-report", shards]), SHOP);
    }
    assert_gap(&read(&project, &["playwright-report", "json/1.json"]), "Shard 2 of 2 is missing");
}

#[test]
fn tests_that_never_ran_and_the_chosen_projects_are_known() {
    let project = Project::with_playwright();
    project.write(
        "playwright.config.js",
        "module.exports = { workers: 1, reporter: [['blob'], ['json', { outputFile: 'results.json' }], ['html', { open: 'never' }]],
          projects: [{ name: 'setup', testMatch: 'a.spec.js' }, { name: 'main', testMatch: 'b.spec.js', dependencies: ['setup'] }] };",
    );
    let start = "const { test } = require('@playwright/test');";
    let serial =
        "test.describe.serial('group', () => { test('fails', () => { throw 1; }); test('follows', () => {}); });";
    project.write("a.spec.js", format!("{start} test.skip('declared', () => {{}}); {serial}"));
    project.write("b.spec.js", format!("{start} test('depends', () => {{}});"));
    project.playwright().args(["--project", "main", "--project=setup"]).finish().expect_code(1);
    let chosen = |run: &Run| run.tests[0].suite.playwright.as_ref().unwrap().chosen_projects.clone();
    for places in [&["blob-report"][..], &["results.json"], &["playwright-report"], &[]] {
        let run = read(&project, places);
        assert_eq!((counts(&run), run.never_ran), ([0, 1, 3, 0], 2), "{places:?}");
    }
    assert_eq!(chosen(&read(&project, &["results.json"])).unwrap(), ["main", "setup"]);
    assert_eq!(chosen(&read(&project, &["blob-report"])), None);
    assert_eq!(chosen(&read_recorded("1.66.1", "*/blobs")), Some(Vec::new()));
}

#[test]
fn the_binary_names_a_missing_shard_and_fails() {
    let project = shop_in("");
    project.write("r/report-2.zip", recorded_blob(2));
    let result = report(&project, &["r", "--summary", "summary.md"], 1);
    assert_eq!((&result["complete"], &result["totals"]["failed"]), (&false.into(), &0.into()));
    assert!(project.read("summary.md").contains("Shard 1 of 2 is missing"));
}

#[test]
fn a_downloaded_artifact_is_read_with_its_attachments() {
    let project = shop_in("");
    project.write("r/blobs.zip", zipped(&[("deep/report-1.zip", &recorded_blob(1)), ("notes.txt", b"hello")]));
    let trace = recorded("shard-2/cart-cart-syncs-desktop/trace.zip");
    let json = recorded("shard-2/results.json");
    project.write("r/json.zip", zipped(&[("results.json", &json), ("cart-cart-syncs-desktop/trace.zip", &trace)]));
    let run = read(&project, &["r"]);
    assert_complete(&run, SHOP);
    assert_eq!(read_attachment(titled(&run, "syncs").attempts[0].attachment("trace").unwrap()).unwrap(), trace);
    let context = titled(&run, "totals").attempts[0].attachment("error-context").unwrap();
    std::thread::scope(|threads| {
        for _ in 0..8 {
            threads.spawn(|| assert!(String::from_utf8(read_attachment(context).unwrap()).unwrap().contains("totals")));
        }
    });
}

#[test]
fn damaged_reports_keep_what_came_before_the_damage() {
    let project = shop_in("");
    let (blob, json, page) = (recorded_blob(1), recorded("shard-1/results.json"), recorded("shard-1/html/index.html"));
    let ships = memchr::memmem::find(&json, b"\"ships\"").unwrap();
    project.write("blob/report-1.zip", &blob[..blob.len() - 40]).write("json/results.json", &json[..ships]);
    project.write("html/index.html", &page[..page.len() - 200]).write("rest/report-2.zip", recorded_blob(2));
    for (folder, expected) in [("blob", SHOP), ("json", [2, 1, 0, 1])] {
        let run = read(&project, &[folder, "rest"]);
        assert_eq!(counts(&run), expected, "{folder}");
        assert_gap(&run, "cut off");
    }
    assert_gap(&read(&project, &["html"]), "cut off");
}

#[test]
fn an_interrupted_run_is_incomplete_and_a_newer_format_is_a_warning() {
    let with_second = |edit: fn(String) -> String| {
        read(shop_in("").write("r/1.zip", recorded_blob(1)).write("r/2.zip", edited_blob(2, edit)), &["r"])
    };
    let interrupted =
        |events: String| events.replace(r#"{"result":{"status":"passed""#, r#"{"result":{"status":"interrupted""#);
    assert_gap(&with_second(interrupted), "r/2.zip was interrupted");

    let run = with_second(|events| {
        events.replacen("\"version\":2", "\"version\":3", 1) + "{\"method\":\"onNew\",\"params\":[1]}\n"
    });
    assert_complete(&run, SHOP);
    assert!(run.warnings[0].contains("blob format 3"), "{:?}", run.warnings);
}

#[test]
fn live_runs_show_global_errors_repeats_filters_and_odd_endings() {
    let project = Project::with_playwright();
    let reporters = "reporter: [['blob'], ['json', { outputFile: 'results.json' }], ['html', { open: 'never' }], ['junit', { outputFile: 'junit.xml', includeRetries: true }]]";
    project.write(
        "playwright.config.js",
        format!(
            "module.exports = {{ {reporters}, workers: 1, webServer: {{ command: 'exit 3', port: {} }} }};",
            crate::support::project::free_port()
        ),
    );
    project.write(
        "a.spec.js",
        r"const { test } = require('@playwright/test');
        test('half a pair', () => { throw new Error('cut \ud83d here'); });
        test('was fixed', () => { test.fail(); });
        test('hangs', () => { test.setTimeout(50); return new Promise(() => {}); });
        test('passes', () => {});
        test('left out', () => {});",
    );
    project.playwright().finish().expect_code(1);
    for place in ["blob-report", "results.json", "playwright-report"] {
        assert_gap(&read(&project, &[place]), "Process from config.webServer");
    }

    project.write("playwright.config.js", format!("module.exports = {{ {reporters}, workers: 1 }};"));
    project.playwright().args(["--repeat-each=2", "--grep-invert", "left out"]).finish().expect_code(1);
    for places in [&["blob-report"][..], &["results.json"], &["playwright-report"], &["junit.xml"], &[]] {
        let run = read(&project, places);
        assert_complete(&run, [2, 6, 0, 0]);
        assert!(titled(&run, "half a pair").attempts[0].errors[0].message.contains("cut \u{FFFD}"), "{places:?}");
        assert_eq!(
            titled(&run, "was fixed").attempts[0].errors[0].message,
            "Expected to fail, but passed.",
            "{places:?}"
        );
        assert_eq!(titled(&run, "hangs").attempts[0].status, AttemptStatus::TimedOut, "{places:?}");
        assert!(run.tests.iter().all(|test| test.suite.leg.is_none()), "{places:?}");
    }
    assert_eq!(read(&project, &[]).filter.as_deref(), Some("--grep-invert"));

    // A later run under one reporter leaves the others' files behind.
    project.write("a.spec.js", "for (const title of ['half a pair', 'was fixed', 'hangs', 'passes']) require('@playwright/test').test(title, () => {});");
    project.playwright().arg("--reporter=blob").finish().expect_code(0);
    let run = read(&project, &[]);
    assert_complete(&run, [4, 0, 0, 0]);
    assert_eq!(run.warnings.len(), 3, "{:?}", run.warnings);
}
