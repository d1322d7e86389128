//! Runs the stages in order and passes values between them.

pub mod builds;
pub mod collect;
pub mod history;
pub mod output;
pub mod publishing;
pub mod revising;

use anyhow::Result;

use crate::ci::Ci;
use crate::config::Settings;
use crate::diagnostic::Progress;
use crate::model::{Findings, Observation, Symptom, Workspace};
use crate::state::Store;
use crate::text::Masker;
use crate::{diagnose, ingest};

/// What every stage may need.
pub struct Context {
    pub depth: Depth,
    pub settings: Settings,
    pub ci: Ci,
    pub workspace: Workspace,
    pub store: Store,
    pub masker: Masker,
    pub progress: Box<dyn Progress>,
}

/// How far an invocation goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    Report,
    Fix,
    Publish,
}

/// Takes the reports through every stage up to the context's depth.
pub fn execute(context: &mut Context) -> Result<Findings> {
    let mut findings = match collect::shard_results(context)? {
        Some(findings) => findings,
        None => examine(context)?,
    };
    history::record(context, &mut findings);
    builds::add_failed_builds(context, &mut findings);
    if context.depth == Depth::Publish {
        publishing::publish(context, &mut findings);
    }
    Ok(findings)
}

fn examine(context: &mut Context) -> Result<Findings> {
    let input = &context.settings.input;
    let run = ingest::read(&input.reports, input.shards, &context.workspace)?;
    let issues = diagnose_reports(context, &run);
    Ok(Findings { run, issues, commit: context.ci.commit.clone(), ..Findings::default() })
}

/// Diagnoses a run without running any test code.
fn diagnose_reports(_context: &Context, run: &crate::model::Run) -> Vec<crate::model::Issue> {
    let observe = |(test, result): (usize, &crate::model::TestResult)| {
        let attempt = result.attempts.iter().rposition(|attempt| attempt.status.is_failure())?;
        let symptom = Symptom::of(&result.attempts[attempt]);
        Some(Observation { test, attempt, symptom, signals: Vec::new(), url: None, element: None, reworded_in: None })
    };
    let observations: Vec<_> = run.tests.iter().enumerate().filter_map(observe).collect();
    diagnose::diagnose(run, &observations, None)
}
