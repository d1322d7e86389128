//! `testmend review`.

use std::process::ExitCode;

use anyhow::{Context as _, Result, bail, ensure};
use itertools::Itertools;

use super::console;
use super::status::{open_store, section, waiting};
use crate::diagnostic::with_remedy;
use crate::locator::Locator;
use crate::model::{Alternative, LocatorChange};
use crate::pipeline::{Context, publishing};
use crate::publish::ledger::{DeclinedIssue, FixRecord, Ledger};
use crate::publish::overview::Overview;
use crate::publish::settle;
use crate::render::evidence_label;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the evidence for a fix, or the candidates for a locator that got none.
    Show {
        /// An id from `testmend status`, or its start.
        id: String,
    },
    /// Accept a fix. It counts as confirmed, and may be offered again even if it was closed or reverted.
    Accept { id: String },
    /// Reject a fix. It is not offered again, and the next run takes it out of its request.
    Reject { id: String },
    /// Say which element a broken locator meant. The next run heals with it and still verifies.
    Confirm {
        id: String,
        /// A candidate's number from `review show`, or a locator such as "getByTestId('pay')".
        candidate: String,
    },
}

/// What an id names.
enum Entry<'a> {
    Fix(&'a FixRecord),
    Declined(&'a DeclinedIssue),
}

pub fn execute(context: &Context, arguments: Arguments) -> Result<ExitCode> {
    let store = open_store(context)?;
    let mut ledger: Ledger = store.read()?;
    // A verdict must come after the news that a request was closed, or that news would overrule it later.
    let news = settle::refresh(&publishing::session(context), &ledger);
    news.apply(&mut ledger);
    let record = |change: &dyn Fn(&mut Ledger), done: String| -> Result<String> {
        if context.settings.publishing.dry_run {
            return Ok(format!("Dry run: nothing was recorded. It would say: {done}"));
        }
        store.update(|ledger: &mut Ledger| {
            news.apply(ledger);
            change(ledger);
        })?;
        Ok(done)
    };
    let decide = |id: &str, is_accepted: bool| {
        let (id, Entry::Fix(fix)) = find(&ledger, id)? else {
            return Err(with_remedy(
                format!("{id} got no fix"),
                format!("choose a candidate with `testmend review confirm {id} NUMBER`"),
            ));
        };
        let done = format!("{} the fix {id} at {}.\n", if is_accepted { "Accepted" } else { "Rejected" }, fix.location);
        record(&|ledger| ledger.decide(id, is_accepted), done)
    };
    let text = match arguments.action {
        None => waiting(&Overview::of(&ledger, &context.settings.publishing)),
        Some(Action::Show { id }) => match find(&ledger, &id)? {
            (id, Entry::Fix(fix)) => show_fix(id, fix, &ledger),
            (id, Entry::Declined(issue)) => show_declined(id, issue),
        },
        Some(Action::Accept { id }) => decide(&id, true)?,
        Some(Action::Reject { id }) => decide(&id, false)?,
        Some(Action::Confirm { id, candidate }) => {
            let (id, entry) = find(&ledger, &id)?;
            let (files, change) = replacement(&entry, &candidate)?;
            ensure!(
                change.is_whole() && context.masker.mask(&change.new) == change.new,
                "the locator holds a secret or is too long, so it cannot be stored"
            );
            let done =
                format!("Confirmed: {} → {}\nThe next `testmend fix` or `run` uses it.\n", change.old, change.new);
            record(&|ledger| ledger.confirm_for(id, files, &change), done)?
        }
    };
    console::print(context, &text);
    Ok(ExitCode::SUCCESS)
}

fn find<'a>(ledger: &'a Ledger, start: &str) -> Result<(&'a str, Entry<'a>)> {
    let fixes = ledger.fixes.iter().map(|(id, fix)| (id.as_str(), Entry::Fix(fix)));
    let declined = ledger.declined.iter().map(|(id, issue)| (id.as_str(), Entry::Declined(issue)));
    match fixes.chain(declined).filter(|(id, _)| !start.is_empty() && id.starts_with(start)).at_most_one() {
        Ok(Some(found)) => Ok(found),
        Ok(None) => {
            Err(with_remedy(format!("the ledger has no fix or issue `{start}`"), "`testmend review` lists the ids"))
        }
        Err(several) => bail!("`{start}` could be {}", several.map(|(id, _)| id).join(" or ")),
    }
}

fn replacement<'a>(entry: &Entry<'a>, candidate: &str) -> Result<(&'a [String], LocatorChange)> {
    let (files, old, alternatives) = match entry {
        Entry::Declined(issue) => (&issue.test_files, &issue.locator, &issue.alternatives),
        Entry::Fix(fix) => {
            let change = fix.locators.as_ref().context("a revision has no candidates; accept or reject it")?;
            (&fix.test_files, &change.old, &fix.alternatives)
        }
    };
    let new = match candidate.parse::<usize>() {
        Ok(number) => {
            let chosen = number.checked_sub(1).and_then(|position| alternatives.get(position));
            chosen
                .with_context(|| format!("there is no candidate {number}, only {}", alternatives.len()))?
                .locator
                .clone()
        }
        Err(_) => Locator::from_source(candidate)
            .with_context(|| format!("`{candidate}` is neither a number nor a locator"))?
            .to_string(),
    };
    ensure!(new != *old, "that is the broken locator itself");
    Ok((files, LocatorChange { old: old.clone(), new }))
}

fn show_fix(id: &str, fix: &FixRecord, ledger: &Ledger) -> String {
    let change = match &fix.locators {
        Some(LocatorChange { old, new }) => vec![format!("- {old}"), format!("+ {new}")],
        None => vec![
            "A revision: it changes what the test means. Its request or patch shows the text and the reasons."
                .to_owned(),
        ],
    };
    let mut about = vec![
        format!("Score {} · evidence: {}", fix.score, evidence_label(fix.source)),
        format!("{}: {}", if fix.is_verified { "Verified with" } else { "Unverified" }, fix.verification),
        format!("Found {}, {}", fix.seen_at.strftime("%F %R UTC"), ledger.standing_of(id)),
    ];
    about.extend(fix.commit.as_ref().map(|commit| format!("Tested commit {commit}")));
    about.extend(fix.run_url.clone());
    about.extend(fix.model.as_ref().map(|model| format!("Written by {model}")));
    about.extend(ledger.verdicts.get(id).map(|verdict| format!("Verdict: {}", verdict.reason)));
    let sections = [
        section(&format!("Fix {id} at {}", fix.location), change.iter().chain(&about)),
        section("Evidence", &fix.facts),
        section("Tests", &fix.tests),
        candidates(id, &fix.alternatives),
    ];
    sections.concat()
}

fn show_declined(id: &str, issue: &DeclinedIssue) -> String {
    let place = issue.location.as_ref().map(|location| format!(" at {location}")).unwrap_or_default();
    let about = [issue.locator.clone(), format!("No fix: {}", issue.reason)];
    [
        section(&format!("Issue {id}{place}"), about),
        section("Evidence", &issue.facts),
        candidates(id, &issue.alternatives),
    ]
    .concat()
}

fn candidates(id: &str, alternatives: &[Alternative]) -> String {
    let lines = (1..)
        .zip(alternatives)
        .map(|(number, Alternative { locator, score })| format!("{number}. {locator} (score {score})"));
    section(&format!("Candidates (`testmend review confirm {id} NUMBER`)"), lines)
}
