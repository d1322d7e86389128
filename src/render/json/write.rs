//! From findings to the JSON result, masking on the way.

use std::collections::HashMap;
use std::io::Write;

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use super::schema::*;
use crate::model::{self, Findings, TestIndex};
use crate::render::{patch, reproduce, verdict};
use crate::text::{Masker, short_hash, shorten};

const MESSAGE_BYTES: usize = 8000;

/// How much a result holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Plain,
    /// Also every passing test, and whatever else the job that joins the shards needs.
    WithHandover,
}

pub fn write(findings: &Findings, masker: &Masker, content: Content, out: &mut impl Write) -> Result<()> {
    let writer = Writer::new(findings, masker);
    let mut document = writer.document();
    if content == Content::WithHandover {
        document.handover = Some(serde_json::value::to_raw_value(&writer.handover())?);
    }
    serde_json::to_writer_pretty(&mut *out, &document).map_err(std::io::Error::from)?;
    Ok(writeln!(out)?)
}

/// `value` with each of its strings masked.
pub fn masked(value: &Value, masker: &Masker) -> Value {
    let field = |(name, value): (&String, _)| (masker.mask(name).into_owned(), masked(value, masker));
    match value {
        Value::String(text) => masker.mask(text).into(),
        Value::Array(items) => items.iter().map(|item| masked(item, masker)).collect(),
        Value::Object(fields) => fields.iter().map(field).collect(),
        Value::Null | Value::Bool(_) | Value::Number(_) => value.clone(),
    }
}

/// Tells a test from every other of its run, and stays the same from run to run.
fn test_id(test: &model::TestResult) -> String {
    short_hash([&test.key(), test.suite.leg.as_deref().unwrap_or_default(), &test.repeat.to_string()])
}

struct Writer<'a> {
    findings: &'a Findings,
    masker: &'a Masker,
    /// Of the tests that failed or were flaky.
    ids: HashMap<TestIndex, String>,
}

impl<'a> Writer<'a> {
    fn new(findings: &'a Findings, masker: &'a Masker) -> Self {
        let tests = findings.run.tests.iter().enumerate();
        let troubled = tests.filter(|(_, test)| test.outcome >= model::Outcome::Flaky);
        Self { findings, masker, ids: troubled.map(|(index, test)| (index, test_id(test))).collect() }
    }

    fn document(&self) -> Document {
        let Findings { run, publication, .. } = self.findings;
        let categories = verdict::failures_by_category(self.findings);
        let failures = |category| categories.get(&category).copied().unwrap_or_default();
        let shard = |shard: &model::Shard| Shard {
            name: self.text(&shard.name),
            number: shard.number.map(|(number, _)| number),
            of: shard.number.map(|(_, of)| of),
            tests: shard.tests,
            duration_ms: shard.duration_ms,
        };
        let build = |build: &model::FailedBuild| FailedBuild {
            name: self.text(&build.name),
            url: self.optional(&build.url),
            lines: self.texts(&build.lines),
            outside_cause: self.optional(&build.outside_cause),
        };
        let delivery = |delivery: &model::Delivery| Delivery {
            branch: self.text(&delivery.branch),
            commit: delivery.commit.clone(),
            compare_url: self.optional(&delivery.compare_url),
            request_url: self.optional(&delivery.request_url),
            fixes: delivery.fixes.clone(),
            summary: self.text(&delivery.summary),
        };
        Document {
            tool: TOOL.to_owned(),
            version: VERSION,
            complete: run.is_complete(),
            commit: self.findings.commit.clone(),
            totals: run.totals().into(),
            categories: Categories {
                actual_bug: failures(model::Category::ActualBug),
                ui_change: failures(model::Category::UiChange),
                test_outdated: failures(model::Category::TestOutdated),
                unstable: failures(model::Category::Unstable),
                miscellaneous: failures(model::Category::Miscellaneous),
            },
            gaps: self.texts(&run.gaps),
            warnings: self.texts(&run.warnings),
            notes: self.texts(&self.findings.notes),
            filter: self.optional(&run.filter),
            shard_count_checked: run.shard_count_checked,
            shards: run.shards.iter().map(shard).collect(),
            failures: self.failures(model::Outcome::Failed),
            flaky: self.failures(model::Outcome::Flaky),
            issues: self.findings.issues.iter().map(|issue| self.issue(issue)).collect(),
            fixes: self.findings.fixes.iter().map(|fix| self.fix(fix)).collect(),
            recovered: self.findings.recovered.iter().map(|&test| self.test(test)).collect(),
            failed_builds: self.findings.failed_builds.iter().map(build).collect(),
            spend: self.findings.spend.as_ref().map(|spend| Spend {
                model: self.text(&spend.model),
                input_tokens: spend.input_tokens,
                output_tokens: spend.output_tokens,
                usd: spend.usd,
                reached_limits: self.texts(&spend.reached_limits),
            }),
            publication: Publication {
                deliveries: publication.deliveries.iter().map(delivery).collect(),
                withheld: self.texts(&publication.withheld),
                reached_limits: self.texts(&publication.reached_limits),
                error: self.optional(&publication.error).or_else(|| self.optional(&self.findings.write_error)),
            },
            handover: None,
        }
    }

