//! Values for later steps and jobs: GitHub's step outputs and GitLab's dotenv report.

use std::path::PathBuf;

use super::verdict::failures_by_category;
use crate::config::OutputSettings;
use crate::model::{Category, Delivery, Findings};
use crate::text::{Masker, escape};

/// Each output's name and description.
pub const DEFINITIONS: &[(&str, &str)] = &[
    ("complete", "`true` when no shard or report is missing or damaged."),
    ("tests", "The number of tests."),
    ("passed", "Tests that passed at once."),
    ("failed", "Tests that failed."),
    ("skipped", "Tests that were skipped."),
    ("flaky", "Tests that failed and then passed."),
    ("actual-bug", "Failed tests that found a bug in the application."),
    ("ui-change", "Failed tests whose element has another wording, role or place."),
    ("test-outdated", "Failed tests whose element looks the same but has another id, class or structure."),
    ("unstable", "Failed tests that are unstable."),
    ("miscellaneous", "Failed tests with an environmental or unknown cause."),
    ("fixes", "The number of fixes."),
    ("verified-fixes", "Fixes that a re-run proved."),
    ("branch", "The branch that the fixes were pushed to."),
    ("request-url", "The address of the pull or merge request."),
    ("compare-url", "The address that compares the heal branch with its base."),
    ("summary-file", "The path of the markdown summary."),
    ("json-file", "The path of the JSON result."),
    ("junit-file", "The path of the merged JUnit report."),
    ("html-file", "The path of the HTML report."),
    ("patch-file", "The path of the patch."),
];

/// Lines for the file that `GITHUB_OUTPUT` names.
pub fn github(findings: &Findings, settings: &OutputSettings, masker: &Masker) -> String {
    values(findings, settings, masker).map(|(name, value)| format!("{name}={value}\n")).collect()
}

/// A dotenv report. `TESTMEND_FAILED` would look like a setting to testmend in a later job, hence the longer prefix.
pub fn dotenv(findings: &Findings, settings: &OutputSettings, masker: &Masker) -> String {
    let line =
        |(name, value): (&str, _)| format!("TESTMEND_RESULT_{}={value}\n", name.to_uppercase().replace('-', "_"));
    // GitLab takes as few as 20 variables, and a path means nothing to another job.
    values(findings, settings, masker).filter(|(name, _)| !name.ends_with("-file")).map(line).collect()
}

fn values(
    findings: &Findings,
    settings: &OutputSettings,
    masker: &Masker,
) -> impl Iterator<Item = (&'static str, String)> {
    let (totals, categories) = (findings.run.totals(), failures_by_category(findings));
    let failures = |category| categories.get(&category).copied().unwrap_or_default().to_string();
    let delivered = |pick: fn(&Delivery) -> Option<&String>| {
        masker.mask(findings.publication.deliveries.iter().find_map(pick).map_or("", String::as_str)).into_owned()
    };
    let path = |path: &Option<PathBuf>| {
        let written = path.as_ref().and_then(|path| std::path::absolute(path).ok()).filter(|path| path.is_file());
        written.map(|path| path.display().to_string()).unwrap_or_default()
    };
    let values: [String; DEFINITIONS.len()] = [
        findings.run.is_complete().to_string(),
        totals.tests.to_string(),
        totals.passed.to_string(),
        totals.failed.to_string(),
        totals.skipped.to_string(),
        totals.flaky.to_string(),
        failures(Category::ActualBug),
        failures(Category::UiChange),
        failures(Category::TestOutdated),
        failures(Category::Unstable),
        failures(Category::Miscellaneous),
        findings.fixes.len().to_string(),
        findings.fixes.iter().filter(|fix| fix.is_verified()).count().to_string(),
        delivered(|delivery| Some(&delivery.branch)),
        delivered(|delivery| delivery.request_url.as_ref()),
        delivered(|delivery| delivery.compare_url.as_ref()),
        path(&settings.summary),
        path(&settings.json),
        path(&settings.junit),
        path(&settings.html),
        path(&settings.patch),
    ];
    // A second line would be read as another output.
    DEFINITIONS.iter().zip(values).map(|((name, _), value)| (*name, escape::visible(&value).replace('\n', " ")))
}
