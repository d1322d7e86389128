//! Turns what any Playwright format recorded into a report.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::errors;
use super::wire::{Attached, Config, Execution, Status, Thrown};
use crate::ingest::checkout::Checkout;
use crate::ingest::paths::{file_name, inside, is_dependency, join, normalize, relative_to};
use crate::ingest::report::{Format, Report, milliseconds, worth_keeping};
use crate::ingest::{limits, reroot, stack};
use crate::model::{
    Attachment, AttachmentBody, Attempt, AttemptStatus, Location, Outcome, PlaywrightSetup, Suite, TestError,
    TestResult,
};
use crate::text::clean;

/// Finds an attachment by its recorded path.
pub type Finder<'a> = &'a dyn Fn(&str) -> Option<AttachmentBody>;

const FILTERS: [&str; 7] =
    ["--grep", "-g", "--grep-invert", "--last-failed", "--only-changed", "--test-list", "--test-list-invert"];
/// Enough test files to tell one package from another.
const SAMPLED_FILES: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Group {
    /// Relative to the config's root folder.
    pub file: String,
    pub titles: Vec<String>,
    pub project: String,
}

#[derive(Debug, Default)]
pub struct RecordedTest {
    pub group: Arc<Group>,
    pub title: String,
    pub line: u32,
    pub repeat: u32,
    pub expected: Option<Status>,
    /// Each attempt, with its log.
    pub executions: Vec<(Execution, String)>,
}

#[derive(Debug, Default)]
pub struct Recording {
    pub config: Config,
    pub tests: Vec<RecordedTest>,
    /// Errors outside any test.
    pub errors: Vec<Thrown>,
    /// Why the run ended early.
    pub stopped: Option<&'static str>,
    groups: FxHashSet<Arc<Group>>,
}

impl Recording {
    /// One copy of a group serves all its tests.
    pub fn share(&mut self, group: Group) -> Arc<Group> {
        self.groups.get(&group).cloned().unwrap_or_else(|| {
            let group = Arc::new(group);
            self.groups.insert(group.clone());
            group
        })
    }

    pub fn fill(mut self, report: &mut Report, checkout: &Checkout, find: Finder) {
        report.number = self.config.shard.map(|shard| (shard.current, shard.total));
        report.filter = (self.config.argv.iter().filter_map(|word| word.split('=').next()))
            .find(|option| FILTERS.contains(option))
            .map(|option| if option == "-g" { "--grep" } else { option }.to_owned());
        let root = self.config.root_dir.as_deref().map(normalize);
        let chosen_projects = self.chosen_projects(report);
        let setup = Arc::new(PlaywrightSetup { chosen_projects, ..self.setup(root.as_deref(), checkout) });
        let reading = Reading { setup: &setup, checkout, find, format: report.format };

        let mut suites = FxHashMap::default();
        let mut never_started = 0;
        report.tests.reserve_exact(self.tests.len());
        for test in std::mem::take(&mut self.tests) {
            if test.executions.iter().any(|(execution, _)| execution.status == Status::Interrupted) {
                self.stopped.get_or_insert("was interrupted");
            }
            never_started += usize::from(test.executions.is_empty() && test.expected != Some(Status::Skipped));
            let suite = suites.entry(test.group.clone()).or_insert_with(|| reading.suite(&test.group, root.as_deref()));
            let result = reading.test(test, suite.clone());
            report.never_ran += usize::from(result.is_held_back);
            report.tests.push(result);
        }

        let name = &report.name;
        for message in self.errors.iter().map(|error| summary_of(error.text())).unique() {
            report.gaps.push(format!("Playwright reported an error outside any test in {name}: {message}"));
        }
        if let Some(reason) = self.stopped {
            report.gaps.push(format!("The run in {name} {reason}. Run it again to the end."));
        }
        // A failed set-up project explains why the tests that depend on it never started.
        if never_started > 0
            && report.gaps.is_empty()
            && report.tests.iter().all(|test| test.outcome != Outcome::Failed)
        {
            report.gaps.push(format!("{never_started} of the tests in {name} never started. Run them again."));
        }
    }

    fn chosen_projects(&self, report: &Report) -> Option<Vec<String>> {
        if self.config.argv.is_empty() {
            // A blob has no command line, but since 1.50 at the latest its default name lists any chosen projects.
            let minor: u32 = self.config.version.as_deref()?.split('.').nth(1)?.parse().ok()?;
            let number = file_name(&report.name).strip_prefix("report")?.strip_suffix(".zip")?;
            let is_plain = number.bytes().all(|byte| byte == b'-' || byte.is_ascii_digit());
            return (report.format == Format::Blob && minor >= 50 && is_plain).then(Vec::new);
        }
        let (mut chosen, mut is_listing) = (Vec::new(), false);
        for word in &self.config.argv {
            if word.starts_with('-') {
                is_listing = &**word == "--project";
                chosen.extend(word.strip_prefix("--project=").map(str::to_owned));
            } else if is_listing {
                chosen.push(word.0.clone());
            }
        }
        Some(chosen)
    }

    fn setup(&self, root: Option<&str>, checkout: &Checkout) -> PlaywrightSetup {
        let version = self.config.version.clone();
        let files: Vec<_> = self.tests.iter().map(|test| &*test.group.file).dedup().take(SAMPLED_FILES).collect();
        let Some(root) = root else {
            let config_file = files.iter().find_map(|file| checkout.config_above(&checkout.locate(file)?));
            return PlaywrightSetup { version, config_file, ..PlaywrightSetup::default() };
        };
        let config = self.config.config_file.as_deref().map(|config| join(root, config));
        let from_root = config.as_deref().map(|config| relative_to(root, config));
        let (recorded_root, mounted_folder) = checkout.anchor(root, from_root.as_deref(), &files);
        let setup = PlaywrightSetup {
            version,
            recorded_root: Some(recorded_root),
            mounted_folder,
            ..PlaywrightSetup::default()
        };
        PlaywrightSetup { config_file: config.and_then(|config| reroot(&config, &setup, checkout.workspace)), ..setup }
    }
}

