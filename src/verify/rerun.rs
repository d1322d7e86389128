//! Runs chosen tests, with edits in place, and reads what happened.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use tempfile::TempDir;

use super::selection::Selections;
use super::tree::Overlay;
use crate::diagnostic::Progress;
use crate::model::{Files, Outcome, PlaywrightSetup, Run, TestResult, Workspace};
use crate::runner::{self, Ending, Finished, Playwright};
use crate::text::{excerpt, shorten};
use crate::{diagnose, ingest};

/// The server of the run before may hold its port or its lock for this long.
const SERVER_PAUSE: Duration = Duration::from_secs(3);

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

/// Playwright started, and ended before any test.
#[derive(Debug, thiserror::Error)]
#[error("no test ran: {cause}")]
struct NothingRan {
    cause: String,
    is_server_at_fault: bool,
}

impl Rerun {
    /// Fails where most of the tests that count failed on their environment, such as a missing browser.
    pub fn check_environment(&self, counts: impl Fn(&TestResult) -> bool) -> Result<()> {
        let run = Run { tests: self.run.tests.iter().filter(|test| counts(test)).cloned().collect(), ..Run::default() };
        diagnose::outage(&run, &diagnose::diagnose(&run, [], None)).map_or(Ok(()), |outage| bail!(outage))
    }
}

impl Verifier<'_> {
    /// Runs the selections with `edited` in place, in one Playwright call for each configuration, and restores the
    /// tree. An error means that the tests could not be started, and says why.
    pub fn run(&self, originals: &Files, edited: &Files, selections: &Selections) -> Result<Rerun> {
        match self.run_once(originals, edited, selections) {
            Err(error) if error.downcast_ref().is_some_and(|error: &NothingRan| error.is_server_at_fault) => {
                std::thread::sleep(SERVER_PAUSE);
                self.run_once(originals, edited, selections)
            }
            result => result,
        }
    }

    fn run_once(&self, originals: &Files, edited: &Files, selections: &Selections) -> Result<Rerun> {
        let scratch = tempfile::Builder::new().prefix("testmend-").tempdir().context("cannot make a scratch folder")?;
        let (mut originals, mut edited) = (originals.clone(), edited.clone());
        // The commands are built before any edit, from the configuration as the user wrote it.
        let mut commands = Vec::new();
        for (number, (setup, selection)) in selections.iter().enumerate() {
            let (playwright, output) = (self.playwright(setup), scratch.path().join(number.to_string()));
            let report = output.with_extension("json");
            commands.push((playwright.command(selection, &output, &report)?, report));
            if let Some(config) = playwright.limited_config(selection) {
                originals.insert(config.file.clone(), config.original);
                edited.insert(config.file, config.limited);
            }
        }
        let _overlay = (!edited.is_empty()).then(|| Overlay::apply(self.workspace, &originals, &edited)).transpose()?;
        let (mut reports, mut is_cut_short, mut last_output) = (Vec::new(), false, String::new());
        for (command, report) in commands {
            let Finished { ending, output } = runner::run(command, self.deadline)?;
            is_cut_short |= ending == Ending::OutOfTime;
            if report.exists() {
                reports.push(report.display().to_string());
            } else if is_cut_short {
                bail!("`verify-timeout` ran out");
            } else if output.trim().is_empty() {
                let folder = std::env::temp_dir();
                bail!("the tests wrote no report and no output; check that {} has free space", folder.display());
            } else {
                bail!("the tests wrote no Playwright report; they ended with: {}", last_lines(&output));
            }
            last_output = output;
        }
        let run = ingest::read(&reports, None, self.workspace)?;
        if run.tests.iter().any(|test| test.outcome != Outcome::Skipped) {
            return Ok(Rerun { run, is_cut_short, _scratch: scratch });
        }
        if is_cut_short {
            bail!("`verify-timeout` ran out");
        }
        let gaps = excerpt(&run.gaps.join("\n"), 6, 300).replace(&format!("{}/", scratch.path().display()), "");
        let is_server_at_fault = runner::is_server_failure(&gaps);
        bail!(NothingRan { cause: format!("{gaps} {}", last_lines(&last_output)), is_server_at_fault })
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
    server.chain(lines.tail(3)).unique().map(|line| shorten(line, 300)).join(" / ")
}
