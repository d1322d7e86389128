//! The JSON shapes that Playwright's formats share. Unknown fields are ignored and absent ones are empty.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::text::JsString;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Config {
    pub root_dir: Option<String>,
    pub config_file: Option<String>,
    pub version: Option<String>,
    pub shard: Option<ShardNumber>,
    pub argv: Vec<JsString>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct ShardNumber {
    pub current: u32,
    pub total: u32,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Position {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Status {
    Passed,
    Skipped,
    TimedOut,
    Interrupted,
    /// Also any status that a later version adds, which must not count as a pass.
    #[default]
    #[serde(other)]
    Failed,
}

/// One attempt.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Execution {
    pub id: String,
    pub status: Status,
    pub duration: f64,
    /// Objects, or strings in older HTML reports.
    pub errors: Vec<Box<RawValue>>,
    pub attachments: Vec<Attached>,
    pub stdout: Vec<Chunk>,
    pub stderr: Vec<Chunk>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Chunk {
    pub text: JsString,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Attached {
    pub name: JsString,
    pub content_type: JsString,
    pub path: Option<JsString>,
    /// A blob's inline content.
    pub base64: Option<String>,
    /// Inline content: base64 in a JSON report, text in an HTML report.
    pub body: Option<JsString>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Thrown {
    pub message: Option<JsString>,
    /// What was thrown, where it was no `Error`.
    pub value: Option<JsString>,
    pub stack: Option<JsString>,
    pub location: Option<Position>,
}

impl Thrown {
    pub fn parse(raw: &RawValue) -> Self {
        serde_json::from_str(raw.get()).unwrap_or_else(|_| {
            let message = serde_json::from_str(raw.get()).unwrap_or_else(|_| JsString(raw.get().to_owned()));
            Self { message: Some(message), ..Self::default() }
        })
    }

    pub fn text(&self) -> &str {
        self.message.as_deref().or(self.value.as_deref()).unwrap_or_default()
    }
}
