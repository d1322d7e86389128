//! Lends an earlier checkout what git does not hold: installed packages and local settings.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::Result;

/// Bundlers write these inside `node_modules`, and the earlier code must not overwrite the user's.
const CACHES: &[&str] = &[".cache", ".vite", ".vite-temp"];
const BUILD_FOLDERS: &[&str] = &["build", "dist", "lib", "out"];

/// The tops of two checkouts of one repository.
pub struct Loan<'a> {
    pub present: &'a Path,
    pub earlier: &'a Path,
}

impl Loan<'_> {
    /// Links what the package in this folder of the repository needs to run.
    pub fn equip(&self, package: &str) -> Result<()> {
        let (from, to) = (self.present.join(package), self.earlier.join(package));
        if !from.is_dir() || !to.is_dir() {
            return Ok(());
        }
        for entry in fs_err::read_dir(from)? {
            let entry = entry?;
            let (name, place) = (entry.file_name().to_string_lossy().into_owned(), to.join(entry.file_name()));
            if place.symlink_metadata().is_ok() {
                continue;
            } else if name == "node_modules" {
                self.link_packages(&entry.path(), &place)?;
            } else if name == ".venv" || name.starts_with(".env") || name.starts_with(".pnp.") {
                link(&entry.path(), &place)?;
            }
        }
        Ok(())
    }

    /// Package by package, because those of the repository's own workspace have to be the earlier ones.
    fn link_packages(&self, from: &Path, to: &Path) -> Result<()> {
        fs_err::create_dir(to)?;
        for entry in fs_err::read_dir(from)? {
            let entry = entry?;
            let (name, installed) = (entry.file_name(), entry.path());
            if name.as_encoded_bytes().starts_with(b"@") {
                self.link_packages(&installed, &to.join(name))?;
            } else if !CACHES.iter().any(|cache| name == *cache) {
                link(&self.earlier_self(&installed).unwrap_or(installed), &to.join(name))?;
            }
        }
        Ok(())
    }

    /// The earlier copy of a workspace package, unless it would have to be built first.
    fn earlier_self(&self, installed: &Path) -> Option<PathBuf> {
        let present = installed.canonicalize().ok()?;
        let folder = present.strip_prefix(self.present).ok()?;
        let earlier = self.earlier.join(folder);
        let lacks_build = BUILD_FOLDERS.iter().any(|name| present.join(name).exists() && !earlier.join(name).exists());
        let is_own = !folder.iter().any(|name| name == OsStr::new("node_modules"));
        (is_own && earlier.is_dir() && !lacks_build).then_some(earlier)
    }
}

#[cfg(unix)]
fn link(target: &Path, place: &Path) -> std::io::Result<()> {
    fs_err::os::unix::fs::symlink(target, place)
}

#[cfg(windows)]
fn link(target: &Path, place: &Path) -> std::io::Result<()> {
    if target.is_dir() {
        fs_err::os::windows::fs::symlink_dir(target, place)
    } else {
        fs_err::copy(target, place).map(drop)
    }
}
