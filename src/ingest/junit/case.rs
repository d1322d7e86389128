//! One `<testcase>`: its problems, output and attachments, as attempts.

use crate::ingest::checkout::Checkout;
use crate::ingest::paths::{file_name, normalize, parent};
use crate::ingest::place::Place;
use crate::ingest::playwright::errors;
use crate::ingest::report::worth_keeping;
use crate::ingest::{limits, stack};
use crate::model::{Attachment, Attempt, AttemptStatus, Outcome, TestError, TestResult};

const MARKER: &str = "[[ATTACHMENT|";
const MOST_ATTACHMENTS: usize = 256;

/// Which attempt a problem belongs to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Turn {
    /// `flakyFailure`: before the attempt that passed.
    Earlier,
    #[default]
    Own,
    /// `rerunFailure`: after the first failure.
    Later,
}

#[derive(Debug, Default)]
pub struct Problem {
    pub turn: Turn,
    pub status: AttemptStatus,
    pub kind: String,
    pub message: String,
    pub body: String,
    pub duration_ms: u32,
    pub output: Output,
}

/// Standard output and error.
#[derive(Debug, Default)]
pub struct Output {
    text: String,
    attachments: Vec<String>,
}

impl Output {
    pub fn push(&mut self, text: &str) {
        // The middle of a long log is dropped, so its markers are taken first.
        if self.text.len() + text.len() > limits::MESSAGE_BYTES {
            self.take_markers(text);
        }
        limits::append(&mut self.text, text);
    }

    fn take_markers(&mut self, text: &str) {
        for at in memchr::memmem::find_iter(text.as_bytes(), MARKER) {
            let rest = &text[at + MARKER.len()..];
            if let Some((path, _)) = rest[..rest.floor_char_boundary(4096)].split_once("]]") {
                self.attach(path);
            }
        }
    }

    pub fn attach(&mut self, path: &str) {
        if self.attachments.len() < MOST_ATTACHMENTS && !self.attachments.iter().any(|known| known == path) {
            self.attachments.push(path.to_owned());
        }
    }

    /// The log and the attachments' paths.
    fn finish(mut self) -> (String, Vec<String>) {
        let text = std::mem::take(&mut self.text);
        if text.is_empty() {
            return (text, self.attachments);
        }
        self.take_markers(&text);
        let log: String = text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with(MARKER)).collect();
        (limits::log(&log), self.attachments)
    }
}

pub struct Case {
    pub test: TestResult,
    pub problems: Vec<Problem>,
    pub output: Output,
    pub is_skipped: bool,
    /// node:test's `todo`, which may fail without failing the run.
    pub is_todo: bool,
    /// A `status` attribute says that it failed.
    pub is_marked_failed: bool,
}

impl Case {
    pub fn new(test: TestResult) -> Self {
        Self {
            test,
            problems: Vec::new(),
            output: Output::default(),
            is_skipped: false,
            is_todo: false,
            is_marked_failed: false,
        }
    }

    pub fn has_failed(&self) -> bool {
        !self.is_todo && (self.is_marked_failed || self.problems.iter().any(|problem| problem.turn != Turn::Earlier))
    }

    #[inline]
    pub fn finish(self, place: &Place, checkout: &Checkout) -> TestResult {
        let is_plain = self.problems.is_empty() && self.output.text.is_empty() && self.output.attachments.is_empty();
        if is_plain && !self.is_skipped && !self.is_marked_failed {
            return self.test;
        }
        self.with_attempts(place, checkout)
    }

    fn with_attempts(self, place: &Place, checkout: &Checkout) -> TestResult {
        let outcome = match (self.has_failed(), self.is_skipped, self.problems.is_empty()) {
            (true, ..) => Outcome::Failed,
            (false, true, _) => Outcome::Skipped,
            (false, false, true) => Outcome::Passed,
            (false, false, false) => Outcome::Flaky,
        };
        let Self { mut test, problems, output, .. } = self;
        test.outcome = outcome;
        let may_have_trace =
            || !output.attachments.is_empty() || !output.text.is_empty() && output.text.contains(MARKER);
        if outcome == Outcome::Skipped || outcome == Outcome::Passed && !may_have_trace() {
            return test;
        }

        let reading = Reading { place, checkout, is_playwright: test.suite.playwright.is_some() };
        let (own, retries): (Vec<_>, Vec<_>) = problems.into_iter().partition(|problem| problem.turn == Turn::Own);
        if test.line == 0 && reading.is_playwright {
            let heading = own.first().and_then(|problem| problem.body.trim_start().lines().next());
            test.line =
                heading.and_then(|line| line.split(" › ").find_map(stack::frame)).map_or(0, |(_, line, _)| line);
        }
        let status = if outcome == Outcome::Failed { AttemptStatus::Failed } else { AttemptStatus::Passed };
        let mut attempts = reading.attempts(&own, status, test.duration_ms, output);
        // Playwright's failure prints every retry, even where it also lists them.
        let are_retries_printed = attempts.len() > 1;
        let (mut earlier, mut later) = (0, 0);
        for mut problem in retries {
            test.duration_ms = test.duration_ms.saturating_add(problem.duration_ms);
            let output = std::mem::take(&mut problem.output);
            let errors = vec![reading.error(&problem)];
            let mut attempt =
                [Attempt { status: problem.status, duration_ms: problem.duration_ms, errors, ..Attempt::default() }];
            reading.add_output(&mut attempt, output);
            let [attempt] = attempt;
            if problem.turn == Turn::Earlier {
                attempts.insert(earlier, attempt);
                earlier += 1;
            } else if let (true, Some(printed)) = (are_retries_printed, attempts.get_mut(earlier + later + 1)) {
                *printed = attempt;
                later += 1;
            } else {
                attempts.push(attempt);
            }
        }
        test.attempts = worth_keeping(outcome, attempts);
        test
    }
}

