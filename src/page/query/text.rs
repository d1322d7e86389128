//! The ways in which Playwright compares text.

use anyhow::Result;

use super::regex::JsRegex;
use super::steps::Search;
use crate::locator::TextMatch;
use crate::page::dom::{ElementId, Node};
use crate::page::text::normalize_whitespace;

/// A test of an element's text.
pub(super) enum TextTest {
    /// Normalised and in lower case.
    Contains(String),
    Equals(String),
    /// One of the stretches of text directly inside the element, as in `text="Save"`.
    RunEquals(String),
    Regex(JsRegex),
}

impl TextTest {
    pub fn new(text: &TextMatch) -> Result<Self> {
        Ok(match text {
            TextMatch::Contains(text) => Self::contains(text),
            TextMatch::Exact(text) => Self::Equals(normalize_whitespace(text)),
            TextMatch::Regex { source, flags } => Self::Regex(JsRegex::new(source, flags)?),
        })
    }

    pub fn contains(text: &str) -> Self {
        Self::Contains(normalize_whitespace(text).to_lowercase())
    }

    /// Reads what follows `text=`.
    pub fn of_text_engine(body: &str) -> Result<Self> {
        if let Some((source, flags)) = body.strip_prefix('/').and_then(|rest| rest.rsplit_once('/')) {
            return Ok(Self::Regex(JsRegex::new(source, flags)?));
        }
        let Some(quoted) = ['"', '\''].iter().find_map(|&quote| body.strip_prefix(quote)?.strip_suffix(quote)) else {
            return Ok(Self::contains(body));
        };
        let mut letters = quoted.chars();
        let unescaped =
            std::iter::from_fn(|| letters.next().map(|c| if c == '\\' { letters.next().unwrap_or(c) } else { c }));
        Ok(Self::RunEquals(normalize_whitespace(&unescaped.collect::<String>())))
    }

    fn matches_text(&self, search: &Search, raw: &str, normal: &str, runs: impl FnOnce() -> Vec<String>) -> bool {
        match self {
            Self::Contains(wanted) => normal.to_lowercase().contains(wanted),
            Self::Equals(wanted) => normal == wanted,
            Self::Regex(regex) => regex.is_match(search, raw),
            Self::RunEquals(wanted) => {
                let runs = runs();
                (runs.is_empty() && wanted.is_empty()) || runs.iter().any(|run| normalize_whitespace(run) == *wanted)
            }
        }
    }

    pub fn matches_label(&self, search: &Search, label: &str) -> bool {
        self.matches_text(search, label, &normalize_whitespace(label), || vec![label.to_owned()])
    }

    pub fn matches(&self, search: &Search, element: ElementId) -> bool {
        let page = search.page;
        self.matches_text(search, page.raw_text(element), page.text(element), || page.text_runs(element))
    }

    /// Whether a text locator finds the element: it matches, and for most tests none of its children does.
    pub fn selects(&self, search: &Search, element: ElementId) -> bool {
        !search.page.at(element).is_metadata && self.matches(search, element) && self.is_innermost(search, element)
    }

    fn is_innermost(&self, search: &Search, element: ElementId) -> bool {
        let page = search.page;
        let shadow_matches = |index: usize| {
            let (tree, text) = (&page.trees[index], &page.document_of(element).text);
            let (raw, normal) = (&text.raw[tree.raw_text.range()], &text.normal[tree.normal_text.range()]);
            self.matches_text(search, raw, normal.trim_matches(' '), Vec::new)
        };
        let child_matches = |node: &Node| node.element().is_some_and(|child| self.matches(search, child));
        matches!(self, Self::RunEquals(_))
            || !(page.child_nodes(element).iter().any(child_matches)
                || page.shadow_tree(element).is_some_and(shadow_matches))
    }

    /// The candidates that a text locator finds.
    pub fn find(&self, search: &Search, candidates: impl Iterator<Item = ElementId>) -> Vec<ElementId> {
        let page = search.page;
        let mut missed = None;
        let selects = |&element: &ElementId| {
            if page.at(element).is_metadata || missed.is_some_and(|missed| page.contains(missed, element)) {
                return false;
            }
            let matches = self.matches(search, element);
            // Words that an element lacks are in none of its descendants either.
            if !matches && matches!(self, Self::Contains(_)) {
                missed = Some(element);
            }
            matches && self.is_innermost(search, element)
        };
        candidates.filter(selects).collect()
    }
}

/// A test of an attribute's value or of an accessible name.
pub(super) enum AttributeTest {
    Text { wanted: String, operator: &'static str, ignores_case: bool },
    Regex(JsRegex),
}

impl AttributeTest {
    /// Without an operator, as in the `getBy` methods, a text that is not exact is a substring.
    pub fn new(text: &TextMatch, operator: Option<&'static str>) -> Result<Self> {
        Ok(match text {
            TextMatch::Contains(text) => {
                Self::Text { wanted: text.to_lowercase(), operator: operator.unwrap_or("*="), ignores_case: true }
            }
            TextMatch::Exact(text) => {
                Self::Text { wanted: text.clone(), operator: operator.unwrap_or("="), ignores_case: false }
            }
            TextMatch::Regex { source, flags } => Self::Regex(JsRegex::new(source, flags)?),
        })
    }

    pub fn normalized(mut self) -> Self {
        if let Self::Text { wanted, .. } = &mut self {
            *wanted = normalize_whitespace(wanted);
        }
        self
    }

    pub fn matches(&self, search: &Search, value: &str) -> bool {
        let (wanted, operator, ignores_case) = match self {
            Self::Regex(regex) => return regex.is_match(search, value),
            Self::Text { wanted, operator, ignores_case } => (wanted.as_str(), *operator, *ignores_case),
        };
        let lowered = ignores_case.then(|| value.to_lowercase());
        let value = lowered.as_deref().unwrap_or(value);
        match operator {
            "*=" => value.contains(wanted),
            "^=" => value.starts_with(wanted),
            "$=" => value.ends_with(wanted),
            "|=" => value.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with('-')),
            "~=" => value.split(' ').any(|word| word == wanted),
            _ => value == wanted,
        }
    }
}
