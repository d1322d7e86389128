//! Where a report lies, and where its attachments are looked for.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::archive::Archive;
use super::paths::{endings, folders_above, join, normalize, parent};
use crate::model::{AttachmentBody, Workspace};

/// A file that may be a report.
pub struct Place {
    /// For people: relative to the working directory where it can be, with `/`.
    pub name: String,
    holder: Holder,
}

enum Holder {
    /// `top` is the folder that the user named.
    Disk {
        file: PathBuf,
        top: PathBuf,
    },
    Archive {
        archive: Arc<Archive>,
        entry: String,
    },
}

pub fn name_of(file: &Path, workspace: &Workspace) -> String {
    normalize(&file.strip_prefix(&workspace.directory).unwrap_or(file).to_string_lossy())
}

impl Place {
    pub fn on_disk(file: PathBuf, top: PathBuf, workspace: &Workspace) -> Self {
        Self { name: name_of(&file, workspace), holder: Holder::Disk { file, top } }
    }

    pub fn inside(&self, archive: &Arc<Archive>, entry: &str) -> Self {
        let holder = Holder::Archive { archive: archive.clone(), entry: entry.to_owned() };
        Self { name: format!("{}/{entry}", self.name), holder }
    }

    pub fn into_file(self) -> Option<PathBuf> {
        match self.holder {
            Holder::Disk { file, .. } => Some(file),
            Holder::Archive { .. } => None,
        }
    }

    pub fn archive(&self) -> Option<&Archive> {
        match &self.holder {
            Holder::Disk { .. } => None,
            Holder::Archive { archive, .. } => Some(archive),
        }
    }

    /// Passes the content and its size to `read`.
    pub fn read<T>(&self, read: impl FnOnce(&mut dyn Read, u64) -> Result<T>) -> Result<T> {
        match &self.holder {
            Holder::Disk { file, .. } => {
                let mut file = File::open(file)?;
                let size = file.metadata()?.len();
                read(&mut file, size)
            }
            Holder::Archive { archive, entry } => archive.read(entry, read),
        }
    }

    /// The content as a file. That of an entry has no name, and vanishes with the process.
    pub fn seekable(&self) -> Result<File> {
        match &self.holder {
            Holder::Disk { file, .. } => Ok(File::open(file)?),
            Holder::Archive { .. } => self.read(|content, _| {
                let mut copy = tempfile::tempfile()?;
                std::io::copy(content, &mut copy)?;
                Ok(copy)
            }),
        }
    }

    /// The file that this report names as `recorded`. Uploads keep only the end of a path, so that is looked for
    /// beside the report and then above it, but never outside the workspace or the folder that the user named.
    pub fn attachment(&self, recorded: &str, workspace: &Workspace) -> Option<AttachmentBody> {
        let recorded = normalize(recorded);
        // A bare file name would match any test's `trace.zip`.
        let tails = || endings(&recorded).filter(|ending| (1..6).contains(&ending.matches('/').count()));
        match &self.holder {
            Holder::Archive { archive, entry } => {
                let moved = folders_above(entry).flat_map(|folder| tails().map(move |tail| join(folder, tail)));
                std::iter::once(join(parent(entry), &recorded)).chain(moved).find_map(|name| archive.body(&name))
            }
            Holder::Disk { file, top } => {
                let is_allowed = |path: &Path| path.starts_with(top) || path.starts_with(&workspace.root);
                let folders = file.ancestors().skip(1).take_while(|folder| is_allowed(folder));
                let moved = folders.flat_map(|folder| tails().map(move |tail| folder.join(tail)));
                let as_written = file.parent()?.join(&recorded);
                // The absolute path may hold another shard's file of that name, so it comes last.
                let (first, last) = if Path::new(&recorded).is_absolute() {
                    (None, Some(as_written))
                } else {
                    (Some(as_written), None)
                };
                (first.into_iter().chain(moved).chain(last))
                    .filter(|path| path.is_file())
                    .filter_map(|path| path.canonicalize().ok())
                    .find(|real| is_allowed(real) && !is_private(real))
                    .map(AttachmentBody::File)
            }
        }
    }
}

/// Dotfiles and git's folder hold credentials, and no test's evidence.
fn is_private(path: &Path) -> bool {
    path.iter().any(|name| name == ".git")
        || path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
