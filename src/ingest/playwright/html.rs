//! The HTML report: `index.html` ends in a zip of JSON files, and the attachments lie in `data/`.

use std::io::{BufRead, Read, Write};
use std::sync::Arc;

use anyhow::{Context, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rayon::prelude::*;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::recording::{Group, RecordedTest, Recording};
use super::wire::{Execution, Position, Status, Thrown};
use crate::ingest::archive::Archive;
use crate::ingest::checkout::Checkout;
use crate::ingest::paths::normalize;
use crate::ingest::place::Place;
use crate::ingest::report::{Format, Report, milliseconds};
use crate::text::JsString;

const DATA_URL: &[u8] = b"data:application/zip;base64,";

pub fn is_report(start: &str) -> bool {
    start.contains("<title>Playwright Test Report</title>")
}

pub fn read(page: &mut dyn BufRead, place: &Place, checkout: &Checkout) -> Option<Report> {
    let mut report = Report::new(&place.name, Format::Html);
    let mut recording = Recording::default();
    if let Err(error) = read_data(page, &mut report, &mut recording) {
        report.damaged(error);
    }
    recording.fill(&mut report, checkout, &|path| place.attachment(path, checkout.workspace));
    Some(report)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Index {
    files: Vec<TestFile>,
    start_time: Option<f64>,
    duration: Option<f64>,
    #[serde(default)]
    errors: Vec<Box<RawValue>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TestFile {
    file_id: String,
    file_name: String,
}

#[derive(Deserialize)]
struct Details {
    tests: Vec<Test>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Test {
    title: JsString,
    project_name: JsString,
    location: Position,
    path: Vec<JsString>,
    outcome: String,
    repeat_each_index: u32,
    annotations: Vec<Annotation>,
    results: Box<[Execution]>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Annotation {
    #[serde(rename = "type")]
    kind: JsString,
}

impl Test {
    /// The report keeps only the outcome, which implies what was expected.
    fn expected(&self) -> Status {
        match (self.outcome.as_str(), self.results.last().map(|last| last.status)) {
            ("expected" | "flaky", Some(last)) => last,
            ("unexpected", Some(Status::Passed)) => Status::Failed,
            ("skipped", Some(_)) if self.annotations.iter().any(|note| matches!(&*note.kind, "skip" | "fixme")) => {
                Status::Skipped
            }
            _ => Status::Passed,
        }
    }
}

fn read_data(page: &mut dyn Read, report: &mut Report, recording: &mut Recording) -> Result<()> {
    let data = embedded_archive(page)?;
    let mut index: Index = entry(&data, "report.json")?;
    report.started_ms = index.start_time.map(|time| time as i64);
    report.duration_ms = milliseconds(index.duration.unwrap_or_default()).into();
    recording.errors = index.errors.iter().map(|raw| Thrown::parse(raw)).collect();
    index.files.sort_by(|left, right| left.file_name.cmp(&right.file_name));
    // One report often holds the whole run, so its files are unpacked on every core.
    let details: Vec<Result<Details>> =
        index.files.par_iter().map(|file| entry(&data, &format!("{}.json", file.file_id))).collect();
    for (TestFile { file_name, .. }, details) in index.files.iter().zip(details) {
        let file = normalize(file_name);
        for test in details?.tests {
            let expected = Some(test.expected());
            let titles = test.path.into_iter().map(|title| title.0).collect();
            let group = recording.share(Group { file: file.clone(), titles, project: test.project_name.0 });
            recording.tests.push(RecordedTest {
                group,
                title: test.title.0,
                line: if test.location.file == file { test.location.line } else { 0 },
                repeat: test.repeat_each_index,
                expected,
                executions: test.results.into_iter().map(|result| (result, String::new())).collect(),
            });
        }
    }
    Ok(())
}

fn embedded_archive(page: &mut dyn Read) -> Result<Arc<Archive>> {
    let mut bytes = Vec::new();
    page.read_to_end(&mut bytes)?;
    let encoded = &bytes[memchr::memmem::rfind(&bytes, DATA_URL).context("it is cut off")? + DATA_URL.len()..];
    let encoded = &encoded[..memchr::memchr2(b'<', b'"', encoded).context("it is cut off")?];
    let mut file = tempfile::tempfile()?;
    file.write_all(&BASE64_STANDARD.decode(encoded.trim_ascii())?)?;
    Archive::open(file, None)
}

fn entry<T: DeserializeOwned>(data: &Archive, name: &str) -> Result<T> {
    Ok(serde_json::from_slice(&data.bytes(name)?)?)
}
