//! Reads a trace's event logs.

use std::sync::OnceLock;

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::action::{Action, Moment};
use super::archive::Archive;
use super::events::{ContextOptions, Event, Params, SnapshotEvent, entry_name, error_message};
use super::failure::{Step, TestLog};
use super::json::{field, lines, text_field};
use super::network::Exchange;
use super::screenshot::Screenshot;
use super::snapshot::Snapshot;
use crate::locator::test_id_attribute_of;
use crate::model::{Location, Signal};
use crate::page::Device;
use crate::text::clean;

/// The most that a trace's event logs may unpack to, together.
pub(super) const MAX_LOG_BYTES: u64 = 512 << 20;
/// The most that a style sheet or a picture may unpack to.
pub(super) const MAX_RESOURCE_BYTES: u64 = 32 << 20;
const MAX_ID_BYTES: usize = 128;
/// The test runner's log in Playwright 1.40 names no version.
const OLDEST_VERSION: u32 = 6;
/// Half the side of the box drawn round a click whose target has no recorded box.
const POINT_RADIUS: f32 = 14.0;

/// One attempt of one test, with all its browser contexts and pages.
pub struct Trace {
    pub(super) archive: Archive,
    /// The text of each browser context's log, which snapshots point into.
    pub(super) logs: Vec<String>,
    pub(super) actions: Vec<Action>,
    pub(super) snapshots: Vec<Snapshot>,
    /// For each frame's id, the indices of its snapshots in order.
    pub(super) frames: FxHashMap<String, Vec<usize>>,
    pub(super) screenshots: Vec<Screenshot>,
    pub(super) page_signals: Vec<(f64, Signal)>,
    pub(super) test: TestLog,
    pub(super) network: OnceLock<Vec<Exchange>>,
    pub(super) style_media: OnceLock<FxHashMap<String, String>>,
    pub(super) test_id_attributes: String,
}

impl Trace {
    pub fn read(zip_bytes: Vec<u8>) -> Result<Self> {
        let mut trace = Self {
            archive: Archive::new(zip_bytes)?,
            logs: Vec::new(),
            actions: Vec::new(),
            snapshots: Vec::new(),
            frames: FxHashMap::default(),
            screenshots: Vec::new(),
            page_signals: Vec::new(),
            test: TestLog::default(),
            network: OnceLock::new(),
            style_media: OnceLock::new(),
            test_id_attributes: "data-testid".to_owned(),
        };
        let names = trace.archive.names_ending(".trace");
        ensure!(!names.is_empty(), "the zip file is not a Playwright trace: it holds no .trace file");
        let mut budget = MAX_LOG_BYTES;
        for name in names {
            let log = trace.archive.text(&name, &mut budget)?;
            if name == "test.trace" {
                trace.read_test_log(&log);
                continue;
            }
            let first_action = trace.actions.len();
            trace.read_browser_log(&log);
            trace.logs.push(log);
            if trace.actions.len() > first_action
                && let Ok(stacks) = trace.archive.text(&name.replace(".trace", ".stacks"), &mut budget)
            {
                add_stacks(&mut trace.actions[first_action..], &stacks);
            }
        }
        trace.actions.sort_by(|one, other| one.start_ms.total_cmp(&other.start_ms));
        let mut page_id = None;
        for (index, action) in trace.actions.iter_mut().enumerate() {
            action.index = index;
            // From version 9 a call names its page only through its snapshots, which it may lack.
            page_id = action.recording.page_id.take().filter(|id| id.len() <= MAX_ID_BYTES).or(page_id);
            action.recording.page_id = page_id.clone();
        }
        trace.test.complete(&mut trace.actions);
        Ok(trace)
    }

    /// In the order in which they started.
    pub fn actions(&self) -> &[Action] {
        &self.actions
    }

    fn read_test_log(&mut self, log: &str) {
        let mut version = OLDEST_VERSION;
        let mut open = FxHashMap::default();
        let test = &mut self.test;
        for event in lines::<Event>(log) {
            match event.kind {
                "context-options" => version = event.version.unwrap_or(version),
                "before" => {
                    let title = event.title.as_ref().or(event.api_name.as_ref()).map_or("", |title| &title.0);
                    if event.parent_id.is_none() && title == "After Hooks" {
                        test.end_ms.get_or_insert(event.start_time);
                    }
                    open.insert(event.call_id, test.steps.len());
                    test.steps.push(Step {
                        id: event.step_key(None, version),
                        is_soft: title.starts_with("expect.soft"),
                        is_outermost: event.parent_id.is_none(),
                        start_ms: event.start_time,
                        stack: event.locations(),
                        error: None,
                    });
                }
                "after" => {
                    if let Some(step) = open.remove(event.call_id) {
                        test.steps[step].error = error_message(event.error);
                    }
                }
                "error" => {
                    let message = event.message.as_ref().map(|message| clean(&message.0).into_owned());
                    test.errors.push((message.unwrap_or_default(), event.locations().into_iter().next()));
                }
                _ => {}
            }
        }
        if version == OLDEST_VERSION && test.errors.is_empty() {
            test.infer_errors();
        }
    }

