//! JavaScript's regular expressions, on an engine that cannot hang.
//!
//! A pattern is parsed as JavaScript does and written out again in the engine's syntax. Most then run in linear time.
//! Those with lookaround, word boundaries or backreferences backtrack, up to a limit.

use std::borrow::Cow;

use anyhow::{Context, Result, anyhow, bail, ensure};
use oxc_allocator::Allocator;
use oxc_regular_expression::ast::{
    BoundaryAssertionKind, CharacterClass, CharacterClassContents, CharacterClassContentsKind,
    CharacterClassEscapeKind, Disjunction, LookAroundAssertionKind, Term, UnicodePropertyEscape,
};
use oxc_regular_expression::{LiteralParser, Options};

use super::steps::Search;

/// The parser recurses on each group and class.
const MAX_BRACKETS: usize = 200;
const MAX_BACKTRACKS: usize = 1_000_000;

/// Unlike the engine's own, JavaScript's `\w` is ASCII.
const WORD: &str = "[0-9A-Z_a-z]";
const SPACE: &str = r"[\s\x{FEFF}--\x{85}]";

pub(super) struct JsRegex {
    engine: fancy_regex::Regex,
    /// Without the flag `u` or `v`, an emoji is two characters.
    sees_utf16: bool,
}

impl JsRegex {
    pub fn new(source: &str, flags: &str) -> Result<Self> {
        ensure!(source.matches(['(', '[']).count() <= MAX_BRACKETS, "/{source:.100}/ is too complex");
        let allocator = Allocator::default();
        let parsed = LiteralParser::new(&allocator, source, Some(flags), Options::default()).parse();
        let pattern = parsed.map_err(|_| anyhow!("/{source:.100}/ is not a regular expression"))?;
        let build = || {
            let anchor = if flags.contains('y') { r"\A" } else { "" };
            let translated = format!("{anchor}(?:{})", Translation::default().alternatives(&pattern.body)?);
            let engine = fancy_regex::RegexBuilder::new(&translated)
                .case_insensitive(flags.contains('i'))
                .multi_line(flags.contains('m'))
                .dot_matches_new_line(flags.contains('s'))
                .crlf(true)
                .backtrack_limit(MAX_BACKTRACKS)
                .build();
            anyhow::Ok(engine?)
        };
        let engine = build().with_context(|| format!("/{source:.100}/ needs a browser"))?;
        Ok(Self { engine, sees_utf16: !flags.contains(['u', 'v']) })
    }

    /// Past the limit on backtracking the whole search fails, so that the answer is not taken for "no match".
    pub fn is_match(&self, search: &Search, text: &str) -> bool {
        if !search.spend(1) {
            return false;
        }
        let has_pairs = self.sees_utf16 && !text.is_ascii() && text.contains(|letter: char| letter.len_utf16() > 1);
        let text: Cow<str> =
            if has_pairs { text.encode_utf16().map(|unit| character(unit.into())).collect() } else { text.into() };
        self.engine.is_match(&*text).inspect_err(|_| search.give_up()).unwrap_or(false)
    }
}

/// Half a surrogate pair is no `char`, so a private-use character stands for it, in patterns and in text.
fn character(code: u32) -> char {
    char::from_u32(code).or(char::from_u32(0xF_0000 + code)).unwrap_or(char::REPLACEMENT_CHARACTER)
}

fn literal(code: u32) -> String {
    format!(r"\x{{{:X}}}", u32::from(character(code)))
}

#[derive(Default)]
struct Translation {
    /// The name, if any, of each capturing group so far.
    groups: Vec<Option<String>>,
}

impl Translation {
    fn alternatives(&mut self, disjunction: &Disjunction) -> Result<String> {
        let mut written = Vec::new();
        for alternative in &disjunction.body {
            written.push(alternative.body.iter().map(|term| self.term(term)).collect::<Result<String>>()?);
        }
        Ok(written.join("|"))
    }

