//! Streams through the XML. Cases are counted wherever they stand; header counts are never believed.

use std::io::BufRead;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail, ensure};
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use rustc_hash::FxHashMap;

use super::case::{Case, Output, Problem, Turn};
use super::dialect::{Dialect, Home, Scope};
use super::repeats::fold_repeats;
use super::values::{attributes, duration, pairs, resolve, unescape};
use crate::ingest::checkout::Checkout;
use crate::ingest::limits;
use crate::ingest::place::Place;
use crate::ingest::report::{Format, Report, hash};
use crate::model::{AttemptStatus, Outcome, PlaywrightSetup, Runner, Suite, TestResult};
use crate::text::clean;

/// The roots of test results that are not JUnit, which must not be passed over in silence.
const FOREIGN_ROOTS: [(&str, &str); 3] = [("TestRun", "TRX"), ("test-run", "NUnit"), ("assemblies", "xUnit.net")];

const SHORT_CASE_BYTES: u64 = 100;
const MOST_RESERVED: u64 = 100_000;

pub fn read(xml: &mut dyn BufRead, size: u64, place: &Place, checkout: &Checkout) -> Option<Report> {
    let mut parser = Parser {
        place,
        checkout,
        report: Report::new(&place.name, Format::Junit),
        root: None,
        is_junit: false,
        declares_entities: false,
        dialect: Dialect::Other,
        root_has_id: false,
        claims_failures: false,
        open: Vec::new(),
        scopes: vec![Scope::default()],
        case: None,
        outer_cases: Vec::new(),
        suites: FxHashMap::default(),
        last_suite: None,
        class: None,
    };
    // Growing step by step leaves a trail of blocks that cost more memory than the tests themselves.
    parser.report.tests.reserve_exact((size / SHORT_CASE_BYTES).min(MOST_RESERVED) as usize);
    let parsed = parser.parse(xml);
    parser.report.tests.shrink_to_fit();
    parser.finish(parsed)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Element {
    Suite,
    Case,
    Problem,
    /// A problem outside any case, which stands as a failed test of its own.
    SuiteProblem,
    Output,
    RetryOutput,
    Other,
}

struct Parser<'a> {
    place: &'a Place,
    checkout: &'a Checkout<'a>,
    report: Report,
    root: Option<String>,
    is_junit: bool,
    declares_entities: bool,
    dialect: Dialect,
    root_has_id: bool,
    claims_failures: bool,
    open: Vec<Element>,
    /// Never empty: the first stands for the document.
    scopes: Vec<Scope>,
    case: Option<Case>,
    /// The open cases that hold `case` as a subtest, outermost first.
    outer_cases: Vec<Case>,
    suites: FxHashMap<Home, Arc<Suite>>,
    last_suite: Option<(Home, Arc<Suite>)>,
    class: Option<Class>,
}

/// The raw attributes that alone placed the last case, and so place the next one that has them.
struct Class {
    name: String,
    file: String,
    suite: Arc<Suite>,
}

