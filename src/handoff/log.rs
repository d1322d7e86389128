//! A build's log, and the lines in it that matter.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::bytes::{Regex, RegexBuilder};

use super::outside;
use crate::model::steady_text;
use crate::text::{Masker, clean, short_hash, shorten};

/// Builds print their errors last, so only this much of a log's end is read.
const MAX_BYTES: usize = 4 << 20;
const MAX_LINE_BYTES: usize = 1000;
const MAX_KEY_LINES: usize = 20;
/// An error's place and quoted source follow it.
const LINES_AFTER_AN_ERROR: usize = 3;

/// Any of several expressions. They are ASCII, which keeps them quick to compile.
pub(super) struct Pattern(Regex);

impl Pattern {
    pub fn new(alternatives: &[&str]) -> Self {
        Self(RegexBuilder::new(&alternatives.join("|")).unicode(false).build().expect("the patterns are constants"))
    }

    pub fn is_match(&self, line: &str) -> bool {
        self.0.is_match(line.as_bytes())
    }
}

/// What GitHub and GitLab put before each line.
static TIMESTAMP: LazyLock<Pattern> =
    LazyLock::new(|| Pattern::new(&[r"^\d{4}-\d\d-\d\dT[\d:.]+Z( \d\d[OE][ +]| |$)"]));

/// A compiler, bundler or package manager names a fault in the code.
static CODE_ERROR: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::new(&[
        r"\berror (TS|CS|MSB)\d+",
        r"\berror\[E\d+\]",
        r":\d+(:\d+)?: (fatal )?(error|ERROR)\b",
        r"\.go:\d+:\d+: ",
        r"^e: .*\.kts?\b",
        r"^\[ERROR\] .*:\[\d+,\d+\]",
        r"^\s+\d+:\d+\s+(error|Error:)\s",
        r"\b(Type error|SyntaxError|ReferenceError|IndentationError|ModuleNotFoundError|ImportError):",
        r"Module not found|Cannot find (module|package)|Could not resolve .*['\x22]|(?i:failed to resolve import)",
        r"is not exported by|undefined reference to",
        r"\bERESOLVE\b|\bETARGET\b|OUTDATED_LOCKFILE|lockfile needs to be updated|package-lock\.json.* in sync",
        r"No matching distribution found|ResolutionImpossible",
    ])
});

static ANY_ERROR: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::new(&[
        r"^\W*(?i:error|fatal|panic)\b",
        r"\b\w*(Error|Exception)( \[\w+\])?: ",
        r"\b(npm (ERR!|error)|ERR_PNPM_\w+|ERROR|FAILURE:|FATAL)",
        r"(?i:failed to (compile|build|solve)|build failed)|Traceback \(most recent|\*\*\* \[",
    ])
});

/// These say that something failed, and never what.
static BOILERPLATE: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::new(&[
        r"(?i:exit(ed)? (with )?(code|status)|exited with \d)",
        r"complete log of this run|Re-run Maven|To see the full stack trace|\[Help \d\]",
        r"^(npm (ERR!|error)|\[ERROR\])\s*$",
    ])
});

/// How test runners sum up a run in which a test failed.
static FAILED_TESTS: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::new(&[
        r"^\s*[1-9]\d* (failed|failing)$",
        r"^\s*Tests:?\s+[1-9]\d* failed",
        r"\b[1-9]\d* failed.* in [\d.]+s",
        r"Tests run: \d+, Failures: ([1-9]|0, Errors: [1-9])",
        r"\d+ tests? completed, \d+ failed",
        r"^FAILED \((failures|errors)=|^FAILURES!$|^Failed! +- Failed:|^\W+ fail [1-9]",
        r"test result: FAILED|^--- FAIL: |\d+ examples?, [1-9]\d* failures?",
    ])
});

/// Playwright starting, since some of its reporters print no totals, and testmend's own verdicts.
static TEST_JOB: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::new(&[r"^Running \d+ tests? using \d+ worker", r"^[\d,]+ tests?: [\d,]+ failed", r"^Incomplete run"])
});

/// The end of a build's log: plain, and masked before anything was cut from it.
#[derive(Default)]
pub struct BuildLog {
    lines: Vec<String>,
    key_lines: Vec<String>,
    outside_cause: Option<String>,
    blames_code: bool,
}

