//! Runs the tests with a draft in place, and judges the result.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::crew::Means;
use super::draft::lines_now;
use super::elements::objection;
use super::repository::Repository;
use crate::heal::Shift;
use crate::model::{
    Attempt, Category, Edit, Files, Findings, FixKind, Issue, Outcome, Run, Status, TestIndex, TestResult,
    Verification, apply_edits,
};
use crate::runner::Ending;
use crate::source::{Sources, TestUse};
use crate::verify::{Rerun, Verifier, selection_with_users};

/// How often a fix for a flaky test has to pass.
const FLAKY_RUNS: u32 = 5;

/// What all workers share.
pub struct Bench<'a> {
    pub means: &'a Means<'a>,
    pub findings: &'a Findings,
    /// With the proven locator fixes in place.
    pub sources: Sources,
    pub repository: Repository,
    healed: Vec<Edit>,
    checkout: Mutex<()>,
}

/// The texts that one run has in place, and those on the disk.
pub struct Trial {
    pub originals: Files,
    edited: Files,
}

impl Trial {
    pub fn lines_now(&self, file: &str, line: u32) -> Range<u32> {
        let texts = self.originals.get(file).zip(self.edited.get(file));
        texts.map_or(line..line + 1, |(before, after)| lines_now(before, after, line))
    }
}

pub enum Tried {
    Passed(Proof),
    Failed {
        /// A sentence each.
        problems: Vec<String>,
        /// Its attachments last as long as `_rerun` does.
        attempt: Option<Attempt>,
        _rerun: Option<Box<Rerun>>,
    },
}

#[derive(Clone)]
pub struct Proof {
    pub verification: Verification,
    /// The keys of the tests that passed.
    pub passed: BTreeSet<String>,
}

impl<'a> Bench<'a> {
    pub fn new(means: &'a Means<'a>, findings: &'a Findings) -> Result<Self> {
        let proven = findings.fixes.iter().filter(|fix| fix.kind == FixKind::Locator && fix.is_verified());
        let healed = proven.flat_map(|fix| fix.edits.clone()).collect_vec();
        let sources = means.sources.with_files(&apply_edits(&findings.originals, &healed)?);
        let repository = Repository::new(means.verifier.workspace, &means.tracked);
        Ok(Self { means, findings, sources, repository, healed, checkout: Mutex::default() })
    }

    /// A run has its edits on the disk, so whoever reads or writes the checkout holds this.
    pub fn checkout(&self) -> MutexGuard<'_, ()> {
        self.checkout.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_playwright(&self, issue: &Issue) -> bool {
        issue.tests.iter().all(|test| self.findings.run.tests[*test].suite.playwright.is_some())
    }

    /// A draft's edits as edits of the files on the disk, unless one touches what another fix changes.
    pub fn against_originals(&self, edits: &[Edit]) -> Option<Vec<Edit>> {
        let shift = Shift::new(&self.findings.originals, &self.healed);
        let is_free =
            |edit: &Edit| !self.findings.fixes.iter().flat_map(|fix| &fix.edits).any(|it| it.conflicts_with(edit));
        edits.iter().map(|edit| shift.to_original(edit).filter(is_free)).collect()
    }

    pub fn trial(&self, edits: &[Edit]) -> Result<Trial> {
        let files = self.healed.iter().chain(edits).map(|edit| &edit.file).unique();
        let originals = files
            .map(|file| Ok((file.clone(), self.means.sources.text(file)?.to_string())))
            .try_collect::<_, Files, anyhow::Error>()?;
        Ok(Trial { edited: apply_edits(&originals, self.healed.iter().chain(edits))?, originals })
    }

    /// Runs the tests of `issues` and all that `edits` reach. An error says why they could not be run.
    pub fn run(&self, issues: &[&Issue], edits: &[Edit]) -> Result<Tried> {
        let runs = if issues.iter().any(|issue| issue.category == Category::Unstable) { FLAKY_RUNS } else { 1 };
        let trial = self.trial(edits)?;
        match issues.iter().all(|issue| self.is_playwright(issue)) {
            true => self.run_playwright(issues, &self.means.sources.users_of(edits), &trial, runs),
            false => self.run_command(issues, &trial, runs),
        }
    }

    fn run_playwright(&self, issues: &[&Issue], users: &[TestUse], trial: &Trial, runs: u32) -> Result<Tried> {
        let (run, verifier) = (&self.findings.run, &self.means.verifier);
        let own = issues.iter().flat_map(|issue| issue.tests.iter().copied()).collect_vec();
        let line_now = |file: &str, line| trial.lines_now(file, line).exactly_one().ok();
        let mut selections = selection_with_users(run, own.iter().map(|test| &run.tests[*test]), users, line_now);
        for selection in selections.values_mut() {
            selection.repeat = (runs > 1).then_some(runs);
        }
        let rerun = verifier.run(&trial.originals, &trial.edited, &selections)?;
        ensure!(!rerun.is_cut_short, "`verify-timeout` ran out");
        let (mut problems, attempt) = self.problems(issues, &rerun.run, runs);
        if problems.is_empty() && !trial.edited.is_empty() {
            let objections = own.iter().unique_by(|test| run.tests[**test].key()).filter_map(|&test| {
                let again = rerun.run.tests.iter().find(|again| again.key() == run.tests[test].key())?;
                objection(&self.means.inspector, run, test, again, trial)
            });
            problems.extend(objections.take(1).map(|why| format!("The tests pass, but on another element: {why}")));
        }
        Ok(match problems.is_empty() {
            true => Tried::Passed(proof(passing(&rerun.run), runs, verifier.command_for(&selections))),
            false => Tried::Failed { problems, attempt, _rerun: Some(Box::new(rerun)) },
        })
    }

