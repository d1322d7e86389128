//! Shares the unfixed issues among workers, and turns how each ended into findings.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use itertools::Itertools;

use super::bench::{Bench, Tried};
use super::budget::Budget;
use super::prices::Price;
use super::provider::Client;
use super::repository::is_secrets_file;
use super::session::{Ending, Revision, Session};
use super::tools::Verdict;
use crate::config::{AgentSettings, Model};
use crate::git::FileDiff;
use crate::heal::start_of;
use crate::inspect::Inspector;
use crate::model::{Category, EvidenceSource, Files, Findings, Fix, FixKind, Issue, Spend, Status};
use crate::runner::Interrupted;
use crate::source::Sources;
use crate::text::count;
use crate::verify::Verifier;

/// What the agent works with.
pub struct Means<'a> {
    pub settings: &'a AgentSettings,
    /// Its masker also knows the passwords that the tests typed.
    pub inspector: Inspector<'a>,
    pub sources: &'a Sources,
    pub verifier: Verifier<'a>,
    pub tracked: Vec<String>,
    /// What changed in the application since the tests passed.
    pub diff: Vec<FileDiff>,
}

/// A model that can be asked.
pub struct Agent {
    name: String,
    client: Client,
    budget: Budget,
}

/// How far the workers have come.
#[derive(Default)]
struct Progress {
    /// Positions in the findings' issues.
    waiting: VecDeque<usize>,
    unfixed_in_a_row: u32,
    /// Each with its issue's position and its transcript's path.
    ended: Vec<(usize, Ending, Option<String>)>,
    notes: Vec<String>,
}

struct Crew<'a> {
    agent: &'a Agent,
    bench: Bench<'a>,
    progress: Mutex<Progress>,
}

impl Agent {
    /// The error says, as a clause, why the model cannot be asked.
    pub fn new(model: &Model, settings: &AgentSettings) -> Result<Self, String> {
        let unknown = || {
            format!("the price of `{model}` is not known; set `model-price` to `IN,OUT` in dollars per million tokens")
        };
        let price = Price::of(model, settings.model_price).ok_or_else(unknown)?;
        Ok(Self {
            name: model.to_string(),
            client: Client::new(model, settings)?,
            budget: Budget::new(price, settings.max_budget_usd),
        })
    }

