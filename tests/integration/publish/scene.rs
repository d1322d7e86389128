//! A hosted repository, and runs that bring ready-made fixes so that no browser is needed.

use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::Value;
use testmend::model::*;
use testmend::render::json;
use testmend::text::Masker;

pub use crate::render::sample::SPEC;
use crate::render::sample::{self, add_fixed};
use crate::support::binary::{Finish, Finished};
use crate::support::mock_forge::{Kind, MockForge};
use crate::support::project::Project;

pub const HEAL: &str = "testmend/heal/";
pub const SOURCE: &str = "import { test, expect } from '@playwright/test';

test('buys', async ({ page }) => {
  await page.getByTestId('buy').click();
});

test('empties', async ({ page }) => {
  await page.getByTestId('empty').click();
});

test('redeems', async ({ page }) => {
  await page.getByTestId('coupon').click();
});

test('adds up', async ({ page }) => {
  await expect(page.getByTestId('total')).toHaveText('$30');
});
";
const TITLES: [&str; 4] = ["buys", "empties", "redeems", "adds up"];

/// The test that fails, the text that is stale, and what replaces it.
#[derive(Clone, Copy)]
pub struct Change(pub &'static str, pub &'static str, pub &'static str);

pub const BUY: Change = Change("buys", "getByTestId('buy')", "getByTestId('buy-now')");
pub const EMPTY: Change = Change("empties", "getByTestId('empty')", "getByTestId('clear')");
pub const COUPON: Change = Change("redeems", "getByTestId('coupon')", "getByTestId('voucher')");
/// A revision.
pub const TOTAL: Change = Change("adds up", "'$30'", "'$35'");

pub fn healed(changes: &[Change]) -> String {
    changes.iter().fold(SOURCE.to_owned(), |text, Change(_, old, new)| text.replacen(old, new, 1))
}

pub struct Scene {
    pub project: Project,
    pub forge: MockForge,
    runs: AtomicUsize,
}

impl Scene {
    pub fn on(kind: Kind) -> Self {
        let project = Project::new();
        project.write(SPEC, SOURCE).write("playwright.config.ts", "export default { testDir: 'tests' };\n");
        project.commit("Add the tests");
        Self { forge: MockForge::hosting(kind, &project), project, runs: AtomicUsize::new(0) }
    }

    pub fn github() -> Self {
        Self::on(Kind::GitHub)
    }

    pub fn head(&self) -> String {
        self.project.git(&["rev-parse", "HEAD"])
    }

    /// A person commits a file and pushes it to a branch.
    pub fn push(&self, branch: &str, file: &str, text: &str) -> String {
        let commit = self.project.write(file, text).commit(&format!("Change {file}"));
        self.forge.receive(&self.project, &format!("HEAD:refs/heads/{branch}"));
        commit
    }

    /// Checks out what the remote has on a branch.
    pub fn check_out(&self, branch: &str) {
        self.project.git(&["fetch", "-q", self.forge.bare().to_str().unwrap(), branch]);
        self.project.git(&["reset", "-q", "--hard", "FETCH_HEAD"]);
    }

    pub fn spec_on(&self, branch: &str) -> String {
        self.forge.git(&["show", &format!("{branch}:{SPEC}")]) + "\n"
    }

    pub fn heal_branches(&self) -> Vec<String> {
        self.forge.branches(HEAL)
    }

    pub fn refs(&self) -> String {
        self.forge.git(&["for-each-ref"])
    }

    pub fn ledger(&self) -> Value {
        serde_json::from_str::<Value>(&self.forge.git(&["show", "refs/testmend/state:ledger.json"])).unwrap()["data"]
            .take()
    }

    /// A pipeline for a push to `main`, in which just the tests of `changes` failed.
    pub fn run(&self, mode: &str, changes: &[Change]) -> Invocation<'_> {
        let (source, commit) = (self.project.read(SPEC), self.head());
        let mut findings = Findings {
            commit: Some(commit.clone()),
            originals: [(SPEC.into(), source.clone())].into(),
            ..sample::green()
        };
        let passing = TITLES.into_iter().filter(|title| changes.iter().all(|change| change.0 != *title));
        findings.run.tests.extend(passing.map(|title| sample::test(title, 1, Outcome::Passed, "")));
        for Change(title, old, new) in changes {
            let mut fix = sample::fix(SPEC, &source, old, new, 0);
            if *title == TOTAL.0 {
                (fix.kind, fix.locators, fix.source) = (FixKind::Revision, None, EvidenceSource::Model);
            }
            add_fixed(&mut findings, title, 1, fix);
        }
        let (env, arguments) = (self.forge.push_env("main", &commit), vec!["--publish".into(), mode.into()]);
        Invocation { scene: self, findings, env, arguments, number: self.runs.fetch_add(1, Ordering::Relaxed) }
    }

    /// Any command as a person types it in their clone.
    pub fn by_hand(&self, arguments: &[&str]) -> Finished {
        let forge = format!("{:?}", self.forge.kind).to_lowercase();
        let env = [("TESTMEND_TOKEN", crate::support::git_server::WRITE_TOKEN), ("TESTMEND_FORGE", &forge)];
        self.project.testmend(arguments).envs(env).finish()
    }

    pub fn status(&self) -> Value {
        serde_json::from_str(&self.by_hand(&["status", "--json"]).expect_code(0).stdout).unwrap()
    }
}