    /// Where the command writes a report to `$TESTMEND_REPORT`, tests count one by one; otherwise all must pass.
    fn run_command(&self, issues: &[&Issue], trial: &Trial, runs: u32) -> Result<Tried> {
        let (run, verifier) = (&self.findings.run, self.means.verifier);
        let command = verifier.verify_command.context("`verify-command` is not set")?;
        let mut passed = issues.iter().flat_map(|issue| &issue.tests).map(|test| run.tests[*test].key()).collect();
        for _ in 0..runs {
            let scratch = tempfile::tempdir().context("cannot make a scratch folder")?;
            let report = scratch.path().join("report.xml");
            let line = format!("export TESTMEND_REPORT={}; {command}", shlex::try_quote(&report.to_string_lossy())?);
            let finished =
                Verifier { verify_command: Some(&line), ..verifier }.run_command(&trial.originals, &trial.edited)?;
            ensure!(finished.ending != Ending::OutOfTime, "`verify-timeout` ran out");
            let (problems, attempt) = if report.exists() {
                let again = crate::ingest::read(&[report.display().to_string()], None, verifier.workspace)?;
                passed = passing(&again);
                self.problems(issues, &again, 1)
            } else {
                let problem = (finished.ending == Ending::Failed).then(|| "`verify-command` fails.".to_owned());
                (Vec::from_iter(problem), None)
            };
            if !problems.is_empty() {
                let attempt = Attempt { log: finished.output, attachments: Vec::new(), ..attempt.unwrap_or_default() };
                return Ok(Tried::Failed { problems, attempt: Some(attempt), _rerun: None });
            }
        }
        Ok(Tried::Passed(proof(passed, runs, command.to_owned())))
    }

    /// What speaks against a run, and the first failure among it.
    fn problems(&self, issues: &[&Issue], again: &Run, runs: u32) -> (Vec<String>, Option<Attempt>) {
        let before = &self.findings.run.tests;
        let keys = |tests: &[TestIndex]| tests.iter().map(|test| before[*test].key()).collect_vec();
        let own: BTreeSet<String> = issues.iter().flat_map(|issue| keys(&issue.tests)).collect();
        let unfixed = self.findings.issues.iter().filter(|issue| issue.status != Status::Verified);
        let others = unfixed.flat_map(|issue| keys(&issue.tests).into_iter().map(move |key| (key, issue.category)));
        let others: BTreeMap<_, _> = others.filter(|(key, _)| !own.contains(key)).collect();
        let passed_before: BTreeSet<_> =
            before.iter().filter(|it| it.outcome == Outcome::Passed).map(TestResult::key).collect();
        let is_disputed = issues.iter().any(|issue| issue.category == Category::ActualBug);

        let mut problems = again.gaps.iter().filter(|gap| !again.absent_shards.contains(gap)).cloned().collect_vec();
        let mut attempt = None;
        for test in again.tests.iter().sorted_by_key(|test| !own.contains(&test.key())) {
            let (key, title) = (test.key(), test.full_title());
            match (test.outcome, others.get(&key)) {
                (Outcome::Passed, Some(Category::ActualBug)) if !is_disputed => {
                    problems.push(format!("The edits also make `{title}` pass, which is diagnosed as an actual bug."));
                }
                (Outcome::Passed, _) | (_, Some(_)) => {}
                (Outcome::Skipped, _) if !own.contains(&key) && !passed_before.contains(&key) => {}
                _ => {
                    problems.push(format!("`{title}` does not pass."));
                    attempt = attempt.or_else(|| test.failed_attempts().next().cloned());
                }
            }
        }
        let counts = again.tests.iter().map(TestResult::key).counts();
        let is_missing = |test: &&TestResult| {
            own.contains(&test.key()) && counts.get(&test.key()).is_none_or(|it| *it < runs as usize)
        };
        problems.extend(before.iter().filter(is_missing).map(|test| format!("`{}` did not run.", test.full_title())));
        (problems.into_iter().unique().collect(), attempt)
    }
}

/// The tests that passed every time.
fn passing(run: &Run) -> BTreeSet<String> {
    let by_key = run.tests.iter().into_group_map_by(|test| test.key()).into_iter();
    by_key.filter(|(_, all)| all.iter().all(|test| test.outcome == Outcome::Passed)).map(|(key, _)| key).collect()
}

fn proof(passed: BTreeSet<String>, runs: u32, command: String) -> Proof {
    Proof { verification: Verification::Passed { tests: passed.len(), runs, command }, passed }
}