    fn term(&mut self, term: &Term) -> Result<String> {
        // A reference to a group that took no part matches the empty text.
        let reference = |number: usize| format!(r"(?({number})\k<{number}>|)");
        Ok(match term {
            Term::Character(letter) => literal(letter.value),
            Term::Dot(_) => ".".into(),
            Term::CharacterClassEscape(escape) => class_escape(escape.kind),
            Term::UnicodePropertyEscape(escape) => property(escape),
            Term::CharacterClass(set) => class(set)?,
            Term::BoundaryAssertion(boundary) => match boundary.kind {
                BoundaryAssertionKind::Start => "^".into(),
                BoundaryAssertionKind::End => "$".into(),
                BoundaryAssertionKind::Boundary => format!("(?:(?<={WORD})(?!{WORD})|(?<!{WORD})(?={WORD}))"),
                BoundaryAssertionKind::NegativeBoundary => format!("(?:(?<={WORD})(?={WORD})|(?<!{WORD})(?!{WORD}))"),
            },
            Term::LookAroundAssertion(look) => {
                let sign = match look.kind {
                    LookAroundAssertionKind::Lookahead => "=",
                    LookAroundAssertionKind::NegativeLookahead => "!",
                    LookAroundAssertionKind::Lookbehind => "<=",
                    LookAroundAssertionKind::NegativeLookbehind => "<!",
                };
                format!("(?{sign}{})", self.alternatives(&look.body)?)
            }
            Term::Quantifier(repeat) => {
                let most = repeat.max.map(|most| most.to_string()).unwrap_or_default();
                let lazy = if repeat.greedy { "" } else { "?" };
                format!("{}{{{},{most}}}{lazy}", self.term(&repeat.body)?, repeat.min)
            }
            Term::CapturingGroup(group) => {
                self.groups.push(group.name.map(|name| name.to_string()));
                format!("({})", self.alternatives(&group.body)?)
            }
            Term::IgnoreGroup(group) => {
                ensure!(group.modifiers.is_none(), "a group changes the flags");
                format!("(?:{})", self.alternatives(&group.body)?)
            }
            Term::IndexedReference(indexed) => reference(indexed.index as usize),
            Term::NamedReference(named) => {
                let position = self.groups.iter().position(|name| name.as_deref() == Some(named.name.as_str()));
                reference(position.context("a reference comes before its group")? + 1)
            }
        })
    }
}

fn class(set: &CharacterClass) -> Result<String> {
    let member = |member: &CharacterClassContents| {
        Ok(match member {
            CharacterClassContents::Character(letter) => literal(letter.value),
            CharacterClassContents::CharacterClassRange(range) => span(range.min.value, range.max.value),
            CharacterClassContents::CharacterClassEscape(escape) => class_escape(escape.kind),
            CharacterClassContents::UnicodePropertyEscape(escape) => property(escape),
            CharacterClassContents::NestedCharacterClass(inner) => class(inner)?,
            CharacterClassContents::ClassStringDisjunction(_) => bail!("a class holds strings"),
        })
    };
    let members: Vec<String> = set.body.iter().map(member).collect::<Result<_>>()?;
    let body = match set.kind {
        // The engine has no spelling for `[]`.
        _ if members.is_empty() => r"\P{Any}".to_owned(),
        CharacterClassContentsKind::Union => members.concat(),
        CharacterClassContentsKind::Intersection => members.join("&&"),
        CharacterClassContentsKind::Subtraction => members.join("--"),
    };
    Ok(format!("[{}{body}]", if set.negative { "^" } else { "" }))
}

/// A range in a class. Its parts below, among and above the surrogates are apart, since [`character`] moves those.
fn span(first: u32, last: u32) -> String {
    let parts = [(first, last.min(0xD7FF)), (first.max(0xD800), last.min(0xDFFF)), (first.max(0xE000), last)];
    let parts = parts.into_iter().filter(|(first, last)| first <= last);
    parts.map(|(first, last)| format!("{}-{}", literal(first), literal(last))).collect()
}

fn class_escape(kind: CharacterClassEscapeKind) -> String {
    match kind {
        CharacterClassEscapeKind::D => "[0-9]".into(),
        CharacterClassEscapeKind::NegativeD => "[^0-9]".into(),
        CharacterClassEscapeKind::S => SPACE.into(),
        CharacterClassEscapeKind::NegativeS => format!("[^{SPACE}]"),
        CharacterClassEscapeKind::W => WORD.into(),
        CharacterClassEscapeKind::NegativeW => format!("[^{WORD}]"),
    }
}

fn property(escape: &UnicodePropertyEscape) -> String {
    let value = escape.value.map(|value| format!("={value}")).unwrap_or_default();
    format!(r"\{}{{{}{value}}}", if escape.negative { 'P' } else { 'p' }, escape.name)
}
