//! `report`, `fix` and `run`, and their exit code.

use std::process::ExitCode;

use anyhow::Result;

use super::{EXIT_TROUBLE, console};
use crate::config::FailOn;
use crate::model::{Category, Findings, Issue, Outcome, Status};
use crate::pipeline::{self, Context, Depth};

#[derive(clap::Args)]
pub struct Reports {
    /// A report file, folder or glob. With none, the usual places are searched.
    #[arg(value_name = "REPORT")]
    patterns: Vec<String>,
}

#[derive(clap::Args)]
pub struct FixArguments {
    #[command(flatten)]
    reports: Reports,
    /// Download the reports of this past GitHub or GitLab run.
    #[arg(long, value_name = "ID", conflicts_with = "patterns")]
    run: Option<String>,
}

pub fn fix(context: Context, FixArguments { mut reports, run }: FixArguments) -> Result<ExitCode> {
    let download = run.map(|id| pipeline::publishing::download_run(&context, &id)).transpose()?;
    reports.patterns.extend(download.as_ref().map(|folder| folder.path().display().to_string()));
    execute(context, reports, Depth::Fix)
}

pub fn execute(mut context: Context, reports: Reports, depth: Depth) -> Result<ExitCode> {
    if !reports.patterns.is_empty() {
        context.settings.input.reports = reports.patterns;
    }
    context.depth = depth;
    let findings = pipeline::execute(&mut context)?;
    let unwritten = pipeline::output::write(&context, &findings);
    console::findings(&context, &findings);
    unwritten.iter().for_each(|error| console::error(&context.ci, &context.masker, error));
    let is_done = unwritten.is_empty() && findings.write_error.is_none() && findings.publication.error.is_none();
    let code = if is_done { verdict_code(&context, &findings) } else { EXIT_TROUBLE.into() };
    // Freeing a million results one by one would take longer than the exit that frees them anyway.
    std::mem::forget(findings.run.tests);
    Ok(code)
}

fn verdict_code(context: &Context, findings: &Findings) -> ExitCode {
    // In CI the tested commit stays broken, whatever was healed.
    let heals_count = context.depth == Depth::Fix && !context.ci.is_ci();
    let is_open = |issue: &&Issue| {
        let has_failure = issue.tests.iter().any(|&test| findings.run.tests[test].outcome == Outcome::Failed);
        has_failure && !(heals_count && issue.status == Status::Verified)
    };
    let mut open = findings.issues.iter().filter(is_open);
    let incomplete = !findings.run.is_complete();
    let red = match context.settings.output.fail_on {
        FailOn::Failure => incomplete || findings.run.never_ran > 0 || open.next().is_some(),
        FailOn::Bug => incomplete || open.any(|issue| issue.category == Category::ActualBug),
        FailOn::Never => false,
    };
    u8::from(red).into()
}
