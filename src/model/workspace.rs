//! The checkout that testmend works in.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

/// The checkout that testmend works in.
#[derive(Clone, Debug)]
pub struct Workspace {
    /// The top of the repository, or the working directory where there is none.
    pub root: PathBuf,
    /// Where testmend was started: the root or, in a monorepo, a folder below it.
    pub directory: PathBuf,
}

impl Workspace {
    pub fn containing(directory: &Path) -> Result<Self> {
        let directory = fs_err::canonicalize(directory).context("cannot open the working directory")?;
        let root = directory.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&directory).to_owned();
        Ok(Self { root, directory })
    }

    /// The model's spelling of a path below the root.
    pub fn relative(&self, path: &Path) -> Option<String> {
        let names = path.strip_prefix(&self.root).ok()?.components().map(|part| match part {
            Component::Normal(name) => name.to_str(),
            _ => None,
        });
        Some(names.collect::<Option<Vec<_>>>()?.join("/"))
    }

    /// The real path of an existing file, unless `..` or a link leads out of the workspace.
    pub fn existing(&self, relative: &str) -> Option<PathBuf> {
        self.root.join(relative).canonicalize().ok().filter(|real| real.starts_with(&self.root))
    }
}

/// Whether a path of the workspace lies in an installed package.
pub fn is_in_package(file: &str) -> bool {
    file.split('/').any(|name| name == "node_modules")
}

/// A place in a source file. Lines and columns count from 1; 0 is unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl std::fmt::Display for Location {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.line {
            0 => write!(out, "{}", self.file),
            line => write!(out, "{}:{line}", self.file),
        }
    }
}
