//! Reads selector strings: those that users write, and the `internal:` ones that traces record.

use anyhow::{Context, Result, bail, ensure};

use super::steps::MAX_NESTING;
use super::{AttributeSelector, AttributeValue, Filter, Locator, Step, TextMatch};

impl Locator {
    /// Reads a selector such as `form >> internal:role=button[name="Save"i] >> nth=0`.
    pub fn from_selector(selector: &str) -> Result<Self> {
        let mut locator = Self::default();
        locator.push_selector(selector)?;
        Ok(locator)
    }

    /// Appends the steps of a selector string.
    pub fn push_selector(&mut self, selector: &str) -> Result<()> {
        push_parts(self, selector, 0).with_context(|| format!("cannot read the selector `{selector:.200}`"))
    }
}

impl TextMatch {
    /// Reads `"text"i`, `"text"s` or `/expression/flags`.
    pub fn from_selector_text(body: &str) -> Result<Self> {
        if let Some((source, flags)) = body.strip_prefix('/').and_then(|rest| rest.rsplit_once('/')) {
            return Ok(Self::regex(source, flags));
        }
        if !body.starts_with('"') {
            return Ok(Self::Contains(body.to_owned()));
        }
        let text: String = serde_json::from_str(body.strip_suffix(['i', 's']).unwrap_or(body))?;
        Ok(Self::new(text, !body.ends_with('i')))
    }

    pub fn to_selector_text(&self) -> String {
        match self {
            Self::Contains(text) => format!("{}i", serde_json::Value::from(text.as_str())),
            Self::Exact(text) => format!("{}s", serde_json::Value::from(text.as_str())),
            Self::Regex { source, flags } => format!("/{source}/{flags}"),
        }
    }
}

/// The attribute that a recorded `getByTestId` looked at. Several are separated by commas.
pub fn test_id_attribute_of(selector: &str) -> Option<&str> {
    let (name, _) = selector.split_once("internal:testid=[")?.1.split_once('=')?;
    Some(name.trim_matches(['"', '\\']))
}

fn push_parts(locator: &mut Locator, selector: &str, depth: usize) -> Result<()> {
    ensure!(depth <= MAX_NESTING, "it is nested more than {MAX_NESTING} deep");
    for part in split_parts(selector) {
        let (engine, body) = engine_of(part.trim());
        if engine != "internal:describe" {
            locator.push(step(engine, body, depth)?);
        }
    }
    ensure!(!locator.steps.is_empty(), "it selects nothing");
    Ok(())
}

/// Splits at each `>>` outside quotes.
fn split_parts(selector: &str) -> Vec<&str> {
    let bytes = selector.as_bytes();
    let (mut parts, mut start, mut at, mut open_quote) = (Vec::new(), 0, 0, None);
    // In `text=it's`, only a quote right after the equals sign opens a string.
    let inside_bare_text = |before: &str| {
        let body = before.trim_start().strip_prefix("text").and_then(|rest| rest.trim_start().strip_prefix('='));
        body.is_some_and(|body| !body.is_empty())
    };
    while let Some(&byte) = bytes.get(at) {
        match (byte, open_quote) {
            (b'\\', _) => at += 1,
            (_, Some(quote)) if byte == quote => open_quote = None,
            (b'"' | b'\'' | b'`', None) if !inside_bare_text(&selector[start..at]) => open_quote = Some(byte),
            (b'>', None) if bytes.get(at + 1) == Some(&b'>') => {
                parts.push(&selector[start..at]);
                at += 1;
                start = at + 1;
            }
            _ => {}
        }
        at += 1;
    }
    parts.push(&selector[start..]);
    parts
}

/// The engine that a part names or implies, and the rest of the part.
pub(super) fn engine_of(part: &str) -> (&str, &str) {
    let is_engine = |name: &str| {
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-+:*".contains(&byte))
    };
    match part.split_once('=') {
        Some((name, body)) if is_engine(name.trim()) => (name.trim(), body),
        _ if part.len() > 1 && ['"', '\''].iter().any(|&q| part.starts_with(q) && part.ends_with(q)) => ("text", part),
        _ if part.trim_start_matches('(').starts_with("//") || part.starts_with("..") => ("xpath", part),
        _ => ("css", part),
    }
}

fn step(engine: &str, body: &str, depth: usize) -> Result<Step> {
    let text = || TextMatch::from_selector_text(body);
    let inner = || -> Result<Locator> {
        let mut inner = Locator::default();
        push_parts(&mut inner, &serde_json::from_str::<String>(body)?, depth + 1)?;
        Ok(inner)
    };
    let attribute = || -> Result<(String, TextMatch)> {
        let test = AttributeSelector::parse(body)?.tests.into_iter().next().context("it names no attribute")?;
        Ok((test.name, test.value.into_text()))
    };
    Ok(match engine {
        "css" | "xpath" if body.trim().is_empty() => bail!("a part of it is empty"),
        "css" => Step::Css(body.trim().to_owned()),
        "xpath" => Step::XPath(body.trim().to_owned()),
        "nth" => Step::Nth(body.trim().parse()?),
        "visible" => Step::Filter(Filter::Visible(body == "true")),
        "internal:role" => role(body)?,
        "internal:text" => Step::Text(text()?),
        "internal:label" => Step::Label(text()?),
        "internal:testid" => Step::TestId(attribute()?.1),
        "internal:attr" => match attribute()? {
            (name, text) if name == "placeholder" => Step::Placeholder(text),
            (name, text) if name == "alt" => Step::AltText(text),
            (name, text) if name == "title" => Step::Title(text),
            _ => Step::Engine(format!("{engine}={body}")),
        },
        "internal:has-text" => Step::Filter(Filter::HasText(text()?)),
        "internal:has-not-text" => Step::Filter(Filter::HasNotText(text()?)),
        "internal:has" => Step::Filter(Filter::Has(inner()?)),
        "internal:has-not" => Step::Filter(Filter::HasNot(inner()?)),
        "internal:and" => Step::And(inner()?),
        "internal:or" => Step::Or(inner()?),
        "internal:chain" => Step::Within(inner()?),
        "internal:control" if body == "enter-frame" => Step::EnterFrame,
        _ => Step::Engine(format!("{engine}={body}")),
    })
}

fn role(body: &str) -> Result<Step> {
    let selector = AttributeSelector::parse(body)?;
    let (mut name, mut options) = (None, Vec::new());
    for test in selector.tests {
        match (test.name.as_str(), test.value) {
            ("name", value) => name = Some(value.into_text()),
            ("description", value) => options.push((test.name, value.into_text().to_selector_text())),
            ("include-hidden", AttributeValue::Word(word)) => options.push(("includeHidden".to_owned(), word)),
            (_, AttributeValue::Word(word)) => options.push((test.name, word)),
            (option, AttributeValue::Text(_)) => bail!("the role option `{option}` takes no text"),
        }
    }
    options.sort();
    Ok(Step::Role { role: selector.name, name, options })
}
