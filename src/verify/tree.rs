//! Changes to the working tree that are never left half made.
//!
//! A journal is written before any file, so that the next run can put things right after a SIGKILL.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::diagnostic::with_remedy;
use crate::model::{Files, Workspace};
use crate::runner::Shield;

#[derive(Serialize, Deserialize)]
struct Change {
    file: String,
    before: String,
    after: String,
}

/// Edited files in the working tree. Dropping it puts the old texts back.
pub struct Overlay<'a> {
    workspace: &'a Workspace,
    changes: Vec<Change>,
    /// Locked for as long as the edits are in place.
    journal: File,
    _shield: Shield,
}

/// In git's own folder nothing is committed or cleaned away, and no commit can plant a journal.
fn journal_path(workspace: &Workspace) -> PathBuf {
    let git = workspace.root.join(".git");
    let linked = std::fs::read_to_string(&git)
        .ok()
        .and_then(|text| Some(workspace.root.join(text.strip_prefix("gitdir:")?.trim())));
    match linked.unwrap_or(git) {
        folder if folder.is_dir() => folder.join("testmend-journal"),
        _ => workspace.root.join(".testmend-journal"),
    }
}

fn open_journal(path: &Path) -> Result<File> {
    let journal = File::options().read(true).write(true).create(true).truncate(false).open(path);
    let journal = journal.map_err(|error| {
        with_remedy(
            format!("the checkout cannot be written to ({error})"),
            "run testmend as a user who may edit the tests",
        )
    })?;
    // Two runs in one checkout would test each other's edits.
    journal.lock().context("cannot lock the checkout")?;
    Ok(journal)
}

impl<'a> Overlay<'a> {
    /// Writes `edited` over files that must still hold their `originals`.
    pub fn apply(workspace: &'a Workspace, originals: &Files, edited: &Files) -> Result<Self> {
        let shield = Shield::raise();
        let mut overlay =
            Self { workspace, changes: Vec::new(), journal: open_journal(&journal_path(workspace))?, _shield: shield };
        let change = |(file, after): (&String, &String)| {
            let before = fs_err::read_to_string(real_path(workspace, file)?)?;
            ensure!(originals.get(file) == Some(&before), "{file} changed while testmend was working on it");
            Ok(Change { file: file.clone(), before, after: after.clone() })
        };
        let changes = edited.iter().map(change).collect::<Result<Vec<_>>>()?;
        overlay.journal.set_len(0)?;
        overlay
            .journal
            .write_all(&serde_json::to_vec(&changes)?)
            .and_then(|()| overlay.journal.sync_data())
            .context("cannot write the journal of edits")?;
        overlay.changes = changes;
        for Change { file, after, .. } in &overlay.changes {
            replace(&real_path(workspace, file)?, after).with_context(|| format!("cannot edit {file}"))?;
        }
        Ok(overlay)
    }
}

impl Drop for Overlay<'_> {
    fn drop(&mut self) {
        // Where a file cannot be put back, the journal stays for the next run.
        if undo(self.workspace, &self.changes).is_ok() {
            let _ = self.journal.set_len(0);
            let _ = std::fs::remove_file(journal_path(self.workspace));
        }
    }
}

/// Writes all the edited files for good, or none of them.
pub fn write_files(workspace: &Workspace, originals: &Files, edited: &Files) -> Result<()> {
    Overlay::apply(workspace, originals, edited)?.changes.clear();
    Ok(())
}

/// Puts back the files that a killed run left edited, and answers their names.
pub fn recover(workspace: &Workspace) -> Result<Vec<String>> {
    let path = journal_path(workspace);
    if !path.exists() {
        return Ok(Vec::new());
    }
    let (mut journal, mut text) = (open_journal(&path)?, Vec::new());
    journal.rewind()?;
    journal.read_to_end(&mut text)?;
    // A journal that was cut off was followed by no edit.
    let restored = undo(workspace, &serde_json::from_slice::<Vec<Change>>(&text).unwrap_or_default())?;
    let _ = std::fs::remove_file(path);
    Ok(restored)
}

/// A file that someone has changed since is theirs, and stays.
fn undo(workspace: &Workspace, changes: &[Change]) -> Result<Vec<String>> {
    let mut restored = Vec::new();
    for Change { file, before, after } in changes {
        if let Some(path) =
            workspace.existing(file).filter(|path| std::fs::read(path).is_ok_and(|now| now == after.as_bytes()))
        {
            replace(&path, before).with_context(|| format!("cannot restore {file}"))?;
            restored.push(file.clone());
        }
    }
    Ok(restored)
}

fn real_path(workspace: &Workspace, file: &str) -> Result<PathBuf> {
    workspace.existing(file).with_context(|| format!("{file} is not in the workspace"))
}

/// A full disk must not leave half a file, so the new text is complete before it takes the old one's place.
fn replace(path: &Path, text: &str) -> Result<()> {
    let metadata = fs_err::metadata(path)?;
    let mut new = tempfile::Builder::new().prefix(".testmend").tempfile_in(path.parent().unwrap_or(path))?;
    new.write_all(text.as_bytes())?;
    new.as_file().set_permissions(metadata.permissions())?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        // Only root can give a file away, and only root would otherwise take it from its owner.
        let _ = std::os::unix::fs::fchown(new.as_file(), Some(metadata.uid()), Some(metadata.gid()));
    }
    new.persist(path)?;
    Ok(())
}