/// The start of a message, on one line.
fn summary_of(message: &str) -> String {
    let message = limits::message(message);
    let lines = message.lines().filter(|line| stack::frame(line).is_none()).take(4);
    lines.flat_map(str::split_whitespace).take(80).join(" ")
}

struct Reading<'a> {
    setup: &'a Arc<PlaywrightSetup>,
    checkout: &'a Checkout<'a>,
    find: Finder<'a>,
    format: Format,
}

impl Reading<'_> {
    fn locate(&self, recorded: &str) -> Option<String> {
        match self.setup.recorded_root {
            Some(_) => reroot(recorded, self.setup, self.checkout.workspace).filter(|file| !is_dependency(file)),
            None => self.checkout.locate(recorded),
        }
    }

    fn suite(&self, group: &Group, root: Option<&str>) -> Arc<Suite> {
        let file = self.locate(&join(root.unwrap_or_default(), &group.file)).or_else(|| inside(&group.file));
        Arc::new(Suite {
            file,
            titles: group.titles.iter().filter(|title| !title.is_empty()).map(|title| clean(title).into()).collect(),
            project: (!group.project.is_empty()).then(|| clean(&group.project).into()),
            playwright: Some(self.setup.clone()),
            ..Suite::default()
        })
    }

    fn test(&self, test: RecordedTest, suite: Arc<Suite>) -> TestResult {
        let expected = test.expected.unwrap_or(Status::Passed);
        let attempts: Vec<_> = test.executions.into_iter().map(|(run, log)| self.attempt(run, log, expected)).collect();
        let has = |status| attempts.iter().any(|attempt| attempt.status == status);
        let has_failed = attempts.iter().any(|attempt| attempt.status.is_failure());
        let has_declared_skip = expected == Status::Skipped && has(AttemptStatus::Skipped);
        // As Playwright's `computeTestCaseOutcome` decides.
        let outcome = match (has_failed, has(AttemptStatus::Passed)) {
            (false, false) => Outcome::Skipped,
            (false, true) => Outcome::Passed,
            (true, false) if !has_declared_skip => Outcome::Failed,
            (true, _) => Outcome::Flaky,
        };
        TestResult {
            suite,
            title: clean(&test.title).into(),
            line: test.line,
            repeat: test.repeat,
            outcome,
            is_held_back: outcome == Outcome::Skipped && expected != Status::Skipped,
            duration_ms: attempts.iter().fold(0, |sum, attempt| attempt.duration_ms.saturating_add(sum)),
            attempts: worth_keeping(outcome, attempts),
        }
    }

    fn attempt(&self, execution: Execution, mut log: String, expected: Status) -> Attempt {
        let mut attempt = Attempt { duration_ms: milliseconds(execution.duration), ..Attempt::default() };
        attempt.status = match execution.status {
            Status::Skipped => AttemptStatus::Skipped,
            Status::Interrupted => AttemptStatus::Interrupted,
            // A declared failure passes, but its trace shows nothing to learn from.
            Status::Failed if expected == Status::Failed => return attempt,
            Status::Passed if expected == Status::Failed => AttemptStatus::Failed,
            Status::Passed => AttemptStatus::Passed,
            Status::Failed => AttemptStatus::Failed,
            Status::TimedOut => AttemptStatus::TimedOut,
        };
        attempt.errors = execution.errors.iter().map(|raw| self.error(&Thrown::parse(raw))).collect();
        if execution.status == Status::Passed && attempt.status.is_failure() && attempt.errors.is_empty() {
            attempt.errors.push(TestError { message: "Expected to fail, but passed.".into(), ..TestError::default() });
        }
        for chunk in execution.stdout.iter().chain(&execution.stderr) {
            limits::append(&mut log, &chunk.text);
        }
        for attached in execution.attachments {
            match &attached.body {
                Some(text) if self.format == Format::Html && matches!(&*attached.name, "stdout" | "stderr") => {
                    limits::append(&mut log, text);
                }
                _ if attempt.status.is_failure() || &*attached.name == "trace" => {
                    attempt.attachments.extend(self.attachment(attached));
                }
                _ => {}
            }
        }
        attempt.log = limits::log(&log);
        attempt
    }

    fn error(&self, thrown: &Thrown) -> TestError {
        let details = thrown.stack.as_deref().unwrap_or(thrown.text());
        let mut error = errors::error(thrown.text(), details, |path| self.locate(path));
        if let (true, Some(at)) = (error.stack.is_empty(), &thrown.location) {
            error.stack.extend(self.locate(&at.file).map(|file| Location { file, line: at.line, column: at.column }));
        }
        error
    }

    fn attachment(&self, attached: Attached) -> Option<Attachment> {
        let body = match (&attached.path, attached.base64.as_deref().or(attached.body.as_deref())) {
            (Some(path), _) => (self.find)(path)?,
            (None, Some(text)) if self.format == Format::Html => AttachmentBody::Inline(text.as_bytes().into()),
            (None, encoded) => AttachmentBody::Inline(BASE64_STANDARD.decode(encoded?).ok()?.into()),
        };
        Some(Attachment { name: clean(&attached.name).into(), content_type: attached.content_type.0, body })
    }
}
