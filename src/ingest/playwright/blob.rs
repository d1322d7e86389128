//! The blob report: one reporter event a line.

use std::io::BufRead;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::recording::{Finder, Group, RecordedTest, Recording};
use super::wire::{Attached, Config, Execution, Position, ShardNumber, Status, Thrown};
use crate::ingest::checkout::Checkout;
use crate::ingest::limits;
use crate::ingest::paths::normalize;
use crate::ingest::place::Place;
use crate::ingest::report::{Format, Report, milliseconds};
use crate::text::JsString;

const NEWEST_VERSION: u32 = 2;

pub fn is_events(start: &str) -> bool {
    start.starts_with(r#"{"method":"onBlobReportMetadata""#)
}

/// Reads the events of a blob that was unzipped.
pub fn read_unpacked(events: &mut dyn BufRead, place: &Place, checkout: &Checkout) -> Option<Report> {
    Some(read(events, place, checkout, &|path| place.attachment(path, checkout.workspace)))
}

pub fn read(events: &mut dyn BufRead, place: &Place, checkout: &Checkout, find: Finder) -> Report {
    let mut replay = Replay { report: Report::new(&place.name, Format::Blob), ..Replay::default() };
    if let Err(error) = replay.all(events) {
        replay.report.damaged(error);
        // The result of these may lie behind the damage.
        replay.recording.tests.retain(|test| !test.executions.is_empty());
    }
    replay.recording.config.shard = replay.recording.config.shard.or(replay.shard);
    replay.recording.fill(&mut replay.report, checkout, find);
    replay.report
}

#[derive(Deserialize)]
struct Event<'a> {
    method: &'a str,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

/// The parameters of every event that matters.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Parameters {
    version: u32,
    shard: Option<ShardNumber>,
    config: Config,
    project: Entry,
    test: Ended,
    result: Execution,
    result_id: Option<String>,
    attachments: Vec<Attached>,
    data: JsString,
    is_base64: bool,
    error: Thrown,
}

/// A project, suite or test. Version 1 lists `suites` and `tests` apart.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    name: JsString,
    title: JsString,
    test_id: Option<String>,
    location: Option<Position>,
    repeat_each_index: u32,
    entries: Vec<Entry>,
    suites: Vec<Entry>,
    tests: Vec<Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Ended {
    test_id: String,
    expected_status: Option<Status>,
}

#[derive(Deserialize)]
struct End {
    result: RunResult,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RunResult {
    status: String,
    start_time: Option<f64>,
    duration: f64,
}

#[derive(Default)]
struct Replay {
    report: Report,
    recording: Recording,
    shard: Option<ShardNumber>,
    positions: FxHashMap<String, usize>,
    /// The attachments and log of each attempt that has not ended.
    running: FxHashMap<String, (Vec<Attached>, String)>,
    ending: Option<String>,
}

impl Replay {
    fn all(&mut self, events: &mut dyn BufRead) -> Result<()> {
        let mut line = Vec::new();
        let mut first_error = None;
        for number in 1.. {
            line.clear();
            if events.read_until(b'\n', &mut line)? == 0 {
                break;
            }
            // Steps are most of a blob, and the trace tells them better.
            let is_unneeded = [&br#"{"method":"onStep"#[..], br#"{"method":"onTestBegin""#]
                .iter()
                .any(|start| line.starts_with(start));
            if !is_unneeded && !line.trim_ascii().is_empty() {
                let failure = self.event(&line).with_context(|| format!("event {number} is damaged")).err();
                first_error = first_error.or(failure);
            }
        }
        first_error.map_or(Ok(()), Err)?;
        let ending = self.ending.as_deref().context("it is cut off")?;
        let has_failure =
            |test: &RecordedTest| test.executions.iter().any(|(run, _)| Some(run.status) != test.expected);
        self.recording.stopped = match ending {
            "interrupted" => Some("was interrupted"),
            "timedout" => Some("reached its global time-out"),
            "failed" if self.recording.errors.is_empty() && !self.recording.tests.iter().any(has_failure) => {
                Some("failed although no test did")
            }
            _ => None,
        };
        Ok(())
    }

    fn event(&mut self, line: &[u8]) -> Result<()> {
        let Event { method, params } = serde_json::from_slice(line)?;
        let params = params.map_or("{}", RawValue::get);
        let parameters = || serde_json::from_str::<Parameters>(params);
        match method {
            "onBlobReportMetadata" => {
                let Parameters { version, shard, .. } = parameters()?;
                self.shard = shard;
                if version > NEWEST_VERSION {
                    self.report.warnings.push(format!(
                        "{} has blob format {version}, and was read as format {NEWEST_VERSION}. Update testmend.",
                        self.report.name
                    ));
                }
            }
            "onConfigure" => self.recording.config = parameters()?.config,
            "onProject" => {
                let project = parameters()?.project;
                for file in project.suites {
                    let group =
                        Group { file: normalize(&file.title), titles: Vec::new(), project: project.name.0.clone() };
                    self.declare(file, Arc::new(group));
                }
            }
            "onAttach" | "onStdIO" => {
                let Parameters { result_id: Some(id), attachments, data, is_base64, .. } = parameters()? else {
                    return Ok(());
                };
                let (attached, log) = self.running.entry(id).or_default();
                attached.extend(attachments);
                if is_base64 {
                    limits::append(log, &String::from_utf8_lossy(&BASE64_STANDARD.decode(&*data)?));
                } else {
                    limits::append(log, &data);
                }
            }
            "onTestEnd" => {
                let Parameters { test: ended, mut result, .. } = parameters()?;
                let position = self.positions.get(&ended.test_id).context("it ends a test that was never listed")?;
                let (attached, log) = self.running.remove(&result.id).unwrap_or_default();
                result.attachments.extend(attached);
                let test = &mut self.recording.tests[*position];
                let is_plain_pass = result.status == Status::Passed && test.executions.is_empty();
                test.expected = ended.expected_status;
                test.executions.reserve_exact(1);
                test.executions.push((result, if is_plain_pass { String::new() } else { limits::log(&log) }));
            }
            "onError" => self.recording.errors.push(parameters()?.error),
            "onEnd" => {
                let End { result } = serde_json::from_str(params)?;
                ensure!(!result.status.is_empty(), "the run has no status");
                self.report.started_ms = result.start_time.map(|time| time as i64);
                self.report.duration_ms = milliseconds(result.duration).into();
                self.ending = Some(result.status);
            }
            _ => {}
        }
        Ok(())
    }

    fn declare(&mut self, suite: Entry, group: Arc<Group>) {
        for mut entry in suite.entries.into_iter().chain(suite.tests).chain(suite.suites) {
            let title = std::mem::take(&mut entry.title.0);
            let Some(id) = entry.test_id.take() else {
                let mut inner = Group::clone(&group);
                inner.titles.push(title);
                self.declare(entry, Arc::new(inner));
                continue;
            };
            self.positions.insert(id, self.recording.tests.len());
            // A helper in another file may declare the test; its line there says nothing about this file.
            let line = entry
                .location
                .filter(|at| at.file == group.file || normalize(&at.file) == group.file)
                .map_or(0, |at| at.line);
            let repeat = entry.repeat_each_index;
            self.recording.tests.push(RecordedTest {
                group: group.clone(),
                title,
                line,
                repeat,
                ..RecordedTest::default()
            });
        }
    }
}
