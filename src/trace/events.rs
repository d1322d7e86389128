//! The lines of a `.trace` file. One shape serves all versions, since they differ only in which fields they have.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::action::{Action, Expectation, Recording};
use super::json::{field, text_field};
use crate::locator::Locator;
use crate::model::Location;
use crate::text::{JsString, clean};

type Raw<'a> = Option<&'a RawValue>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Event<'a> {
    #[serde(rename = "type")]
    pub kind: &'a str,
    pub call_id: &'a str,
    pub step_id: Option<String>,
    pub parent_id: Option<&'a str>,
    pub page_id: Option<&'a str>,
    pub class: &'a str,
    pub method: &'a str,
    pub title: Option<JsString>,
    pub api_name: Option<JsString>,
    pub start_time: f64,
    pub end_time: Option<f64>,
    pub wall_time: f64,
    #[serde(alias = "timestamp")]
    pub time: f64,
    #[serde(borrow)]
    pub params: Raw<'a>,
    pub result: Raw<'a>,
    pub error: Raw<'a>,
    pub stack: Raw<'a>,
    #[serde(alias = "text")]
    pub message: Option<JsString>,
    pub message_type: &'a str,
    pub snapshot: Option<SnapshotEvent<'a>>,
    pub point: Option<Rectangle>,
    #[serde(rename = "box")]
    pub input_box: Option<Rectangle>,
    pub file: Option<String>,
    pub sha1: Option<String>,
    pub version: Option<u32>,
    pub options: Raw<'a>,
    pub test_id_attribute_name: Option<String>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub(super) struct Rectangle {
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct SnapshotEvent<'a> {
    pub call_id: &'a str,
    /// `before`, `action` or `after`. Before version 9 it is the start of a name such as `input@call@7`.
    #[serde(alias = "snapshotName")]
    pub phase: &'a str,
    pub page_id: &'a str,
    pub frame_id: &'a str,
    pub frame_url: JsString,
    pub doctype: Option<JsString>,
    pub html: Raw<'a>,
    pub viewport: Rectangle,
    pub timestamp: f64,
    pub resource_overrides: Vec<Override>,
    pub is_main_frame: bool,
}

/// A style sheet that a script has changed.
#[derive(Deserialize)]
pub(super) struct Override {
    pub url: String,
    pub file: Option<String>,
    pub sha1: Option<String>,
    /// How many snapshots back its text is named.
    #[serde(rename = "ref")]
    pub back: Option<usize>,
}

/// The name of a resource in the archive. Before version 9, events give only its hash.
pub(super) fn entry_name(file: &Option<String>, sha1: &Option<String>) -> Option<String> {
    file.clone().or_else(|| sha1.as_ref().map(|sha1| format!("resources/{sha1}")))
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ContextOptions {
    pub color_scheme: String,
    pub reduced_motion: String,
    pub has_touch: bool,
    pub device_scale_factor: Option<f32>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Params<'a> {
    /// `dragTo` calls its own locator the source.
    #[serde(borrow, alias = "source")]
    pub selector: Raw<'a>,
    expression: Raw<'a>,
    is_not: Raw<'a>,
    expected_number: Raw<'a>,
    state: Raw<'a>,
    value: Raw<'a>,
    text: Raw<'a>,
    url: Raw<'a>,
    pub error: Raw<'a>,
}

impl Event<'_> {
    /// Before version 7, a call and the runner's step for it share only their name and their time.
    pub fn step_key(&self, own_id: Option<&str>, version: u32) -> String {
        match version {
            ..7 => format!("{}@{}", self.api_name.as_ref().map_or("", |name| &name.0), self.wall_time),
            _ => own_id.unwrap_or(self.call_id).to_owned(),
        }
    }

    /// The action that a `before` event starts.
    pub fn action(&self, params: &Params, version: u32) -> Action {
        let expectation = (self.method == "expect").then(|| Expectation {
            expression: text_field(params.expression).unwrap_or_default(),
            negated: field(params.is_not).unwrap_or(false),
            expected_number: field(params.expected_number),
        });
        let is_of_page =
            |expectation: &Expectation| matches!(&*expectation.expression, "to.have.title" | "to.have.url");
        // Some versions assert on the page through the selector `:root`.
        let is_on_element = self.class == "Frame" && !expectation.as_ref().is_some_and(is_of_page);
        let selector = text_field(params.selector).filter(|_| is_on_element);
        Action {
            method: self.method.to_owned(),
            locator: selector.as_ref().and_then(|selector| Locator::from_selector(selector).ok()),
            wait_state: (self.method == "waitForSelector")
                .then(|| text_field(params.state).unwrap_or("visible".into())),
            typed: match self.method {
                "fill" => text_field(params.value),
                "type" | "keyboardType" | "keyboardInsertText" => text_field(params.text),
                _ => None,
            },
            url: text_field(params.url).filter(|_| self.method == "goto"),
            start_ms: self.start_time,
            stack: self.locations(),
            expectation,
            recording: Recording {
                call_id: self.call_id.to_owned(),
                step_id: self.step_key(self.step_id.as_deref(), version),
                page_id: self.page_id.map(str::to_owned),
                has_target: selector.is_some() || self.class == "ElementHandle",
                ..Recording::default()
            },
            ..Action::default()
        }
    }

    pub fn locations(&self) -> Vec<Location> {
        field(self.stack).unwrap_or_default()
    }

    /// What an assertion found, in versions where a failed one is not an error of the call.
    pub fn matched(&self) -> Option<bool> {
        #[derive(Deserialize)]
        struct Outcome {
            matches: bool,
        }
        field::<Outcome>(self.result).map(|outcome| outcome.matches)
    }
}

/// The message of a serialised error, without colours. A page may also throw a plain value.
pub(super) fn error_message(raw: Raw) -> Option<String> {
    #[derive(Deserialize)]
    struct Thrown<'a> {
        message: Option<JsString>,
        #[serde(borrow)]
        error: Raw<'a>,
        value: Raw<'a>,
    }
    let Thrown { message, error, value } = field(raw)?;
    let inner = || field::<Thrown>(error)?.message.map(|message| message.0);
    let message = message.map(|message| message.0).or_else(inner).or_else(|| Some(value?.get().to_owned()))?;
    Some(clean(&message).into_owned())
}
