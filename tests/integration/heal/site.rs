//! A project whose application is a folder of static pages.

use std::ops::Deref;

use serde_json::Value;

use crate::support::binary::{Finish, Finished, fixture};
use crate::support::project::Project;

/// How long a call that is meant to fail waits.
pub const SHORT_WAIT_MS: &str = "2000";

pub struct Site(pub Project);

impl Deref for Site {
    type Target = Project;
    fn deref(&self) -> &Project {
        &self.0
    }
}

impl Site {
    /// The pages are part of the repository, so their diff and their history are evidence.
    pub fn tracked() -> Self {
        let project = Project::with_playwright();
        project.copy_in(&fixture("site"));
        Self(project)
    }

    /// The pages are deployed from somewhere else.
    pub fn deployed() -> Self {
        let site = Self::tracked();
        site.write(".git/info/exclude", "/site\n");
        site
    }

    pub fn page(&self, name: &str, body: &str) -> &Self {
        self.write(&format!("site/{name}.html"), format!("<!doctype html>\n<title>Site</title>\n{body}\n"));
        self
    }

    /// Writes `tests/NAME.spec.ts` with a test for each title and body.
    pub fn spec(&self, name: &str, preamble: &str, tests: &[(&str, &str)]) -> &Self {
        let test =
            |(title, body): &(&str, &str)| format!("\ntest('{title}', async ({{ page }}) => {{\n  {body}\n}});\n");
        let tests: String = tests.iter().map(test).collect();
        self.write(
            &format!("tests/{name}.spec.ts"),
            format!("import {{ test, expect }} from '@playwright/test';\n{preamble}\n{tests}"),
        );
        self
    }

    /// Commits, runs the suite green with traces, and has testmend learn from it.
    pub fn learn(&self) -> &Self {
        self.commit("Green");
        self.playwright()
            .args(["--reporter=blob,line", "--trace=on"])
            .env("PLAYWRIGHT_BLOB_OUTPUT_DIR", self.path("../green"))
            .env("PATIENCE_MS", "30000")
            .finish()
            .expect_code(0);
        self.testmend(&["report", "../green", "--state", "../state"]).finish().expect_code(0);
        self
    }

    /// Commits, and runs the suite red into `../red`.
    pub fn break_down(&self, arguments: &[&str]) -> &Self {
        self.commit("Red");
        self.playwright()
            .arg("--reporter=blob,line")
            .args(arguments)
            .env("PLAYWRIGHT_BLOB_OUTPUT_DIR", self.path("../red"))
            .env("PATIENCE_MS", SHORT_WAIT_MS)
            .finish()
            .expect_code(1);
        self
    }

    pub fn fix(&self, arguments: &[&str]) -> (Finished, Value) {
        let finished = self.testmend(&["fix", "../red", "--json", "../result.json"]).args(arguments).finish();
        assert!(finished.code < 2, "{finished:?}");
        (finished, self.json("../result.json"))
    }

    /// The lines that differ from the last commit, without their indentation.
    pub fn added_lines(&self) -> Vec<String> {
        let diff = self.git(&["diff", "-U0"]);
        diff.lines()
            .filter(|line| !line.starts_with("+++"))
            .filter_map(|line| Some(line.strip_prefix('+')?.trim().to_owned()))
            .collect()
    }
}

/// The issue of the failed test with this title.
pub fn issue_of<'a>(result: &'a Value, title: &str) -> &'a Value {
    let failures = result["failures"].as_array().unwrap();
    let failure =
        failures.iter().find(|failure| failure["title"] == title).unwrap_or_else(|| panic!("\"{title}\" did not fail"));
    result["issues"].as_array().unwrap().iter().find(|issue| issue["id"] == failure["issue"]).unwrap()
}
