//! The message for a Slack-compatible webhook.

use itertools::Itertools;

use super::Options;
use super::verdict::{self, Group, Verdict};
use super::view::{Extent, Viewer};
use crate::model::Findings;
use crate::text::{Masker, escape, shorten};

/// Of bugs, and again of fixes.
const LISTED: usize = 5;

/// The run's bugs, fixes and reached limits, where it has any.
pub fn message(findings: &Findings, options: Options) -> Option<String> {
    let viewer = Viewer::new(findings, options, Extent::SHORT);
    let bugs = verdict::ranked(findings).into_iter().filter(|(group, _)| *group == Group::Bugs).collect_vec();
    let limits = viewer.sentences(&verdict::reached_limits(findings).cloned().collect_vec());
    if bugs.is_empty() && findings.fixes.is_empty() && limits.is_empty() {
        return None;
    }
    let Verdict { headline, tally, .. } = Verdict::of(findings);
    let place = options.ci.repository.iter().chain(&options.ci.branch).map(|name| format!("{name} · ")).join("");
    let mut lines = vec![format!("*{headline}*"), format!("{place}{tally}")];
    lines.extend(bugs.iter().take(LISTED).map(|(_, issue)| {
        let line = viewer.line(issue, false);
        format!("• Bug: {} · {}", line.title, line.tests_label)
    }));
    lines.extend(findings.fixes.iter().take(LISTED).map(|fix| {
        let change = fix.locators.as_ref().map(|change| format!(" `{}` → `{}`", change.old, change.new));
        let state = if fix.is_verified() { "Verified" } else { "Unverified" };
        format!("• {state} fix in {}{}", fix.location, change.unwrap_or_default())
    }));
    let unlisted = bugs.len().saturating_sub(LISTED) + findings.fixes.len().saturating_sub(LISTED);
    lines.extend((unlisted > 0).then(|| format!("• … and {unlisted} more")));
    lines.extend(limits.iter().map(|limit| format!("• Limit reached: {limit}")));
    let deliveries = findings.publication.deliveries.iter();
    let requests = deliveries.filter_map(|delivery| delivery.request_url.as_ref().or(delivery.compare_url.as_ref()));
    lines.extend(requests.map(|url| format!("Review: {url}")));
    lines.extend(options.ci.run_url.iter().map(|url| format!("Run: {url}")));
    Some(lines.join("\n"))
}

/// The request's body. Chat services make links of bare addresses themselves.
pub fn payload(message: &str, masker: &Masker) -> serde_json::Value {
    let text = masker.mask(message).lines().map(|line| escape::chat(&shorten(line, 1000))).join("\n");
    serde_json::json!({ "text": text, "unfurl_links": false, "unfurl_media": false })
}
