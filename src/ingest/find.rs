//! Expands files, folders and globs.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use glob::{MatchOptions, Pattern, PatternError};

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
        entry.depth() == 0 || !entry.file_type().is_dir() || !(is_never_searched(&name) || skip(&name))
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
        let is_wild = |name: &Component| name.as_os_str().to_string_lossy().contains(['*', '?', '[']);
        let names = Path::new(pattern).components();
        let top = directory.join(names.clone().take_while(|name| !is_wild(name)).collect::<PathBuf>());
        let below: PathBuf = names.skip_while(|name| !is_wild(name)).collect();
        if below.as_os_str().is_empty() {
            return self.gaps.push(format!("{pattern} does not exist. {remedy}."));
        }
        match matches_below(&top, &below) {
            Ok(paths) => {
                if paths.iter().filter(|path| self.path(path, Some(&top))).count() == 0 {
                    self.gaps.push(format!("{pattern} matches no files. {remedy}."));
                }
            }
            Err(error) => self.gaps.push(format!("{pattern} is not a valid glob: {}.", error.msg)),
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

/// The outermost files and folders below `top` that `glob` matches.
fn matches_below(top: &Path, glob: &Path) -> Result<Vec<PathBuf>, PatternError> {
    let text = glob.to_string_lossy();
    let (pattern, options) =
        (Pattern::new(&text)?, MatchOptions { require_literal_separator: true, ..MatchOptions::new() });
    let depth = if text.contains("**") { usize::MAX } else { glob.components().count() };
    let mut entries = walkdir::WalkDir::new(top).follow_links(true).min_depth(1).max_depth(depth).into_iter();
    let mut paths = Vec::new();
    while let Some(entry) = entries.next() {
        let Ok(entry) = entry else { continue };
        // These are never entered: the links that pnpm makes lead through them in endless ways.
        let is_passed_over = is_never_searched(&entry.file_name().to_string_lossy());
        let is_match = !is_passed_over
            && entry.path().strip_prefix(top).is_ok_and(|below| pattern.matches_path_with(below, options));
        if entry.file_type().is_dir() && (is_passed_over || is_match) {
            entries.skip_current_dir();
        }
        if is_match {
            paths.push(entry.into_path());
        }
    }
    Ok(paths)
}

fn is_never_searched(folder: &str) -> bool {
    matches!(folder, "node_modules" | ".git")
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
