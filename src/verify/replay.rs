//! Runs broken tests at an earlier commit, to see which elements they meant.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::borrowing::Loan;
use super::rerun::Verifier;
use super::selection::selection_of;
use crate::git::Checkout;
use crate::identify::Baselines;
use crate::inspect::{Lesson, learn};
use crate::model::{Files, Outcome, TestResult, Workspace};
use crate::text::{Masker, count};

/// The baselines of those `tests` that pass at `commit`. The user's checkout is only read.
pub fn replay(
    verifier: &Verifier,
    masker: &Masker,
    checkout: &Checkout,
    commit: &str,
    tests: &[&TestResult],
) -> Result<Baselines> {
    let scratch =
        tempfile::Builder::new().prefix("testmend-replay-").tempdir().context("cannot make a scratch folder")?;
    let root = scratch.path().canonicalize()?.join("checkout");
    checkout.export(commit, &root)?;
    let own = verifier.workspace;
    let packages =
        checkout.tracked_files()?.into_iter().filter_map(|file| Some(file.strip_suffix("package.json")?.to_owned()));
    for package in packages.chain([String::new()]).unique() {
        Loan { present: &own.root, earlier: &root }.equip(&package)?;
    }
    let workspace = Workspace { directory: root.join(own.directory.strip_prefix(&own.root)?), root };

    // Lines may have moved since that commit, so the tests are chosen by title.
    let mut selections = selection_of(tests.iter().copied(), |_, _| None);
    selections
        .values_mut()
        .for_each(|selection| selection.titles = tests.iter().map(|test| test.title.to_string()).collect());
    verifier.progress.step(&format!("Replaying {} at {commit:.7}", count(tests.len(), "test")));
    let rerun = Verifier { workspace: &workspace, ..*verifier }.run(&Files::new(), &Files::new(), &selections)?;
    let passed = rerun.run.tests.iter().filter(|test| test.outcome == Outcome::Passed).collect_vec();
    // The tests of a setup project pass without having been asked for.
    let has_passed = |test: &&TestResult| passed.iter().any(|earlier| earlier.key() == test.key());
    ensure!(tests.iter().any(has_passed), "the broken tests do not pass at {commit:.7} either, when run here");
    Ok(learn(&passed, &Lesson { keeps_private_pictures: true, ..Lesson::for_state(&workspace, masker) }))
}
