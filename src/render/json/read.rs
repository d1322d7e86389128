//! From a shard's JSON result back to findings. Nothing in them is checked against the checkout yet.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;

use super::schema::*;
use crate::model::{self, Findings, TestIndex};

/// Each is parsed, and compared with every other.
const MAX_FIXES: usize = 1000;

/// A shard's findings, whose gaps are only those that other shards cannot fill. `None` for a result that was written
/// without what joining needs.
pub fn read(bytes: &[u8]) -> Result<Option<Findings>> {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let Header { version } = serde_json::from_str(&text)?;
    ensure!(version == VERSION, "it has version {version}, and this testmend reads version {VERSION}");
    let document: Document = serde_json::from_str(&text)?;
    let Some(handover) = document.handover else { return Ok(None) };
    ensure!(document.fixes.len() <= MAX_FIXES, "it holds more than {MAX_FIXES} fixes");
    let is_id = |commit: &String| commit.len() <= 64 && commit.bytes().all(|byte| byte.is_ascii_alphanumeric());
    ensure!(document.commit.as_ref().is_none_or(is_id), "its commit is not valid");
    let handover: Handover = serde_json::from_str(handover.get())?;

    let (test_ids, tests): (Vec<Option<String>>, Vec<_>) = handover.suites.into_iter().flat_map(tests_of).unzip();
    let indexes: HashMap<_, _> =
        test_ids.iter().zip(0..).filter_map(|(id, index)| Some((id.as_deref()?, index))).collect();
    let mut pictures: HashMap<_, _> = handover.pictures.into_iter().map(|both| (both.fix.clone(), both)).collect();
    let (mut fixes, mut fix_ids) = (Vec::new(), HashMap::new());
    for written in document.fixes {
        let (id, pictures) = (written.id.clone(), pictures.remove(&written.id));
        let fix = fix(written, pictures, &indexes)?;
        fix_ids.insert(id, fix.id());
        fixes.push(fix);
    }
    let issues =
        document.issues.into_iter().map(|written| issue(written, &indexes, &fix_ids)).collect::<Result<_>>()?;
    let shard = |shard: Shard| model::Shard {
        name: shard.name,
        number: shard.number.zip(shard.of),
        tests: shard.tests,
        duration_ms: shard.duration_ms,
    };
    let run = model::Run {
        tests,
        gaps: handover.damage,
        absent_shards: Vec::new(),
        never_ran: handover.never_ran,
        warnings: document.warnings,
        shards: document.shards.into_iter().map(shard).collect(),
        shard_count_checked: document.shard_count_checked,
        filter: document.filter,
    };
    let (counted, stated) = (run.totals(), document.totals);
    ensure!((counted.tests, counted.failed) == (stated.tests, stated.failed), "its totals do not match its tests");
    let in_shards = run.shards.iter().try_fold(0usize, |sum, shard| sum.checked_add(shard.tests));
    ensure!(in_shards == Some(counted.tests), "its shards do not match its tests");
    let spend = document.spend.map(|Spend { model, input_tokens, output_tokens, usd, reached_limits }| model::Spend {
        model,
        input_tokens,
        output_tokens,
        usd,
        reached_limits,
    });
    let (commit, notes) = (document.commit, document.notes);
    Ok(Some(Findings { run, commit, issues, fixes, spend, notes, lessons: handover.lessons, ..Findings::default() }))
}

fn tests_of(written: Suite) -> impl Iterator<Item = (Option<String>, model::TestResult)> {
    let Suite { file, titles, project, leg, playwright, runner, cases } = written;
    let setup =
        |(version, config_file)| Arc::new(model::PlaywrightSetup { version, config_file, ..Default::default() });
    let suite = Arc::new(model::Suite { file, titles, project, leg, playwright: playwright.map(setup), runner });
    cases.into_iter().map(move |Case(title, line, repeat, outcome, duration_ms, attempts, id)| {
        let test = model::TestResult {
            suite: suite.clone(),
            title: title.into(),
            line,
            repeat,
            outcome: outcome.into(),
            is_held_back: false,
            duration_ms,
            attempts: attempts.into_iter().map(attempt).collect(),
        };
        (id, test)
    })
}

fn attempt(Attempt { status, duration_ms, errors, log }: Attempt) -> model::Attempt {
    let error = |Error { kind, message, details, stack }| model::TestError {
        kind,
        message,
        details,
        stack: stack.into_iter().map(location).collect(),
    };
    let errors = errors.into_iter().map(error).collect();
    model::Attempt { status: status.into(), duration_ms, errors, log, ..Default::default() }
}

fn issue(
    written: Issue,
    indexes: &HashMap<&str, TestIndex>,
    fix_ids: &HashMap<String, String>,
) -> Result<model::Issue> {
    let reason = written.reason.unwrap_or_default();
    let alternative = |Candidate { locator, score }| model::Alternative { locator, score };
    let is_valid = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    ensure!(written.id.len() <= 100 && written.id.bytes().all(is_valid), "an issue's id is not valid");
    Ok(model::Issue {
        id: written.id,
        title: written.title,
        category: written.category.into(),
        confidence: written.confidence.min(100),
        kind: written.kind.into(),
        facts: written.facts,
        tests: tests(&written.tests, indexes)?,
        location: written.location.map(location),
        locator: written.locator,
        alternatives: written.candidates.into_iter().map(alternative).collect(),
        status: match written.status {
            Status::Verified => model::Status::Verified,
            Status::Proposed => model::Status::Proposed,
            Status::NoFix => model::Status::NoFix { reason },
            Status::ApplicationBug => model::Status::ApplicationBug,
            Status::Held => model::Status::Held { reason },
        },
        fixes: written.fixes.iter().filter_map(|id| fix_ids.get(id).cloned()).collect(),
        // The joining job compares the whole run with the history.
        trend: None,
        transcript: written.transcript,
    })
}

fn fix(written: Fix, pictures: Option<Pictures>, indexes: &HashMap<&str, TestIndex>) -> Result<model::Fix> {
    let edit =
        |Edit { file, start, end, old, new }| model::Edit { file, span: start..end, expected: old, replacement: new };
    let picture = |Picture { content_type, base64, outline }| {
        Some(model::Picture { content_type, bytes: STANDARD.decode(base64).ok()?.into(), outline })
    };
    let (before, after) = pictures.map_or((None, None), |both| (both.before, both.after));
    let Verification { verified, tests: passed, runs, command, reason } = written.verification;
    Ok(model::Fix {
        kind: written.kind.into(),
        edits: written.edits.into_iter().map(edit).collect(),
        location: location(written.location),
        locators: written.old_locator.zip(written.new_locator).map(|(old, new)| model::LocatorChange { old, new }),
        score: written.score.min(100),
        source: written.evidence.into(),
        facts: written.facts,
        changed_expectations: written.changed_expectations,
        model: written.model,
        tests: tests(&written.tests, indexes)?,
        verification: match verified {
            true => model::Verification::Passed { tests: passed, runs, command: command.unwrap_or_default() },
            false => model::Verification::NotRun { reason: reason.unwrap_or_default() },
        },
        before: before.and_then(picture),
        after: after.and_then(picture),
    })
}

fn tests(ids: &[String], indexes: &HashMap<&str, TestIndex>) -> Result<Vec<TestIndex>> {
    ids.iter()
        .map(|id| indexes.get(id.as_str()).copied().context("it refers to a test that it does not list"))
        .collect()
}

fn location(Location { file, line, column }: Location) -> model::Location {
    model::Location { file, line: line.unwrap_or(0), column: column.unwrap_or(0) }
}
