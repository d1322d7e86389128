//! The findings as a reader gets them: masked, shortened and in words. Templates see these fields, so
//! `docs/outputs.md` lists them.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rayon::prelude::*;
use serde::Serialize;

use super::verdict::{self, Group, Verdict};
use super::{Options, json, patch, reproduce};
use crate::ci::Platform;
use crate::model::{
    Category, FailureKind, Findings, Fix, FixKind, Issue, Location, Shard, TestIndex, Trend, Verification,
};
use crate::text::{count, duration, escape, excerpt, shorten};

const TITLE_BYTES: usize = 300;
const SENTENCE_BYTES: usize = 600;
const SLOWEST_TESTS: usize = 5;

/// How much is shown.
#[derive(Clone, Copy)]
pub struct Extent {
    /// Issues that get a line at least. The least urgent go first.
    pub issues: usize,
    /// The same limit, for each group.
    pub per_group: usize,
    /// Issues of each group that get a whole block. Four times as many fixes do, since a fix is nothing without its diff.
    pub blocks: usize,
    /// The length of each list, such as an issue's tests or the run's gaps.
    pub items: usize,
    /// Lines of an error or a build's log; a diff gets more.
    pub lines: usize,
    /// Whether shard balance and the slowest tests are shown.
    pub timings: bool,
}

impl Extent {
    /// For a destination with room.
    pub const FULL: Self =
        Self { issues: usize::MAX, per_group: usize::MAX, blocks: 25, items: 10, lines: 12, timings: true };
    /// For a few lines on each issue.
    pub const SHORT: Self = Self { blocks: 10, items: 5, lines: 4, timings: false, ..Self::FULL };
}

#[derive(Serialize)]
pub struct RunView {
    pub verdict: Verdict,
    pub totals: json::Totals,
    pub run_url: Option<String>,
    pub gaps: Vec<String>,
    pub builds: Vec<BuildView>,
    pub deliveries: Vec<DeliveryView>,
    /// Why something was not published, and limits that were reached.
    pub withheld: Vec<String>,
    pub sections: Vec<Section>,
    pub recovered: Vec<String>,
    pub notes: Vec<String>,
    pub spend: Option<String>,
    pub shards: Vec<Timing>,
    pub slowest: Vec<Timing>,
    /// What did not fit, in words.
    pub dropped: Option<String>,
}

#[derive(Serialize)]
pub struct Section {
    pub group: Group,
    pub heading: &'static str,
    /// The tests of all its issues, shown or not.
    pub tests: usize,
    pub issues: Vec<IssueView>,
    /// The issues that get only a line.
    pub brief: Vec<IssueLine>,
}

#[derive(Serialize)]
pub struct IssueLine {
    pub id: String,
    pub title: String,
    pub category: Category,
    pub label: &'static str,
    pub status: &'static str,
    /// Why there is no fix, or why it is held.
    pub reason: Option<String>,
    pub place: Option<Place>,
    /// The first test, and how many others there are.
    pub tests_label: String,
}

impl IssueLine {
    pub fn status_and_reason(&self) -> String {
        [self.status].into_iter().chain(self.reason.as_deref()).join(": ")
    }
}

#[derive(Serialize)]
pub struct IssueView {
    #[serde(flatten)]
    pub line: IssueLine,
    pub confidence: u8,
    pub kind: &'static str,
    pub trend: Option<String>,
    pub facts: Vec<String>,
    pub tests: Vec<String>,
    pub error: Option<String>,
    pub command: Option<String>,
    pub candidates: Vec<String>,
    pub transcript: Option<String>,
    /// A fix that several issues share stands under the first.
    pub fixes: Vec<FixView>,
    pub shared_fixes: Vec<Place>,
}

#[derive(Serialize)]
pub struct FixView {
    pub id: String,
    pub is_revision: bool,
    pub place: Place,
    pub diff: String,
    /// None for a model's fix, where no element was scored.
    pub score: Option<u8>,
    pub evidence: &'static str,
    pub facts: Vec<String>,
    pub changed_expectations: Vec<String>,
    pub model: Option<String>,
    pub is_verified: bool,
    pub verification: String,
    pub command: Option<String>,
    pub tests: Vec<String>,
}

