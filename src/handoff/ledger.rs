//! The record of hand-overs.

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::Platform;
use crate::config::HandoffSettings;
use crate::forge::RequestState;
use crate::state::Document;
use crate::text::escape::one_line;

const KEPT_ENTRIES: usize = 500;

/// Every recent hand-over, oldest first.
#[derive(Default, Serialize, Deserialize)]
pub struct Handovers {
    pub(super) entries: Vec<Handover>,
}

impl Document for Handovers {
    const NAME: &'static str = "handovers";
}

/// One failure, and what became of it. Its text is masked.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Handover {
    pub time: Timestamp,
    pub project: String,
    pub platform: Platform,
    pub status: Progress,
    pub repository: Option<String>,
    pub commit: String,
    pub fix_branch: String,
    pub routine_url: Option<String>,
    pub error: Option<String>,
    pub request: Option<FixRequest>,
    /// Tells the invocation that wrote this from one that raced it with the same words in the same instant.
    pub(super) claim: String,
    /// `BuildLog::signature`.
    pub(super) signature: String,
    /// What the webhook has yet to be told.
    pub(super) announcement: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    /// Recorded, with no answer so far. It stays so if the process dies.
    Sending,
    HandedOver,
    /// The routine did not start, and the next run tries again.
    RateLimited,
    Failed,
    /// A fix failed in its turn.
    NeedsPerson,
}

/// The pull or merge request from a fix branch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FixRequest {
    pub number: u64,
    pub state: RequestState,
    pub url: String,
    pub merged_commit: Option<String>,
}

impl Handover {
    /// Whether a routine may have started.
    pub(super) fn was_sent(&self) -> bool {
        matches!(self.status, Progress::Sending | Progress::HandedOver | Progress::Failed)
    }

    pub(super) fn is_younger_than(&self, hours: i64, now: Timestamp) -> bool {
        now.duration_since(self.time) < SignedDuration::from_hours(hours)
    }

    pub(super) fn request_in(&self, state: RequestState) -> Option<&FixRequest> {
        self.request.as_ref().filter(|request| request.state == state)
    }

    /// One line.
    pub fn describe(&self) -> String {
        let status = match self.status {
            Progress::Sending => "sent, with no answer recorded",
            Progress::HandedOver => "handed over",
            Progress::RateLimited => "rate-limited",
            Progress::Failed => "failed",
            Progress::NeedsPerson => "needs a person",
        };
        let request = self.request.as_ref().map(|request| {
            let state = match (request.state, &request.merged_commit) {
                (RequestState::Open, _) => "open".to_owned(),
                (RequestState::Closed, _) => "closed".to_owned(),
                (RequestState::Merged, Some(commit)) => format!("merged as {commit:.7}"),
                (RequestState::Merged, None) => "merged".to_owned(),
            };
            format!("request #{} {state} {}", request.number, request.url)
        });
        let Self { time, project, platform, commit, .. } = self;
        let head = format!("{} {project} ({}) at {commit:.7}: {status}", time.strftime("%F %R UTC"), platform.name());
        one_line(&[&head].into_iter().chain(&self.routine_url).chain(&self.error).chain(&request).join(", "))
    }
}

impl Handovers {
    /// Newest first.
    pub fn newest_first(&self) -> impl Iterator<Item = &Handover> {
        self.entries.iter().rev()
    }

    /// A line each, newest first.
    pub fn describe(&self) -> Vec<String> {
        self.newest_first().map(Handover::describe).collect()
    }

    /// For JSON output, newest first.
    pub fn listing(&self) -> Vec<serde_json::Value> {
        let listed = |entry: &Handover| {
            let Handover { time, project, platform, status, commit, fix_branch, routine_url, error, request, .. } =
                entry;
            serde_json::json!({
                "time": time, "project": project, "platform": platform, "status": status, "commit": commit,
                "fix_branch": fix_branch, "routine_url": routine_url, "error": error, "request": request,
            })
        };
        self.newest_first().map(listed).collect()
    }

    /// How much of the daily cap is left.
    pub fn left(&self, settings: &HandoffSettings) -> String {
        let cap = settings.max_handoffs_per_day as usize;
        let left = cap.saturating_sub(self.sent_today(Timestamp::now()).count());
        format!("{left} of {cap} hand-overs left in 24 hours, at most {} a project", settings.max_handoffs_per_project)
    }

    pub(super) fn sent_today(&self, now: Timestamp) -> impl Iterator<Item = &Handover> {
        self.entries.iter().filter(move |entry| entry.was_sent() && entry.is_younger_than(24, now))
    }

    pub(super) fn claimed(&mut self, claim: &str) -> Option<&mut Handover> {
        self.entries.iter_mut().find(|entry| entry.claim == claim)
    }

    /// Takes the place of a rate-limited attempt at the same failure.
    pub(super) fn add(&mut self, new: Handover) {
        self.entries.retain(|entry| entry.fix_branch != new.fix_branch);
        self.entries.push(new);
        // A project's last entry stays, however old: its deploy may still be the newest.
        let is_spent = |(place, entry): (usize, &Handover)| {
            entry.request_in(RequestState::Open).is_none()
                && self.entries[place + 1..].iter().any(|later| later.project == entry.project)
        };
        if self.entries.len() > KEPT_ENTRIES
            && let Some(oldest) = self.entries.iter().enumerate().position(is_spent)
        {
            self.entries.remove(oldest);
        }
    }
}
