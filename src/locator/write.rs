//! Writes locators as JavaScript.

use std::fmt;

use super::selector::engine_of;
use super::{ANY_FRAME, Filter, Locator, Step, TextMatch};

/// A JavaScript string literal between `quote`s, which may be backticks.
pub fn string_literal(text: &str, quote: char) -> String {
    let mut literal = String::from(quote);
    for (at, letter) in text.char_indices() {
        match letter {
            '\n' => literal.push_str("\\n"),
            '\r' => literal.push_str("\\r"),
            '\t' => literal.push_str("\\t"),
            '$' if quote == '`' && text[at..].starts_with("${") => literal.push_str("\\$"),
            _ if letter == quote || letter == '\\' => literal.extend(['\\', letter]),
            _ if is_unseen(letter) => literal.push_str(&format!("\\u{:04x}", u32::from(letter))),
            _ => literal.push(letter),
        }
    }
    literal.push(quote);
    literal
}

/// The source of a JavaScript regular expression literal that matches `text`.
pub fn escape_regex(text: &str) -> String {
    let escape = |letter: char| match letter {
        _ if r"\^$.*+?()[]{}|/".contains(letter) => format!("\\{letter}"),
        _ if is_unseen(letter) => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.into(),
    };
    text.chars().map(escape).collect()
}

/// Whether a character would end the line, or reorder the code that a reviewer reads.
fn is_unseen(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

impl fmt::Display for Locator {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.to_source('\''))
    }
}

impl Locator {
    /// The chain as Playwright prints it: neither it nor the locators inside it start with `page.`.
    pub fn to_source(&self, quote: char) -> String {
        self.to_source_with(quote, "")
    }

    /// The chain as code: `inner_prefix`, such as `this.page.`, goes before each locator that is an argument.
    pub fn to_source_with(&self, quote: char, inner_prefix: &str) -> String {
        let mut calls = Vec::new();
        let mut steps = self.steps.iter().peekable();
        while let Some(step) = steps.next() {
            // Unlike `contentFrame`, `frameLocator` exists in every version.
            calls.push(match step.selector().filter(|_| steps.next_if_eq(&&Step::EnterFrame).is_some()) {
                Some(selector) => format!("frameLocator({})", string_literal(&selector, quote)),
                None => step.to_source_with(quote, inner_prefix),
            });
        }
        calls.join(".")
    }
}

impl Step {
    /// The string that `locator` takes for a CSS, XPath or other engine's step.
    pub fn selector(&self) -> Option<String> {
        let (engine, body) = match self {
            Self::Css(body) => ("css", body),
            Self::XPath(body) => ("xpath", body),
            Self::Engine(selector) => return Some(selector.clone()),
            _ => return None,
        };
        Some(if engine_of(body) == (engine, body) { body.clone() } else { format!("{engine}={body}") })
    }

    /// One call, without a leading dot. See [`Locator::to_source_with`].
    pub fn to_source_with(&self, quote: char, inner_prefix: &str) -> String {
        let inner = |locator: &Locator| format!("{inner_prefix}{}", locator.to_source_with(quote, inner_prefix));
        let by_text = |method: &str, text: &TextMatch| {
            let options = if matches!(text, TextMatch::Exact(_)) { ", { exact: true }" } else { "" };
            format!("{method}({}{options})", text.to_source(quote))
        };
        // `hasText` has no `exact` option.
        let filter_text = |text: &TextMatch| match text {
            TextMatch::Exact(text) => format!("/^{}$/", escape_regex(text)),
            _ => text.to_source(quote),
        };
        match self {
            Self::Role { role, name, options } => role_call(role, name.as_ref(), options, quote),
            Self::Text(text) => by_text("getByText", text),
            Self::Label(text) => by_text("getByLabel", text),
            Self::Placeholder(text) => by_text("getByPlaceholder", text),
            Self::AltText(text) => by_text("getByAltText", text),
            Self::Title(text) => by_text("getByTitle", text),
            Self::TestId(text) => format!("getByTestId({})", text.to_source(quote)),
            Self::Engine(selector) if selector == ANY_FRAME => "frameLocator()".to_owned(),
            Self::Css(_) | Self::XPath(_) | Self::Engine(_) => {
                format!("locator({})", string_literal(&self.selector().unwrap_or_default(), quote))
            }
            Self::Filter(Filter::HasText(text)) => format!("filter({{ hasText: {} }})", filter_text(text)),
            Self::Filter(Filter::HasNotText(text)) => format!("filter({{ hasNotText: {} }})", filter_text(text)),
            Self::Filter(Filter::Has(locator)) => format!("filter({{ has: {} }})", inner(locator)),
            Self::Filter(Filter::HasNot(locator)) => format!("filter({{ hasNot: {} }})", inner(locator)),
            Self::Filter(Filter::Visible(visible)) => format!("filter({{ visible: {visible} }})"),
            Self::Nth(0) => "first()".to_owned(),
            Self::Nth(-1) => "last()".to_owned(),
            Self::Nth(index) => format!("nth({index})"),
            Self::And(locator) => format!("and({})", inner(locator)),
            Self::Or(locator) => format!("or({})", inner(locator)),
            Self::Within(locator) => format!("locator({})", inner(locator)),
            Self::EnterFrame => "contentFrame()".to_owned(),
        }
    }
}

impl TextMatch {
    /// A string or regular expression literal.
    pub fn to_source(&self, quote: char) -> String {
        match self {
            Self::Contains(text) | Self::Exact(text) => string_literal(text, quote),
            Self::Regex { source, flags } => format!("/{source}/{flags}"),
        }
    }
}

fn role_call(role: &str, name: Option<&TextMatch>, options: &[(String, String)], quote: char) -> String {
    let description = options.iter().find(|(key, _)| key == "description");
    let description = description.and_then(|(_, text)| TextMatch::from_selector_text(text).ok());
    let texts = [("name", name), ("description", description.as_ref())];
    let mut written: Vec<String> =
        texts.iter().filter_map(|(key, text)| Some(format!("{key}: {}", (*text)?.to_source(quote)))).collect();
    if texts.iter().any(|(_, text)| matches!(text, Some(TextMatch::Exact(_)))) {
        written.push("exact: true".to_owned());
    }
    written
        .extend(options.iter().filter(|(key, _)| key != "description").map(|(key, value)| format!("{key}: {value}")));
    let role = string_literal(role, quote);
    if written.is_empty() {
        format!("getByRole({role})")
    } else {
        format!("getByRole({role}, {{ {} }})", written.join(", "))
    }
}
