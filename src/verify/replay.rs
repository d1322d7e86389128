//! Runs broken tests at an earlier commit, to see which elements they meant.

use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;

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
        borrow_untracked(&own.root.join(&package), &root.join(&package))?;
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
    Ok(learn(&passed, &Lesson { keeps_private_pictures: true, ..Lesson::for_state(&workspace, masker) }))
}

/// Links the installed packages and local settings, which git does not hold, into the earlier checkout.
fn borrow_untracked(from: &Path, to: &Path) -> Result<()> {
    let entries = std::fs::read_dir(from).into_iter().flatten().flatten().filter(|_| to.is_dir());
    for entry in entries {
        let (name, link) = (entry.file_name(), to.join(entry.file_name()));
        let is_needed = name == "node_modules"
            || name == ".venv"
            || [".env", ".pnp."].iter().any(|start| name.to_string_lossy().starts_with(start));
        if is_needed && link.symlink_metadata().is_err() {
            #[cfg(unix)]
            fs_err::os::unix::fs::symlink(entry.path(), link)?;
            #[cfg(windows)]
            if entry.path().is_dir() {
                fs_err::os::windows::fs::symlink_dir(entry.path(), link)?
            } else {
                drop(fs_err::copy(entry.path(), link)?)
            }
        }
    }
    Ok(())
}
