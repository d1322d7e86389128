//! Joins reports: copies and other formats of one run count once, re-runs fold, and legs stay apart.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;
use rayon::slice::ParallelSliceMut;
use rustc_hash::{FxHashMap, FxHashSet};

use super::paths::file_name;
use super::report::{Format, Report, fold_retry, hash};
use super::shards;
use crate::model::{Outcome, Run, Shard, Suite, TestResult};

pub fn merge(mut reports: Vec<Report>, expected_shards: Option<u32>) -> Run {
    let mut run = Run::default();
    reports.sort_by(|left, right| left.name.cmp(&right.name));
    // Files that were only worth a remark.
    for remark in reports.extract_if(.., |report| report.format == Format::Unknown && report.gaps.is_empty()) {
        run.warnings.extend(remark.warnings);
    }
    if reports.iter().any(|report| report.format != Format::Merged) {
        reports.retain(|report| report.format != Format::Merged);
    }
    drop_copies(&mut reports);
    drop_poorer_formats(&mut reports, &mut run.warnings);
    fold_reruns(&mut reports);
    reports.sort_by_key(|report| report.number);
    name_legs(&mut reports);
    shards::check(&reports, expected_shards, &mut run);

    run.tests.reserve_exact(reports.iter().map(|report| report.tests.len()).sum());
    for Report { name, format, number, tests, duration_ms, never_ran, filter, gaps, warnings, .. } in reports {
        if format != Format::Unknown {
            run.shards.push(Shard { name, number, tests: tests.len(), duration_ms });
        }
        run.never_ran += never_ran.min(tests.len());
        run.tests.extend(tests);
        run.gaps.extend(gaps);
        run.warnings.extend(warnings);
        run.filter = run.filter.or(filter);
    }
    run
}

fn drop_copies(reports: &mut Vec<Report>) {
    let mut seen = FxHashSet::default();
    // Two shards that had nothing to run may well be the same bytes.
    let is_blank = |report: &Report| report.tests.is_empty() && report.started_ms.is_none() && report.stamp == 0;
    reports.retain(|report| is_blank(report) || seen.insert(report.digest));
}

/// What every Playwright format says alike about a test: who it is, and how this execution went.
fn likeness(test: &TestResult) -> (u64, u64) {
    let identity = hash((test.suite.file.as_deref().map(file_name), &test.suite.project, test.full_title()));
    let duration = if test.outcome == Outcome::Skipped { 0 } else { test.duration_ms };
    (identity, hash((identity, duration, test.outcome == Outcome::Failed)))
}

/// A report, ready to be compared with those in other formats.
struct Compared {
    position: usize,
    identities: Vec<u64>,
    executions: FxHashSet<u64>,
}

fn comparable(reports: &[Report]) -> Vec<Compared> {
    let has_results = reports.iter().any(|report| report.format == Format::Result);
    let has_other_formats = |report: &Report| has_results || report.is_playwright() || report.tests.is_empty();
    let candidates = || reports.iter().enumerate().filter(|(_, report)| has_other_formats(report));
    if candidates().map(|(_, report)| report.format).all_equal() {
        return Vec::new();
    }
    let compared = |(position, report): (usize, &Report)| {
        let (identities, executions) = report.tests.iter().map(likeness).unzip();
        Compared { position, identities, executions }
    };
    candidates().map(compared).collect()
}

/// A report made by `merge-reports` has its own times, but holds the very executions of its shards.
fn is_same_run(reports: &[Report], left: &Compared, right: &Compared) -> bool {
    let (one, other) = (&reports[left.position], &reports[right.position]);
    let holds =
        |whole: &Compared, part: &Compared| !part.executions.is_empty() && part.executions.is_subset(&whole.executions);
    let shares_tests =
        || one.tests.is_empty() && other.tests.is_empty() || !left.executions.is_disjoint(&right.executions);
    let numbers_differ = one.number.zip(other.number).is_some_and(|(one, other)| one != other);
    one.format != other.format
        && !numbers_differ
        && (one.duration_ms > 0 && one.duration_ms == other.duration_ms && shares_tests()
            || holds(left, right)
            || holds(right, left))
}