#[derive(Serialize)]
pub struct Place {
    pub label: String,
    pub file: String,
    pub line: u32,
    pub url: Option<String>,
}

#[derive(Serialize)]
pub struct BuildView {
    pub name: String,
    pub url: Option<String>,
    pub log: String,
    pub outside_cause: Option<String>,
}

#[derive(Serialize)]
pub struct DeliveryView {
    pub summary: String,
    pub url: Option<String>,
    pub is_request: bool,
}

#[derive(Serialize)]
pub struct Timing {
    pub name: String,
    pub tests: usize,
    pub time: String,
    /// Of the longest, in percent.
    pub share: u64,
}

/// Makes views.
pub struct Viewer<'a> {
    findings: &'a Findings,
    options: Options<'a>,
    extent: Extent,
    /// The reports are the shards of one run. A test in several is then a set-up that each repeats, not a matrix's.
    is_sharded: bool,
}

impl<'a> Viewer<'a> {
    pub fn new(findings: &'a Findings, options: Options<'a>, extent: Extent) -> Self {
        let numbers: Option<Vec<_>> = findings.run.shards.iter().map(|shard| shard.number).collect();
        let is_sharded = numbers.is_some_and(|numbers| {
            numbers.iter().all_unique() && numbers.iter().map(|(_, total)| total).all_equal_value().is_ok()
        });
        Self { findings, options, extent, is_sharded }
    }

    pub fn run(&self) -> RunView {
        let Findings { run, publication, .. } = self.findings;
        let ranked = verdict::ranked(self.findings);
        let (mut shown, mut dropped) = (Vec::new(), Vec::new());
        for group in ranked.chunk_by(|(one, _), (other, _)| one == other) {
            let room = self.extent.per_group.min(self.extent.issues - shown.len()).min(group.len());
            shown.extend(&group[..room]);
            dropped.extend(&group[room..]);
        }
        let filter = run.filter.iter().map(|filter| format!("The run was filtered with `{filter}`."));
        let failure = publication.error.iter().map(|error| format!("Publishing failed: {error}"));
        let failure = self.findings.write_error.iter().cloned().chain(failure);
        let withheld = publication.withheld.iter().chain(verdict::reached_limits(self.findings)).cloned();
        let builds = self.findings.failed_builds.iter().take(self.extent.items).map(|build| BuildView {
            name: self.title(&build.name),
            url: self.address(build.url.as_ref()),
            log: self.lines(&build.lines.join("\n"), 2 * self.extent.lines.max(2)),
            outside_cause: build.outside_cause.as_ref().map(|cause| self.sentence(cause)),
        });
        let deliveries = publication.deliveries.iter().map(|delivery| DeliveryView {
            summary: self.sentence(&delivery.summary),
            url: self.address(delivery.request_url.as_ref().or(delivery.compare_url.as_ref())),
            is_request: delivery.request_url.is_some(),
        });
        let spend = self.findings.spend.as_ref().map(|spend| {
            let (input, output) = (spend.input_tokens, spend.output_tokens);
            self.sentence(&format!(
                "`{}` cost ${:.2} for {input} input and {output} output tokens.",
                spend.model, spend.usd
            ))
        });
        RunView {
            verdict: Verdict::of(self.findings),
            totals: run.totals().into(),
            run_url: self.address(self.options.ci.run_url.as_ref()),
            gaps: self.sentences(&run.gaps),
            builds: builds.collect(),
            deliveries: deliveries.collect(),
            withheld: self.sentences(&failure.chain(withheld).unique().collect_vec()),
            sections: self.sections(&ranked, &shown),
            recovered: self.test_names(&self.findings.recovered),
            notes: self
                .sentences(&self.findings.notes.iter().chain(&run.warnings).cloned().chain(filter).collect_vec()),
            spend,
            shards: if self.extent.timings { self.shards() } else { Vec::new() },
            slowest: if self.extent.timings { self.slowest() } else { Vec::new() },
            dropped: dropped_in_words(&dropped),
        }
    }

