//! What a failure's error text says happened.

use super::{Attempt, TestError};

/// What a failure's error text says happened.
#[derive(Clone, Debug, Default)]
pub struct Symptom {
    /// The position in [`Attempt::errors`] of the error that says most.
    pub error: usize,
    /// The line that names the failure.
    pub headline: String,
    /// The locator as Playwright prints it, such as `getByRole('button', { name: 'Pay' })`.
    pub locator: Option<String>,
    /// The action or matcher, such as `click` or `toBeVisible`.
    pub call: Option<String>,
    /// Whether the matcher came after `.not`.
    pub negated: bool,
    /// A string is given without its quotes, a pattern between its slashes, and a diff as its changed lines.
    pub expected: Option<String>,
    pub received: Option<String>,
    pub locator_state: LocatorState,
    /// The call log's last word on why the action could not go ahead.
    pub obstacle: Option<String>,
}

/// What the locator found, by the call log.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LocatorState {
    /// No locator is involved, or the log does not say.
    #[default]
    Unknown,
    NotFound,
    /// A strict-mode violation.
    Ambiguous,
    /// An element that the action cannot work on, such as `fill` on a `<div>`.
    WrongKind,
    Hidden,
    /// Disabled, read-only, covered or still moving.
    NotActionable,
    /// It found its element, and the assertion got another value.
    Resolved,
}

/// What a call log says of an element that was found, and the state that this means.
const OBSTACLES: &[(&str, LocatorState)] = &[
    ("element is not visible", LocatorState::Hidden),
    ("element is not enabled", LocatorState::NotActionable),
    ("element is disabled", LocatorState::NotActionable),
    ("element is not editable", LocatorState::NotActionable),
    ("element is readonly", LocatorState::NotActionable),
    ("element is not stable", LocatorState::NotActionable),
    ("element is outside of the viewport", LocatorState::NotActionable),
    ("element was detached from the DOM", LocatorState::NotActionable),
    ("did not find some options", LocatorState::Resolved),
];

/// How Playwright refuses an element of the wrong kind.
const REFUSALS: &[&str] = &[
    "Element is not an <input>",
    "Element is not a <select>",
    "Element is not a checkbox",
    "Not a checkbox or radio button",
    "Not an input element",
    "Not a select element",
    "Node is not an <input>",
    "Node is not an HTMLInputElement",
    "cannot be filled",
];

const EXPECT_RECEIVERS: &[&str] = &["locator", "page", "received", "response", "Buffer", "string", "jest.fn()"];

const API_CLASSES: &[&str] =
    &["locator", "page", "frame", "elementHandle", "expect", "apiRequestContext", "browserContext", "browserType"];

impl Symptom {
    pub fn of(attempt: &Attempt) -> Self {
        // A test's own time-out comes first, and the call that it cut short second.
        let mut symptoms = attempt.errors.iter().enumerate().map(|(error, text)| Self { error, ..Self::read(text) });
        let Some(first) = symptoms.next() else { return Self::default() };
        if first.call.is_none() && is_runner_timeout(&first.headline) {
            return symptoms.find(|symptom| symptom.call.is_some()).unwrap_or(first);
        }
        first
    }

    /// Whether the call is an `expect` matcher.
    pub fn is_matcher(&self) -> bool {
        self.call.as_deref().is_some_and(is_matcher_name)
    }

    fn read(error: &TestError) -> Self {
        // JUnit keeps one line in the message and the rest in the body.
        let has_log = error.message.contains("Call log:");
        let body = if has_log { "" } else { error.details.as_str() };
        let mut symptom = Self::default();
        symptom.read_text(&error.message);
        if body.contains("Call log:") || body.contains("expect(") || body.contains(" › ") || symptom.headline.is_empty()
        {
            let mut fuller = Self::default();
            fuller.read_text(body);
            // Playwright's older JUnit reports have the test's name for a message.
            let says_more = fuller.call.is_some() || fuller.locator.is_some() || is_test_heading(body.trim_start());
            if says_more || symptom.headline.is_empty() {
                return fuller;
            }
        }
        symptom
    }

