//! Publishes the fixes as the settings say, and gives the other stages what the ledger knows.

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;
use tempfile::TempDir;

use super::Context;
use crate::config::PublishMode;
use crate::diagnostic::with_remedy;
use crate::forge;
use crate::model::{ConfirmedReplacement, Findings, LocatorChange};
use crate::publish::allowance::Allowance;
use crate::publish::ledger::Ledger;
use crate::publish::records::{Evidence, Passing};
use crate::publish::{self, Session};

pub fn session(context: &Context) -> Session<'_> {
    let Context { settings, ci, workspace, store, masker, .. } = context;
    Session { settings, ci, workspace, store, masker }
}

/// Publishes the fixes as the settings say, and keeps the comment on the request under test up to date.
pub fn publish(context: &Context, findings: &mut Findings) {
    if context.settings.publishing.publish != PublishMode::None && !findings.fixes.is_empty() {
        context.progress.step("Publishing");
    }
    publish::publish(&session(context), findings);
    if let Err(error) = publish::comment::post(&session(context), findings) {
        findings.notes.push(format!("The summary was not posted on the request: {error:#}."));
    }
}

/// Keeps the evidence for `testmend review`, and forgets declined issues whose tests pass again.
pub fn remember(context: &Context, findings: &mut Findings) {
    if !context.store.may_learn() {
        return;
    }
    let evidence = Evidence::of(&session(context), findings);
    let has_declined = ledger(context).is_some_and(|ledger| !ledger.declined.is_empty());
    if evidence.is_empty() && !has_declined {
        return;
    }
    let passing = if has_declined { Passing::in_run(&findings.run) } else { Passing::default() };
    let kept = context.store.update(|ledger: &mut Ledger| {
        ledger.declined.retain(|_, issue| !passing.covers(&issue.test_keys));
        evidence.add_to(ledger);
    });
    // A shard's token is meant to be read-only, and the last job keeps the evidence.
    if let Some(error) = kept.err().filter(|_| !context.is_shard_job()) {
        findings.notes.push(format!("The evidence was not kept for `testmend review`: {error:#}."));
    }
}

/// The replacements that people have confirmed.
pub fn confirmed_replacements(context: &Context) -> Vec<ConfirmedReplacement> {
    ledger(context).map(|ledger| ledger.confirmed).unwrap_or_default()
}

/// The ids of the fixes that people have rejected, and the locators of all recorded fixes, each with its id.
pub fn earlier_fixes(context: &Context) -> (BTreeSet<String>, Vec<(String, LocatorChange)>) {
    let Ledger { fixes, verdicts, .. } = ledger(context).unwrap_or_default();
    // Where racing runs recorded one edit twice, the id with a verdict counts.
    let fixes = fixes.into_iter().sorted_by_key(|(id, _)| !verdicts.contains_key(id));
    let recorded = fixes.filter_map(|(id, record)| Some((id, record.locators?))).collect();
    (verdicts.into_iter().filter(|(_, verdict)| !verdict.is_accepted).map(|(id, _)| id).collect(), recorded)
}

/// The room that the limits leave for a model's revisions. After an error nothing may be spent.
pub fn allowance(context: &Context) -> Result<Allowance> {
    Allowance::read(&session(context))
}

/// Downloads the reports of a past pipeline run into a folder that lasts as long as the value.
pub fn download_run(context: &Context, run_id: &str) -> Result<TempDir> {
    let hosting = session(context).hosting().filter(|hosting| hosting.forge.is_some()).ok_or_else(|| {
        with_remedy("`origin` is on no known forge", "for a host of your own, add `--forge github` or `--forge gitlab`")
    })?;
    let forge = forge::connect(&hosting).ok_or_else(|| {
        with_remedy("downloading a run needs a token", "set TESTMEND_TOKEN to one that may read its artifacts")
    })?;
    let folder = TempDir::with_prefix("testmend-run-")?;
    forge::download_artifacts(&*forge, run_id, folder.path(), &*context.progress)?;
    Ok(folder)
}

/// Healing can do without the ledger. The steps that write it say why it cannot be read.
fn ledger(context: &Context) -> Option<Ledger> {
    context.store.read().ok()
}
