//! Notes on the failing lines: GitHub's annotations and GitLab's code-quality report.

use itertools::Itertools;
use serde_json::json;

use super::Options;
use super::verdict::{self, Group, ranked};
use super::view::{Extent, IssueLine, Place, Viewer};
use crate::model::{Findings, Issue};
use crate::text::{count, escape, short_hash, shorten};

/// GitHub shows no more of one level for a step.
const PER_LEVEL: usize = 10;

/// GitHub cuts a message at 4,096 characters.
const MESSAGE_BYTES: usize = 4000;

/// Workflow commands: errors for what needs work, warnings for fixes to review, and notices for flaky tests.
pub fn github(findings: &Findings, options: Options) -> String {
    let viewer = Viewer::new(findings, options, Extent::SHORT);
    let gaps = viewer.sentences(&findings.run.gaps).join("\n");
    let builds = findings.failed_builds.iter().map(|build| options.masker.mask(&build.name)).join("\n");
    let errors = viewer.sentences(&verdict::errors(findings)).join("\n");
    let general = [("testmend", errors), ("Incomplete run", gaps), ("Failed build", builds)];
    let general = general.into_iter().filter(|(_, text)| !text.is_empty());
    let mut commands = general.map(|(title, text)| command("error", title, None, &text)).collect_vec();
    let issues = ranked(findings);
    let levels: [(_, &[Group]); 3] = [
        ("error", &[Group::Bugs, Group::Updates, Group::Others]),
        ("warning", &[Group::Fixes]),
        ("notice", &[Group::Flaky]),
    ];
    for (level, groups) in levels {
        let room = PER_LEVEL - if level == "error" { commands.len() } else { 0 };
        let issues = issues.iter().filter(|(group, _)| groups.contains(group)).collect_vec();
        let shown = if issues.len() > room { room - 1 } else { issues.len() };
        commands.extend(issues[..shown].iter().map(|(_, issue)| annotation(level, issue, findings, &viewer)));
        if shown < issues.len() {
            let rest = format!("The summary has {}.", count(issues.len() - shown, "more issue"));
            commands.push(command(level, "More issues", None, &rest));
        }
    }
    commands.concat()
}

fn annotation(level: &str, issue: &Issue, findings: &Findings, viewer: &Viewer) -> String {
    let view = viewer.issue(issue);
    let IssueLine { title, label, place, tests_label, .. } = &view.line;
    let diffs = findings.fixes.iter().filter(|fix| issue.fixes.contains(&fix.id())).map(|fix| viewer.fix(fix).diff);
    let opening = [format!("{}.", view.line.status_and_reason()), tests_label.clone()];
    let message = opening.into_iter().chain(view.facts).chain(diffs).chain(view.error).join("\n");
    command(level, &format!("{label}: {title}"), place.as_ref(), &message)
}

fn command(level: &str, title: &str, place: Option<&Place>, message: &str) -> String {
    let file = place.map(|place| format!("file={}", escape::command_property(&place.file)));
    let line = place.filter(|place| place.line > 0).map(|place| format!("line={}", place.line));
    let title = format!("title={}", escape::command_property(&shorten(title, 250)));
    let message = escape::command_message(&shorten(message, MESSAGE_BYTES));
    format!("::{level} {}::{message}\n", file.into_iter().chain(line).chain([title]).join(","))
}

/// One entry for each issue that has a file: <https://docs.gitlab.com/ci/testing/code_quality/>.
pub fn code_quality(findings: &Findings, options: Options) -> String {
    let viewer = Viewer::new(findings, options, Extent::SHORT);
    let entry = |(group, issue): (Group, &Issue)| {
        let line = viewer.line(issue, false);
        let status = line.status_and_reason();
        let IssueLine { id, title, category, label, place, tests_label, .. } = line;
        let place = place?;
        Some(json!({
            "description": format!("{label}: {title} · {tests_label} · {status}"),
            "check_name": category,
            "fingerprint": short_hash([&id, &place.file]),
            "severity": match group {
                Group::Bugs => "critical",
                Group::Updates | Group::Others => "major",
                Group::Fixes => "minor",
                Group::Flaky => "info",
            },
            "location": { "path": place.file, "lines": { "begin": place.line.max(1) } },
        }))
    };
    format!("{:#}\n", ranked(findings).into_iter().filter_map(entry).collect::<serde_json::Value>())
}
