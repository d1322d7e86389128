//! Reading and merging reports.

mod finding;
mod junit;
mod limits;
mod merged_file;
mod merging;
mod paths;
mod playwright;
mod producers;
mod properties;

use std::io::{Cursor, Write};

use testmend::model::{Run, TestResult, Workspace};
use zip::write::SimpleFileOptions;

use crate::support::binary::{Finish, fixture};
use crate::support::project::Project;

const NEWEST: &str = "reports/playwright-1.66.1";

/// Passed, failed, skipped and flaky.
type Counts = [usize; 4];

fn read(project: &Project, reports: &[&str]) -> Run {
    read_expecting(project, reports, None)
}

fn read_expecting(project: &Project, reports: &[&str], shards: Option<u32>) -> Run {
    let reports: Vec<_> = reports.iter().map(ToString::to_string).collect();
    testmend::ingest::read(&reports, shards, &Workspace::containing(&project.root).unwrap()).unwrap()
}

fn read_one(name: &str, content: impl AsRef<[u8]>) -> Run {
    read(Project::new().write(name, content), &[name])
}

fn counts(run: &Run) -> Counts {
    let totals = run.totals();
    [totals.passed, totals.failed, totals.skipped, totals.flaky]
}

#[track_caller]
fn assert_complete(run: &Run, expected: Counts) {
    assert_eq!((counts(run), &run.gaps), (expected, &Vec::new()));
}

#[track_caller]
fn assert_gap(run: &Run, words: &str) {
    assert!(matches!(&run.gaps[..], [gap] if gap.contains(words)), "expected one gap with {words:?}: {:?}", run.gaps);
}

/// Runs the binary and answers its JSON result.
fn report(project: &Project, arguments: &[&str], code: i32) -> serde_json::Value {
    let json = project.path("../result.json");
    project.testmend(&["report"]).args(arguments).arg("--json").arg(json).finish().expect_code(code);
    project.json("../result.json")
}

fn titled<'a>(run: &'a Run, title: &str) -> &'a TestResult {
    run.tests.iter().find(|test| &*test.title == title).unwrap_or_else(|| panic!("no {title} in {:#?}", run.tests))
}

/// A suite as Gradle writes it. A name that ends in `!` fails.
fn suite(class: &str, names: &[&str]) -> String {
    let case = |name: &&str| match name.strip_suffix('!') {
        Some(name) => format!(r#"<testcase classname="{class}" name="{name}"><failure message="wrong"/></testcase>"#),
        None => format!(r#"<testcase classname="{class}" name="{name}"/>"#),
    };
    format!("<testsuite name=\"{class}\">\n{}\n</testsuite>\n", names.iter().map(case).collect::<Vec<_>>().join("\n"))
}

fn recorded(relative: &str) -> Vec<u8> {
    std::fs::read(fixture(NEWEST).join(relative)).unwrap()
}

fn recorded_blob(shard: u32) -> Vec<u8> {
    recorded(&format!("shard-{shard}/blobs/report-{shard}.zip"))
}

fn zipped(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in entries {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// A recorded blob, with its events changed and without its attachments.
fn edited_blob(shard: u32, edit: impl Fn(String) -> String) -> Vec<u8> {
    let mut blob = zip::ZipArchive::new(Cursor::new(recorded_blob(shard))).unwrap();
    let events = std::io::read_to_string(blob.by_name("report.jsonl").unwrap()).unwrap();
    zipped(&[("report.jsonl", edit(events).as_bytes())])
}

/// A checkout with the recorded Playwright suite's files below `folder`.
fn shop_in(folder: &str) -> Project {
    let project = Project::new();
    for file in ["playwright.config.js", "tests/cart.spec.js", "tests/till.js"] {
        project.write(&format!("{folder}{file}"), "");
    }
    project
}