struct Reading<'a> {
    place: &'a Place,
    checkout: &'a Checkout<'a>,
    is_playwright: bool,
}

impl Reading<'_> {
    fn attempts(&self, problems: &[Problem], status: AttemptStatus, duration_ms: u32, output: Output) -> Vec<Attempt> {
        let locate = |path: &str| self.checkout.locate(path);
        let mut attempts = match problems {
            [problem] if self.is_playwright && problem.body.trim().contains('\n') => {
                let attempt = |printed: Vec<String>| {
                    let has_timed_out = printed.first().is_some_and(|error| error.starts_with("Test timeout of "));
                    let status = if has_timed_out { AttemptStatus::TimedOut } else { AttemptStatus::Failed };
                    let errors = printed.iter().map(|error| errors::error(error, error, locate)).collect();
                    Attempt { status, errors, ..Attempt::default() }
                };
                errors::printed_attempts(&problem.body).into_iter().map(attempt).collect()
            }
            _ => {
                let errors = problems.iter().map(|problem| self.error(problem)).collect();
                vec![Attempt {
                    status: problems.first().map_or(status, |first| first.status),
                    errors,
                    ..Attempt::default()
                }]
            }
        };
        let share = duration_ms / attempts.len() as u32;
        attempts.iter_mut().for_each(|attempt| attempt.duration_ms = share);
        self.add_output(&mut attempts, output);
        attempts
    }

    fn error(&self, problem: &Problem) -> TestError {
        let locate = |path: &str| self.checkout.locate(path);
        if self.is_playwright && !problem.body.trim().is_empty() {
            return errors::error(&problem.body, &problem.body, locate);
        }
        let (mut message, details) = (limits::message(&problem.message), limits::message(&problem.body));
        // Jest and PHPUnit write no message, and gotestsum writes only this word.
        if matches!(message.as_str(), "" | "Failed") && !details.is_empty() {
            message = errors::message_of(&details).to_owned();
        }
        let stack = stack::frames(if details.is_empty() { &message } else { &details }, locate);
        TestError { kind: (!problem.kind.is_empty()).then(|| limits::message(&problem.kind)), message, details, stack }
    }

    fn add_output(&self, attempts: &mut [Attempt], output: Output) {
        let (log, paths) = output.finish();
        let last = attempts.len() - 1;
        attempts[last].log = log;
        for path in paths.iter().map(|path| normalize(path)) {
            let Some(body) = self.place.attachment(&path, self.checkout.workspace) else { continue };
            let retry = parent(&path).rsplit_once("-retry").and_then(|(_, rest)| rest.split('/').next()?.parse().ok());
            let (name, content_type) = describe(file_name(&path));
            let attachment = Attachment { name: name.into(), content_type: content_type.into(), body };
            attempts[retry.unwrap_or(0).min(last)].attachments.push(attachment);
        }
        // A pass that was retried lists the failed attempts' traces first, and only the last can be its own.
        if self.is_playwright && attempts[last].status == AttemptStatus::Passed {
            let folders: Vec<_> = paths.iter().map(|path| (parent(path), file_name(path))).collect();
            let own = folders.iter().rfind(|(_, file)| *file == "trace.zip").map(|(folder, _)| *folder);
            let has_failed = folders.iter().any(|(folder, file)| {
                Some(*folder) == own && (file.starts_with("error-context") || file.starts_with("test-failed"))
            });
            let attachments = &mut attempts[last].attachments;
            let trace =
                attachments.iter().rfind(|attachment| attachment.name == "trace").filter(|_| !has_failed).cloned();
            *attachments = trace.into_iter().collect();
        }
    }
}

/// The name that Playwright's other formats give this file, and its type.
fn describe(file: &str) -> (&str, &'static str) {
    match file.rsplit_once('.').unwrap_or((file, "")) {
        (stem, "zip") if stem.starts_with("trace") => ("trace", "application/zip"),
        (stem, "md") if stem.starts_with("error-context") => ("error-context", "text/markdown"),
        (stem, "png") if ["-expected", "-actual", "-diff"].iter().any(|end| stem.ends_with(end)) => (file, "image/png"),
        (_, "png") => ("screenshot", "image/png"),
        (_, "jpg" | "jpeg") => ("screenshot", "image/jpeg"),
        (_, "webm") => ("video", "video/webm"),
        _ => (file, "application/octet-stream"),
    }
}
