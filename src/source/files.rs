//! Reads, parses and links the workspace's source files, each once.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result};
use globset::{GlobBuilder, GlobSet};
use itertools::Itertools;
use oxc_resolver::{ResolveOptions, Resolver, TsconfigDiscovery};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Unresolved;
use super::parse::parse;
use super::suite::Suite;
use super::tree::{Module, Node};
use crate::diagnostic::with_remedy;
use crate::model::{Files, Workspace, is_in_package};

/// The workspace's test source. Clones share what has been read.
#[derive(Clone)]
pub struct Sources {
    pub(super) project: Arc<Project>,
    view: Arc<View>,
}

/// What stays the same whatever is edited.
pub(super) struct Project {
    pub workspace: Workspace,
    /// The `paths` setting, where it is set.
    pub paths: Option<GlobSet>,
    pub reported_tests: FxHashSet<String>,
    pub suite: OnceLock<Suite>,
    /// Whether a file is test code, by the file and its importer.
    pub supports: Cache<(String, String), bool>,
    resolver: Resolver,
    resolved: Cache<(String, String), Option<String>>,
    texts: Cache<String, Result<Arc<str>, String>>,
    modules: Modules,
}

/// Texts that stand in for the disk's.
#[derive(Default)]
struct View {
    texts: FxHashMap<String, Arc<str>>,
    modules: Modules,
}

type Modules = Cache<String, Result<Arc<Module>, Unresolved>>;

pub(super) struct Cache<K, V>(Mutex<FxHashMap<K, V>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: std::hash::Hash + Eq, V: Clone> Cache<K, V> {
    /// Two threads may both make a value, but all get the same one.
    pub fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        let entries = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = entries().get(&key) {
            return known.clone();
        }
        let made = make();
        entries().entry(key).or_insert(made).clone()
    }
}

impl Sources {
    /// `paths` is the setting of that name, and `test_files` are those that the reports name.
    pub fn new(workspace: &Workspace, paths: &[String], test_files: impl IntoIterator<Item = String>) -> Result<Self> {
        let project = Project {
            workspace: workspace.clone(),
            paths: (!paths.is_empty()).then(|| globs(paths)).transpose()?,
            reported_tests: test_files.into_iter().collect(),
            suite: OnceLock::new(),
            supports: Cache::default(),
            resolver: resolver(),
            resolved: Cache::default(),
            texts: Cache::default(),
            modules: Cache::default(),
        };
        Ok(Self { project: Arc::new(project), view: Arc::default() })
    }

    /// The same sources, seeing `files` in place of the disk's.
    pub fn with_files(&self, files: &Files) -> Self {
        let mut texts = self.view.texts.clone();
        texts.extend(files.iter().map(|(file, text)| (file.clone(), text.as_str().into())));
        Self { project: self.project.clone(), view: Arc::new(View { texts, modules: Cache::default() }) }
    }

    /// A file's text as it was when first read, with its BOM and line ends.
    pub fn text(&self, file: &str) -> Result<Arc<str>> {
        self.read(file).map_err(anyhow::Error::msg).with_context(|| format!("cannot read {file}"))
    }

    fn read(&self, file: &str) -> Result<Arc<str>, String> {
        if let Some(text) = self.view.texts.get(file) {
            return Ok(text.clone());
        }
        self.project.texts.get(file.to_owned(), || {
            let path = self.project.workspace.existing(file).ok_or("it is not a file of this repository")?;
            std::fs::read_to_string(path).map(Arc::from).map_err(|error| error.to_string())
        })
    }

    pub(super) fn module(&self, file: &str) -> Result<Arc<Module>, Unresolved> {
        let modules = if self.view.texts.contains_key(file) { &self.view.modules } else { &self.project.modules };
        modules.get(file.to_owned(), || {
            let parsed = self.read(file).and_then(|text| parse(file, text).map_err(|error| error.to_string()));
            parsed.map_err(|reason| Unresolved::Unreadable { file: file.to_owned(), reason })
        })
    }

    /// Those of `files` that may be edited, then their page objects, fixtures and helpers.
    pub fn test_code(&self, files: &[String]) -> Vec<String> {
        let imported = self.importable(files.iter().filter_map(|file| self.module(file).ok()));
        let all = files.iter().cloned().chain(imported.iter().map(|module| module.file.clone()));
        all.unique().filter(|file| self.may_edit(file)).collect()
    }

    /// The workspace's file that an import names. Packages are not followed.
    pub(super) fn imported_file(&self, import: &Node) -> Option<String> {
        let (workspace, from) = (&self.project.workspace, &import.module.file);
        self.project.resolved.get((from.clone(), import.word().to_owned()), || {
            let path = workspace.root.join(from);
            // A tsconfig that extends a package which is not installed must not hide relative imports.
            let resolver = &self.project.resolver;
            let found = resolver.resolve_file(&path, import.word()).ok();
            let found = found.or_else(|| resolver.resolve(path.parent()?, import.word()).ok())?;
            workspace.relative(found.path()).filter(|file| !is_in_package(file))
        })
    }

    pub(super) fn imported(&self, import: &Node) -> Option<Arc<Module>> {
        self.module(&self.imported_file(import)?).ok()
    }

    /// These modules, and the test code that they import, transitively.
    pub(super) fn importable(&self, from: impl IntoIterator<Item = Arc<Module>>) -> Vec<Arc<Module>> {
        let (mut pending, mut seen, mut found): (Vec<_>, _, _) =
            (from.into_iter().collect(), FxHashSet::default(), Vec::new());
        while let Some(module) = pending.pop() {
            if seen.insert(module.file.clone()) {
                let imported = module.imports().filter_map(|import| self.imported(&import));
                pending.extend(imported.filter(|imported| self.is_support(imported, &module.file)));
                found.push(module);
            }
        }
        found
    }
}

fn globs(paths: &[String]) -> Result<GlobSet> {
    let mut set = GlobSet::builder();
    for path in paths {
        // A folder stands for everything in it.
        let plain = path.trim_start_matches("./").trim_end_matches('/');
        for pattern in [plain.to_owned(), format!("{plain}/**")] {
            let glob = GlobBuilder::new(&pattern).literal_separator(true).build();
            set.add(glob.map_err(|error| {
                with_remedy(
                    format!("`{path}` in `paths` is not a glob: {}", error.kind()),
                    "write one such as `e2e/**/*.ts`",
                )
            })?);
        }
    }
    Ok(set.build()?)
}

fn resolver() -> Resolver {
    let list = |names: &str| names.split(' ').map(str::to_owned).collect::<Vec<_>>();
    Resolver::new(ResolveOptions {
        tsconfig: Some(TsconfigDiscovery::Auto),
        extensions: list(".ts .tsx .js .jsx .mts .mjs .cts .cjs .json"),
        extension_alias: [(".js", ".js .ts .tsx"), (".mjs", ".mjs .mts"), (".cjs", ".cjs .cts")]
            .map(|(written, real)| (written.to_owned(), list(real)))
            .into(),
        condition_names: list("node import require"),
        ..ResolveOptions::default()
    })
}