    fn sections(&self, ranked: &[(Group, &Issue)], shown: &[(Group, &Issue)]) -> Vec<Section> {
        let fixes: HashMap<_, _> = self.findings.fixes.iter().map(|fix| (fix.id(), fix)).collect();
        let mut seen = HashSet::new();
        let mut sections = Vec::new();
        for issues in shown.chunk_by(|(one, _), (other, _)| one == other) {
            let group = issues[0].0;
            let blocks = self.extent.blocks.saturating_mul(if group == Group::Fixes { 4 } else { 1 });
            let (whole, brief) = issues.split_at(blocks.min(issues.len()));
            let mut block = |issue: &Issue| {
                let needed = issue.fixes.iter().filter_map(|id| fixes.get_key_value(id));
                let (own, shared): (Vec<_>, Vec<_>) = needed.partition(|(id, _)| seen.insert(*id));
                IssueView {
                    fixes: own.iter().map(|(_, fix)| self.fix(fix)).collect(),
                    shared_fixes: shared.iter().map(|(_, fix)| self.place(&fix.location, true)).collect(),
                    ..self.issue(issue)
                }
            };
            sections.push(Section {
                group,
                heading: group.heading(),
                tests: ranked.iter().filter(|(other, _)| *other == group).map(|(_, issue)| issue.tests.len()).sum(),
                issues: whole.iter().map(|(_, issue)| block(issue)).collect(),
                brief: brief.par_iter().with_min_len(200).map(|(_, issue)| self.line(issue, false)).collect(),
            });
        }
        sections
    }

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

    fn shards(&self) -> Vec<Timing> {
        let shards = &self.findings.run.shards;
        let longest = shards.iter().map(|shard| shard.duration_ms).max().filter(|time| *time > 0 && shards.len() > 1);
        let Some(longest) = longest else { return Vec::new() };
        let mut folders = shards[0].name.rmatch_indices('/').map(|(at, _)| &shards[0].name[..=at]);
        let shared = folders.find(|folder| shards.iter().all(|shard| shard.name.starts_with(folder)));
        let name = |shard: &Shard| match shard.number.filter(|_| self.is_sharded) {
            Some((number, total)) => format!("Shard {number} of {total}"),
            None => self.title(&shard.name[shared.map_or(0, str::len)..]),
        };
        let timing = |shard: &Shard| timing(name(shard), shard.tests, shard.duration_ms, longest);
        shards.iter().take(256).map(timing).collect()
    }

    fn slowest(&self) -> Vec<Timing> {
        let tests = &self.findings.run.tests;
        let timed = self.distinct(0..tests.len()).map(|index| (index, &tests[index]));
        let timed = timed.filter(|(_, test)| test.duration_ms > 0);
        let slowest = timed
            .map(|(index, test)| (Reverse(u64::from(test.duration_ms)), index))
            .k_smallest(SLOWEST_TESTS)
            .collect_vec();
        let longest = slowest.first().map_or(1, |(Reverse(time), _)| *time);
        slowest.into_iter().map(|(Reverse(time), test)| timing(self.test_name(test), 1, time, longest)).collect()
    }

    fn place(&self, location: &Location, linked: bool) -> Place {
        let file = self.title(&location.file);
        Place {
            label: if location.line == 0 { file.clone() } else { format!("{file}:{}", location.line) },
            url: (linked && file == location.file).then(|| self.address(self.permalink(location).as_ref())).flatten(),
            file,
            line: location.line,
        }
    }

    fn permalink(&self, Location { file, line, .. }: &Location) -> Option<String> {
        const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
        let (ci, commit) = (self.options.ci, self.findings.commit.as_ref()?);
        let (view, anchor) = match ci.platform {
            Platform::GitHub => ("blob", "#L"),
            Platform::GitLab => ("-/blob", "#L"),
            Platform::Bitbucket => ("src", "#lines-"),
            Platform::Local | Platform::Other => return None,
        };
        let is_inside = !file.split('/').any(|part| part.is_empty() || part == "..");
        let is_sound = is_inside && commit.bytes().all(|byte| byte.is_ascii_hexdigit());
        let anchor = if *line == 0 { String::new() } else { format!("{anchor}{line}") };
        let repository = ci.repository_url.as_ref().filter(|_| is_sound)?;
        Some(format!("{repository}/{view}/{commit}/{}{anchor}", utf8_percent_encode(file, IN_PATH)))
    }

