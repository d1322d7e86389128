//! The findings for a terminal or a job log. The verdict comes last, where the eye ends up.

use anstyle::{AnsiColor, Style};
use itertools::Itertools;

use super::Options;
use super::highlight::diff_lines;
use super::verdict::{Group, Tone, Verdict};
use super::view::{Extent, FixView, IssueLine, IssueView, RunView, Viewer};
use crate::ci::Platform;
use crate::model::Findings;
use crate::text::escape;

const PLAIN: Style = Style::new();
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const CYAN: Style = AnsiColor::Cyan.on_default();

/// With colour codes outside CI. In CI it is plain, and each issue is a group that folds.
pub fn report(findings: &Findings, options: Options) -> String {
    log(&view(findings, options), options)
}

/// For a job that hands its shard on to be joined, where the other shards are not expected.
pub fn shard_report(findings: &Findings, options: Options) -> String {
    let mut view = view(findings, options);
    if let Some(verdict) = Verdict::of_shard(findings) {
        view.verdict = verdict;
        view.gaps.clear();
        view.notes.push("This is one shard only. `testmend run` joins the shards' results and judges the run.".into());
    }
    log(&view, options)
}

fn view(findings: &Findings, options: Options) -> RunView {
    Viewer::new(findings, options, Extent { per_group: 30, lines: 8, ..Extent::SHORT }).run()
}

fn log(view: &RunView, options: Options) -> String {
    let mut log = Log { text: String::new(), platform: options.ci.platform, groups: 0 };
    for build in &view.builds {
        log.group(RED.bold(), &format!("Failed build: {}", build.name), |log| {
            log.lines(PLAIN, "  ", build.outside_cause.iter().chain([&build.log]).chain(&build.url));
        });
    }
    for section in &view.sections {
        let style = match section.group {
            Group::Bugs | Group::Others => RED,
            Group::Fixes | Group::Updates => CYAN,
            Group::Flaky => YELLOW,
        };
        let folded = section.issues.iter().filter(|_| section.group == Group::Flaky).map(|issue| &issue.line);
        for issue in section.issues.iter().filter(|_| section.group != Group::Flaky) {
            log.group(style.bold(), &format!("{}: {}", issue.line.label, issue.line.title), |log| log.issue(issue));
        }
        let brief = folded.chain(&section.brief).map(|line| brief(line, section.group)).collect_vec();
        log.lines(style, "", &brief);
        if !brief.is_empty() {
            log.text.push('\n');
        }
    }
    log.closing(view);
    log.text
}

fn brief(line: &IssueLine, group: Group) -> String {
    let label = if group == Group::Flaky { "Flaky" } else { line.label };
    let place = line.place.iter().map(|place| &place.label);
    format!("{label}: {}", [&line.tests_label].into_iter().chain(place).chain([&line.title]).join(" · "))
}

struct Log {
    text: String,
    platform: Platform,
    groups: usize,
}

impl Log {
    fn issue(&mut self, issue: &IssueView) {
        let place = issue.line.place.iter().map(|place| place.label.clone());
        let about = place.chain([format!("confidence {}", issue.confidence)]).chain(issue.trend.clone()).join(" · ");
        self.lines(DIM, "  ", [about]);
        self.lines(PLAIN, &format!("  {}: ", issue.kind), &issue.tests);
        self.lines(PLAIN, "  - ", &issue.facts);
        self.lines(PLAIN, "  - Closest element: ", &issue.candidates);
        if issue.fixes.is_empty() && issue.shared_fixes.is_empty() {
            self.lines(DIM, "  | ", &issue.error);
            self.lines(DIM, "  $ ", &issue.command);
        }
        issue.fixes.iter().for_each(|fix| self.fix(fix));
        self.lines(PLAIN, "  Needs the fix shown above, in ", issue.shared_fixes.iter().map(|place| &place.label));
        self.lines(DIM, "  Transcript: ", &issue.transcript);
        self.lines(BOLD, "  ", [format!("{}.", issue.line.status_and_reason())]);
    }

    fn fix(&mut self, fix: &FixView) {
        self.lines(BOLD, "    ", [&fix.place.label]);
        let diff = escape::log(&fix.diff);
        for line in diff_lines(&diff) {
            let style = match line.sign {
                '-' => RED,
                '+' => GREEN,
                _ => DIM,
            };
            let parts = [(style, line.start), (style.bold().underline(), line.changed), (style, line.end)];
            self.text += &format!("    {}\n", parts.map(|(style, text)| self.paint(style, text)).concat());
        }
        let (style, state) = if fix.is_verified { (DIM, "Verified") } else { (YELLOW, "Unverified") };
        let score = fix.score.map(|score| format!("Score {score} · ")).unwrap_or_default();
        self.lines(DIM, "    ", [format!("{score}Evidence: {}", fix.evidence)]);
        self.lines(style, "    ", [format!("{state}: {}", fix.verification)]);
        self.lines(YELLOW, "    ", fix.is_revision.then_some("A revision: it is only proposed, and is in `--patch`"));
        self.lines(YELLOW, "    Written by ", &fix.model);
        self.lines(YELLOW, "    Changed expectation: ", &fix.changed_expectations);
    }

    fn closing(&mut self, view: &RunView) {
        self.lines(
            DIM,
            "",
            view.dropped.iter().map(|dropped| format!("Not shown: {dropped}. See `--summary` or `--json`.")),
        );
        self.lines(GREEN, "Fixed earlier, and now passing: ", &view.recovered);
        self.lines(PLAIN, "note: ", view.notes.iter().chain(&view.spend));
        self.lines(YELLOW, "note: ", view.withheld.iter().filter(|reason| !view.errors.contains(reason)));
        self.lines(RED, "error: ", &view.errors);
        let deliveries =
            view.deliveries.iter().map(|delivery| [&delivery.summary].into_iter().chain(&delivery.url).join(" "));
        self.lines(GREEN, "", deliveries);
        self.lines(YELLOW, "incomplete: ", &view.gaps);
        let style = match view.verdict.tone {
            Tone::Incomplete => YELLOW,
            Tone::Failed => RED,
            Tone::Fixable => CYAN,
            Tone::Passed => GREEN,
        };
        self.lines(style.bold(), "", [&view.verdict.headline]);
        self.lines(PLAIN, "", [&view.verdict.tally]);
    }

    fn group(&mut self, style: Style, title: &str, fill: impl FnOnce(&mut Self)) {
        self.groups += 1;
        // GitLab shows the time between the two stamps, which would mean nothing here.
        let section = format!("0:testmend_{}", self.groups);
        let (start, end) = match self.platform {
            Platform::GitHub => (format!("::group::{}\n", escape::command_message(title)), "::endgroup::\n".to_owned()),
            Platform::GitLab => (
                format!("\x1b[0Ksection_start:{section}\r\x1b[0K{}\n", escape::log(title)),
                format!("\x1b[0Ksection_end:{section}\r\x1b[0K\n"),
            ),
            _ => (format!("{}\n", self.paint(style, &escape::log(title))), "\n".to_owned()),
        };
        self.text += &start;
        fill(self);
        self.text += &end;
    }

    fn lines(&mut self, style: Style, prefix: &str, texts: impl IntoIterator<Item = impl AsRef<str>>) {
        for text in texts {
            for line in text.as_ref().lines() {
                self.text += &format!("{}\n", self.paint(style, &escape::log(&format!("{prefix}{line}"))));
            }
        }
    }

    fn paint(&self, style: Style, text: &str) -> String {
        if self.platform == Platform::Local { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }
}
