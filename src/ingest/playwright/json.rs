//! The JSON report. Tests are taken as they stream by, so that those before a cut still count.

use std::io::{BufRead, BufReader};

use itertools::Itertools;
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::recording::{Group, RecordedTest, Recording};
use super::wire::{Execution, Status};
use crate::ingest::checkout::Checkout;
use crate::ingest::paths::normalize;
use crate::ingest::place::Place;
use crate::ingest::report::{Format, Report, milliseconds};
use crate::text::JsString;

pub fn read(text: &mut dyn BufRead, place: &Place, checkout: &Checkout) -> Option<Report> {
    // Where standard output was redirected, npm's banner comes first.
    while !text.fill_buf().ok()?.trim_ascii_start().starts_with(b"{") {
        text.skip_until(b'\n').ok().filter(|count| *count > 0)?;
    }
    let mut found = Found::default();
    // The parser takes a byte at a time, which is fast only from a `BufReader` of its own.
    let parsed = serde_json::Deserializer::from_reader(BufReader::new(text)).deserialize_map(&mut found);
    let Found { mut recording, stats, specs, suites, first_key } = found;
    let is_cut_off = parsed.as_ref().is_err_and(serde_json::Error::is_eof);
    let is_cut_early = is_cut_off && first_key.is_none_or(|key| key == "config");
    if !(is_cut_early || recording.config.root_dir.is_some() && (suites.is_some() || parsed.is_err())) {
        return None;
    }

    let mut report = Report::new(&place.name, Format::Json);
    match parsed {
        Err(_) if is_cut_off => report.damaged("it is cut off"),
        Err(error) => report.damaged(error),
        Ok(()) => {}
    }
    report.started_ms = stats.start_time.map(jiff::Timestamp::as_millisecond);
    report.duration_ms = milliseconds(stats.duration).into();
    let suites = suites.unwrap_or_default();
    for (suite, specs) in specs.into_iter().chunk_by(|(suite, _)| *suite).into_iter() {
        let mut titles: Vec<_> = std::iter::successors(Some(suite), |&inner| suites[inner].parent)
            .map(|at| suites[at].title.clone())
            .collect();
        let file = normalize(&titles.pop().unwrap_or_default());
        titles.reverse();
        for (_, spec) in specs {
            let line = if spec.file == file || normalize(&spec.file) == file { spec.line } else { 0 };
            for test in spec.tests {
                let group = Group { file: file.clone(), titles: titles.clone(), project: test.project_name.0 };
                let group = recording.share(group);
                recording.tests.push(RecordedTest {
                    group,
                    title: spec.title.0.clone(),
                    line,
                    repeat: 0,
                    expected: test.expected_status,
                    executions: test.results.into_iter().map(|result| (result, String::new())).collect(),
                });
            }
        }
    }
    recording.fill(&mut report, checkout, &|path| place.attachment(path, checkout.workspace));
    Some(report)
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    title: JsString,
    file: String,
    line: u32,
    tests: Box<[Test]>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Test {
    project_name: JsString,
    expected_status: Option<Status>,
    results: Box<[Execution]>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Stats {
    start_time: Option<jiff::Timestamp>,
    duration: f64,
}

struct SuiteTitle {
    parent: Option<usize>,
    title: String,
}

#[derive(Default)]
struct Found {
    first_key: Option<String>,
    recording: Recording,
    stats: Stats,
    suites: Option<Vec<SuiteTitle>>,
    /// Each with its position in `suites`.
    specs: Vec<(usize, Spec)>,
}

impl<'de> Visitor<'de> for &mut Found {
    type Value = ();

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("a report")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            self.first_key.get_or_insert_with(|| key.clone());
            match key.as_str() {
                "config" => self.recording.config = map.next_value()?,
                "errors" => self.recording.errors = map.next_value()?,
                "stats" => self.stats = map.next_value()?,
                "suites" => {
                    self.suites.get_or_insert_default();
                    map.next_value_seed(Part { found: self, shape: Shape::Suites(None) })?;
                }
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}

/// What comes next, and the suite that holds it.
#[derive(Clone, Copy)]
enum Shape {
    Suites(Option<usize>),
    Suite(Option<usize>),
    Specs(usize),
}

struct Part<'a> {
    found: &'a mut Found,
    shape: Shape,
}

impl<'de> DeserializeSeed<'de> for Part<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        match self.shape {
            Shape::Suite(_) => deserializer.deserialize_map(self),
            Shape::Suites(_) | Shape::Specs(_) => deserializer.deserialize_seq(self),
        }
    }
}

impl<'de> Visitor<'de> for Part<'_> {
    type Value = ();

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("suites and their specs")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        match self.shape {
            Shape::Specs(suite) => {
                while let Some(spec) = items.next_element()? {
                    self.found.specs.push((suite, spec));
                }
            }
            Shape::Suites(parent) | Shape::Suite(parent) => {
                while items.next_element_seed(Part { found: self.found, shape: Shape::Suite(parent) })?.is_some() {}
            }
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let Shape::Suite(parent) = self.shape else { return Ok(()) };
        let suites = self.found.suites.get_or_insert_default();
        let own = suites.len();
        suites.push(SuiteTitle { parent, title: String::new() });
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "title" => self.found.suites.get_or_insert_default()[own].title = map.next_value::<JsString>()?.0,
                "specs" => map.next_value_seed(Part { found: self.found, shape: Shape::Specs(own) })?,
                "suites" => map.next_value_seed(Part { found: self.found, shape: Shape::Suites(Some(own)) })?,
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}