    fn test_name(&self, test: TestIndex) -> String {
        let test = &self.findings.run.tests[test];
        let mut name = self.title(&test.full_title());
        let leg = test.suite.leg.iter().filter(|_| !self.is_sharded);
        let variants = test.suite.project.iter().chain(leg).filter(|name| !name.is_empty()).join(", ");
        if !variants.is_empty() {
            name += &format!(" ({})", self.title(&variants));
        }
        name
    }

    fn test_names(&self, tests: &[TestIndex]) -> Vec<String> {
        self.list(&self.distinct(tests.iter().copied()).collect_vec(), |&test| self.test_name(test))
    }

    /// Leaves out the other shards' copies of a test.
    fn distinct(&self, tests: impl Iterator<Item = TestIndex>) -> impl Iterator<Item = TestIndex> {
        let mut seen = HashSet::new();
        tests.filter(move |&test| {
            let test = &self.findings.run.tests[test];
            !self.is_sharded || test.suite.leg.is_none() || seen.insert(test.key())
        })
    }

    pub fn sentences(&self, sentences: &[String]) -> Vec<String> {
        self.list(sentences, |sentence| self.sentence(sentence))
    }

    fn list<T>(&self, items: &[T], show: impl Fn(&T) -> String) -> Vec<String> {
        let rest = items.len().checked_sub(self.extent.items).filter(|rest| *rest > 1);
        let shown = items.iter().take(items.len() - rest.unwrap_or(0)).map(show);
        shown.chain(rest.map(|rest| format!("… and {rest} more"))).collect()
    }

    fn address(&self, url: Option<&String>) -> Option<String> {
        escape::web_address(&self.options.masker.mask(url?)).filter(|url| url.len() < 2000)
    }

    fn title(&self, text: &str) -> String {
        self.shortened(text, TITLE_BYTES)
    }

    fn sentence(&self, text: &str) -> String {
        self.shortened(text, SENTENCE_BYTES)
    }

    fn command(&self, text: &str) -> String {
        shorten(&self.options.masker.mask(text), 4000).into_owned()
    }

    fn shortened(&self, text: &str, bytes: usize) -> String {
        escape::one_line(&shorten(&self.options.masker.mask(text), bytes))
    }

    fn lines(&self, text: &str, lines: usize) -> String {
        excerpt(&escape::visible(&self.options.masker.mask(text)), lines, SENTENCE_BYTES)
    }
}

fn timing(name: String, tests: usize, milliseconds: u64, longest: u64) -> Timing {
    Timing { name, tests, time: duration(milliseconds), share: milliseconds.saturating_mul(100) / longest }
}

fn trend_in_words(trend: &Trend, group: Group) -> String {
    let since = (group != Group::Flaky).then(|| match &trend.failing_since {
        Some(commit) => format!("failing since `{}`", &commit[..commit.floor_char_boundary(7)]),
        None => "new in this run".to_owned(),
    });
    let has_rate = trend.flaky_runs > 0 || group == Group::Flaky;
    let rate = has_rate
        .then(|| format!("flaky in {} of {}", trend.flaky_runs, count(trend.recent_runs as usize, "recent run")));
    since.into_iter().chain(rate).join(", ")
}

fn dropped_in_words(dropped: &[(Group, &Issue)]) -> Option<String> {
    let tests = dropped.iter().map(|(_, issue)| issue.tests.len()).sum();
    let bugs = match dropped.iter().filter(|(group, _)| *group == Group::Bugs).count() {
        0 => String::new(),
        bugs => format!(", including {}", count(bugs, "bug")),
    };
    (!dropped.is_empty()).then(|| format!("{} ({}){bugs}", count(dropped.len(), "more issue"), count(tests, "test")))
}
