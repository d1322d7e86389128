//! Gathers what is known of the time when the tests passed, and inspects the failures with it.

use std::cell::OnceCell;
use std::rc::Rc;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Context, baselines, history, publishing};
use crate::diagnose;
use crate::git::{Checkout, FileDiff};
use crate::identify::Baselines;
use crate::inspect::{Inspection, Inspector, Knowledge, Lesson, learn};
use crate::locator::Locator;
use crate::model::{Issue, Outcome, Run, Symptom, TestResult};
use crate::source::Sources;

/// How many passing traces are read for the sake of this run's failures alone.
const PASSING_TRACES_FOR_FAILURES: usize = 40;

/// The evidence on one run.
#[derive(Default)]
pub struct Evidence {
    pub knowledge: Knowledge,
    pub inspections: Vec<Inspection>,
    /// What this run's passing tests taught.
    pub learnt: Baselines,
    pub green: Option<Rc<GreenCommit>>,
    /// Passwords that re-runs typed.
    pub later_passwords: Vec<String>,
    pub notes: Vec<String>,
    sources: OnceCell<Sources>,
}

/// The commit at which the failed tests last passed, as far as it is known.
pub struct GreenCommit {
    pub commit: String,
    /// It can read the commit, which a shallow clone had to fetch.
    pub checkout: Checkout,
    /// What the application has changed since; never empty.
    pub diff: Vec<FileDiff>,
}

impl Evidence {
    pub fn gather(context: &Context, run: &Run) -> Self {
        let in_browser = || run.tests.iter().filter(|test| test.suite.playwright.is_some());
        let failed = in_browser().filter(|test| test.outcome == Outcome::Failed).collect_vec();
        let mut evidence = Self { learnt: learn_from(context, in_browser(), &failed), ..Self::default() };
        if !failed.is_empty() {
            evidence.recall(context, run, &failed);
        }
        evidence.inspections = evidence.inspector(context).inspect_all(run);
        evidence
    }

    pub fn inspector<'a>(&'a self, context: &'a Context) -> Inspector<'a> {
        Inspector {
            workspace: &context.workspace,
            masker: &context.masker,
            knowledge: &self.knowledge,
            min_score: context.settings.healing.min_score.0,
            wants_pictures: context.settings.output.html.is_some() || context.is_shard_job(),
            substitutions: &[],
        }
    }

    /// Renews the inspections at these positions, after the knowledge or their traces have grown.
    pub fn inspect_again(&mut self, context: &Context, run: &Run, positions: &[usize]) {
        let (inspector, inspections) = (self.inspector(context), &self.inspections);
        let inspect = |position: &usize| inspector.inspect(run, inspections[*position].observation.test);
        let renewed: Vec<_> = positions.par_iter().map(inspect).collect();
        for (position, inspection) in positions.iter().zip(renewed) {
            self.inspections[*position] = inspection;
        }
    }

    pub fn diagnose(&self, run: &Run) -> Vec<Issue> {
        let observations = self.inspections.iter().map(|inspection| &inspection.observation);
        diagnose::diagnose(run, observations, self.knowledge.green_noise().as_ref())
    }

    /// The test source, which is read and parsed once for all stages.
    pub fn sources(&self, context: &Context, run: &Run) -> Result<Sources> {
        match self.sources.get() {
            Some(sources) => Ok(sources.clone()),
            None => context.sources(run).map(|sources| self.sources.get_or_init(|| sources).clone()),
        }
    }

    pub fn passwords(&self) -> impl Iterator<Item = &String> {
        self.inspections.iter().flat_map(|inspection| &inspection.passwords).chain(&self.later_passwords).unique()
    }

    fn recall(&mut self, context: &Context, run: &Run, failed: &[&TestResult]) {
        let stored = context.store.read::<Baselines>().unwrap_or_else(|error| {
            self.notes.push(format!("No baselines were used: {error:#}"));
            Baselines::default()
        });
        let known_green = history::last_green_commit(context, failed).or(stored.commit.clone());
        self.knowledge.baselines = if self.learnt.is_empty() { stored } else { stored.merged_with(&self.learnt) };
        self.knowledge.confirmed = publishing::confirmed_replacements(context);
        self.green = self
            .sources(context, run)
            .ok()
            .and_then(|sources| GreenCommit::find(context, &sources, known_green))
            .map(Rc::new);
        for file in self.green.iter().flat_map(|green| &green.diff) {
            for hunk in &file.hunks {
                self.knowledge.changes.add(&file.path, &hunk.removed, &hunk.added, &hunk.context);
            }
        }
    }
}

impl GreenCommit {
    /// With no `known` commit, the likeliest cause of a failure is uncommitted work, or else the last commit.
    pub fn find(context: &Context, sources: &Sources, known: Option<String>) -> Option<Self> {
        let checkout = Checkout::open(&context.workspace).ok()?;
        let may_fetch = context.ci.is_ci() && context.store.is_enabled();
        let is_readable = |commit: &String| {
            checkout.has_commit(commit) || (may_fetch && checkout.fetch_commit_with(&context.ci, commit))
        };
        let with_diff = |commit: String| {
            let mut diff = checkout.diff_since(&commit).ok()?;
            diff.retain(|file| !sources.may_edit(&file.path));
            (!diff.is_empty()).then_some((commit, diff))
        };
        let guesses = known.map_or_else(|| checkout.recent_commits(2), |commit| vec![commit]);
        let (commit, diff) = guesses.into_iter().filter(is_readable).find_map(with_diff)?;
        Some(Self { commit, checkout, diff })
    }
}

/// Everything where it will be kept; otherwise only what helps with this run's failures.
fn learn_from<'a>(context: &Context, tests: impl Iterator<Item = &'a TestResult>, failed: &[&TestResult]) -> Baselines {
    let is_traced_pass = |test: &&TestResult| {
        test.attempts.last().is_some_and(|last| !last.status.is_failure() && last.attachment("trace").is_some())
    };
    let mut passed = tests.filter(is_traced_pass).collect_vec();
    let lesson = Lesson::for_state(&context.workspace, &context.masker);
    if passed.is_empty() || baselines::are_kept(context) {
        return learn(&passed, &lesson);
    }
    let attempts = failed.iter().filter_map(|test| test.failed_attempts().next());
    let broken: FxHashSet<_> =
        attempts.filter_map(|attempt| Locator::from_source(&Symptom::of(attempt).locator?).ok()).collect();
    let files: FxHashSet<_> = failed.iter().map(|test| &test.suite.file).collect();
    passed.sort_by_key(|test| !files.contains(&test.suite.file));
    passed.truncate(if failed.is_empty() { 0 } else { PASSING_TRACES_FOR_FAILURES });
    learn(&passed, &Lesson { only: Some(&broken), ..lesson })
}
