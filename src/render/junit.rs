//! The merged JUnit file.
//!
//! GitLab reads flat suites, and shows only the first case of a class and name, so no two cases share those.

use std::borrow::Cow;
use std::io::{self, Write};
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use quick_xml::events::{BytesDecl, BytesText, Event};
use quick_xml::{ElementWriter, Writer};
use rustc_hash::FxHashMap;

use crate::ingest::MERGED_NAME;
use crate::model::{Attempt, AttemptStatus, Outcome, Run, Suite, TestResult};
use crate::text::{Masker, shorten};

/// All failure texts and logs together. GitLab refuses a file of 30 MB.
const TEXT_BYTES: usize = 12 << 20;
const MESSAGE_BYTES: usize = 500;

pub fn write(run: &Run, masker: &Masker, out: impl Write) -> Result<()> {
    let failures = run.tests.iter().map(|test| test.failed_attempts().count()).sum::<usize>();
    // Each failed attempt has a message, a body and a log.
    let file = File { masker, text_bytes: TEXT_BYTES / 3 / failures.max(1) };
    let mut xml = Writer::new_with_indent(out, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let root = xml.create_element("testsuites").with_attribute(("name", MERGED_NAME));
    with_counts(root, &run.tests, run.gaps.len()).write_inner_content(|xml| {
        file.gaps(xml, &run.gaps)?;
        file.suites(xml, &run.tests)
    })?;
    let mut out = xml.into_inner();
    writeln!(out)?;
    Ok(out.flush()?)
}

fn with_counts<'a, W>(element: ElementWriter<'a, W>, tests: &[TestResult], errors: usize) -> ElementWriter<'a, W> {
    let count = |outcome| tests.iter().filter(|test| test.outcome == outcome).count().to_string();
    let counts = [
        ("tests", (tests.len() + errors).to_string()),
        ("failures", count(Outcome::Failed)),
        ("errors", errors.to_string()),
        ("skipped", count(Outcome::Skipped)),
        ("time", seconds(tests.iter().map(|test| u64::from(test.duration_ms)).sum())),
    ];
    element.with_attributes(counts.iter().map(|(key, value)| (*key, value.as_str())))
}

fn seconds(milliseconds: u64) -> String {
    format!("{}.{:03}", milliseconds / 1000, milliseconds % 1000)
}

fn class_name(suite: &Suite) -> String {
    let name = suite.file.iter().chain(&suite.titles).join(" › ");
    let labels = suite.project.iter().chain(&suite.leg).map(|label| format!("[{label}]"));
    Some(name).filter(|name| !name.is_empty()).into_iter().chain(labels).join(" ")
}

struct File<'a> {
    masker: &'a Masker,
    text_bytes: usize,
}

/// How often each name has been written in one class.
type Names<'a> = FxHashMap<Cow<'a, str>, u32>;

/// `name`, with a number after it if it is taken.
fn distinct<'a>(mut name: Cow<'a, str>, taken: &mut Names<'a>) -> Cow<'a, str> {
    while let count @ 2.. = *taken.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1) {
        name = format!("{name} ({count})").into();
    }
    name
}

