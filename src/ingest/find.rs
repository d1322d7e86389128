//! Expands files, folders and globs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::place::Place;
use crate::model::Workspace;

const SEARCH_DEPTH: usize = 7;
const USUAL_FOLDERS: [&str; 9] = [
    "blob-report",
    "playwright-report",
    "test-results",
    "testresults",
    "test-reports",
    "surefire-reports",
    "failsafe-reports",
    "nextest",
    "junit",
];

pub struct Found {
    pub places: Vec<Place>,
    pub gaps: Vec<String>,
}

/// The files that `reports` name (with none, those in the usual places), sorted and each once.
pub fn find_files(reports: &[String], workspace: &Workspace) -> Vec<PathBuf> {
    search(reports, workspace).places.into_iter().filter_map(Place::into_file).collect()
}

pub fn search(reports: &[String], workspace: &Workspace) -> Found {
    let mut search = Search { workspace, files: BTreeMap::new(), gaps: Vec::new() };
    if reports.is_empty() {
        search.usual_places();
    }
    for pattern in reports {
        search.pattern(pattern);
    }
    let Search { files, mut gaps, .. } = search;
    gaps.sort();
    gaps.dedup();
    Found { places: files.into_iter().map(|(file, top)| Place::on_disk(file, top, workspace)).collect(), gaps }
}

pub fn nothing_found(reports: &[String]) -> String {
    let remedy = "Turn on Playwright's blob, html or json reporter, or any JUnit reporter, and name its output";
    match reports {
        [] => format!("No report was found in the usual places. {remedy}."),
        [only] => format!("No report was found in {only}. {remedy}."),
        _ => format!("No report was found in the {} places given. {remedy}.", reports.len()),
    }
}

/// The files below `folder`, outside `node_modules`, `.git` and the folders that `skip` names.
pub fn walk<F: Fn(&str) -> bool>(
    folder: &Path,
    depth: usize,
    skip: F,
) -> impl Iterator<Item = Result<PathBuf, walkdir::Error>> + use<F> {
    let entries = walkdir::WalkDir::new(folder).max_depth(depth).into_iter().filter_entry(move |entry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !entry.file_type().is_dir() || !(matches!(&*name, "node_modules" | ".git") || skip(&name))
    });
    entries.filter_map(|entry| match entry {
        Ok(entry) => {
            let is_file = entry.file_type().is_file() || entry.path_is_symlink() && entry.path().is_file();
            is_file.then(|| Ok(entry.into_path()))
        }
        Err(error) => Some(Err(error)),
    })
}

struct Search<'a> {
    workspace: &'a Workspace,
    /// Each file, with the outermost folder that was named for it.
    files: BTreeMap<PathBuf, PathBuf>,
    gaps: Vec<String>,
}

impl Search<'_> {
    fn add(&mut self, file: PathBuf, top: &Path) {
        let known = self.files.entry(file).or_insert_with(|| top.to_owned());
        if known.starts_with(top) {
            top.clone_into(known);
        }
    }

    fn usual_places(&mut self) {
        let directory = &self.workspace.directory;
        let holds_samples = |name: &str| {
            name.starts_with('.')
                || matches!(name, "fixtures" | "__fixtures__" | "testdata" | "vendor" | "venv" | "src")
        };
        for file in walk(directory, SEARCH_DEPTH, holds_samples).flatten() {
            if is_usual(&file.strip_prefix(directory).unwrap_or(&file).to_string_lossy().to_lowercase()) {
                self.add(file, directory);
            }
        }
    }

    fn pattern(&mut self, pattern: &str) {
        let directory = &self.workspace.directory;
        let literal = directory.join(pattern);
        if literal.exists() {
            if !self.path(&literal, None) {
                self.gaps.push(format!("{pattern} holds no files. Check that the tests wrote their reports there."));
            }
            return;
        }
        let remedy = "Check the path, and that the reports are uploaded even when tests fail";
        let is_wild = |text: &str| text.contains(['*', '?', '[']);
        if !is_wild(pattern) {
            return self.gaps.push(format!("{pattern} does not exist. {remedy}."));
        }
        let fixed = Path::new(pattern).ancestors().find(|folder| !is_wild(&folder.to_string_lossy()));
        let top = directory.join(fixed.unwrap_or(Path::new("")));
        // To this library a final `**` means folders only.
        let whole = if pattern.ends_with("**") { format!("{pattern}/*") } else { pattern.to_owned() };
        let absolute = Path::new(&glob::Pattern::escape(&directory.to_string_lossy())).join(whole);
        let paths = match glob::glob(&absolute.to_string_lossy()) {
            Ok(paths) => paths,
            Err(error) => return self.gaps.push(format!("{pattern} is not a valid glob: {}.", error.msg)),
        };
        let mut matched = false;
        for path in paths.flatten() {
            if !path.strip_prefix(&top).is_ok_and(|below| below.iter().any(|name| name == "node_modules")) {
                matched |= self.path(&path, Some(&top));
            }
        }
        if !matched {
            self.gaps.push(format!("{pattern} matches no files. {remedy}."));
        }
    }

    /// Adds a file, or those in a folder, and says whether there were any.
    fn path(&mut self, path: &Path, top: Option<&Path>) -> bool {
        let Ok(path) = path.canonicalize() else { return false };
        let folder = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };
        let top = top.and_then(|top| top.canonicalize().ok()).unwrap_or_else(|| folder.to_owned());
        let mut any = false;
        for file in walk(&path, usize::MAX, |_| false) {
            any = true;
            match file {
                Ok(file) => self.add(file, &top),
                Err(error) => self.gaps.push(format!("Some reports may be out of reach: {error}.")),
            }
        }
        any
    }
}

fn is_usual(relative: &str) -> bool {
    let mut names = relative.rsplit(['/', '\\']);
    let Some((stem, extension)) = names.next().and_then(|name| name.rsplit_once('.')) else { return false };
    let is_in_usual_folder = names.any(|folder| {
        matches!(folder, "reports" | "results") || USUAL_FOLDERS.iter().any(|usual| folder.contains(usual))
    });
    let starts = ["result", "report", "test-result", "test-report", "playwright-report", "blob-report"];
    let has_usual_name = stem.contains("junit") || starts.iter().any(|start| stem.starts_with(start));
    match extension {
        "xml" => is_in_usual_folder || has_usual_name || stem.starts_with("test-") || stem == "rspec",
        "json" | "zip" => is_in_usual_folder || has_usual_name,
        "html" => is_in_usual_folder && stem == "index",
        _ => false,
    }
}
