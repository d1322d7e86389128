//! Runs the stages in order and passes values between them.

mod baselines;
mod evidence;
mod healing;
mod probing;
mod revising;

pub mod builds;
pub mod collect;
pub mod history;
pub mod output;
pub mod publishing;
use anyhow::Result;
use itertools::Itertools;

use self::evidence::Evidence;
use crate::ci::Ci;
use crate::config::Settings;
use crate::diagnostic::Progress;
use crate::git::Checkout;
use crate::model::{Findings, Issue, Run, Workspace};
use crate::source::Sources;
use crate::state::Store;
use crate::text::Masker;
use crate::{diagnose, ingest, verify};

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

impl Context {
    /// Whether this is a CI job that heals by itself and may leave the writing to a last job.
    pub fn is_shard_job(&self) -> bool {
        self.depth == Depth::Fix && self.settings.output.json.is_some() && self.ci.is_ci()
    }

    fn sources(&self, run: &Run) -> Result<Sources> {
        let test_files = run.tests.iter().filter_map(|test| test.suite.file.as_ref()).dedup().cloned();
        Sources::new(&self.workspace, &self.settings.healing.paths, test_files)
    }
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
    let restored = if context.depth > Depth::Report { verify::recover(&context.workspace)? } else { Vec::new() };
    let mut findings = match collect::shard_results(context)? {
        Some(mut findings) => {
            baselines::store_lessons(context, &mut findings);
            findings
        }
        None => examine(context)?,
    };
    findings
        .notes
        .extend(restored.iter().map(|file| format!("A killed run had left `{file}` edited. It was restored.")));
    diagnose::join_by_fixes(&mut findings.issues);
    history::record(context, &mut findings);
    builds::add_failed_builds(context, &mut findings);
    publishing::remember(context, &mut findings);
    if context.depth == Depth::Publish {
        publishing::publish(context, &mut findings);
    }
    Ok(findings)
}

fn examine(context: &mut Context) -> Result<Findings> {
    let input = &context.settings.input;
    let run = ingest::read(&input.reports, input.shards, &context.workspace)?;
    let commit = context.ci.commit.clone().or_else(|| Checkout::open(&context.workspace).ok()?.head());
    let mut findings = Findings { run, commit, ..Findings::default() };
    let mut evidence = Evidence::gather(context, &findings.run);

    findings.notes.append(&mut evidence.notes);
    findings.issues = evidence.diagnose(&findings.run);
    if context.depth > Depth::Report && context.settings.healing.autofix && !context.ci.untrusted_code {
        healing::heal(context, &mut evidence, &mut findings)?;
    }
    baselines::keep(context, &evidence.learnt, &mut findings);
    findings.notes.extend(diagnose::outage(&findings.run, &findings.issues));
    evidence.passwords().for_each(|password| context.masker.add(password));
    Ok(findings)
}

/// Diagnoses a run without running any test code.
fn diagnose_reports(context: &Context, run: &Run) -> Vec<Issue> {
    Evidence::gather(context, run).diagnose(run)
}
