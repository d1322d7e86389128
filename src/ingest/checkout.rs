//! Finds in this checkout the files that a report names by another machine's paths.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::{OnceLock, PoisonError, RwLock};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::find::walk;
use super::paths::{endings, file_name, folders_above, is_absolute, is_dependency, join, normalize, parent};
use crate::model::{PlaywrightSetup, Workspace};

const CONFIG_EXTENSIONS: [&str; 6] = ["ts", "js", "mts", "mjs", "cts", "cjs"];

/// The workspace's path for one recorded in a trace or stack, unless it lies outside.
pub fn reroot(recorded_path: &str, setup: &PlaywrightSetup, workspace: &Workspace) -> Option<String> {
    let path = normalize(recorded_path);
    match &setup.recorded_root {
        Some(root) => {
            let below = path.strip_prefix(root.trim_end_matches('/'))?.strip_prefix('/')?;
            Some(join(&setup.mounted_folder, below))
        }
        None => Checkout::new(workspace).by_ending(&path),
    }
}

/// The Playwright configs in and below `folder`, outermost first.
pub fn playwright_configs(folder: &Path) -> Vec<PathBuf> {
    let is_config = |file: &PathBuf| {
        let name = file.file_name().and_then(|name| name.to_str()?.strip_prefix("playwright.config."));
        name.is_some_and(|extension| CONFIG_EXTENSIONS.contains(&extension))
    };
    let configs = walk(folder, 6, is_foreign).flatten().filter(is_config);
    configs.sorted_by_key(|file| (file.components().count(), file.clone())).collect()
}

/// Folders that hold none of the project's own sources.
fn is_foreign(folder: &str) -> bool {
    matches!(folder, "target" | "vendor" | "venv") || folder.starts_with('.')
}

/// The workspace, with what has been looked up in it.
pub struct Checkout<'a> {
    pub workspace: &'a Workspace,
    directory: String,
    by_name: OnceLock<FxHashMap<String, Vec<String>>>,
    located: RwLock<FxHashMap<String, Option<String>>>,
}

impl<'a> Checkout<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        let directory = workspace.relative(&workspace.directory).unwrap_or_default();
        Self { workspace, directory, by_name: OnceLock::new(), located: RwLock::default() }
    }

    fn has(&self, relative: &str) -> bool {
        !relative.starts_with("../") && !is_absolute(relative) && self.workspace.root.join(relative).is_file()
    }

    fn files_named(&self, name: &str) -> &[String] {
        let by_name = self.by_name.get_or_init(|| {
            // Outside a repository the folder may be anything, such as a home folder.
            let depth = if self.workspace.root.join(".git").exists() { 32 } else { 4 };
            let mut by_name = FxHashMap::<_, Vec<_>>::default();
            for path in walk(&self.workspace.root, depth, is_foreign).flatten() {
                if let Some(relative) = self.workspace.relative(&path) {
                    by_name.entry(file_name(&relative).to_owned()).or_default().push(relative);
                }
            }
            by_name.values_mut().for_each(|files| files.sort_unstable());
            by_name
        });
        by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// The existing file that a recorded path stands for, if only one can be meant.
    pub fn locate(&self, recorded: &str) -> Option<String> {
        if let Some(known) = self.located.read().unwrap_or_else(PoisonError::into_inner).get(recorded) {
            return known.clone();
        }
        let path = normalize(recorded);
        let found = if is_dependency(&path) { None } else { self.by_ending(&path).or_else(|| self.by_name(&path)) };
        self.located.write().unwrap_or_else(PoisonError::into_inner).insert(recorded.to_owned(), found.clone());
        found
    }

    fn by_ending(&self, path: &str) -> Option<String> {
        endings(path)
            .flat_map(|ending| [join(&self.directory, ending), ending.to_owned()])
            .dedup()
            .find(|file| self.has(file))
    }

    /// Covers paths that start below the root: at a package, a test folder or a source set.
    pub fn by_name(&self, path: &str) -> Option<String> {
        let namesakes = Some(self.files_named(file_name(path))).filter(|files| !files.is_empty())?;
        let telling = endings(path).filter(|ending| ending.contains('/') || *ending == path);
        let mut files = telling
            .map(|ending| namesakes.iter().filter(|file| endings(file).any(|own| own == ending)).collect::<Vec<_>>())
            .find(|files| !files.is_empty())?;
        if files.len() > 1 {
            files.retain(|file| file.strip_prefix(&self.directory).is_some_and(|below| below.starts_with('/')));
        }
        (files.len() == 1).then(|| files[0].clone())
    }

    /// The nearest Playwright config above a test file.
    pub fn config_above(&self, file: &str) -> Option<String> {
        folders_above(file)
            .flat_map(|folder| {
                CONFIG_EXTENSIONS.map(|extension| join(folder, &format!("playwright.config.{extension}")))
            })
            .find(|config| self.has(config))
    }

    /// A recorded folder and the workspace folder that it stands for, given the recorded `root` of some `files`.
    pub fn anchor(&self, root: &str, config: Option<&str>, files: &[&str]) -> (String, String) {
        let own = normalize(&self.workspace.root.to_string_lossy());
        if root.strip_prefix(&own).is_some_and(|below| below.is_empty() || below.starts_with('/')) {
            return (own, String::new());
        }
        let best = |folders: &[&str]| {
            let mut candidates = Vec::new();
            for ending in endings(root).chain([""]) {
                for folder in folders {
                    let below = join(folder, ending);
                    let present = files.iter().filter(|file| self.has(&join(&below, file))).count();
                    let has_config = config.is_some_and(|config| self.has(&join(&below, config)));
                    candidates.push((present + usize::from(has_config), ending, (*folder).to_owned()));
                }
            }
            candidates.into_iter().filter(|(score, ..)| *score > 0).min_by_key(|(score, ..)| Reverse(*score))
        };
        let is_whole = |(score, ..): &(usize, &str, String)| *score == files.len() + usize::from(config.is_some());
        let found = best(&[&self.directory, ""]).filter(is_whole).or_else(|| {
            // A package that was mounted or copied into a container by itself.
            let configs = config.map_or(&[][..], |config| self.files_named(file_name(config)));
            best(&[&self.directory, ""].into_iter().chain(configs.iter().map(|file| parent(file))).collect::<Vec<_>>())
        });
        match found {
            Some((_, ending, folder)) => (root[..root.len() - ending.len()].trim_end_matches('/').to_owned(), folder),
            None => {
                let config = config.map(|config| join(root, config));
                (config.as_deref().map_or(root, parent).to_owned(), self.directory.clone())
            }
        }
    }
}