    fn failures(&self, outcome: model::Outcome) -> Vec<Failure> {
        let issues = self.findings.issues.iter();
        let issues: HashMap<_, _> =
            issues.flat_map(|issue| issue.tests.iter().map(move |&test| (test, issue))).collect();
        let failure = |(index, test): (usize, &model::TestResult)| Failure {
            test: self.test(index),
            category: issues.get(&index).map_or(Category::Miscellaneous, |issue| issue.category.into()),
            issue: issues.get(&index).map(|issue| issue.id.clone()),
            duration_ms: test.duration_ms,
            attempts: test.attempts.len(),
            message: verdict::main_error(test)
                .map(|error| shorten(&self.masker.mask(verdict::error_text(error)), MESSAGE_BYTES).into_owned()),
            command: self.optional(&reproduce::command(test)),
        };
        self.findings.run.tests.iter().enumerate().filter(|(_, test)| test.outcome == outcome).map(failure).collect()
    }

    fn id(&self, test: TestIndex) -> String {
        self.ids.get(&test).cloned().unwrap_or_else(|| test_id(&self.findings.run.tests[test]))
    }

    fn test(&self, index: TestIndex) -> Test {
        let test = &self.findings.run.tests[index];
        Test {
            id: self.id(index),
            title: self.text(&test.title),
            suite: self.texts(&test.suite.titles),
            file: self.optional(&test.suite.file),
            line: known(test.line),
            project: self.optional(&test.suite.project),
            leg: self.optional(&test.suite.leg),
        }
    }

    fn issue(&self, issue: &model::Issue) -> Issue {
        let (status, reason) = match &issue.status {
            model::Status::Verified => (Status::Verified, None),
            model::Status::Proposed => (Status::Proposed, None),
            model::Status::NoFix { reason } => (Status::NoFix, Some(self.text(reason))),
            model::Status::ApplicationBug => (Status::ApplicationBug, None),
            model::Status::Held { reason } => (Status::Held, Some(self.text(reason))),
        };
        let candidate =
            |other: &model::Alternative| Candidate { locator: self.text(&other.locator), score: other.score };
        Issue {
            id: issue.id.clone(),
            title: self.text(&issue.title),
            category: issue.category.into(),
            confidence: issue.confidence,
            kind: issue.kind.into(),
            status,
            reason,
            facts: self.texts(&issue.facts),
            location: issue.location.as_ref().map(|location| self.location(location)),
            locator: self.optional(&issue.locator),
            candidates: issue.alternatives.iter().map(candidate).collect(),
            tests: issue.tests.iter().map(|&test| self.id(test)).collect(),
            fixes: issue.fixes.clone(),
            trend: issue.trend.as_ref().map(|trend| Trend {
                failing_since: trend.failing_since.clone(),
                flaky_runs: trend.flaky_runs,
                recent_runs: trend.recent_runs,
            }),
            transcript: self.optional(&issue.transcript),
        }
    }

