//! Which files are test code, and which of them may be edited.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::Sources;
use super::files::Cache;
use super::parse::is_script;
use super::playwright::{declares, is_action, starts_locator};
use super::tree::{Kind, Module};

/// The repository's tests and what supports them.
pub(super) struct Suite {
    pub tests: BTreeSet<String>,
    /// The tests, with their page objects, fixtures and helpers.
    pub files: BTreeSet<String>,
    other_scripts: Vec<String>,
    used_by_application: Cache<String, bool>,
}

impl Sources {
    /// Whether a fix may change this file.
    pub fn may_edit(&self, file: &str) -> bool {
        let workspace = &self.project.workspace;
        // Through a link, an edit would land in a file that was never judged.
        let real = workspace.existing(file).filter(|path| path.is_file()).and_then(|path| workspace.relative(&path));
        if real.as_deref() != Some(file) || is_protected(file) {
            return false;
        }
        if let Some(paths) = &self.project.paths {
            let from_root = workspace.root.join(file);
            return paths.is_match(file)
                || from_root.strip_prefix(&workspace.directory).is_ok_and(|it| paths.is_match(it));
        }
        // A barrel is followed, but it may as well be a library's entry point.
        let is_ours =
            || !self.module(file).is_ok_and(|module| is_barrel(&module)) && !self.is_used_by_application(file);
        self.is_test(file) || (self.suite().files.contains(file) && (in_test_folder(file) || is_ours()))
    }

    /// Reports are untrusted, so a file that one names must also look like a test.
    fn is_test(&self, file: &str) -> bool {
        let declares_tests = || {
            let module = self.module(file);
            module.is_ok_and(|module| module.all(Kind::Call).any(|call| declares(&call).is_some()))
        };
        let looks_like_one = || match is_script(file) {
            true => in_test_folder(file) || declares_tests(),
            false => in_test_folder(file) || has_test_word(name_of(file)),
        };
        let is_setup = name_of(file).contains(".setup.") && is_script(file) && declares_tests();
        has_test_name(file) || is_setup || (self.project.reported_tests.contains(file) && looks_like_one())
    }

    pub(super) fn suite(&self) -> &Suite {
        self.project.suite.get_or_init(|| {
            let scripts = self.scripts();
            let named = scripts.iter().chain(&self.project.reported_tests);
            let tests: BTreeSet<String> = named.filter(|file| self.is_test(file)).cloned().collect();
            let modules = self.importable(tests.iter().filter_map(|file| self.module(file).ok()));
            let files: BTreeSet<String> = modules.iter().map(|module| module.file.clone()).collect();
            let other_scripts = scripts.into_iter().filter(|file| !files.contains(file)).collect();
            Suite { tests, files, other_scripts, used_by_application: Cache::default() }
        })
    }

    pub(super) fn suite_modules(&self) -> Vec<Arc<Module>> {
        self.suite().files.iter().filter_map(|file| self.module(file).ok()).collect()
    }

    fn scripts(&self) -> Vec<String> {
        let workspace = &self.project.workspace;
        let is_ours = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let is_foreign = name.starts_with('.') || name == "node_modules" || entry.path().join(".git").exists();
            entry.depth() == 0 || !entry.file_type().is_dir() || !is_foreign
        };
        let entries = walkdir::WalkDir::new(&workspace.root).into_iter().filter_entry(is_ours).flatten();
        let files = entries.filter(|entry| entry.file_type().is_file());
        files.filter_map(|entry| workspace.relative(entry.path())).filter(|file| is_script(file)).collect()
    }

    /// Whether a module that test code imports is itself test code, by its place, its name or what it does.
    pub(super) fn is_support(&self, module: &Arc<Module>, importer: &str) -> bool {
        let file = module.file.as_str();
        let is_listed = self.project.paths.as_ref().is_some_and(|paths| paths.is_match(file));
        let is_imported_for_browser = || self.module(importer).is_ok_and(|importer| drives_browser(&importer));
        is_listed
            || self.project.supports.get((file.to_owned(), importer.to_owned()), || {
                in_test_folder(file)
                    || drives_browser(module)
                    || is_barrel(module)
                    || (self.is_placed_as_helper(file, importer) && is_imported_for_browser())
            })
    }

    fn is_placed_as_helper(&self, file: &str, importer: &str) -> bool {
        let folder = importer.rsplit_once('/').map_or("", |(folder, _)| folder);
        let is_beside = file.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
            && !folder.split('/').any(|name| matches!(name, "src" | "app" | "lib"))
            && !self.project.workspace.root.join(folder).join("package.json").exists();
        // `button.spec.ts` tests `button.ts`, and a helper has no markup.
        let is_subject =
            file.ends_with('x') || file.rsplit_once('.').map(|(stem, _)| stem) == importer.rsplitn(3, '.').nth(2);
        let is_named_so = ["selector", "locator", "fixture"].iter().any(|word| file.to_lowercase().contains(word));
        is_named_so || (is_beside && !is_subject)
    }

    fn is_used_by_application(&self, file: &str) -> bool {
        let suite = self.suite();
        suite.used_by_application.get(file.to_owned(), || {
            let mut names = file.rsplit('/').map(|name| name.split('.').next().unwrap_or(name));
            let stem = names.find(|name| *name != "index").unwrap_or_default();
            let candidates =
                suite.other_scripts.par_iter().filter(|other| !in_test_folder(other) && !is_protected(other));
            candidates.any(|other| {
                let text = std::fs::read_to_string(self.project.workspace.root.join(other));
                let module = text.is_ok_and(|text| text.contains(stem)).then(|| self.module(other).ok()).flatten();
                module.is_some_and(|module| {
                    !drives_browser(&module)
                        && module.imports().any(|import| self.imported_file(&import).as_deref() == Some(file))
                })
            })
        })
    }
}