    fn read_text(&mut self, text: &str) {
        let mut section = Section::Message;
        for line in without_preamble(text).lines().map(without_margin).take_while(|line| !line.starts_with("Retry #")) {
            match section {
                _ if line.is_empty() || is_source_line(line) => {}
                _ if line == "Call log:" || line.starts_with("=========================== logs") => {
                    section = Section::Log
                }
                Section::Log if line.starts_with("at ") || line.starts_with("Error: ") => break,
                Section::Log => self.read_log_line(line),
                _ if line.starts_with("- Expected") && line.ends_with(|last: char| last.is_ascii_digit()) => {
                    section = Section::Diff;
                }
                Section::Diff => self.read_diff_line(line),
                Section::Message => self.read_message_line(line),
            }
        }
        if self.locator.is_none() {
            self.locator_state = LocatorState::Unknown;
        } else if self.locator_state == LocatorState::Unknown && !self.is_matcher() && section == Section::Log {
            self.locator_state = LocatorState::NotFound;
        }
        if self.locator_state == LocatorState::NotFound && self.call.as_deref() != Some("toHaveCount") {
            // Older versions make up a value, such as "" or "hidden", for an element that is not there.
            self.received = None;
        }
    }

    fn read_message_line(&mut self, line: &str) {
        if self.headline.is_empty() {
            if is_test_heading(line) {
                return;
            }
            self.headline = line.to_owned();
        }
        if self.call.is_none() {
            if let Some((matcher, negated)) = matcher_in(line) {
                (self.call, self.negated) = (Some(matcher.to_owned()), negated);
            } else {
                self.call = api_call_in(line).map(str::to_owned);
            }
            if self.call.is_some() && is_runner_timeout(&self.headline) {
                self.headline = line.to_owned();
            }
        }
        if let Some(locator) = line.strip_prefix("Locator:") {
            self.locator.get_or_insert_with(|| locator.trim().to_owned());
        } else if let Some(value) = labelled_value(line, "Expected") {
            let value = value.strip_prefix("not ").filter(|_| self.negated).unwrap_or(value);
            self.expected.get_or_insert_with(|| unquoted(value));
        } else if line.ends_with("element(s) not found") || line.ends_with("<element(s) not found>") {
            self.locator_state = LocatorState::NotFound;
        } else if let Some(value) = labelled_value(line, "Received") {
            self.received.get_or_insert_with(|| unquoted(value));
        } else if self.call.is_none() {
        } else if let Some((_, violation)) = line.split_once("strict mode violation: ") {
            self.locator = violation.rsplit_once(" resolved to ").map(|(locator, _)| locator.to_owned());
            self.locator_state = LocatorState::Ambiguous;
        } else if REFUSALS.iter().any(|refusal| line.contains(refusal)) {
            self.locator_state = LocatorState::WrongKind;
        }
    }

    fn read_diff_line(&mut self, line: &str) {
        let (side, value) = match line.split_at_checked(2) {
            _ if line.starts_with("+ Received") => return,
            Some(("- ", value)) => (&mut self.expected, value),
            Some(("+ ", value)) => (&mut self.received, value),
            _ => return,
        };
        let value = value.trim();
        let value = unquoted(value.strip_suffix(',').filter(|item| item.ends_with('"')).unwrap_or(value));
        match side {
            Some(lines) => lines.extend(["\n", &value]),
            None => *side = Some(value),
        }
    }

