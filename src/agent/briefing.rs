//! The evidence that opens a conversation.

use itertools::Itertools;
use similar::TextDiff;

use super::bench::Bench;
use super::prompt::Labeller;
use super::recording::{Recording, tree};
use crate::git::FileDiff;
use crate::inspect::Scene;
use crate::model::{Attempt, Category, Issue};

/// Bytes for each kind of evidence. The model can read on with its tools.
const SMALL: usize = 6_000;
const LARGE: usize = 24_000;
const MAX_TESTS: usize = 10;
const MAX_FILES: usize = 6;

pub fn briefing(
    bench: &Bench,
    issue: &Issue,
    failure: (&Attempt, &Recording, Option<&Scene>),
    labeller: &Labeller,
) -> String {
    let ((attempt, recording, scene), means) = (failure, &bench.means);
    let tests = issue.tests.iter().take(MAX_TESTS).map(|test| &bench.findings.run.tests[*test]).collect_vec();
    let titles =
        tests.iter().map(|test| format!("{} ({})", test.full_title(), test.suite.file.as_deref().unwrap_or("no file")));
    let diagnosis = match issue.category {
        Category::ActualBug => "an actual bug",
        Category::UiChange => "a change of the user interface",
        Category::TestOutdated => "an outdated test",
        Category::Unstable => "a flaky test",
        Category::Miscellaneous => "undecided",
    };
    let mut text = format!("The diagnosis so far: {diagnosis}.\n");
    text += &labeller.block("diagnosis", &[&issue.title].into_iter().chain(&issue.facts).join("\n"), SMALL);
    text += &labeller.block("failing tests", &titles.format("\n").to_string(), SMALL);
    text += &failure_report(attempt, recording, labeller);

    let remembered = scene
        .and_then(|scene| Some((tree(&scene.memory.as_ref()?.parts.outline), tree(scene.view.as_ref()?.outline()))));
    if let Some((then, now)) = remembered {
        let difference = TextDiff::from_lines(&then, &now).unified_diff().header("when it passed", "now").to_string();
        text += &labeller.block("how the page differs from its baseline", &difference, SMALL);
    }
    let frames = attempt.errors.iter().flat_map(|error| &error.stack).map(|frame| frame.file.clone());
    let files = tests.iter().filter_map(|test| test.suite.file.clone()).take(1).chain(frames).collect_vec();
    for file in bench.sources.test_code(&files).iter().take(MAX_FILES) {
        if let Ok(source) = bench.repository.read(&bench.sources, &labeller.masker, file, 1) {
            text += &labeller.block(&format!("file {file}"), &source, LARGE);
        }
    }
    if !means.diff.is_empty() {
        text += &labeller.block("the application's diff since the tests passed", &diff_text(&means.diff, &text), LARGE);
    }
    text + &means.settings.rules.as_ref().map(|rules| labeller.block("rules", rules, LARGE)).unwrap_or_default()
}

/// The error, the page, and what the console and the network said.
pub fn failure_report(attempt: &Attempt, recording: &Recording, labeller: &Labeller) -> String {
    let errors = attempt.errors.iter().map(|error| match error.details.contains(&error.message) {
        true => error.details.clone(),
        false => format!("{}\n{}", error.message, error.details),
    });
    let address = recording.page.as_ref().and_then(|page| page.url()).map(crate::model::url_path);
    let page = recording.outline(&labeller.masker).map(|outline| tree(&outline));
    let blocks = [
        ("error", errors.format("\n\n").to_string(), SMALL),
        ("the page's address", address.unwrap_or_default().to_owned(), SMALL),
        ("the page's ARIA tree at the failure", page.unwrap_or_default(), LARGE),
        ("console and network", recording.signals.iter().unique_by(|signal| signal.key()).join("\n"), SMALL),
        ("the test's output", attempt.log.clone(), SMALL),
    ];
    blocks
        .iter()
        .filter(|(_, text, _)| !text.is_empty())
        .map(|(name, text, bytes)| labeller.block(name, text, *bytes))
        .collect()
}

/// Files whose changes share most words with the failure come first, because the end may be cut off.
fn diff_text(diff: &[FileDiff], failure: &str) -> String {
    let words = |text: &str| {
        text.split(|it: char| !it.is_alphanumeric())
            .filter(|it| it.len() > 2)
            .map(str::to_lowercase)
            .collect::<std::collections::HashSet<_>>()
    };
    let wanted = words(failure);
    let text_of = |file: &FileDiff| {
        let hunks = file.hunks.iter().map(|hunk| {
            let lines = [("-", &hunk.removed), ("+", &hunk.added)];
            lines.iter().flat_map(|(sign, lines)| lines.iter().map(move |line| format!("{sign}{line}\n"))).join("")
        });
        format!("=== {}\n{}", file.path, hunks.format("@@\n"))
    };
    let relevance = |text: &String| {
        let own = words(text);
        std::cmp::Reverse(own.intersection(&wanted).count() * 1000 / (own.len() + 20))
    };
    diff.iter().map(text_of).sorted_by_cached_key(relevance).collect()
}
