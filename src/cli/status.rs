//! `testmend status`.

use std::process::ExitCode;

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde_json::json;

use super::console;
use crate::diagnose::{FlakyTest, History};
use crate::diagnostic::with_remedy;
use crate::handoff::Handovers;
use crate::pipeline::{Context, publishing};
use crate::publish::ledger::Ledger;
use crate::publish::overview::{Declined, Overview, Published, WaitingFix};
use crate::publish::settle;
use crate::state::Store;
use crate::text::{count, escape};

#[derive(clap::Args)]
pub struct Arguments {
    /// Print JSON.
    #[arg(long)]
    json: bool,
}

pub fn execute(context: &Context, arguments: Arguments) -> Result<ExitCode> {
    let store = open_store(context)?;
    let mut ledger: Ledger = store.read()?;
    let news = settle::refresh(&publishing::session(context), &ledger);
    news.apply(&mut ledger);
    let overview = Overview::of(&ledger, &context.settings.publishing);
    let (handovers, flaky) = (store.read::<Handovers>()?, store.read::<History>()?.flaky_tests());
    if arguments.json {
        let flaky = flaky
            .iter()
            .map(|test| json!({ "name": test.name, "flaky_runs": test.flaky_runs, "recent_runs": test.recent_runs }));
        let Overview { awaiting_review, declined, publications, limits } = overview;
        let status = json!({
            "version": 1, "awaiting_review": awaiting_review, "declined": declined, "publications": publications,
            "handovers": handovers.listing(), "flaky_tests": flaky.collect_vec(), "limits": limits, "notes": news.troubles,
        });
        console::print_json(context, &status);
    } else {
        let mut limits = limit_lines(&overview);
        limits.extend(handovers.newest_first().next().map(|_| handovers.left(&context.settings.handoff)));
        let sections = [
            waiting(&overview),
            section("Published", overview.publications.iter().map(publication_line)),
            section("Hand-overs", handovers.describe()),
            section("Flaky tests", flaky.iter().map(flaky_line)),
            section("Limits", limits),
            section("Notes", news.troubles),
        ];
        console::print(context, &spaced(&sections));
    }
    Ok(ExitCode::SUCCESS)
}

pub(super) fn open_store(context: &Context) -> Result<Store> {
    let store = Store::open_shared(&context.settings, &context.ci, &context.workspace)?;
    ensure!(
        store.is_enabled(),
        with_remedy("there is no state to read", "run this in a checkout that has an `origin`, or give `--state DIR`")
    );
    Ok(store)
}

/// What a person has yet to look at.
pub(super) fn waiting(overview: &Overview) -> String {
    let sections = [
        section("Fixes awaiting review (`testmend review show ID`)", overview.awaiting_review.iter().map(fix_line)),
        section("Declined, with candidates (`testmend review show ID`)", overview.declined.iter().map(declined_line)),
    ];
    let text = spaced(&sections);
    if text.is_empty() { "No fix awaits review.\n".to_owned() } else { text }
}

fn spaced(sections: &[String]) -> String {
    sections.iter().filter(|section| !section.is_empty()).join("\n")
}

/// A heading over indented lines, or nothing where there is no line.
pub(super) fn section(heading: &str, lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let body: String = lines.into_iter().map(|line| format!("  {}\n", escape::one_line(line.as_ref()))).collect();
    if body.is_empty() { body } else { format!("{heading}\n{body}") }
}

fn fix_line(WaitingFix { id, file, line, old, new, score, verified, standing, .. }: &WaitingFix) -> String {
    let change = old.as_ref().zip(new.as_ref()).map_or("a revision".to_owned(), |(old, new)| format!("{old} → {new}"));
    format!(
        "{id} {file}:{line} {change} (score {score}, {}, {standing})",
        if *verified { "verified" } else { "unverified" }
    )
}

fn declined_line(Declined { id, file, locator, candidates }: &Declined) -> String {
    format!("{id} {} {locator} ({})", file.as_deref().unwrap_or_default(), count(*candidates, "candidate"))
}

fn publication_line(Published { branch, state, request, url, fixes, changed_at, error, .. }: &Published) -> String {
    let place = request.map_or(format!("branch {branch}"), |number| format!("request {number}"));
    let (time, fixes) = (changed_at.strftime("%F %R UTC"), count(fixes.len(), "fix"));
    format!("{time} {place}: {state}, {fixes} {}", url.iter().chain(error).join(" "))
}

fn flaky_line(test: &FlakyTest) -> String {
    format!("{}: flaky in {} of the last {}", test.name, test.flaky_runs, count(test.recent_runs as usize, "run"))
}

fn limit_lines(Overview { limits, .. }: &Overview) -> Vec<String> {
    vec![
        format!("{} of {} publications left in 24 hours", limits.publications_left, limits.max_fixes_per_day),
        format!("{} of {} open requests left", limits.requests_left, limits.max_open_prs),
        format!("{} cooling down", count(limits.cooling_down, "call site")),
    ]
}