    fn read_log_line(&mut self, line: &str) {
        let line = line.trim_start_matches(['-', ' ']);
        let line =
            line.split_once(" × ").filter(|(count, _)| count.parse::<u32>().is_ok()).map_or(line, |(_, rest)| rest);
        // These two are named in the message, which knows better than the log.
        let is_settled = matches!(self.locator_state, LocatorState::Ambiguous | LocatorState::WrongKind);
        if let Some(locator) = line.strip_prefix("waiting for ").and_then(awaited_locator) {
            let is_own = *self.locator.get_or_insert_with(|| locator.to_owned()) == locator;
            if is_own && self.locator_state == LocatorState::Unknown {
                self.locator_state = LocatorState::NotFound;
            }
        } else if is_settled {
        } else if let Some(found) = line.strip_prefix("locator resolved to ") {
            self.locator_state = match found {
                "0 elements" => LocatorState::NotFound,
                _ if found.starts_with("hidden ") => LocatorState::Hidden,
                _ => LocatorState::Resolved,
            };
        } else if line == "unexpected value \"hidden\"" && self.locator_state == LocatorState::Resolved {
            if self.call.as_deref() == Some("toBeVisible") {
                self.locator_state = LocatorState::Hidden;
            }
        } else if line.ends_with("intercepts pointer events") {
            (self.locator_state, self.obstacle) = (LocatorState::NotActionable, Some(line.to_owned()));
        } else if let Some(&(obstacle, state)) = OBSTACLES.iter().find(|(obstacle, _)| line.starts_with(obstacle)) {
            (self.locator_state, self.obstacle) = (state, Some(obstacle.to_owned()));
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Message,
    Diff,
    Log,
}

/// Whether the test runner, not one call, ran out of time.
fn is_runner_timeout(headline: &str) -> bool {
    ["Test timeout of ", "\"", "Fixture \"", "Tearing down \""].iter().any(|start| headline.starts_with(start))
        && headline.contains("timeout of ")
}

/// Drops what comes before the error itself: Python's frames, pytest's source listing, or PHPUnit's test name.
fn without_preamble(text: &str) -> &str {
    let text = text.trim_start();
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    if first.starts_with("Traceback (most recent call last)") {
        let frames: usize = rest.split_inclusive('\n').take_while(|line| line.starts_with(' ')).map(str::len).sum();
        return if frames < rest.len() { &rest[frames..] } else { text };
    }
    let is_test_name = first.contains("::") && !first.contains(' ') && !rest.trim().is_empty();
    let is_listing = first.starts_with("def ") || first.starts_with('@') || first.split(' ').nth(1) == Some("=");
    match is_listing.then(|| text.find("\nE  ")).flatten() {
        Some(error) => &text[error..],
        None if is_test_name => rest,
        None => text,
    }
}

/// Drops indentation, and the `E` that pytest puts before an error's lines.
fn without_margin(line: &str) -> &str {
    line.strip_prefix("E  ").unwrap_or(line).trim()
}

/// The line with which Playwright opens a failure in JUnit, such as `[chromium] › a.spec.ts:3:1 › title ───`.
fn is_test_heading(text: &str) -> bool {
    let line = text.lines().next().unwrap_or_default();
    let is_place =
        |part: &str| part.rsplitn(3, ':').take(2).filter(|number| number.parse::<u32>().is_ok()).count() == 2;
    line.contains(" › ") && line.split(" › ").take(2).any(is_place)
}

/// A line of the quoted source, such as `> 12 | await page.click()`.
fn is_source_line(line: &str) -> bool {
    line.trim_start_matches(|letter: char| letter.is_ascii_digit() || matches!(letter, '>' | ' ')).starts_with('|')
}

fn is_matcher_name(name: &str) -> bool {
    name.strip_prefix("to").is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_uppercase()))
}

fn leading_name(text: &str) -> &str {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && !matches!(letter, '_' | '$'))
        .next()
        .unwrap_or_default()
}

/// The matcher in `expect(locator).not.toBeVisible()` or `expect.not.toBeVisible:`, and whether it is negated.
fn matcher_in(line: &str) -> Option<(&str, bool)> {
    line.match_indices("expect").find_map(|(start, word)| {
        let rest = &line[start + word.len()..];
        let rest = match rest.strip_prefix('(') {
            Some(call) => EXPECT_RECEIVERS.iter().find_map(|name| call.strip_prefix(name)?.strip_prefix(')'))?,
            None => rest,
        };
        let names = || rest.split('.').skip(1).take(4).map(leading_name);
        let matcher = names().find(|name| is_matcher_name(name)).filter(|_| rest.starts_with('.'))?;
        Some((matcher, names().take_while(|name| *name != matcher).any(|name| name == "not")))
    })
}

/// The method in `TimeoutError: locator.click: Timeout 5000ms exceeded.`
fn api_call_in(line: &str) -> Option<&str> {
    line.split(": ").take(3).find_map(|part| {
        let (class, method) = part.split_once('.')?;
        let is_api = API_CLASSES.iter().any(|known| known.eq_ignore_ascii_case(class));
        Some(leading_name(method)).filter(|name| is_api && !name.is_empty())
    })
}

/// The value in `Expected: 1` or `Expected string: "a"`.
fn labelled_value<'a>(line: &'a str, label: &str) -> Option<&'a str> {
    let (kind, value) = line.strip_prefix(label)?.split_once(':')?;
    let is_kind = ["", "string", "substring", "pattern", "value", "length", "number of calls"].contains(&kind.trim());
    is_kind.then(|| value.trim())
}

fn unquoted(value: &str) -> String {
    match value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) => inner.split("\\\\").map(|part| part.replace("\\\"", "\"")).collect::<Vec<_>>().join("\\"),
        None => value.to_owned(),
    }
}

/// The locator in the rest of a line such as `waiting for locator('a') to be visible`.
fn awaited_locator(text: &str) -> Option<&str> {
    let name = leading_name(text);
    let is_locator =
        ["locator", "getBy", "get_by_", "frameLocator", "frame_locator"].iter().any(|start| name.starts_with(start));
    let end = text.rfind(')').filter(|_| is_locator && text[name.len()..].starts_with('('))?;
    // In Python, `.first` and `.last` have no brackets.
    Some(&text[..text[end..].find(' ').map_or(text.len(), |space| end + space)])
}