    fn read_browser_log(&mut self, log: &str) {
        let (mut version, mut device) = (OLDEST_VERSION, Device::default());
        let mut calls = FxHashMap::<&str, usize>::default();
        for event in lines::<Event>(log) {
            let call = calls.get(event.snapshot.as_ref().map_or(event.call_id, |snapshot| snapshot.call_id)).copied();
            let action = call.map(|call| &mut self.actions[call]);
            match (event.kind, action) {
                ("context-options", _) => {
                    version = event.version.unwrap_or(version);
                    let options: ContextOptions = field(event.options).unwrap_or_default();
                    device.has_touch = options.has_touch;
                    device.pixel_ratio = options.device_scale_factor.unwrap_or(1.0);
                    device.prefers_dark = options.color_scheme == "dark";
                    device.prefers_reduced_motion = options.reduced_motion == "reduce";
                    // A context that was never told of a custom attribute must not undo it.
                    if let Some(names) = event.test_id_attribute_name.filter(|names| names != "data-testid") {
                        self.test_id_attributes = names;
                    }
                }
                ("before", _) => {
                    let params: Params = field(event.params).unwrap_or_default();
                    if let Some(names) = text_field(params.selector).as_deref().and_then(test_id_attribute_of) {
                        self.test_id_attributes = names.to_owned();
                    }
                    calls.insert(event.call_id, self.actions.len());
                    self.actions.push(event.action(&params, version));
                }
                ("input", Some(action)) => {
                    let around = event
                        .point
                        .map(|at| [at.x - POINT_RADIUS, at.y - POINT_RADIUS, 2.0 * POINT_RADIUS, 2.0 * POINT_RADIUS]);
                    let input_box = event.input_box.map(|own| [own.x, own.y, own.width, own.height]).or(around);
                    action.recording.input_box = action.recording.input_box.or(input_box);
                }
                ("log", Some(action)) => action.log.extend(event.message.map(|line| clean(&line.0).into_owned())),
                ("after", Some(action)) => {
                    action.end_ms = event.end_time;
                    let missed =
                        action.expectation.as_ref().is_some_and(|wanted| event.matched() == Some(wanted.negated));
                    action.error = error_message(event.error).or_else(|| missed.then(|| "Expect failed".to_owned()));
                }
                ("frame-snapshot", _) => {
                    event.snapshot.into_iter().for_each(|found| self.add_snapshot(found, log, call, device))
                }
                ("screencast-frame", _) => self.screenshots.extend(entry_name(&event.file, &event.sha1).map(|entry| {
                    Screenshot { page_id: event.page_id.unwrap_or_default().to_owned(), time_ms: event.time, entry }
                })),
                // The network log tells of failed requests, and with their addresses.
                ("console", _) if event.message_type == "error" => {
                    let message = event.message.filter(|message| !message.0.starts_with("Failed to load resource:"));
                    let signal =
                        message.map(|message| Signal::ConsoleError { message: clean(&message.0).into_owned() });
                    self.page_signals.extend(signal.map(|signal| (event.time, signal)));
                }
                ("event", _) if event.method == "pageError" => {
                    let message = field::<Params>(event.params).and_then(|params| error_message(params.error));
                    self.page_signals.push((event.time, Signal::PageError { message: message.unwrap_or_default() }));
                }
                _ => {}
            }
        }
    }

    fn add_snapshot(&mut self, event: SnapshotEvent, log: &str, call: Option<usize>, device: Device) {
        let html = event.html.map_or(&log[..0], |html| html.get());
        let start = html.as_ptr().addr() - log.as_ptr().addr();
        let index = self.snapshots.len();
        if let Some(action) = call.map(|call| &mut self.actions[call].recording) {
            action.snapshots.push(index);
            action.page_id.get_or_insert_with(|| event.page_id.to_owned());
        }
        let history = self.frames.entry(event.frame_id.to_owned()).or_default();
        history.push(index);
        self.snapshots.push(Snapshot {
            moment: match event.phase.split('@').next() {
                Some("before") => Moment::Before,
                Some("after") => Moment::After,
                _ => Moment::Acting,
            },
            call_id: event.call_id.to_owned(),
            page_id: event.page_id.to_owned(),
            frame_id: event.frame_id.to_owned(),
            place_in_frame: history.len() - 1,
            is_main_frame: event.is_main_frame,
            url: event.frame_url.0,
            has_doctype: event.doctype.is_some(),
            device: Device { width: event.viewport.width, height: event.viewport.height, ..device },
            time_ms: event.timestamp,
            overrides: event.resource_overrides,
            log: self.logs.len(),
            html: start..start + html.len(),
            nodes: OnceLock::new(),
        });
    }
}

/// Gives each action its call stack from a `.stacks` file.
fn add_stacks(actions: &mut [Action], json: &str) {
    /// A file's number, a line, a column and a function's name.
    type Frame = (usize, u32, u32, IgnoredAny);
    #[derive(Deserialize)]
    struct Stacks {
        files: Vec<String>,
        stacks: Vec<(serde_json::Value, Vec<Frame>)>,
    }
    let Ok(Stacks { files, stacks }) = serde_json::from_str(json) else { return };
    // Before version 10, `call@7` is written as 7.
    let call_id = |id: &serde_json::Value| id.as_str().map_or_else(|| format!("call@{id}"), str::to_owned);
    let mut stacks: FxHashMap<String, Vec<Frame>> =
        stacks.into_iter().map(|(id, frames)| (call_id(&id), frames)).collect();
    // Each frame holds a copy of its path.
    let mut budget = MAX_LOG_BYTES;
    let mut file = |number: usize| {
        let path = files.get(number)?;
        budget = budget.checked_sub(path.len() as u64)?;
        Some(path.clone())
    };
    for action in actions {
        if let Some(frames) = stacks.remove(&action.recording.call_id) {
            let location = |(number, line, column, _)| Some(Location { file: file(number)?, line, column });
            action.stack = frames.into_iter().filter_map(location).collect();
        }
    }
}
