//! Checks that every shard is there.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::paths::file_name;
use super::report::{Format, Report};
use crate::model::Run;

const REMEDY: &str = "Check that the job ran, and uploads its report even when tests fail";
const MOST_LISTED: usize = 20;

/// What a report says about its place among the shards.
#[derive(Default)]
struct Counted<'a> {
    name: &'a str,
    number: Option<(u32, u32)>,
    /// The config and `--project` that started it; a shard without tests cannot say.
    command: Option<(Option<&'a str>, Option<&'a str>)>,
    projects: BTreeSet<&'a str>,
}

impl<'a> Counted<'a> {
    fn of(report: &'a Report) -> Self {
        let mut counted = Self { name: &report.name, number: report.number, ..Self::default() };
        if let (Some(_), Some(first)) = (report.number, report.tests.first()) {
            counted.projects = report.tests.iter().filter_map(|test| test.suite.project.as_deref()).dedup().collect();
            // Playwright puts the chosen projects in a blob's name.
            let named = file_name(&report.name).strip_prefix("report-").and_then(|rest| Some(rest.rsplit_once('-')?.0));
            let is_project =
                |name: &&str| counted.projects.iter().any(|project| name.contains(&project.replace(' ', "-")));
            let config = first.suite.playwright.as_ref().and_then(|setup| setup.config_file.as_deref());
            counted.command = Some((config, named.filter(|_| report.format == Format::Blob).filter(is_project)));
        }
        counted
    }
}

pub fn check(reports: &[Report], expected: Option<u32>, run: &mut Run) {
    count(&reports.iter().map(Counted::of).collect_vec(), expected, run);
    run.gaps.extend(run.absent_shards.iter().cloned());
}

fn count(reports: &[Counted], expected: Option<u32>, run: &mut Run) {
    let mut suites = BTreeMap::<_, Vec<_>>::new();
    for report in reports {
        if let Some((_, total)) = report.number {
            suites.entry((total, report.command)).or_default().push(report);
        }
    }
    let known = suites.keys().filter(|(_, command)| command.is_some()).map(|(total, _)| *total).collect_vec();
    for ((total, _), own) in suites.iter().filter(|((total, command), _)| command.is_some() || !known.contains(total)) {
        let blank = suites.get(&(*total, None)).into_iter().flatten().filter(|_| known.contains(total));
        check_numbers(own, &blank.filter_map(number).collect(), *total, known.len() > 1, run);
    }
    run.shard_count_checked = !suites.is_empty();
    if let Some(expected) = expected.filter(|_| !reports.is_empty() && run.absent_shards.is_empty())
        && !suites.keys().any(|(total, _)| *total == expected)
    {
        check_count(reports, expected, run);
    }
}

fn number(report: &&Counted) -> Option<u32> {
    report.number.map(|(current, _)| current)
}

fn projects<'a>(reports: &[&Counted<'a>]) -> BTreeSet<&'a str> {
    reports.iter().flat_map(|report| report.projects.iter().copied()).collect()
}

fn check_numbers(reports: &[&Counted], blank: &BTreeSet<u32>, total: u32, needs_context: bool, run: &mut Run) {
    let absent = |reports: &[&Counted]| {
        let present: BTreeSet<_> = reports.iter().filter_map(number).chain(blank.iter().copied()).collect();
        missing(total, &present)
    };
    if let Some(absent) = absent(reports) {
        let beside = if needs_context { format!(" beside {}", reports[0].name) } else { String::new() };
        return run.absent_shards.push(format!("{absent}{beside}. {REMEDY}."));
    }
    // The shards of one matrix leg have paths that differ only in the shard's number.
    let mut legs = BTreeMap::<_, Vec<_>>::new();
    for report in reports {
        let is_number = |part: &&str| part.parse().ok().is_some_and(|part| Some(part) == number(report));
        let mut parts = runs_of_digits(report.name);
        parts.retain(|part| !is_number(part));
        legs.entry(parts.concat()).or_default().push(*report);
    }
    let Some(whole) = legs.values().find(|leg| absent(leg).is_none()) else { return };
    for leg in legs.values() {
        let Some(absent) = absent(leg) else { continue };
        let name = leg[0].name;
        if leg.len() > 1 || !projects(leg).is_subset(&projects(whole)) {
            run.absent_shards.push(format!("{absent} beside {name}. {REMEDY}."));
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
fn check_count(reports: &[Counted], expected: u32, run: &mut Run) {
    let names: Vec<_> = reports.iter().map(|report| report.name).collect();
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
        run.absent_shards.push(format!("{}. {REMEDY}.", absent.unwrap_or(counted)));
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
