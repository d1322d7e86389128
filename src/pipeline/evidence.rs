//! Gathers what is known of the time when the tests passed, and inspects the failures with it.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Context, baselines, history, publishing};
use crate::diagnose;
use crate::git::Checkout;
use crate::identify::{Baselines, ChangedLines};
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
    /// The commit at which the failed tests last passed, as far as it is known.
    pub green_commit: Option<String>,
    /// Passwords that re-runs typed.
    pub later_passwords: Vec<String>,
    pub notes: Vec<String>,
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
            wants_pictures: context.settings.output.html.is_some()
                || (baselines::is_shard_job(context) && context.ci.is_ci()),
            substitutions: &[],
        }
    }

    pub fn diagnose(&self, run: &Run) -> Vec<Issue> {
        let observations = self.inspections.iter().map(|inspection| inspection.observation.clone()).collect_vec();
        diagnose::diagnose(run, &observations, self.knowledge.green_noise().as_ref())
    }

    pub fn passwords(&self) -> impl Iterator<Item = &String> {
        self.inspections.iter().flat_map(|inspection| &inspection.passwords).chain(&self.later_passwords).unique()
    }

    fn recall(&mut self, context: &Context, run: &Run, failed: &[&TestResult]) {
        let stored = context.store.read::<Baselines>().unwrap_or_else(|error| {
            self.notes.push(format!("No baselines were used: {error:#}"));
            Baselines::default()
        });
        let known_green =
            failed.iter().find_map(|test| history::last_green_commit(context, test)).or(stored.commit.clone());
        self.knowledge.baselines = if self.learnt.is_empty() { stored } else { stored.merged_with(&self.learnt) };
        self.knowledge.confirmed = publishing::confirmed_replacements(context);
        let Ok(checkout) = Checkout::open(&context.workspace) else { return };
        let Ok(sources) = sources_of(context, run) else { return };
        // With no history, the likeliest cause is uncommitted work, or else the last commit.
        let guesses = known_green.map_or_else(|| checkout.recent_commits(2), |commit| vec![commit]);
        let may_fetch = context.ci.is_ci() && context.store.is_enabled();
        for commit in guesses.into_iter().filter(|commit| {
            checkout.has_commit(commit) || (may_fetch && checkout.fetch_commit_with(&context.ci, commit))
        }) {
            let diff = checkout
                .diff_since(&commit)
                .unwrap_or_default()
                .into_iter()
                .filter(|file| !sources.may_edit(&file.path))
                .collect_vec();
            let mut changes = ChangedLines::default();
            let has_changes = !diff.is_empty();
            for file in diff {
                file.hunks.into_iter().for_each(|hunk| changes.add(&file.path, hunk.removed, hunk.added, hunk.context));
            }
            self.knowledge.changes = changes;
            if has_changes {
                self.green_commit = Some(commit);
                break;
            }
        }
    }
}

pub fn sources_of(context: &Context, run: &Run) -> anyhow::Result<Sources> {
    let files = run.tests.iter().filter_map(|test| test.suite.file.as_ref()).dedup().unique().cloned();
    Sources::new(&context.workspace, &context.settings.healing.paths, files)
}

/// Everything where it will be kept; otherwise only what helps with this run's failures.
fn learn_from<'a>(context: &Context, tests: impl Iterator<Item = &'a TestResult>, failed: &[&TestResult]) -> Baselines {
    let is_traced_pass = |test: &&TestResult| {
        test.attempts.last().is_some_and(|last| !last.status.is_failure() && last.attachment("trace").is_some())
    };
    let mut passed = tests.filter(is_traced_pass).collect_vec();
    let lesson =
        Lesson { workspace: &context.workspace, masker: &context.masker, only: None, keeps_private_pictures: false };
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
