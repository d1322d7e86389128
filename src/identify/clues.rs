//! What a locator's own text says about its element.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::keys::{Key, read_attribute};
use super::kinds::Kind;
use super::words::Word;
use crate::locator::{Filter, Step, TextMatch};

/// What one link of a locator says about its element.
#[derive(Debug, Default)]
pub struct Clues {
    pub kind: Option<Kind>,
    pub tag: String,
    /// Names, captions, labels and the like.
    pub texts: Vec<String>,
    pub identifiers: Vec<Vec<Word>>,
    pub keys: Vec<Key>,
    /// The attribute values and class names as written.
    pub values: Vec<String>,
    /// It was found as a form field's label or placeholder.
    pub is_labelled: bool,
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

const QUOTED: &str = r#"(?:"([^"]*)"|'([^']*)'|([^\]\)\s"']+))"#;

static CSS_PIECE: LazyLock<Regex> = LazyLock::new(|| {
    let attribute = format!(r"\[\s*([\w:-]+)\s*(?:[~|^$*]?=\s*{QUOTED}\s*\w?)?\s*\]");
    pattern(&format!(r":not\([^)]*\)|{attribute}|:(?:has-text|text-is|text)\({QUOTED}\)|([#.])((?:[\w-]|\\.)+)"))
});

static XPATH_PIECE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?:@([\w-]+)|text\(\)|normalize-space\(\.?\)|\.)\)?\s*[=,]\s*(?:"([^"]*)"|'([^']*)')"#)
});

impl Clues {
    pub fn of(steps: &[Step]) -> Self {
        let mut clues = Self::default();
        steps.iter().for_each(|step| clues.read(step));
        clues
    }

    /// Every word in its texts and identifiers that helps to tell elements apart.
    pub fn telling_words(&self) -> Vec<Word> {
        let texts = self.texts.iter().flat_map(|text| super::words::wording(text));
        self.identifiers
            .iter()
            .flatten()
            .copied()
            .chain(texts)
            .filter(Word::is_telling)
            .unique_by(|word| word.meaning)
            .collect()
    }

    fn read(&mut self, step: &Step) {
        match step {
            Step::Role { role, name, .. } => {
                self.kind = Kind::of_role(role);
                self.texts.extend(name.iter().map(words_of));
            }
            Step::Label(text) | Step::Placeholder(text) => {
                self.is_labelled = true;
                self.texts.push(words_of(text));
            }
            Step::Text(text) | Step::AltText(text) | Step::Title(text) | Step::Filter(Filter::HasText(text)) => {
                self.texts.push(words_of(text));
            }
            Step::TestId(id) => self.attribute("testid", &words_of(id)),
            Step::Css(selector) => self.css(css_compounds(selector).last().map_or("", |(_, compound)| compound)),
            Step::XPath(path) => self.xpath(path),
            Step::Engine(selector) => self.engine(selector),
            Step::And(inner) | Step::Within(inner) | Step::Filter(Filter::Has(inner)) => {
                inner.steps.iter().for_each(|step| self.read(step));
            }
            Step::Filter(_) | Step::Nth(_) | Step::Or(_) | Step::EnterFrame => {}
        }
    }

    fn attribute(&mut self, name: &str, value: &str) {
        self.values.push(value.to_owned());
        match name {
            "aria-label" | "title" | "placeholder" | "alt" => self.texts.push(value.to_owned()),
            "role" => self.kind = Kind::of_role(value),
            "data-testid" => read_attribute("testid", value, &mut self.identifiers, &mut self.keys),
            "class" => value
                .split_whitespace()
                .for_each(|class| read_attribute(name, class, &mut self.identifiers, &mut self.keys)),
            "type" if !self.tag.is_empty() => {
                self.kind = Kind::of_tag(&self.tag, value);
                read_attribute(name, value, &mut self.identifiers, &mut self.keys);
            }
            _ => read_attribute(name, value, &mut self.identifiers, &mut self.keys),
        }
    }

    fn set_tag(&mut self, compound: &str) {
        self.tag = compound.chars().take_while(|letter| letter.is_ascii_alphanumeric() || *letter == '-').collect();
        // An `input` may be any kind of field, or a button.
        self.kind = Kind::of_tag(&self.tag, "").filter(|_| self.tag != "input");
    }

    fn css(&mut self, compound: &str) {
        self.set_tag(compound);
        for piece in CSS_PIECE.captures_iter(compound) {
            let first = |groups: std::ops::Range<usize>| {
                groups.filter_map(|group| piece.get(group)).map(|found| found.as_str()).next()
            };
            match (first(1..2), first(5..8), first(8..9), first(9..10)) {
                (Some(name), ..) => self.attribute(name, first(2..5).unwrap_or_default()),
                (_, Some(text), ..) => self.texts.push(text.to_owned()),
                (_, _, Some(sign), Some(name)) => {
                    self.attribute(if sign == "#" { "id" } else { "class" }, &name.replace('\\', ""))
                }
                _ => {}
            }
        }
    }

    fn xpath(&mut self, path: &str) {
        let last = split_outside_brackets(path, |letter| letter == '/').last().map_or("", |(_, step)| step);
        self.set_tag(last);
        for piece in XPATH_PIECE.captures_iter(last) {
            let value = piece.get(2).or(piece.get(3)).map_or("", |found| found.as_str());
            match piece.get(1) {
                Some(name) => self.attribute(name.as_str(), value),
                None => self.texts.push(value.to_owned()),
            }
        }
    }

    fn engine(&mut self, selector: &str) {
        let Some((engine, body)) = selector.split_once('=') else { return };
        let unquoted = body.trim().trim_matches(['"', '\'']);
        match engine {
            "text" => self.texts.push(unquoted.to_owned()),
            "role" => {
                self.kind = Kind::of_role(body.split('[').next().unwrap_or_default());
                self.texts.extend(body.split(['"', '\'']).nth(1).map(str::to_owned));
            }
            attribute => self.attribute(attribute, unquoted),
        }
    }
}

/// The text to match, or the plain words of a pattern.
fn words_of(text: &TextMatch) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\\[a-zA-Z]|\[[^\]]*\]|\{[\d,]*\}|[\^$*+?|()\\]"));
    match text {
        TextMatch::Contains(text) | TextMatch::Exact(text) => text.clone(),
        TextMatch::Regex { source, .. } => ESCAPE.replace_all(source, " ").trim().to_owned(),
    }
}

/// The compound selectors of a CSS selector, each with its offset.
pub fn css_compounds(selector: &str) -> Vec<(usize, &str)> {
    split_outside_brackets(selector, |letter| letter.is_whitespace() || ">+~,".contains(letter))
}

fn split_outside_brackets(text: &str, is_separator: impl Fn(char) -> bool) -> Vec<(usize, &str)> {
    let (mut pieces, mut start, mut depth, mut quote, mut is_escaped) = (Vec::new(), 0, 0_u32, None, false);
    for (at, letter) in text.char_indices() {
        match letter {
            _ if std::mem::take(&mut is_escaped) => {}
            '\\' => is_escaped = true,
            _ if quote.is_some() => quote = quote.filter(|opening| *opening != letter),
            '"' | '\'' => quote = Some(letter),
            '(' | '[' => depth += 1,
            ')' | ']' => depth = depth.saturating_sub(1),
            _ if depth == 0 && is_separator(letter) => {
                pieces.push((start, &text[start..at]));
                start = at + letter.len_utf8();
            }
            _ => {}
        }
    }
    pieces.push((start, &text[start..]));
    pieces.retain(|(_, piece)| !piece.is_empty());
    pieces
}
