//! The command line that runs chosen tests of the user's Playwright project.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use itertools::Itertools;

use super::process::shell;
use crate::diagnostic::with_remedy;
use crate::locator::escape_regex;
use crate::model::PlaywrightSetup;

/// Settings of the first run that would send a re-run's reports over the user's own.
const REPORT_VARIABLES: &[&str] =
    &["PW_TEST_REPORTER", "PLAYWRIGHT_JSON_OUTPUT_DIR", "PLAYWRIGHT_LAST_RUN_OUTPUT_FILE"];

/// How a file makes its tests run one after another.
const SERIAL: &[&str] = &["describe.serial", "'serial'", "\"serial\""];

/// How Playwright says that its `webServer` did not come up, or that the port was taken.
const SERVER_FAILURES: &[&str] = &["config.webServer was not able to start", "is already used"];

/// A configuration's file with a limit on actions added.
pub struct LimitedConfig {
    pub file: String,
    pub original: String,
    pub limited: String,
}

/// Which tests to run.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Files, relative to the workspace root, each with a test's line or `None` for all its tests.
    pub places: BTreeSet<(String, Option<u32>)>,
    /// Where lines are not known, only tests with one of these titles.
    pub titles: BTreeSet<String>,
    /// None means all.
    pub projects: BTreeSet<String>,
    /// A time limit for each action, where the configuration has none.
    pub timeout_ms: Option<u32>,
    /// Run each test this many times.
    pub repeat: Option<u32>,
}

/// One Playwright configuration in a checkout.
pub struct Playwright<'a> {
    root: &'a Path,
    setup: &'a PlaywrightSetup,
    /// The package that the configuration belongs to, where a person would start Playwright.
    directory: PathBuf,
    verify_command: Option<&'a str>,
}

impl<'a> Playwright<'a> {
    /// `fallback` is the folder to work in where the reports name no configuration.
    pub fn new(root: &'a Path, fallback: &Path, setup: &'a PlaywrightSetup, verify_command: Option<&'a str>) -> Self {
        let config = setup.config_file.as_ref().map(|file| root.join(file));
        let folders = config.iter().flat_map(|config| config.ancestors().skip(1));
        let package =
            folders.take_while(|folder| folder.starts_with(root)).find(|folder| folder.join("package.json").is_file());
        // The user wrote their command for the folder that they started testmend in.
        let directory = package.filter(|_| verify_command.is_none()).unwrap_or(fallback).to_owned();
        Self { root, setup, directory, verify_command }
    }

    /// Runs the selection with tracing on, leaving `report` and all other output in `scratch`.
    pub fn command(&self, selection: &Selection, scratch: &Path, report: &Path) -> Result<Command> {
        let mut command = self.program()?;
        command.current_dir(&self.directory).args(self.selecting(selection));
        // A configuration may shard or stop early by itself.
        command.args(["--reporter=json", "--trace=on", "--retries=0", "--max-failures=0", "--shard=1/1"]);
        command.arg("--output").arg(scratch);
        // Where actions cannot be limited, the whole test is.
        let test_limit = selection.timeout_ms.filter(|_| self.limited_config(selection).is_none());
        command.args(test_limit.map(|limit| format!("--timeout={limit}")));
        command.args(self.is_at_least(1, 50).then_some("--update-snapshots=none"));
        for name in REPORT_VARIABLES {
            command.env_remove(name);
        }
        command.env("PLAYWRIGHT_JSON_OUTPUT_NAME", report).env("PLAYWRIGHT_JSON_OUTPUT_FILE", report);
        // Before a script, pnpm would otherwise install into the user's packages for an earlier commit's lock file.
        command.env("pnpm_config_verify_deps_before_run", "false");
        // `npx` and `npm run` do this too, and a `webServer` command relies on it.
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let bins = self.directory.ancestors().map(|folder| folder.join("node_modules/.bin")).filter(|bin| bin.is_dir());
        command.env("PATH", std::env::join_paths(bins.chain(std::env::split_paths(&inherited)))?);
        Ok(command)
    }

    /// The configuration with the selection's limit on actions, where its text allows adding one.
    ///
    /// No option or variable sets that limit. Without one, a broken locator waits for the end of the test, and the
    /// trace has no snapshot of the page that it waited on.
    pub fn limited_config(&self, selection: &Selection) -> Option<LimitedConfig> {
        let (file, limit) = (self.setup.config_file.clone()?, selection.timeout_ms?);
        let text = std::fs::read_to_string(self.root.join(&file)).ok()?;
        let export = ["\nexport default ", "\nmodule.exports = "]
            .into_iter()
            .filter(|export| text.matches(export).count() == 1)
            .exactly_one()
            .ok()?;
        let config = format!("{{ ...unlimited, use: {{ ...unlimited.use, actionTimeout: {limit} }} }}");
        let limited = format!("{}\n;{export}{config};\n", text.replace(export, "\nconst unlimited = "));
        (!text.contains("unlimited") && !text.contains("async")).then_some(LimitedConfig {
            file,
            original: text,
            limited,
        })
    }

