//! One issue or fix.

use itertools::Itertools;

use super::{FixView, IssueLine, IssueView, Place, Viewer};
use crate::forge;
use crate::model::{FailureKind, Fix, FixKind, Issue, Location, Trend, Verification};
use crate::render::verdict::{self, Group};
use crate::render::{patch, reproduce};
use crate::text::count;

impl Viewer<'_> {
    pub fn line(&self, issue: &Issue, linked: bool) -> IssueLine {
        let first = issue.tests.first().map(|&test| self.test_name(test)).unwrap_or_default();
        let (status, reason) = verdict::status_in_words(issue);
        IssueLine {
            id: issue.id.clone(),
            title: self.title(&issue.title),
            category: issue.category,
            label: verdict::category_label(issue.category),
            status,
            reason: reason.map(|reason| self.sentence(reason.trim_end_matches('.'))),
            place: self.location_of(issue).map(|location| self.place(&location, linked)),
            tests_label: match self.distinct(issue.tests.iter().copied()).count() {
                0 | 1 => first,
                tests => format!("{first} and {}", count(tests - 1, "more test")),
            },
        }
    }

    /// The failing line, or else where the first test is declared.
    fn location_of(&self, issue: &Issue) -> Option<Location> {
        issue.location.clone().or_else(|| {
            let test = &self.findings.run.tests[*issue.tests.first()?];
            Some(Location { file: test.suite.file.clone()?, line: test.line, column: 0 })
        })
    }

    /// An issue without its fixes.
    pub fn issue(&self, issue: &Issue) -> IssueView {
        let first = issue.tests.first().map(|&test| &self.findings.run.tests[test]);
        let error = first.and_then(verdict::main_error).filter(|_| self.extent.lines > 0);
        let error = error.map(|error| self.lines(verdict::error_text(error), self.extent.lines));
        let mut facts = self.sentences(&issue.facts);
        facts.retain(|fact| !error.as_ref().is_some_and(|error| error.contains(fact.as_str())));
        let candidates = issue.alternatives.iter().take(3).filter(|_| issue.fixes.is_empty());
        IssueView {
            line: self.line(issue, true),
            confidence: issue.confidence,
            kind: if issue.kind == FailureKind::Broke { "broke" } else { "failed" },
            trend: issue
                .trend
                .as_ref()
                .map(|trend| self.sentence(&trend_in_words(trend, Group::of(issue, self.findings)))),
            facts,
            tests: self.test_names(&issue.tests),
            error: error.filter(|text| !text.is_empty()),
            command: first.and_then(reproduce::command).map(|command| self.command(&command)),
            candidates: candidates
                .map(|other| self.title(&format!("`{}` (score {})", other.locator, other.score)))
                .collect(),
            transcript: issue.transcript.as_ref().map(|file| self.title(file)),
            transcript_url: self.transcript_url(issue),
            fixes: Vec::new(),
            shared_fixes: Vec::new(),
        }
    }

    pub fn fix(&self, fix: &Fix) -> FixView {
        let (verification, command) = match &fix.verification {
            Verification::Passed { tests, runs, command } => {
                let times = if *runs == 1 { String::new() } else { format!(" {runs} times") };
                (format!("{} passed{times} with this change", count(*tests, "test")), Some(command.clone()))
            }
            Verification::NotRun { reason } => {
                let first = fix.tests.first().map(|&test| &self.findings.run.tests[test]);
                (reason.trim_end_matches('.').to_owned(), first.and_then(reproduce::command))
            }
        };
        FixView {
            id: fix.id(),
            is_revision: fix.kind == FixKind::Revision,
            place: self.place(&fix.location, true),
            diff: self.lines(&patch::changed_lines(fix, &self.findings.originals), 10 + 5 * self.extent.lines),
            score: fix.model.is_none().then_some(fix.score),
            evidence: verdict::evidence_label(fix.source),
            facts: self.sentences(&fix.facts),
            changed_expectations: self.sentences(&fix.changed_expectations),
            model: fix.model.as_ref().map(|model| self.title(model)),
            is_verified: fix.is_verified(),
            verification: self.sentence(&verification),
            command: command.map(|command| self.command(&command)),
            tests: self.test_names(&fix.tests),
        }
    }

    pub(super) fn place(&self, location: &Location, linked: bool) -> Place {
        let file = self.title(&location.file);
        Place {
            label: if location.line == 0 { file.clone() } else { format!("{file}:{}", location.line) },
            // The address would give away what the mask hides.
            url: (linked && file == location.file).then(|| self.permalink(location)).flatten(),
            file,
            line: location.line,
        }
    }

    fn permalink(&self, location: &Location) -> Option<String> {
        self.address(forge::permalink(self.options.ci, self.findings.commit.as_ref()?, location).as_ref())
    }

    fn transcript_url(&self, issue: &Issue) -> Option<String> {
        let url = self.options.saved_at?.link_to(issue.transcript.as_ref()?)?;
        (self.options.masker.mask(&url) == url).then_some(url)
    }
}

fn trend_in_words(trend: &Trend, group: Group) -> String {
    let since = (group != Group::Flaky).then(|| match &trend.failing_since {
        Some(commit) => format!("failing since `{commit:.7}`"),
        None => "new in this run".to_owned(),
    });
    let has_rate = trend.flaky_runs > 0 || group == Group::Flaky;
    let rate = has_rate
        .then(|| format!("flaky in {} of {}", trend.flaky_runs, count(trend.recent_runs as usize, "recent run")));
    since.into_iter().chain(rate).join(", ")
}