impl BuildLog {
    pub fn new(raw: &str, masker: &Masker) -> Self {
        let start = raw.ceil_char_boundary(raw.len().saturating_sub(MAX_BYTES));
        // The first line may begin in the middle of a secret.
        let plain =
            raw[start..].trim_start_matches('\u{feff}').lines().skip(usize::from(start > 0)).map(plain_line).join("\n");
        let masked = masker.mask(&plain);
        let lines = masked.lines().map(str::trim_end).filter(|line| !line.is_empty());
        let lines: Vec<_> = lines.map(|line| shorten(line, MAX_LINE_BYTES).into_owned()).collect();
        let blames_code = |line: &String| CODE_ERROR.is_match(line) && !is_warning(line);
        let is_error = |line: &String| {
            blames_code(line) || (ANY_ERROR.is_match(line) && !is_warning(line) && !BOILERPLATE.is_match(line))
        };
        let errors: Vec<_> = lines.iter().positions(is_error).collect();
        let first_in_code = errors.iter().position(|&line| blames_code(&lines[line]));
        // Where a compiler has spoken, any trouble before it was survived.
        let mut key_lines = with_context(&lines, &errors[first_in_code.unwrap_or(0)..]);
        let outside = first_in_code.is_none().then(|| outside::cause(&lines)).flatten();
        if let Some((_, line)) = outside.filter(|(_, line)| !key_lines.contains(line)) {
            key_lines.insert(0, line.clone());
        }
        let outside_cause = outside.map(|(cause, _)| cause.to_owned());
        Self { lines, key_lines, outside_cause, blames_code: first_in_code.is_some() }
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// The errors, or else the last lines.
    pub fn key_lines(&self) -> &[String] {
        &self.key_lines
    }

    /// The cause, where no change to the code could remove it.
    pub fn outside_cause(&self) -> Option<&str> {
        self.outside_cause.as_deref()
    }

    /// Whether tests ran and failed. That is no failed build, and it may be a bug that no agent should make green.
    pub fn has_failed_tests(&self) -> bool {
        self.lines.iter().any(|line| FAILED_TESTS.is_match(line) || (!self.blames_code && TEST_JOB.is_match(line)))
    }

    /// Whether a compiler, a bundler or a package manager names a fault in the code.
    pub fn blames_code(&self) -> bool {
        self.blames_code
    }

    /// Equal for the same errors at two commits.
    pub fn signature(&self) -> String {
        short_hash(self.key_lines.iter().map(|line| steady_text(line)))
    }

    pub fn lines(&self) -> &[String] {
        &self.lines
    }
}

pub(super) fn is_warning(line: &str) -> bool {
    line.split(|letter: char| !letter.is_alphabetic())
        .filter(|word| !word.is_empty())
        .take(2)
        .any(|word| ["warn", "warning", "notice", "info"].iter().any(|level| word.eq_ignore_ascii_case(level)))
}

/// A line as a terminal would leave it, without the runner's own marks.
fn plain_line(line: &str) -> String {
    let line = TIMESTAMP.0.find(line.as_bytes()).map_or(line, |stamp| &line[stamp.end()..]);
    let line = clean(line.trim_end_matches('\r').rsplit('\r').next().unwrap_or_default());
    match line.strip_prefix("##[").and_then(|rest| rest.split_once(']')) {
        Some((level @ ("error" | "warning"), text)) => format!("{level}: {text}"),
        Some((_, text)) => text.to_owned(),
        None => line.into_owned(),
    }
}

fn with_context(lines: &[String], errors: &[usize]) -> Vec<String> {
    let is_telling = |line: &&String| !BOILERPLATE.is_match(line);
    if errors.is_empty() {
        // A runner cleans up after the step that failed.
        let end = lines.iter().rposition(|line| BOILERPLATE.is_match(line)).map_or(lines.len(), |line| line + 1);
        return lines[end.saturating_sub(MAX_KEY_LINES / 2)..end].to_vec();
    }
    let around = |&error: &usize| {
        // Bundlers and linters name the file on the line before.
        let is_file = |line: &usize| lines[*line].contains(['/', '.']) && !lines[*line].trim().contains(' ');
        let after = lines[error + 1..].iter().take(LINES_AFTER_AN_ERROR).take_while(is_telling).count();
        error.checked_sub(1).filter(is_file).unwrap_or(error)..=error + after
    };
    errors.iter().flat_map(around).unique().take(MAX_KEY_LINES).map(|line| lines[line].clone()).collect()
}