    /// What a person would type in the workspace root to run the selection.
    pub fn for_people(&self, selection: &Selection) -> String {
        let quote = |word: &str| {
            let (option, value) =
                word.split_at(word.find('=').filter(|_| word.starts_with("--")).map_or(0, |at| at + 1));
            format!("{option}{}", shlex::try_quote(value).unwrap_or_default())
        };
        let folder =
            self.directory.strip_prefix(self.root).ok().and_then(Path::to_str).filter(|folder| !folder.is_empty());
        let change = folder.map(|folder| format!("cd {} && ", quote(folder))).unwrap_or_default();
        let program = self.verify_command.map_or("npx playwright test".to_owned(), forwarding);
        format!("{change}{program} {}", self.selecting(selection).iter().map(|word| quote(word)).join(" "))
    }

    fn program(&self) -> Result<Command> {
        if let Some(line) = self.verify_command {
            return Ok(shell(&forwarding(line)));
        }
        let nearest =
            |name: &str| self.directory.ancestors().map(|folder| folder.join(name)).find(|path| path.is_file());
        let launcher = if cfg!(windows) { "node_modules/.bin/playwright.cmd" } else { "node_modules/.bin/playwright" };
        let mut command = match (nearest(launcher), nearest(".pnp.cjs")) {
            (Some(launcher), _) => Command::new(launcher),
            (None, Some(_)) => shell("yarn playwright"),
            (None, None) => {
                let remedy = "install the project's packages (such as with `npm ci`) and its browsers before this step, or set `verify-command`";
                return Err(with_remedy("Playwright is not installed in this checkout", remedy));
            }
        };
        command.arg("test");
        Ok(command)
    }

    fn selecting(&self, selection: &Selection) -> Vec<String> {
        let from_here = |file: &str| {
            let path = self.root.join(file);
            path.strip_prefix(&self.directory).map_or(file.to_owned(), |path| path.to_string_lossy().replace('\\', "/"))
        };
        // A test in a serial group relies on those before it.
        let is_serial = |file: &str| {
            std::fs::read_to_string(self.root.join(file))
                .is_ok_and(|text| SERIAL.iter().any(|mark| text.contains(mark)))
        };
        let is_whole = |file: &String| selection.places.contains(&(file.clone(), None)) || is_serial(file);
        let places = selection.places.iter().map(|(file, line)| (file, line.filter(|_| !is_whole(file)))).dedup();
        // Playwright reads each as a pattern. A dot matches itself too, and is left alone for the reader's sake.
        let name_pattern = |name: &str| name.split('.').map(escape_regex).join(".");
        let pattern = |file: &str| from_here(file).trim_start_matches('-').split('/').map(name_pattern).join("/");
        let places = places.map(|(file, line)| line.map_or(pattern(file), |line| format!("{}:{line}", pattern(file))));
        let config = self.setup.config_file.as_deref().filter(|_| self.verify_command.is_none()).map(from_here);
        let config =
            config.filter(|file| !file.starts_with("playwright.config.")).map(|file| format!("--config={file}"));
        let titles = selection.titles.iter().map(|title| escape_regex(title)).join("|");
        let options = [
            config,
            (!titles.is_empty()).then(|| format!("--grep={titles}")),
            selection.repeat.map(|times| format!("--repeat-each={times}")),
        ];
        places
            .chain(options.into_iter().flatten())
            .chain(selection.projects.iter().map(|project| format!("--project={project}")))
            .collect()
    }

    fn is_at_least(&self, major: u32, minor: u32) -> bool {
        let numbers = self
            .setup
            .version
            .iter()
            .flat_map(|version| version.split('.'))
            .map_while(|number| number.parse::<u32>().ok());
        numbers.take(2).collect_tuple().is_some_and(|version: (u32, u32)| version >= (major, minor))
    }
}

/// Whether an error outside any test is about the application's server.
pub fn is_server_failure(error: &str) -> bool {
    SERVER_FAILURES.iter().any(|phrase| error.contains(phrase))
}

/// npm keeps options for itself unless they come after `--`.
fn forwarding(line: &str) -> String {
    let last_command = line.rsplit(['&', ';']).next().unwrap_or(line);
    let words = last_command.split_whitespace().collect_vec();
    if words.contains(&"npm") && !words.contains(&"--") { format!("{} --", line.trim_end()) } else { line.to_owned() }
}