impl Parser<'_> {
    fn parse(&mut self, xml: &mut dyn BufRead) -> Result<()> {
        let mut reader = Reader::from_reader(xml);
        reader.config_mut().allow_dangling_amp = true;
        let mut buffer = Vec::new();
        loop {
            buffer.clear();
            match reader.read_event_into(&mut buffer) {
                Ok(Event::Start(tag)) => {
                    ensure!(
                        self.open.len() < limits::XML_DEPTH,
                        "it nests deeper than the limit of {}",
                        limits::XML_DEPTH
                    );
                    let element = self.start(&tag)?;
                    self.open.push(element);
                }
                Ok(Event::Empty(tag)) => {
                    let element = self.start(&tag)?;
                    self.end(element);
                }
                Ok(Event::End(_)) => {
                    let element = self.open.pop().unwrap_or(Element::Other);
                    self.end(element);
                }
                Ok(Event::Text(text)) if self.case.is_some() => self.text(&text.xml10_content()),
                Ok(Event::CData(text)) if self.case.is_some() => self.text(&text.xml10_content()),
                Ok(Event::GeneralRef(reference)) => self.text(&resolve(&reference)),
                Ok(Event::Comment(text)) if text.contains("org.testng") => self.dialect = Dialect::TestNg,
                Ok(Event::DocType(definition)) => self.declares_entities |= definition.contains("<!ENTITY"),
                Ok(Event::Eof) if self.open.is_empty() && self.root.is_some() => return Ok(()),
                Ok(Event::Eof) if self.root.is_none() => bail!("it holds no XML elements"),
                Ok(Event::Eof) => bail!("it is cut off"),
                Ok(_) => {}
                Err(error) => {
                    let is_at_end =
                        matches!(error, quick_xml::Error::Syntax(_)) && reader.get_mut().fill_buf()?.is_empty();
                    ensure!(!is_at_end, "it is cut off");
                    return Err(anyhow!("{error}, at byte {}", reader.error_position()));
                }
            }
        }
    }

    fn finish(mut self, parsed: Result<()>) -> Option<Report> {
        let name = &self.place.name;
        if !self.is_junit && (self.root.is_some() || !name.ends_with(".xml")) {
            let (_, format) = FOREIGN_ROOTS.iter().find(|(root, _)| self.root.as_deref() == Some(root))?;
            self.report.format = Format::Unknown;
            self.report.warnings.push(format!("{name} is a {format} report, which is not read. Use a JUnit logger."));
            return Some(self.report);
        }
        if let Err(error) = parsed {
            while let Some(element) = self.open.pop() {
                // An unfinished case counts only if it is known to have failed.
                self.case = self.case.filter(Case::has_failed);
                self.end(element);
            }
            self.report.damaged(error);
        } else if self.claims_failures && self.report.tests.iter().all(|test| test.outcome < Outcome::Flaky) {
            self.report.warnings.push(format!("The header of {name} counts failures, but none of its cases failed."));
        }
        if self.root_has_id && self.report.tests.is_empty() && self.report.gaps.is_empty() {
            self.report.warnings.push(format!(
                "{name} holds no tests. If Playwright failed to start them, only its blob, JSON or HTML report says so."
            ));
        }
        if self.dialect == Dialect::Merged {
            self.report.format = Format::Merged;
        }
        if self.report.duration_ms == 0 {
            self.report.duration_ms = self.report.tests.iter().map(|test| u64::from(test.duration_ms)).sum();
        }
        Some(self.report)
    }

    fn start(&mut self, tag: &BytesStart) -> Result<Element> {
        let name = if tag.name().0 == "testcase" { "testcase" } else { tag.local_name().into_inner() };
        let is_root = self.open.is_empty();
        if is_root {
            self.root.get_or_insert_with(|| name.to_owned());
        }
        // PHPUnit's settings file has suites too, but below another root and without cases.
        self.is_junit |= name == "testcase" || is_root && matches!(name, "testsuites" | "testsuite");
        ensure!(!(self.is_junit && self.declares_entities), "it declares XML entities, which are refused");

        let (turn, status) = match name {
            "testcase" => return Ok(self.start_case(tag)),
            "testsuite" | "testsuites" => return Ok(self.start_suite(tag, name == "testsuites")),
            "failure" => (Turn::Own, AttemptStatus::Failed),
            "error" => (Turn::Own, AttemptStatus::Errored),
            "flakyFailure" => (Turn::Earlier, AttemptStatus::Failed),
            "flakyError" => (Turn::Earlier, AttemptStatus::Errored),
            "rerunFailure" => (Turn::Later, AttemptStatus::Failed),
            "rerunError" => (Turn::Later, AttemptStatus::Errored),
            _ => return Ok(self.start_detail(name, tag)),
        };
        let [message, kind, time] = attributes(tag, ["message", "type", "time"]);
        let (message, kind) = (message.into_owned(), kind.into_owned());
        let problem = Problem { turn, status, message, kind, duration_ms: duration(&time), ..Problem::default() };
        let element = match (&self.case, self.open.last()) {
            (Some(_), _) => Element::Problem,
            (None, Some(Element::Suite)) => {
                self.is_junit = true;
                self.case = Some(Case::new(self.test("(suite)", "", "")));
                Element::SuiteProblem
            }
            (None, _) => return Ok(Element::Other),
        };
        if let Some(case) = &mut self.case {
            case.problems.push(problem);
        }
        Ok(element)
    }

    fn start_detail(&mut self, name: &str, tag: &BytesStart) -> Element {
        let Some(case) = &mut self.case else {
            if let (Some(scope), "property") = (self.scopes.last_mut(), name)
                && attributes(tag, ["name"])[0] == "go.version"
            {
                scope.runner = Runner::Go;
            }
            return Element::Other;
        };
        let is_in_problem = self.open.last() == Some(&Element::Problem);
        match name {
            "system-out" | "system-err" if is_in_problem => return Element::RetryOutput,
            "system-out" | "system-err" => return Element::Output,
            "stackTrace" if is_in_problem => return Element::Problem,
            "skipped" => {
                case.is_skipped = true;
                case.is_todo = attributes(tag, ["type"])[0] == "todo";
            }
            "property" => {
                let [key, value] = attributes(tag, ["name", "value"]);
                if key.starts_with("attachment") {
                    case.output.attach(&value);
                }
            }
            _ => {}
        }
        Element::Other
    }

    fn start_suite(&mut self, tag: &BytesStart, is_list: bool) -> Element {
        let keys = ["name", "file", "filepath", "hostname", "timestamp", "time", "failures", "errors"];
        let [name, file, filepath, hostname, timestamp, time, failures, errors] = attributes(tag, keys);
        let has = |key| pairs(tag).any(|(found, _)| found == key);
        self.claims_failures |= [failures, errors].iter().any(|count| count.parse().is_ok_and(|count: u64| count > 0));
        if !(timestamp.is_empty() && hostname.is_empty()) {
            self.report.stamp = hash((self.report.stamp, &timestamp, &hostname));
        }
        if self.scopes.len() == 1 {
            self.report.duration_ms += u64::from(duration(&time));
            if is_list {
                self.dialect = Dialect::of_root(&name);
                self.root_has_id = has("id");
            } else if tag.attributes_raw().contains("surefire") {
                self.dialect = Dialect::Surefire;
            }
        }
        let file = if file.is_empty() { filepath } else { file };
        let mut scope = Scope { file: file.into(), first_test: self.report.tests.len(), ..Scope::default() };
        if !is_list {
            scope.name = clean(&name).into();
            scope.hostname = has("hostname").then(|| clean(&hostname).into());
        }
        scope.dialect = self.dialect.of_suite(&scope, self.root_has_id);
        scope.runner = scope.dialect.runner(&self.place.name);
        if scope.dialect == Dialect::Playwright && self.report.started_ms.is_none() {
            self.report.started_ms = timestamp.parse().ok().map(jiff::Timestamp::as_millisecond);
        }
        // Cypress names the file once, on an empty suite before the others.
        if let Some(outer) = self.scopes.last_mut() {
            if scope.file.is_empty() {
                scope.file.clone_from(&outer.file);
            } else if scope.dialect == Dialect::Mocha && scope.name == "Root Suite" {
                outer.file.clone_from(&scope.file);
            }
        }
        self.scopes.push(scope);
        self.class = None;
        Element::Suite
    }

    fn start_case(&mut self, tag: &BytesStart) -> Element {
        let [mut name, mut classname, mut time, mut file, mut line, mut status, mut result] = [""; 7];
        for (key, value) in pairs(tag) {
            match key {
                "name" => name = value,
                "classname" => classname = value,
                "time" => time = value,
                "file" => file = value,
                "line" => line = value,
                "status" => status = value,
                "result" => result = value,
                _ => {}
            }
        }
        self.outer_cases.extend(self.case.take());
        let mut test = self.test(name, classname, file);
        (test.line, test.duration_ms) = (line.parse().unwrap_or(0), duration(time));
        let says = |words: &[&str]| {
            let is_said = |said: &str| !said.is_empty() && words.iter().any(|word| word.eq_ignore_ascii_case(said));
            is_said(status) || is_said(result)
        };
        let case = self.case.insert(Case::new(test));
        case.is_skipped = says(&["notrun", "skipped", "skip", "disabled", "suppressed", "ignored", "pending"]);
        case.is_marked_failed = says(&["fail", "failed", "failure", "error"]);
        Element::Case
    }

    /// A passing test, from raw attribute values.
    fn test(&mut self, name: &str, classname: &str, file: &str) -> TestResult {
        let unescaped = unescape(name);
        let title = clean(&unescaped);
        // Most cases name no file, and glibc's `memcmp` is very slow on the dangling pointer of an empty string.
        let has_file = |class: &Class| if file.is_empty() { class.file.is_empty() } else { class.file == file };
        let (suite, title) = match &self.class {
            Some(class) if class.name == classname && has_file(class) && !name.is_empty() && name != classname => {
                (class.suite.clone(), title.into())
            }
            _ => self.place_test(&title, classname, file),
        };
        TestResult {
            suite,
            title,
            line: 0,
            repeat: 0,
            outcome: Outcome::Passed,
            is_held_back: false,
            duration_ms: 0,
            attempts: [].into(),
        }
    }

    fn place_test(&mut self, name: &str, raw_classname: &str, raw_file: &str) -> (Arc<Suite>, Box<str>) {
        let (classname, file) = (unescape(raw_classname), unescape(raw_file));
        let classname = clean(&classname);
        let innermost = self.scopes.len() - 1;
        let scope = &mut self.scopes[innermost];
        if self.report.tests.len() == scope.first_test {
            scope.repeats_are_retries = scope.retries_by_repeating(name, &classname);
        }
        let scope = &self.scopes[innermost];
        let naming = scope.naming(name, &classname, &file);
        let suite = match &self.last_suite {
            Some((home, suite)) if naming.is_at(home, &self.scopes) => suite.clone(),
            _ => {
                let home = naming.home(&self.scopes);
                let suite = self.suites.entry(home.clone()).or_insert_with(|| suite_at(&home, scope, self.checkout));
                self.last_suite.insert((home, suite.clone())).1.clone()
            }
        };
        self.class = naming.is_by_class().then(|| Class {
            name: raw_classname.into(),
            file: raw_file.into(),
            suite: suite.clone(),
        });
        (suite, naming.title.into())
    }

    fn close_case(&mut self) {
        if let Some(case) = std::mem::replace(&mut self.case, self.outer_cases.pop()) {
            self.report.tests.push(case.finish(self.place, self.checkout));
        }
    }

    fn text(&mut self, text: &str) {
        let Some(case) = &mut self.case else { return };
        match (self.open.last(), case.problems.last_mut()) {
            (Some(Element::Problem | Element::SuiteProblem), Some(problem)) => limits::append(&mut problem.body, text),
            (Some(Element::RetryOutput), Some(Problem { output, turn: Turn::Earlier | Turn::Later, .. })) => {
                Output::push(output, text)
            }
            (Some(Element::Output | Element::RetryOutput), _) => case.output.push(text),
            _ => {}
        }
    }

    fn end(&mut self, element: Element) {
        match element {
            Element::Case | Element::SuiteProblem => self.close_case(),
            Element::Suite => {
                self.class = None;
                if let Some(scope) = self.scopes.pop().filter(|scope| scope.repeats_are_retries) {
                    fold_repeats(&mut self.report.tests, scope.first_test);
                }
            }
            Element::Output => self.case.iter_mut().for_each(|case| case.output.push("\n")),
            _ => {}
        }
    }
}

fn suite_at(home: &Home, scope: &Scope, checkout: &Checkout) -> Arc<Suite> {
    let file = home.locate(scope.dialect, checkout);
    let playwright = home.is_playwright.then(|| {
        let config_file = file.as_deref().and_then(|file| checkout.config_above(file));
        Arc::new(PlaywrightSetup { config_file, ..PlaywrightSetup::default() })
    });
    let project = (!home.project.is_empty()).then(|| home.project.clone());
    Arc::new(Suite { file, titles: home.titles.clone(), project, leg: None, playwright, runner: scope.runner })
}