pub struct Invocation<'a> {
    scene: &'a Scene,
    findings: Findings,
    env: Vec<(&'static str, String)>,
    arguments: Vec<String>,
    number: usize,
}

impl Invocation<'_> {
    pub fn with(mut self, arguments: &[&str]) -> Self {
        self.arguments.extend(arguments.iter().map(|argument| argument.to_string()));
        self
    }

    pub fn set(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.env.push((name, value.into()));
        self
    }

    pub fn in_env(self, env: Vec<(&'static str, String)>) -> Self {
        Self { env, ..self }
    }

    pub fn change(mut self, change: impl FnOnce(&mut Findings)) -> Self {
        change(&mut self.findings);
        self
    }

    /// Leaves a test out, as the run of another suite would.
    pub fn without(self, title: &str) -> Self {
        self.change(|findings| {
            findings
                .run
                .tests
                .iter_mut()
                .filter(|test| *test.title == *title)
                .for_each(|test| test.outcome = Outcome::Skipped)
        })
    }

    fn file(&self, name: &str) -> String {
        format!("../run-{}/{name}", self.number)
    }

    pub fn command(&mut self) -> Command {
        self.findings.run.shards = vec![Shard {
            name: "report.zip".into(),
            number: Some((1, 1)),
            tests: self.findings.run.tests.len(),
            duration_ms: 1,
        }];
        let mut bytes = Vec::new();
        json::write(&self.findings, &Masker::default(), json::Content::WithHandover, &mut bytes).unwrap();
        let [shard, result, summary, patch] =
            ["shard.json", "result.json", "summary.md", "patch"].map(|name| self.file(name));
        self.scene.project.write(&shard, bytes);
        let outputs =
            ["run", &shard, "--json", &result, "--summary", &summary, "--patch", &patch, "--fail-on", "never"];
        let mut command = self.scene.project.testmend(&outputs);
        // Loading the system's certificates twice would be a third of each run.
        command.env("SSL_CERT_FILE", "/dev/null").args(&self.arguments).envs(self.env.clone());
        command
    }

    #[track_caller]
    pub fn exits(mut self, code: i32) -> Ran {
        let finished = self.command().finish().expect_code(code);
        let [summary, patch] = ["summary.md", "patch"].map(|name| self.scene.project.read(&self.file(name)));
        Ran { result: self.scene.project.json(&self.file("result.json")), summary, patch, finished }
    }

    #[track_caller]
    pub fn go(self) -> Ran {
        self.exits(0)
    }
}

pub struct Ran {
    pub result: Value,
    pub summary: String,
    pub patch: String,
    pub finished: Finished,
}

impl Ran {
    /// The result's account of publishing, or its notes, must hold `words`.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        let said = format!("{} {}", self.result["publication"], self.result["notes"]);
        assert!(said.contains(words), "`{words}` is not in: {said}");
        self
    }

    pub fn delivery(&self) -> &Value {
        &self.result["publication"]["deliveries"][0]
    }

    pub fn fix_id(&self) -> String {
        self.result["fixes"][0]["id"].as_str().unwrap().to_owned()
    }
}
