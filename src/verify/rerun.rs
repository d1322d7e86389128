//! Runs chosen tests, with edits in place, and reads what happened.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use tempfile::TempDir;

use super::tree::Overlay;
use crate::diagnostic::Progress;
use crate::model::{AttemptStatus, Files, PlaywrightSetup, Run, TestResult, Workspace};
use crate::runner::{self, Ending, Finished, Playwright, Selection};
use crate::text::excerpt;
use crate::{ingest, text};

const SERVER_PAUSE: Duration = Duration::from_secs(3);

/// The tests to run under each Playwright configuration.
pub type Selections = BTreeMap<Arc<PlaywrightSetup>, Selection>;

/// Runs tests in a workspace, until a deadline.
#[derive(Clone, Copy)]
pub struct Verifier<'a> {
    pub workspace: &'a Workspace,
    pub verify_command: Option<&'a str>,
    pub deadline: Instant,
    pub progress: &'a dyn Progress,
}

/// The results of a re-run. Its traces last as long as it does.
pub struct Rerun {
    pub run: Run,
    /// It was stopped at the deadline, so some tests have no result.
    pub is_cut_short: bool,
    _scratch: TempDir,
}

/// What a re-run's limit on actions allows beyond the recorded timings.
pub(super) const SLACK_MS: u32 = 6000;

/// A limit on actions for tests that sat out their whole time, given how long whole tests are known to take.
pub fn action_limit<'t>(
    failed: impl Iterator<Item = &'t TestResult>,
    known_ms: impl Iterator<Item = u32>,
) -> Option<u32> {
    let timed_out =
        failed.flat_map(TestResult::failed_attempts).filter(|attempt| attempt.status == AttemptStatus::TimedOut);
    let full = timed_out.map(|attempt| attempt.duration_ms).min()?;
    Some((known_ms.max().unwrap_or(0) + SLACK_MS).min(full / 2))
}

/// Selects exactly these tests, in their own projects. `line_of` gives a test's line, if it can be relied on.
pub fn selection_of<'t>(
    tests: impl IntoIterator<Item = &'t TestResult>,
    line_of: impl Fn(&str, u32) -> Option<u32>,
) -> Selections {
    let mut selections = Selections::new();
    let mut unnamed = BTreeSet::new();
    for test in tests {
        let (Some(setup), Some(file)) = (&test.suite.playwright, &test.suite.file) else { continue };
        // Shards that ran on different machines still share a configuration.
        let known = selections.keys().find(|known| known.config_file == setup.config_file).unwrap_or(setup).clone();
        let selection = selections.entry(known.clone()).or_default();
        selection
            .places
            .insert((file.clone(), Some(test.line).filter(|line| *line > 0).and_then(|line| line_of(file, line))));
        match test.suite.project.as_ref().filter(|project| !project.is_empty()) {
            Some(project) => drop(selection.projects.insert(project.clone())),
            None => drop(unnamed.insert(known)),
        }
    }
    selections
        .iter_mut()
        .filter(|(setup, _)| unnamed.contains(*setup))
        .for_each(|(_, selection)| selection.projects.clear());
    selections
}

impl Verifier<'_> {
    /// Runs the selections with `edited` in place, in one Playwright call for each configuration, and restores the
    /// tree. An error means that the tests could not be started, and says why.
    pub fn run(&self, originals: &Files, edited: &Files, selections: &Selections) -> Result<Rerun> {
        match self.run_once(originals, edited, selections) {
            // The server of the run before may still hold its port or its lock.
            Err(error)
                if error.to_string().contains("config.webServer was not able to start")
                    || error.to_string().contains("is already used") =>
            {
                std::thread::sleep(SERVER_PAUSE);
                self.run_once(originals, edited, selections)
            }
            result => result,
        }
    }

    fn run_once(&self, originals: &Files, edited: &Files, selections: &Selections) -> Result<Rerun> {
        let scratch = tempfile::Builder::new().prefix("testmend-").tempdir().context("cannot make a scratch folder")?;
        let (mut originals, mut edited) = (originals.clone(), edited.clone());
        for (file, text, limited) in
            selections.iter().filter_map(|(setup, selection)| self.playwright(setup).limited_config(selection))
        {
            originals.insert(file.clone(), text);
            edited.insert(file, limited);
        }
        // The commands are built from the configuration as the user wrote it.
        let command = |(number, (setup, selection)): (usize, (&Arc<PlaywrightSetup>, &Selection))| {
            let report = scratch.path().join(format!("report-{number}.json"));
            Ok((self.playwright(setup).command(selection, &scratch.path().join(number.to_string()), &report)?, report))
        };
        let commands = selections.iter().enumerate().map(command).collect::<Result<Vec<_>>>()?;
        let _overlay = (!edited.is_empty()).then(|| Overlay::apply(self.workspace, &originals, &edited)).transpose()?;
        let mut last_output = String::new();
        let (mut reports, mut is_cut_short) = (Vec::new(), false);
        for (command, report) in commands {
            let Finished { ending, output } = runner::run(command, self.deadline)?;
            is_cut_short |= ending == Ending::OutOfTime;
            if report.exists() {
                reports.push(report.display().to_string());
            } else if is_cut_short {
                bail!("`verify-timeout` ran out");
            } else {
                bail!("the tests wrote no Playwright report; they ended with: {}", last_lines(&output));
            }
            last_output = output;
        }
        let run = ingest::read(&reports, None, self.workspace)?;
        if run.tests.iter().all(|test| test.outcome == crate::model::Outcome::Skipped) {
            let cause = if is_cut_short {
                "`verify-timeout` ran out".to_owned()
            } else {
                excerpt(&run.gaps.join("\n"), 6, 300)
            };
            let cause = cause.replace(&format!("{}/", scratch.path().display()), "");
            bail!("no test ran: {cause} {}", last_lines(&last_output));
        }
        Ok(Rerun { run, is_cut_short, _scratch: scratch })
    }

    /// Runs `verify-command` as it is, for tests that Playwright does not run, and restores the tree.
    pub fn run_command(&self, originals: &Files, edited: &Files) -> Result<Finished> {
        let mut command = runner::shell(self.verify_command.context("`verify-command` is not set")?);
        command.current_dir(&self.workspace.directory);
        let _overlay = Overlay::apply(self.workspace, originals, edited)?;
        runner::run(command, self.deadline)
    }

    /// What a person would type to repeat a run.
    pub fn command_for(&self, selections: &Selections) -> String {
        let commands =
            selections.iter().map(|(setup, selection)| self.playwright(setup).for_people(selection)).collect_vec();
        if let [only] = &commands[..] {
            only.clone()
        } else {
            commands.iter().map(|command| format!("({command})")).join(" && ")
        }
    }

    fn playwright<'s>(&'s self, setup: &'s PlaywrightSetup) -> Playwright<'s> {
        Playwright::new(&self.workspace.root, &self.workspace.directory, setup, self.verify_command)
    }
}

fn last_lines(output: &str) -> String {
    let lines = output.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("at "));
    let server = lines.clone().filter(|line| line.starts_with("[WebServer]")).take(3);
    server.chain(lines.tail(3)).unique().map(|line| text::shorten(line, 300)).join(" / ")
}
