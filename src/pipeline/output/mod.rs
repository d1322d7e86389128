//! Writes the findings to every destination that was asked for.

mod announcing;
mod files;

use std::path::PathBuf;

use anyhow::{Context as _, Result};

pub use self::announcing::announce;
use self::announcing::announce_findings;
use self::files::{append, is_standard_output, save, save_text};
use super::{Context, Depth};
use crate::ci::{self, Platform};
use crate::config::OutputSettings;
use crate::model::Findings;
use crate::render::{Options, SavedAt, annotations, html, json, junit, markdown, outputs, patch};

/// Writes the findings to every destination that was asked for. One that fails does not stop the others, and its
/// error is among those answered.
#[must_use]
pub fn write(context: &Context, findings: &Findings) -> Vec<anyhow::Error> {
    let (settings, masker) = (&context.settings.output, &context.masker);
    let options = Options::new(&context.settings, &context.ci, masker);
    let may_be_joined = context.depth == Depth::Fix || !findings.run.absent_shards.is_empty();
    let content = if may_be_joined { json::Content::WithHandover } else { json::Content::Plain };
    let mut results = write_summaries(context, findings, options);
    results.extend([
        save(&settings.json, "json", |file| json::write(findings, masker, content, file)),
        save(&settings.junit, "junit", |file| junit::write(&findings.run, masker, file)),
        save_text(&settings.patch, "patch", || patch::all(findings, masker)),
        save_text(&settings.html, "html", || html::page(findings, for_file(context, &settings.html, options))),
        save_text(&settings.code_quality, "code-quality", || Ok(annotations::code_quality(findings, options))),
        save_text(&settings.dotenv, "dotenv", || Ok(outputs::dotenv(findings, settings, masker))),
    ]);
    if let Some(path) = github_file(context, "GITHUB_OUTPUT") {
        results
            .push(append(&path, &outputs::github(findings, settings, masker)).context("cannot set the step outputs"));
    }
    results.push(announce_findings(context, findings, options));
    results.into_iter().filter_map(Result::err).collect()
}

/// Whether an output goes to standard output, which then has no room for anything else.
pub fn takes_standard_output(context: &Context) -> bool {
    let OutputSettings { summary, json, junit, html, patch, code_quality, dotenv, .. } = &context.settings.output;
    [summary, json, junit, html, patch, code_quality, dotenv].into_iter().flatten().any(|path| is_standard_output(path))
}

/// Writes `--summary` and GitHub's job summary. Where the user's template fails, the built-in one stands in.
fn write_summaries(context: &Context, findings: &Findings, options: Options) -> Vec<Result<()>> {
    let settings = &context.settings.output;
    let mut template_error = None;
    let mut render = |options, bytes| {
        markdown::summary(findings, options, bytes).or_else(|error| {
            template_error = Some(error);
            markdown::summary(findings, Options { template: None, ..options }, bytes)
        })
    };
    let for_summary = for_file(context, &settings.summary, options);
    let mut results = vec![save_text(&settings.summary, "summary", || render(for_summary, markdown::SUMMARY_BYTES))];
    let job_summary = github_file(context, "GITHUB_STEP_SUMMARY");
    if let Some(path) = job_summary.filter(|path| settings.job_summary && settings.summary.as_ref() != Some(path)) {
        // The limit covers what the step has written already.
        let used = path.metadata().map_or(0, |file| file.len() as usize);
        let gap = if used > 0 { "\n" } else { "" };
        let summary = render(options, markdown::SUMMARY_BYTES.saturating_sub(used + gap.len()));
        let written = summary.and_then(|text| append(&path, &format!("{gap}{text}")));
        results.push(written.context("cannot write the job summary"));
    }
    results.extend(template_error.map(Err));
    results
}

fn for_file<'a>(context: &'a Context, path: &'a Option<PathBuf>, options: Options<'a>) -> Options<'a> {
    let file = path.as_deref().filter(|path| !is_standard_output(path));
    Options { saved_at: file.map(|path| SavedAt { path, workspace: &context.workspace }), ..options }
}

fn github_file(context: &Context, variable: &str) -> Option<PathBuf> {
    ci::variable(variable).filter(|_| context.ci.platform == Platform::GitHub).map(PathBuf::from)
}
