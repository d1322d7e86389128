//! Retries that a producer wrote as repeated cases.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::ingest::report::fold_retry;
use crate::model::{Outcome, Suite, TestResult};

/// Folds the cases from `first` on that have a retry's shape: one identity, and all but the last failed.
pub fn fold_repeats(tests: &mut Vec<TestResult>, first: usize) {
    fn identity(test: &TestResult) -> (*const Suite, &str) {
        (Arc::as_ptr(&test.suite), &test.title)
    }
    let own = &tests[first..];
    // JUnit 5 gives the invocations of different methods the same names: `[1] true`, `repetition 1 of 2`.
    let is_named = |test: &TestResult| !test.title.starts_with('[') && !test.title.starts_with("repetition ");
    let failed = own.iter().filter(|test| test.outcome == Outcome::Failed && is_named(test));
    let mut repeats: FxHashMap<_, Vec<usize>> = failed.map(|test| (identity(test), Vec::new())).collect();
    if repeats.is_empty() {
        return;
    }
    for (offset, test) in own.iter().enumerate() {
        repeats.get_mut(&identity(test)).into_iter().for_each(|positions| positions.push(first + offset));
    }
    let is_retried = |positions: &Vec<usize>| {
        positions.len() > 1 && positions.iter().rev().skip(1).all(|&at| tests[at].outcome == Outcome::Failed)
    };
    let retried: Vec<_> = repeats.into_values().filter(is_retried).collect();
    let mut folded = Vec::new();
    for pair in retried.iter().flat_map(|positions| positions.windows(2)) {
        if let Ok([older, newer]) = tests.get_disjoint_mut([pair[0], pair[1]]) {
            fold_retry(older, newer);
            folded.push(pair[0]);
        }
    }
    if !folded.is_empty() {
        folded.sort_unstable();
        let mut positions = first..;
        tests
            .extract_if(first.., |_| positions.next().is_some_and(|at| folded.binary_search(&at).is_ok()))
            .for_each(drop);
    }
}