    fn fix(&self, fix: &model::Fix) -> Fix {
        let verification = match &fix.verification {
            model::Verification::Passed { tests, runs, command } => Verification {
                verified: true,
                tests: *tests,
                runs: *runs,
                command: Some(self.text(command)),
                reason: None,
            },
            model::Verification::NotRun { reason } => {
                Verification { verified: false, tests: 0, runs: 0, command: None, reason: Some(self.text(reason)) }
            }
        };
        // Like a patch, an edit is of use only as it is.
        let is_safe = !patch::adds_secret(fix, &self.findings.originals, self.masker);
        let edits = fix.edits.iter().filter(|_| is_safe).map(|edit| Edit {
            file: edit.file.clone(),
            start: edit.span.start,
            end: edit.span.end,
            old: edit.expected.clone(),
            new: edit.replacement.clone(),
        });
        Fix {
            id: fix.id(),
            kind: fix.kind.into(),
            location: self.location(&fix.location),
            old_locator: fix.locators.as_ref().map(|change| self.text(&change.old)),
            new_locator: fix.locators.as_ref().map(|change| self.text(&change.new)),
            score: fix.score,
            evidence: fix.source.into(),
            facts: self.texts(&fix.facts),
            changed_expectations: self.texts(&fix.changed_expectations),
            model: self.optional(&fix.model),
            tests: fix.tests.iter().map(|&test| self.id(test)).collect(),
            verification,
            edits: edits.collect(),
        }
    }

    fn handover(&self) -> Handover {
        let run = &self.findings.run;
        let mut indexes = 0..;
        let suite = |tests: &[model::TestResult]| {
            let suite = &tests[0].suite;
            Suite {
                file: self.optional(&suite.file),
                titles: self.texts(&suite.titles),
                project: self.optional(&suite.project),
                leg: self.optional(&suite.leg),
                playwright: suite
                    .playwright
                    .as_ref()
                    .map(|setup| (self.optional(&setup.version), self.optional(&setup.config_file))),
                runner: suite.runner,
                cases: tests.iter().zip(&mut indexes).map(|(test, index)| self.case(test, index)).collect(),
            }
        };
        let picture = |picture: &model::Picture| Picture {
            content_type: picture.content_type.clone(),
            base64: STANDARD.encode(&picture.bytes),
            outline: picture.outline,
        };
        let pictured = self.findings.fixes.iter().filter(|fix| fix.before.is_some() || fix.after.is_some());
        let pictures = pictured.map(|fix| Pictures {
            fix: fix.id(),
            before: fix.before.as_ref().map(picture),
            after: fix.after.as_ref().map(picture),
        });
        Handover {
            damage: run.gaps.iter().filter(|gap| !run.absent_shards.contains(gap)).map(|gap| self.text(gap)).collect(),
            never_ran: run.never_ran,
            suites: run.tests.chunk_by(|one, other| one.suite == other.suite).map(suite).collect(),
            pictures: pictures.collect(),
            lessons: self.findings.lessons.iter().map(|lesson| masked(lesson, self.masker)).collect(),
        }
    }

    fn case(&self, test: &model::TestResult, index: TestIndex) -> Case {
        let error = |error: &model::TestError| Error {
            kind: self.optional(&error.kind),
            message: self.text(&error.message),
            details: self.text(&error.details),
            stack: error.stack.iter().map(|frame| self.location(frame)).collect(),
        };
        let attempts = test.attempts.iter().map(|attempt| Attempt {
            status: attempt.status.into(),
            duration_ms: attempt.duration_ms,
            errors: attempt.errors.iter().map(error).collect(),
            log: self.text(&attempt.log),
        });
        let (title, id) = (self.text(&test.title), self.ids.get(&index).cloned());
        Case(title, test.line, test.repeat, test.outcome.into(), test.duration_ms, attempts.collect(), id)
    }

    fn location(&self, location: &model::Location) -> Location {
        Location { file: self.text(&location.file), line: known(location.line), column: known(location.column) }
    }

    fn text(&self, text: &str) -> String {
        self.masker.mask(text).into_owned()
    }

    fn optional(&self, text: &Option<String>) -> Option<String> {
        text.as_deref().map(|text| self.text(text))
    }

    fn texts(&self, texts: &[String]) -> Vec<String> {
        texts.iter().map(|text| self.text(text)).collect()
    }
}

fn known(position: u32) -> Option<u32> {
    (position > 0).then_some(position)
}
