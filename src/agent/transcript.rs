//! The record of one conversation.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::text::Masker;
use crate::text::escape::markdown_block;

#[derive(Default)]
pub struct Transcript {
    entries: Vec<(&'static str, String)>,
}

impl Transcript {
    pub fn add(&mut self, heading: &'static str, text: impl Into<String>) {
        self.entries.push((heading, text.into()));
    }

    /// Answers the file's real path.
    pub fn save(&self, folder: &Path, name: &str, masker: &Masker) -> Result<PathBuf> {
        if !folder.exists() {
            fs_err::create_dir_all(folder)?;
            // A run leaves nothing for `git add -A` to pick up.
            fs_err::write(folder.join(".gitignore"), "*\n")?;
        }
        let entries = self.entries.iter().filter(|(_, text)| !text.trim().is_empty());
        let section = |(heading, text): &(&str, String)| {
            format!("## {heading}\n\n{}\n\n", markdown_block(&masker.mask(text), "text"))
        };
        // Renaming replaces a link of that name instead of writing through it.
        let file = tempfile::NamedTempFile::new_in(folder)?;
        fs_err::write(file.path(), entries.map(section).collect::<String>())?;
        #[cfg(unix)]
        fs_err::set_permissions(file.path(), std::os::unix::fs::PermissionsExt::from_mode(0o644))?;
        let path = fs_err::canonicalize(folder)?.join(name);
        file.persist(&path)?;
        Ok(path)
    }
}
