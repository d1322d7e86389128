//! A scratch git repository, with real Playwright where a test asks for it.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::binary::{Finish, Finished, fixture, isolated, testmend};

/// A repository in `repo/` of a scratch folder. Reports, state and results lie beside it, at `../NAME`.
pub struct Project {
    scratch: TempDir,
    pub root: PathBuf,
}

impl Project {
    pub fn new() -> Self {
        let scratch = TempDir::new().unwrap();
        let root = scratch.path().canonicalize().unwrap().join("repo");
        let project = Self { scratch, root };
        project.write(".gitignore", "node_modules\ntest-results\nblob-report\nplaywright-report\n");
        project.git(&["init", "-q", "-b", "main"]);
        project
    }

    /// With Playwright installed. A config gets its `launchOptions` from `require('./chromium.cjs')`.
    pub fn with_playwright() -> Self {
        let project = Self::new();
        let modules = fixture("node_modules");
        assert!(modules.exists(), "Playwright is not installed; run scripts/setup");
        std::os::unix::fs::symlink(modules, project.path("node_modules")).unwrap();
        project.write("package.json", r#"{ "private": true, "devDependencies": { "@playwright/test": "*" } }"#);
        project.write("chromium.cjs", std::fs::read(fixture("chromium.cjs")).unwrap());
        project
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        match relative.strip_prefix("../") {
            Some(beside) => self.scratch.path().join(beside),
            None => self.root.join(relative),
        }
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(relative);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    /// Copies the files below `folder` over the repository's.
    pub fn copy_in(&self, folder: &Path) -> &Self {
        isolated("cp", &self.root).arg("-R").arg(folder.join(".")).arg(".").finish().expect_code(0);
        self
    }

    pub fn read(&self, relative: &str) -> String {
        std::fs::read_to_string(self.path(relative)).unwrap_or_else(|error| panic!("{relative}: {error}"))
    }

    pub fn json(&self, relative: &str) -> Value {
        serde_json::from_str(&self.read(relative)).unwrap()
    }

    /// Runs git and answers its trimmed output.
    pub fn git(&self, arguments: &[&str]) -> String {
        let identity = ["-c", "user.name=tests", "-c", "user.email=tests@example.com"];
        isolated("git", &self.root).args(identity).args(arguments).finish().expect_code(0).stdout.trim().to_owned()
    }

    /// Commits everything and answers the commit's id.
    pub fn commit(&self, message: &str) -> String {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// `playwright test`, for the caller to add to.
    pub fn playwright(&self) -> Command {
        let mut command = isolated(self.path("node_modules/.bin/playwright"), &self.root);
        command.arg("test");
        command
    }

    /// Runs Playwright and leaves a blob report in the folder `blobs`.
    pub fn record(&self, blobs: &str, arguments: &[&str]) -> Finished {
        let mut command = self.playwright();
        command.arg("--reporter=blob,line").args(arguments).env("PLAYWRIGHT_BLOB_OUTPUT_DIR", self.path(blobs)).finish()
    }

    pub fn testmend(&self, arguments: &[&str]) -> Command {
        let mut command = testmend(&self.root);
        command.args(arguments);
        command
    }
}

/// A loopback port that was free a moment ago.
pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}