fn drop_poorer_formats(reports: &mut Vec<Report>, warnings: &mut Vec<String>) {
    let mut compared = comparable(reports);
    compared.sort_by_cached_key(|each| {
        let report = &reports[each.position];
        let has_files =
            report.tests.iter().flat_map(|test| &test.attempts).any(|attempt| !attempt.attachments.is_empty());
        // JUnit cannot tell of an interrupted run or a flaky test, so it never stands in for another format.
        Reverse((
            report.format == Format::Result,
            report.format > Format::Junit,
            !report.is_damaged,
            has_files,
            report.format,
        ))
    });
    let mut dropped = FxHashSet::default();
    for (rank, poorer) in compared.iter().enumerate() {
        let richer = compared[..rank].iter().filter(|richer| !dropped.contains(&richer.position));
        let richer: Vec<_> = richer.filter(|richer| is_same_run(reports, richer, poorer)).collect();
        let Some(first) = richer.first() else { continue };
        let mut covered = richer.iter().flat_map(|richer| &richer.identities).counts();
        let report = &mut reports[poorer.position];
        let mut identities = poorer.identities.iter();
        report.tests.retain(|_| {
            let left = identities.next().and_then(|identity| covered.get_mut(identity)).filter(|left| **left > 0);
            left.map(|left| *left -= 1).is_none()
        });
        report.identify();
        // A shard of a merged report stays, emptied, since only its number can show that another shard is missing.
        let is_part = report.number.is_some() && first.identities.len() > poorer.identities.len() && !report.is_damaged;
        if report.tests.is_empty() && !is_part {
            dropped.insert(poorer.position);
            let (number, filter, gaps) = (report.number, report.filter.take(), std::mem::take(&mut report.gaps));
            let is_damaged = report.is_damaged;
            let kept = &mut reports[first.position];
            kept.number = kept.number.or(number);
            kept.filter = kept.filter.take().or(filter);
            // A blob may know of an interruption that the richer report does not mention.
            match (is_damaged, kept.gaps.is_empty()) {
                (true, true) => warnings.extend(gaps),
                (false, true) => kept.gaps = gaps,
                (_, false) => {}
            }
        }
    }
    remove_at(reports, &dropped);
}

fn remove_at(reports: &mut Vec<Report>, unwanted: &FxHashSet<usize>) {
    let mut positions = 0..;
    reports.retain(|_| positions.next().is_some_and(|position| !unwanted.contains(&position)));
}

/// Leaves out what an earlier run left in the usual places: its tests ran again later, under another reporter.
pub fn set_aside_stale(reports: &mut [Report]) {
    let compared = comparable(reports);
    let supersedes = |newer: &Compared, older: &Compared| {
        let (new, old) = (&reports[newer.position], &reports[older.position]);
        let ended_before = old
            .started_ms
            .zip(new.started_ms)
            .is_some_and(|(start, next)| start.saturating_add_unsigned(old.duration_ms) < next);
        let was_written_again = || {
            compared
                .iter()
                .any(|other| reports[other.position].format == old.format && is_same_run(reports, other, newer))
        };
        let all_ran_again = || {
            let again: FxHashSet<_> = newer.identities.iter().collect();
            !older.identities.is_empty() && older.identities.iter().all(|identity| again.contains(identity))
        };
        ended_before && new.format != old.format && all_ran_again() && !was_written_again()
    };
    let stale: Vec<_> = compared.iter().filter(|older| compared.iter().any(|newer| supersedes(newer, older))).collect();
    for older in stale {
        let report = &mut reports[older.position];
        let warning = format!("{} is from an earlier run of the same tests, and was left out.", report.name);
        *report = Report { warnings: vec![warning], ..Report::new(&report.name, Format::Unknown) };
    }
}

