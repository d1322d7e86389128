//! Checks that every shard is there.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::checkout::file_name;
use super::report::{Format, Report};
use crate::model::Run;

const REMEDY: &str = "Check that the job ran, and uploads its report even when tests fail";
const MOST_LISTED: usize = 20;

pub fn check(reports: &[Report], expected: Option<u32>, run: &mut Run) {
    let mut suites = BTreeMap::<_, Vec<_>>::new();
    for report in reports {
        if let Some((_, total)) = report.number {
            suites.entry((total, (!report.tests.is_empty()).then(|| command(report)))).or_default().push(report);
        }
    }
    for ((total, command), own) in &suites {
        // A shard without tests cannot show which suite it belongs to.
        let blank = suites.get(&(*total, None)).into_iter().flatten();
        let has_company = suites.keys().any(|(other, command)| other == total && command.is_some());
        if command.is_some() || !has_company {
            check_numbers(own, &blank.filter_map(number).collect(), *total, suites.len() > 1 && has_company, run);
        }
    }
    run.shard_count_checked = !suites.is_empty();
    if let Some(expected) = expected.filter(|_| !reports.is_empty() && run.gaps.is_empty())
        && !suites.keys().any(|(total, _)| *total == expected)
    {
        check_count(reports, expected, run);
    }
}

fn number(report: &&Report) -> Option<u32> {
    report.number.map(|(current, _)| current)
}

fn projects<'a>(reports: &[&'a Report]) -> BTreeSet<&'a str> {
    reports.iter().flat_map(|report| &report.tests).filter_map(|test| test.suite.project.as_deref()).collect()
}

/// The config and `--project` that started a shard. Playwright puts the latter in a blob's name.
fn command(report: &Report) -> (Option<&str>, Option<&str>) {
    let config = report.tests.first().and_then(|test| test.suite.playwright.as_ref()?.config_file.as_deref());
    let named = file_name(&report.name).strip_prefix("report-").and_then(|rest| Some(rest.rsplit_once('-')?.0));
    let is_project = |name: &&str| projects(&[report]).iter().any(|project| name.contains(&project.replace(' ', "-")));
    (config, named.filter(|_| report.format == Format::Blob).filter(is_project))
}

fn check_numbers(reports: &[&Report], blank: &BTreeSet<u32>, total: u32, needs_context: bool, run: &mut Run) {
    let absent = |reports: &[&Report]| {
        let present: BTreeSet<_> = reports.iter().filter_map(number).chain(blank.iter().copied()).collect();
        missing(total, &present)
    };
    if let Some(absent) = absent(reports) {
        let beside = if needs_context { format!(" beside {}", reports[0].name) } else { String::new() };
        return run.gaps.push(format!("{absent}{beside}. {REMEDY}."));
    }
    // The shards of one matrix leg have paths that differ only in the shard's number.
    let mut legs = BTreeMap::<_, Vec<_>>::new();
    for report in reports {
        let is_number = |part: &&str| part.parse().ok().is_some_and(|part| Some(part) == number(report));
        let mut parts = runs_of_digits(&report.name);
        parts.retain(|part| !is_number(part));
        legs.entry(parts.concat()).or_default().push(*report);
    }
    let Some(whole) = legs.values().find(|leg| absent(leg).is_none()) else { return };
    for leg in legs.values() {
        let Some(absent) = absent(leg) else { continue };
        let name = &leg[0].name;
        if leg.len() > 1 || !projects(leg).is_subset(&projects(whole)) {
            run.gaps.push(format!("{absent} beside {name}. {REMEDY}."));
        } else {
            run.warnings.push(format!(
                "{name} repeats a shard with other results, and both count. If it is a re-run, put attempt-N in the paths."
            ));
        }
    }
}

/// Splits a text before and after each number.
fn runs_of_digits(text: &str) -> Vec<&str> {
    let runs = text.as_bytes().chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit());
    runs.filter_map(|run| str::from_utf8(run).ok()).collect()
}

/// Says which of the shards 1 to `total` are not `present`.
fn missing(total: u32, present: &BTreeSet<u32>) -> Option<String> {
    let absent: Vec<_> = (1..=total).filter(|number| !present.contains(number)).take(MOST_LISTED + 1).collect();
    match &absent[..] {
        [] => None,
        [only] => Some(format!("Shard {only} of {total} is missing")),
        [first @ .., _] if absent.len() > MOST_LISTED => {
            Some(format!("Shards {} and more of {total} are missing", first.iter().join(", ")))
        }
        [first @ .., last] => Some(format!("Shards {} and {last} of {total} are missing", first.iter().join(", "))),
    }
}

/// Without numbering, a shard is a file or, where there are more files than shards, a folder of them.
fn check_count(reports: &[Report], expected: u32, run: &mut Run) {
    let names: Vec<_> = reports.iter().map(|report| report.name.as_str()).collect();
    let shared = shared_names(&names, |name| name.split('/'));
    let mut units: Vec<_> = names.iter().map(|name| name.split('/').skip(shared).join("/")).collect();
    let wanted = expected as usize;
    if units.len() > wanted && expected > 1 {
        let folders = units.iter().filter_map(|unit| unit.split('/').next()).counts();
        if units.iter().all(|unit| !unit.contains('/')) {
            run.warnings.push(format!(
                "{} reports lie in one folder, so they cannot be counted as {expected} shards. Give each shard a folder.",
                units.len()
            ));
            return;
        }
        if folders.values().any(|files| *files != wanted) {
            units = folders.into_keys().map(Into::into).collect();
        }
    }
    run.shard_count_checked = true;
    if units.len() < wanted {
        let last_number = |unit: &String| runs_of_digits(unit).iter().rev().find_map(|run| run.parse().ok());
        let numbers: BTreeSet<u32> =
            units.iter().filter_map(last_number).filter(|number| (1..=expected).contains(number)).collect();
        let counted = format!("Only {} of {expected} shards reported", units.len());
        let absent = missing(expected, &numbers).filter(|_| numbers.len() == units.len());
        run.gaps.push(format!("{}. {REMEDY}.", absent.unwrap_or(counted)));
    }
}

/// How many names all `paths` begin with, in the order that `names` gives, leaving at least one.
fn shared_names<'a, I: Iterator<Item = &'a str>>(paths: &[&'a str], names: impl Fn(&'a str) -> I) -> usize {
    let most = paths.iter().map(|path| path.matches('/').count()).min().unwrap_or(0);
    (0..most).take_while(|&at| paths.iter().map(|path| names(path).nth(at)).all_equal()).count()
}

/// `path` without the folders and file name that all `paths` share.
pub fn distinct_part(path: &str, paths: &[&str]) -> String {
    let (leading, trailing) =
        (shared_names(paths, |path| path.split('/')), shared_names(paths, |path| path.rsplit('/')));
    let length = (path.split('/').count().saturating_sub(leading + trailing)).max(1);
    path.split('/').skip(leading).take(length).join("/")
}
