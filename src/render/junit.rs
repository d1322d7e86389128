//! The merged JUnit file.
//!
//! GitLab reads flat suites, and shows only the first case of a class and name, so no two cases share those.

use std::io::{self, Write};
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use rustc_hash::FxHashMap;

use crate::ingest::MERGED_NAME;
use crate::model::{Attempt, AttemptStatus, Outcome, Run, Suite, TestResult};
use crate::text::{Masker, clean, shorten};

/// All failure texts and logs together. GitLab refuses a file of 30 MB.
const TEXT_BYTES: usize = 12 << 20;
const MESSAGE_BYTES: usize = 500;

pub fn write(run: &Run, masker: &Masker, out: impl Write) -> Result<()> {
    let failures = run.tests.iter().map(|test| test.failed_attempts().count()).sum::<usize>();
    // Each failed attempt has a message, a body and a log.
    let mut file = File { masker, text_bytes: TEXT_BYTES / 3 / failures.max(1), cases: FxHashMap::default() };
    let mut xml = Writer::new_with_indent(out, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let root = xml.create_element("testsuites").with_attribute(("name", MERGED_NAME));
    let counts = counts(&run.tests, run.gaps.len());
    root.with_attributes(counts.iter().map(|(key, value)| (*key, value.as_str()))).write_inner_content(|xml| {
        file.gaps(xml, &run.gaps)?;
        let mut suites =
            run.tests.chunk_by(|one, next| Arc::ptr_eq(&one.suite, &next.suite) || one.suite == next.suite);
        suites.try_for_each(|tests| file.suite(xml, tests))
    })?;
    let mut out = xml.into_inner();
    writeln!(out)?;
    Ok(out.flush()?)
}

fn counts(tests: &[TestResult], errors: usize) -> [(&'static str, String); 5] {
    let count = |outcome| tests.iter().filter(|test| test.outcome == outcome).count().to_string();
    [
        ("tests", (tests.len() + errors).to_string()),
        ("failures", count(Outcome::Failed)),
        ("errors", errors.to_string()),
        ("skipped", count(Outcome::Skipped)),
        ("time", seconds(tests.iter().map(|test| u64::from(test.duration_ms)).sum())),
    ]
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
    /// How often each class and name has been written.
    cases: FxHashMap<String, u32>,
}

impl File<'_> {
    /// Masked, and free of the characters that XML forbids.
    fn safe(&self, text: &str, bytes: usize) -> String {
        shorten(&self.masker.mask(&clean(text)), bytes).replace(['\u{FFFE}', '\u{FFFF}'], "")
    }

    fn name(&self, text: &str) -> String {
        self.safe(text, usize::MAX)
    }

    /// An incomplete run must not look green to whoever reads only this file.
    fn gaps<W: Write>(&self, xml: &mut Writer<W>, gaps: &[String]) -> io::Result<()> {
        if gaps.is_empty() {
            return Ok(());
        }
        let counts = counts(&[], gaps.len());
        let suite = xml.create_element("testsuite").with_attribute(("name", MERGED_NAME));
        suite.with_attributes(counts.iter().map(|(key, value)| (*key, value.as_str()))).write_inner_content(|xml| {
            for (gap, number) in gaps.iter().map(|gap| self.name(gap)).zip(1..) {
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

    fn suite<W: Write>(&mut self, xml: &mut Writer<W>, tests: &[TestResult]) -> io::Result<()> {
        let class = self.name(&class_name(&tests[0].suite));
        let counts = counts(tests, 0);
        let suite = xml.create_element("testsuite").with_attribute(("name", &*class));
        suite
            .with_attributes(counts.iter().map(|(key, value)| (*key, value.as_str())))
            .write_inner_content(|xml| tests.iter().try_for_each(|test| self.case(xml, test, &class)))?;
        Ok(())
    }

    fn case<W: Write>(&mut self, xml: &mut Writer<W>, test: &TestResult, class: &str) -> io::Result<()> {
        let mut name = self.name(&test.title);
        while let count @ 2.. =
            *self.cases.entry(format!("{class}\0{name}")).and_modify(|count| *count += 1).or_insert(1)
        {
            name = format!("{name} ({count})");
        }
        let file = test.suite.file.as_deref().map(|file| self.name(file));
        let case = (xml.create_element("testcase"))
            .with_attributes([("classname", class), ("name", &name), ("time", &seconds(test.duration_ms.into()))])
            .with_attributes(file.as_deref().map(|file| ("file", file)));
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
                        .write_text_content(BytesText::new(&self.safe(&last.log, self.text_bytes)))?;
                }
                Ok(())
            }),
        }?;
        Ok(())
    }

    fn problem<W: Write>(&self, xml: &mut Writer<W>, element: &str, attempt: &Attempt) -> io::Result<()> {
        let first = attempt.errors.first();
        let message =
            first.map(|error| self.safe(&error.message, MESSAGE_BYTES.min(self.text_bytes))).unwrap_or_default();
        let kind = first.and_then(|error| error.kind.as_deref()).map(|kind| self.name(kind));
        let texts = attempt.errors.iter().flat_map(|error| {
            [&error.message, &error.details].into_iter().skip(error.details.contains(&error.message).into())
        });
        let body = self.safe(&texts.filter(|text| !text.is_empty()).join("\n\n"), self.text_bytes);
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