/// Whether a module only passes on what others export.
fn is_barrel(module: &Arc<Module>) -> bool {
    module.root().children().all(|node| matches!(node.kind(), Kind::ExportFrom | Kind::ExportAll))
}

fn drives_browser(module: &Arc<Module>) -> bool {
    let acts_on_page = |source: &str| source == "page" || source.ends_with(".page");
    module.text.contains("@playwright/")
        || module.imports().any(|import| import.word().starts_with("playwright"))
        || module.all(Kind::Call).any(|call| {
            let is_page_method = is_action(call.method()) || call.method() == "goto";
            starts_locator(call.method())
                || (is_page_method && call.receiver().is_some_and(|it| acts_on_page(it.source())))
        })
}

fn name_of(file: &str) -> &str {
    file.rsplit('/').next().unwrap_or(file)
}

fn has_test_name(file: &str) -> bool {
    is_script(file) && matches!(name_of(file).rsplit('.').collect::<Vec<_>>()[..], [_, "spec" | "test", _, ..])
}

/// `test_cart.py`, `cart_test.go`, `CartTest.java`, `cart_spec.rb`, but not `latest.py`.
fn has_test_word(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name);
    stem.split(['_', '-']).any(|word| matches!(word, "test" | "tests" | "spec"))
        || ["Test", "Tests", "Spec", "IT"].iter().any(|word| stem.ends_with(word))
        || stem.starts_with("Test")
}

fn in_test_folder(file: &str) -> bool {
    let is_test_word = |word: &str| matches!(word, "test" | "tests" | "e2e" | "spec" | "specs" | "playwright");
    file.to_lowercase().rsplit('/').skip(1).any(|folder| {
        let mut words = folder.trim_matches('_').split(['-', '_', '.']);
        // `e2e-tests` and `shop-e2e` hold tests; `test-runner` is somebody's product.
        words.next_back().is_some_and(is_test_word)
            || folder.starts_with("e2e")
            || matches!(folder, "page-objects" | "pageobjects" | "page_objects" | "test-utils" | "test-helpers")
    })
}

/// Files that no setting makes editable.
fn is_protected(file: &str) -> bool {
    let lowercase = file.to_lowercase();
    let name = name_of(&lowercase);
    let folders = [".git", ".github", ".gitlab", ".gitea", ".circleci", ".buildkite", ".ci", "node_modules"];
    let prefixes = [".env", ".gitlab-ci", "jenkinsfile", "azure-pipelines", "bitbucket-pipelines", "testmend.y"];
    let suffixes = [".lock", ".lockb", "-lock.json", "-lock.yaml", "npm-shrinkwrap.json", "go.sum", ".env"];
    lowercase.split('/').any(|folder| folders.contains(&folder))
        || prefixes.iter().any(|prefix| name.starts_with(prefix))
        || suffixes.iter().any(|suffix| name.ends_with(suffix))
        || name == "package.json"
        || (name.starts_with("playwright") && name.contains(".config."))
}