/// The attempt number in a path such as `shard-1-attempt-2/report.zip`, and the path around it.
fn attempt_in(name: &str) -> Option<(u32, (String, String))> {
    let start = name.to_ascii_lowercase().rfind("attempt")? + "attempt".len();
    let rest = name[start..].trim_start_matches(['-', '_', '.', ' ', '/']);
    let after = rest.trim_start_matches(|letter: char| letter.is_ascii_digit());
    Some((rest[..rest.len() - after.len()].parse().ok()?, (name[..start].to_owned(), after.to_owned())))
}

fn fold_reruns(reports: &mut Vec<Report>) {
    let attempts = reports.iter().enumerate().filter_map(|(position, report)| {
        attempt_in(&report.name).map(|(attempt, around)| (around, (attempt, position)))
    });
    let mut replaced = FxHashSet::default();
    for mut series in attempts.into_group_map().into_values() {
        series.sort_unstable();
        for ((earlier, old), (later, new)) in series.into_iter().tuple_windows() {
            let Ok([older, newer]) = reports.get_disjoint_mut([old, new]) else { continue };
            if earlier < later && older.number.zip(newer.number).is_none_or(|(one, other)| one == other) {
                fold_rerun(older, newer);
                replaced.insert(old);
            }
        }
    }
    remove_at(reports, &replaced);
}

fn fold_rerun(older: &mut Report, newer: &mut Report) {
    let mut earlier: FxHashMap<_, _> = older.ids.iter().copied().zip(0..).collect();
    let mut reran_only_failures = true;
    for (test, id) in newer.tests.iter_mut().zip(&newer.ids) {
        let before: Option<&mut TestResult> = earlier.remove(id).map(|position: usize| &mut older.tests[position]);
        reran_only_failures &= before.as_ref().is_some_and(|before| before.outcome == Outcome::Failed);
        before.into_iter().for_each(|before| fold_retry(before, test));
    }
    // After `--last-failed`, the first attempt's other results still stand, and so does what it missed.
    if reran_only_failures && !earlier.is_empty() {
        for (test, id) in older.tests.drain(..).zip(&older.ids).filter(|(_, id)| earlier.contains_key(id)) {
            newer.tests.push(test);
            newer.ids.push(*id);
        }
        newer.gaps.append(&mut older.gaps);
        newer.never_ran += older.never_ran;
        newer.filter = older.filter.take();
    }
    newer.number = newer.number.or(older.number);
}

/// Labels each test that ran in several reports with what sets its report's path apart from the others'.
fn name_legs(reports: &mut [Report]) {
    if reports.len() < 2 {
        return;
    }
    // Sorting stays in the cache and uses every core, which a set of a million ids does not.
    let mut ids = reports.iter().map(|report| &report.ids[..]).collect_vec().concat();
    ids.par_sort_unstable();
    let repeated = ids.windows(2).filter(|pair| pair[0] == pair[1]);
    let mut homes: FxHashMap<u64, Vec<usize>> = repeated.map(|pair| (pair[0], Vec::new())).collect();
    drop(ids);
    if homes.is_empty() {
        return;
    }
    for (position, report) in reports.iter().enumerate() {
        report.ids.iter().for_each(|id| homes.get_mut(id).into_iter().for_each(|homes| homes.push(position)));
    }
    let names: Vec<_> = reports.iter().map(|report| report.name.clone()).collect();
    for (position, report) in reports.iter_mut().enumerate() {
        let mut labelled = FxHashMap::default();
        for (test, homes) in
            report.tests.iter_mut().zip(&report.ids).filter_map(|(test, id)| Some((test, homes.get(id)?)))
        {
            // The original is held, so that its address cannot pass to another suite.
            let (_, suite) = labelled.entry((Arc::as_ptr(&test.suite), homes)).or_insert_with(|| {
                let others: Vec<_> = homes.iter().map(|&home| names[home].as_str()).collect();
                let leg = Some(shards::distinct_part(&names[position], &others));
                (test.suite.clone(), Arc::new(Suite { leg, ..Suite::clone(&test.suite) }))
            });
            test.suite = suite.clone();
        }
    }
}
