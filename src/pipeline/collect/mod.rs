//! Joins the results of shards that healed their own failures. The shards ran test code, so nothing in their results
//! is trusted further than a report is.

mod fixes;
mod issues;
mod recheck;

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use itertools::Itertools;

use self::issues::Claims;
use super::{Context, Depth};
use crate::diagnostic::with_remedy;
use crate::git::Checkout;
use crate::ingest;
use crate::model::{Findings, Run, Spend};
use crate::render::json;
use crate::text::count;

const MAX_RESULT_BYTES: u64 = 256 << 20;

/// The merged findings, where the inputs are testmend's own JSON results. No test code runs for them.
pub fn shard_results(context: &Context) -> Result<Option<Findings>> {
    let input = &context.settings.input;
    // `fix` starts from reports, and in the usual places a result would be the last run's.
    if context.depth == Depth::Fix || input.reports.is_empty() {
        return Ok(None);
    }
    let own_output = context.settings.output.json.as_ref().and_then(|path| path.canonicalize().ok());
    let files = ingest::find_files(&input.reports, &context.workspace);
    let (mut shards, mut gaps, mut plain) = (Vec::new(), Vec::new(), Vec::new());
    for path in files.iter().filter(|path| Some(*path) != own_output.as_ref() && is_result(path)) {
        match read(path) {
            Ok(Some(findings)) => shards.push((path.clone(), findings)),
            Ok(None) => plain.push(path),
            Err(error) => gaps.push(format!(
                "{} could not be read: {error:#}. Run that shard again, with the same version of testmend.",
                name(context, path)
            )),
        }
    }
    if let Some(path) = plain.first().filter(|_| plain.len() == files.len()) {
        let cause = format!("{} is a result without the passing tests, so it cannot be joined", name(context, path));
        return Err(with_remedy(cause, "write each shard's result with `testmend fix --json`, or name the reports"));
    }
    if shards.is_empty() && gaps.is_empty() {
        return Ok(None);
    }
    // Looking for reports as well would only add the advice to turn on a reporter.
    if gaps.len() == files.len() {
        let commit = check_commits(context, &mut [], &mut gaps);
        return Ok(Some(Findings { commit, run: Run { gaps, ..Run::default() }, ..Findings::default() }));
    }
    join(context, shards, gaps).map(Some)
}

fn join(context: &Context, mut shards: Vec<(PathBuf, Findings)>, mut gaps: Vec<String>) -> Result<Findings> {
    let commit = check_commits(context, &mut shards, &mut gaps);
    let mut joined = Findings { commit, ..Findings::default() };
    let (mut claims, mut runs) = (Claims::default(), Vec::new());
    for (path, shard) in shards {
        claims.add(&shard.run, shard.issues, shard.fixes);
        joined.notes.extend(shard.notes);
        joined.lessons.extend(shard.lessons);
        joined.spend = joined.spend.take().into_iter().chain(shard.spend).reduce(add_spend);
        runs.push((path, shard.run));
    }
    let input = &context.settings.input;
    joined.run = ingest::read_with_results(&input.reports, input.shards, &context.workspace, runs)?;
    joined.run.gaps.splice(..0, gaps);
    claims.settle(&mut joined, |run| super::diagnose_reports(context, run));
    fixes::keep_sound(context, &mut joined)?;
    joined.notes = std::mem::take(&mut joined.notes).into_iter().unique().collect();
    Ok(joined)
}

/// The commit under test. A result for another one leaves a gap, and its fixes and lessons do not count.
fn check_commits(context: &Context, shards: &mut [(PathBuf, Findings)], gaps: &mut Vec<String>) -> Option<String> {
    // For a request, the pipeline names its head while a temporary merge is checked out.
    let head = Checkout::open(&context.workspace).ok().and_then(|checkout| checkout.head());
    let ours = context.ci.commit.clone().into_iter().chain(head).collect_vec();
    let named = shards.iter().filter_map(|(_, shard)| shard.commit.clone()).collect_vec();
    let commit = ours.iter().find(|ours| named.contains(ours)).or(ours.first()).or(named.first()).cloned();
    let short = |commit: &Option<String>| match commit {
        Some(commit) => format!("commit `{commit:.12}`"),
        None => "an unknown commit".to_owned(),
    };
    for (path, shard) in shards.iter_mut().filter(|(_, shard)| shard.commit != commit) {
        let lost = if shard.fixes.is_empty() {
            String::new()
        } else {
            format!(", so its {} cannot be used", count(shard.fixes.len(), "fix"))
        };
        gaps.push(format!(
            "{} is for {}, not {}{lost}. Check out the commit that was tested, and use only that run's results.",
            name(context, path),
            short(&shard.commit),
            short(&commit)
        ));
        shard.fixes.clear();
        shard.lessons.clear();
    }
    commit
}

fn add_spend(mut total: Spend, more: Spend) -> Spend {
    total.input_tokens = total.input_tokens.saturating_add(more.input_tokens);
    total.output_tokens = total.output_tokens.saturating_add(more.output_tokens);
    total.usd += more.usd;
    total.reached_limits = total.reached_limits.into_iter().chain(more.reached_limits).unique().collect();
    total
}

/// Only the start of a file is read, and only where its name does not rule it out.
fn is_result(path: &Path) -> bool {
    let is_other =
        |extension| ["xml", "zip", "png", "jpeg", "webm", "html", "md"].iter().any(|other| *other == extension);
    let mut head = Vec::new();
    !path.extension().is_some_and(is_other)
        && fs_err::File::open(path).and_then(|file| file.take(128).read_to_end(&mut head)).is_ok()
        && ingest::is_own_result(&head)
}

fn read(path: &Path) -> Result<Option<Findings>> {
    ensure!(fs_err::metadata(path)?.len() <= MAX_RESULT_BYTES, "it is larger than {} MiB", MAX_RESULT_BYTES >> 20);
    json::read(&fs_err::read(path)?)
}

fn name(context: &Context, path: &Path) -> String {
    context.workspace.relative(path).unwrap_or_else(|| path.display().to_string())
}