impl File<'_> {
    /// Masked, and free of the characters that XML forbids.
    fn safe<'t>(&self, text: &'t str) -> Cow<'t, str> {
        match self.masker.mask(text) {
            text if text.is_ascii() => text,
            text => text.replace(['\u{FFFE}', '\u{FFFF}'], "").into(),
        }
    }

    fn safe_within(&self, text: &str, bytes: usize) -> String {
        shorten(&self.safe(text), bytes).into_owned()
    }

    /// An incomplete run must not look green to whoever reads only this file.
    fn gaps<W: Write>(&self, xml: &mut Writer<W>, gaps: &[String]) -> io::Result<()> {
        if gaps.is_empty() {
            return Ok(());
        }
        let suite = xml.create_element("testsuite").with_attribute(("name", MERGED_NAME));
        with_counts(suite, &[], gaps.len()).write_inner_content(|xml| {
            for (gap, number) in gaps.iter().map(|gap| self.safe(gap)).zip(1..) {
                let name = format!("The run is incomplete ({number})");
                let case =
                    xml.create_element("testcase").with_attributes([("classname", MERGED_NAME), ("name", &name)]);
                case.write_inner_content(|xml| {
                    xml.create_element("error")
                        .with_attribute(("message", &*gap))
                        .write_text_content(BytesText::new(&gap))
                        .map(drop)
                })?;
            }
            Ok(())
        })?;
        Ok(())
    }

    fn suites<W: Write>(&self, xml: &mut Writer<W>, tests: &[TestResult]) -> io::Result<()> {
        let suites = tests.chunk_by(|one, next| Arc::ptr_eq(&one.suite, &next.suite) || one.suite == next.suite);
        let suites = suites.map(|tests| (self.safe(&class_name(&tests[0].suite)).into_owned(), tests)).collect_vec();
        // A class's names are kept only until its last suite is written.
        let last_suite: FxHashMap<&str, usize> = suites.iter().map(|(class, _)| class.as_str()).zip(0..).collect();
        let mut unfinished = FxHashMap::<&str, Names>::default();
        for (position, (class, tests)) in suites.iter().enumerate() {
            let mut names = unfinished.remove(class.as_str()).unwrap_or_default();
            names.reserve(tests.len());
            let file = tests[0].suite.file.as_deref().map(|file| self.safe(file));
            let suite = xml.create_element("testsuite").with_attribute(("name", class.as_str()));
            with_counts(suite, tests, 0).write_inner_content(|xml| {
                for test in *tests {
                    let (name, time) = (distinct(self.safe(&test.title), &mut names), seconds(test.duration_ms.into()));
                    let case = (xml.create_element("testcase"))
                        .with_attributes([("classname", class.as_str()), ("name", &name), ("time", &time)])
                        .with_attributes(file.as_deref().map(|file| ("file", file)));
                    self.outcome(case, test)?;
                }
                Ok(())
            })?;
            if last_suite[class.as_str()] > position {
                unfinished.insert(class, names);
            }
        }
        Ok(())
    }

    fn outcome<W: Write>(&self, case: ElementWriter<W>, test: &TestResult) -> io::Result<()> {
        let mut failed = test.failed_attempts();
        match test.outcome {
            Outcome::Passed => case.write_empty(),
            Outcome::Skipped => case.write_inner_content(|xml| xml.create_element("skipped").write_empty().map(drop)),
            Outcome::Flaky => case.write_inner_content(|xml| {
                failed
                    .collect_vec()
                    .into_iter()
                    .rev()
                    .try_for_each(|attempt| self.problem(xml, "flakyFailure", attempt))
            }),
            Outcome::Failed => case.write_inner_content(|xml| {
                let unknown = Attempt { status: AttemptStatus::Failed, ..Attempt::default() };
                let last = failed.next().unwrap_or(&unknown);
                self.problem(xml, "failure", last)?;
                if !last.log.is_empty() {
                    xml.create_element("system-out")
                        .write_text_content(BytesText::new(&self.safe_within(&last.log, self.text_bytes)))?;
                }
                Ok(())
            }),
        }?;
        Ok(())
    }

    fn problem<W: Write>(&self, xml: &mut Writer<W>, element: &str, attempt: &Attempt) -> io::Result<()> {
        let first = attempt.errors.first();
        let message =
            first.map(|error| self.safe_within(&error.message, MESSAGE_BYTES.min(self.text_bytes))).unwrap_or_default();
        let kind = first.and_then(|error| error.kind.as_deref()).map(|kind| self.safe(kind));
        let texts = attempt.errors.iter().flat_map(|error| {
            [&error.message, &error.details].into_iter().skip(error.details.contains(&error.message).into())
        });
        let body = self.safe_within(&texts.filter(|text| !text.is_empty()).join("\n\n"), self.text_bytes);
        let problem = (xml.create_element(element))
            .with_attribute(("message", message.lines().next().unwrap_or_default()))
            .with_attributes(kind.as_deref().map(|kind| ("type", kind)));
        // Surefire's schema gives a retry's text an element of its own.
        match element {
            "failure" => problem.write_text_content(BytesText::new(&body)),
            _ => problem.write_inner_content(|xml| {
                xml.create_element("stackTrace").write_text_content(BytesText::new(&body)).map(drop)
            }),
        }?;
        Ok(())
    }
}