    /// Asks about the issues at these positions. The only error is an interruption.
    pub fn revise(&self, mut means: Means, issues: &[usize], findings: &mut Findings) -> Result<()> {
        means.diff.retain(|file| !is_secrets_file(&file.path));
        // What is likeliest to be mended comes before the limits can strike.
        let order = |issue: &&usize| match findings.issues[**issue].category {
            Category::TestOutdated | Category::UiChange => 0,
            Category::Unstable | Category::Miscellaneous => 1,
            Category::ActualBug => 2,
        };
        let progress =
            Progress { waiting: issues.iter().sorted_by_key(order).copied().collect(), ..Progress::default() };
        let crew = Crew { agent: self, bench: Bench::new(&means, findings)?, progress: Mutex::new(progress) };
        let workers = (means.settings.max_parallel_workers.max(1) as usize).min(issues.len());
        std::thread::scope(|scope| {
            let workers = (0..workers).map(|_| scope.spawn(|| crew.work())).collect_vec();
            workers
                .into_iter()
                .try_for_each(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })?;

        let Progress { ended, notes, .. } = std::mem::take(&mut *crew.progress());
        let mut spend = Spend { model: self.name.clone(), ..self.budget.spend() };
        for (issue, ending, transcript) in ended.into_iter().sorted_by_key(|(issue, ..)| *issue) {
            if let Ending::Limited(limit) = &ending {
                spend.reached_limits.push(limit.clone());
            }
            findings.issues[issue].transcript = transcript;
            self.settle(&means, findings, issue, ending)?;
        }
        spend.reached_limits = spend.reached_limits.into_iter().unique().collect();
        findings.spend = Some(spend);
        findings.notes.extend(notes.into_iter().unique());
        Ok(())
    }

    fn settle(&self, means: &Means, findings: &mut Findings, position: usize, ending: Ending) -> Result<()> {
        let issue = &mut findings.issues[position];
        let (status, sentence) = match ending {
            Ending::Revised(revision) => {
                for edit in &revision.edits {
                    findings.originals.insert(edit.file.clone(), means.sources.text(&edit.file)?.to_string());
                }
                let fix = self.fix(revision, issue, &findings.originals);
                (issue.status, issue.fixes) = (Status::Proposed, vec![fix.id()]);
                match findings.fixes.iter_mut().find(|known| known.edits == fix.edits) {
                    Some(same) => same.tests.extend(fix.tests),
                    None => findings.fixes.push(fix),
                }
                return Ok(());
            }
            Ending::Concluded(Verdict::ApplicationBug, words) => (
                Status::ApplicationBug,
                format!("The model holds that the test is right and the application is broken: {words}"),
            ),
            Ending::Concluded(Verdict::NotInCode, words) => {
                no_fix(format!("The model holds that the cause is not in the code: {words}"))
            }
            Ending::Concluded(_, words) => no_fix(format!("The model found no revision: {words}")),
            Ending::Failed(sentence) => no_fix(sentence),
            Ending::Limited(limit) => (Status::Held { reason: limit.clone() }, limit),
        };
        // Nothing short of a verified dispute makes a bug less of one.
        if [&issue.status, &status].contains(&&Status::ApplicationBug) {
            issue.facts.push(sentence);
            issue.status = Status::ApplicationBug;
        } else if let Status::NoFix { reason } = std::mem::replace(&mut issue.status, status) {
            issue.facts.push(reason);
        }
        Ok(())
    }

    fn fix(&self, revision: Revision, issue: &Issue, originals: &Files) -> Fix {
        Fix {
            kind: FixKind::Revision,
            location: revision.edits.first().map(|edit| start_of(edit, originals)).unwrap_or_default(),
            edits: revision.edits,
            locators: None,
            score: 0,
            source: EvidenceSource::Model,
            facts: revision.facts,
            changed_expectations: revision.changed_expectations,
            model: Some(self.name.clone()),
            tests: issue.tests.clone(),
            verification: revision.proof.verification,
            before: None,
            after: None,
        }
    }
}

fn no_fix(reason: String) -> (Status, String) {
    (Status::NoFix { reason: reason.clone() }, reason)
}

impl Crew<'_> {
    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn work(&self) -> Result<()> {
        loop {
            let Some(position) = self.progress().waiting.pop_front() else { return Ok(()) };
            let issue = &self.bench.findings.issues[position];
            match self.without_model(issue) {
                Ok(Some(ending)) => self.progress().ended.push((position, ending, None)),
                Ok(None) => self.with_model(position).inspect_err(|_| self.progress().waiting.clear())?,
                Err(interruption) => return Err(interruption),
            }
        }
    }

    /// The revisions that have been accepted, each with its issue.
    fn accepted(&self) -> Vec<(&Issue, Revision)> {
        let revised = |(issue, ending, _): &(usize, Ending, _)| match ending {
            Ending::Revised(revision) => Some((&self.bench.findings.issues[*issue], revision.clone())),
            _ => None,
        };
        self.progress().ended.iter().filter_map(revised).collect()
    }

