//! What a template sees. `docs/outputs.md` lists these fields.

use itertools::Itertools;
use serde::Serialize;

use crate::model::Category;
use crate::render::json;
use crate::render::verdict::{Group, Verdict};

#[derive(Serialize)]
pub struct RunView {
    pub verdict: Verdict,
    pub totals: json::Totals,
    pub run_url: Option<String>,
    pub gaps: Vec<String>,
    pub builds: Vec<BuildView>,
    pub deliveries: Vec<DeliveryView>,
    /// What testmend itself failed to do.
    #[serde(skip)]
    pub errors: Vec<String>,
    /// The `errors`, why something was not published, and limits that were reached.
    pub withheld: Vec<String>,
    pub sections: Vec<Section>,
    pub recovered: Vec<String>,
    pub notes: Vec<String>,
    pub spend: Option<String>,
    pub shards: Vec<Timing>,
    pub slowest: Vec<Timing>,
    /// What did not fit, in words.
    pub dropped: Option<String>,
}

#[derive(Serialize)]
pub struct Section {
    pub group: Group,
    pub heading: &'static str,
    /// The tests of all its issues, shown or not.
    pub tests: usize,
    pub issues: Vec<IssueView>,
    /// The issues that get only a line.
    pub brief: Vec<IssueLine>,
}

#[derive(Serialize)]
pub struct IssueLine {
    pub id: String,
    pub title: String,
    pub category: Category,
    pub label: &'static str,
    pub status: &'static str,
    /// Why there is no fix, or why it is held.
    pub reason: Option<String>,
    pub place: Option<Place>,
    /// The first test, and how many others there are.
    pub tests_label: String,
}

impl IssueLine {
    pub fn status_and_reason(&self) -> String {
        [self.status].into_iter().chain(self.reason.as_deref()).join(": ")
    }
}

#[derive(Serialize)]
pub struct IssueView {
    #[serde(flatten)]
    pub line: IssueLine,
    pub confidence: u8,
    pub kind: &'static str,
    pub trend: Option<String>,
    pub facts: Vec<String>,
    pub tests: Vec<String>,
    pub error: Option<String>,
    pub command: Option<String>,
    pub candidates: Vec<String>,
    pub transcript: Option<String>,
    /// From the page to the transcript, where both are files on this machine.
    pub transcript_url: Option<String>,
    /// A fix that several issues share stands under the first.
    pub fixes: Vec<FixView>,
    pub shared_fixes: Vec<Place>,
}

#[derive(Serialize)]
pub struct FixView {
    pub id: String,
    pub is_revision: bool,
    pub place: Place,
    pub diff: String,
    /// None for a model's fix, where no element was scored.
    pub score: Option<u8>,
    pub evidence: &'static str,
    pub facts: Vec<String>,
    pub changed_expectations: Vec<String>,
    pub model: Option<String>,
    pub is_verified: bool,
    pub verification: String,
    pub command: Option<String>,
    pub tests: Vec<String>,
}

#[derive(Serialize)]
pub struct Place {
    pub label: String,
    pub file: String,
    pub line: u32,
    pub url: Option<String>,
}

#[derive(Serialize)]
pub struct BuildView {
    pub name: String,
    pub url: Option<String>,
    pub log: String,
    pub outside_cause: Option<String>,
}

#[derive(Serialize)]
pub struct DeliveryView {
    pub summary: String,
    pub url: Option<String>,
    pub is_request: bool,
}

#[derive(Serialize)]
pub struct Timing {
    pub name: String,
    pub tests: usize,
    pub time: String,
    /// Of the longest, in percent.
    pub share: u64,
}