    /// How an issue ends where asking would be of no use.
    fn without_model(&self, issue: &Issue) -> Result<Option<Ending>> {
        let (bench, limit) = (&self.bench, self.bench.means.settings.skip_after_consecutive_unfixed);
        let is_plain = !matches!(issue.category, Category::ActualBug | Category::Unstable);
        let mends = |revision: &Revision| {
            issue.tests.iter().all(|test| revision.proof.passed.contains(&bench.findings.run.tests[*test].key()))
        };
        if let Some((_, revision)) = self.accepted().into_iter().find(|(_, revision)| is_plain && mends(revision)) {
            return Ok(Some(Ending::Revised(revision)));
        }
        if limit > 0 && self.progress().unfixed_in_a_row >= limit {
            let issues = count(limit as usize, "issue");
            return Ok(Some(Ending::Limited(format!(
                "The model was not asked after {issues} in a row stayed unfixed (`skip-after-consecutive-unfixed`)."
            ))));
        }
        if bench.is_playwright(issue) || issue.category == Category::Unstable {
            return Ok(None);
        }
        // A command that passes anyway would prove any edit.
        let _checkout = bench.checkout();
        Ok(match bench.run(&[issue], &[]) {
            Ok(Tried::Failed { .. }) => None,
            Ok(Tried::Passed(_)) => {
                Some(Ending::Failed("`verify-command` passes without any edit, so it cannot prove one.".to_owned()))
            }
            Err(error) if error.is::<Interrupted>() => return Err(error),
            Err(error) => {
                Some(Ending::Failed(format!("The model was not asked, because the tests cannot be run: {error:#}")))
            }
        })
    }

    fn with_model(&self, position: usize) -> Result<()> {
        let (bench, issue) = (&self.bench, &self.bench.findings.issues[position]);
        bench.means.verifier.progress.step(&format!("Asking {} about: {}", self.agent.name, issue.title));
        let mut session = Session::new(bench, issue);
        let ending = session.converse(&self.agent.client, &self.agent.budget)?;
        // Held to the end, so that revisions are accepted one after another.
        let _checkout = bench.checkout();
        let ending = match ending {
            Ending::Revised(revision) => {
                self.clash(issue, &revision)?.map_or(Ending::Revised(revision), Ending::Failed)
            }
            other => other,
        };
        if let Ending::Failed(sentence) | Ending::Limited(sentence) = &ending {
            session.transcript.add("End", sentence);
        }
        let workspace = bench.means.verifier.workspace;
        let folder = workspace.directory.join(&bench.means.settings.transcripts);
        let saved = session.transcript.save(&folder, &format!("{}.md", issue.id), &session.labeller.masker);
        let mut progress = self.progress();
        progress.notes.extend(saved.as_ref().err().map(|error| format!("A transcript could not be kept: {error:#}")));
        progress.unfixed_in_a_row =
            if matches!(ending, Ending::Revised(_)) { 0 } else { progress.unfixed_in_a_row + 1 };
        let transcript = saved.ok().map(|file| workspace.relative(&file).unwrap_or_else(|| file.display().to_string()));
        progress.ended.push((position, ending, transcript));
        Ok(())
    }

    /// Why a revision cannot stand beside the accepted ones. Each was proven alone, but they go out together.
    fn clash(&self, issue: &Issue, revision: &Revision) -> Result<Option<String>> {
        let mut related = self.accepted();
        related.retain(|(_, other)| {
            let shares_file =
                other.edits.iter().any(|theirs| revision.edits.iter().any(|ours| ours.file == theirs.file));
            other.edits != revision.edits && (shares_file || !other.proof.passed.is_disjoint(&revision.proof.passed))
        });
        if related.is_empty() {
            return Ok(None);
        }
        let issues = related.iter().map(|(issue, _)| *issue).chain([issue]).collect_vec();
        let edits = related.iter().flat_map(|(_, other)| &other.edits).chain(&revision.edits).cloned().collect_vec();
        let overlaps = edits.iter().array_combinations().any(|[one, other]| one.conflicts_with(other));
        match (!overlaps).then(|| self.bench.run(&issues, &edits)) {
            Some(Ok(Tried::Passed(_))) => Ok(None),
            Some(Err(error)) if error.is::<Interrupted>() => Err(error),
            _ => Ok(Some(
                "The model's revision passes alone, but not together with its revision for another issue.".to_owned(),
            )),
        }
    }
}
