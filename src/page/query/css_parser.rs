//! Parses Playwright's CSS: standard compounds, joined by combinators that cross shadow roots, and its own pseudo-classes.

use anyhow::anyhow;
use cssparser::{Delimiter, ParseError, ParseErrorKind, Parser, Token};

use super::css::CssQuery;
use super::regex::JsRegex;
use super::text::TextTest;
use crate::page::style::{Selectors, parse_selectors};
use crate::page::text::normalize_whitespace;

const MAX_COMPOUNDS: usize = 128;
const MAX_NESTING: u8 = 16;

/// Compounds from left to right.
pub(super) type Complex = Vec<Compound>;

#[derive(Default)]
pub(super) struct Compound {
    /// What joins it to the compound on its left: a space, `>`, `+` or `~`.
    pub combinator: char,
    pub standard: Option<Selectors>,
    pub extensions: Vec<Extension>,
}

pub(super) enum Extension {
    Is(Vec<Complex>),
    Not(Vec<Complex>),
    Has(Vec<Complex>),
    Light(Vec<Complex>),
    /// Counted from 1.
    NthMatch(Vec<Complex>, usize),
    Scope,
    Visible,
    Text(TextTest),
    HasText(TextTest),
}

type Parsed<T> = Result<T, ParseError<anyhow::Error>>;

fn refusal(reason: impl std::fmt::Display) -> ParseError<anyhow::Error> {
    ParseError::custom(anyhow!("{reason}"))
}

impl CssQuery {
    pub fn parse(selector: &str) -> anyhow::Result<Self> {
        let mut input = Parser::new(selector);
        input.set_nested_block_limit(MAX_NESTING);
        input.parse_entirely(list).map(Self).map_err(|error| match error.kind {
            ParseErrorKind::Custom(error) => error,
            ParseErrorKind::Basic(_) => anyhow!("it is not valid CSS"),
        })
    }
}

fn list(input: &mut Parser) -> Parsed<Vec<Complex>> {
    input.parse_comma_separated(complex)
}

fn complex(input: &mut Parser) -> Parsed<Complex> {
    let mut compounds = Vec::new();
    while !input.is_exhausted() || compounds.is_empty() {
        let written =
            ['>', '+', '~'].into_iter().find(|&sign| input.try_parse(|input| input.expect_delim(sign)).is_ok());
        if written.is_some() && compounds.is_empty() {
            compounds.push(Compound { extensions: vec![Extension::Scope], ..Compound::default() });
        }
        input.skip_whitespace();
        compounds.push(Compound { combinator: written.unwrap_or(' '), ..compound(input)? });
        if compounds.len() > MAX_COMPOUNDS {
            return Err(refusal(format!("it has more than {MAX_COMPOUNDS} parts")));
        }
    }
    Ok(compounds)
}

fn compound(input: &mut Parser) -> Parsed<Compound> {
    let (mut standard, mut extensions) = (String::new(), Vec::new());
    loop {
        let start = input.state();
        let mut token = match input.next_including_whitespace() {
            Ok(Token::WhiteSpace(_) | Token::Delim('>' | '+' | '~')) | Err(_) => {
                input.reset(&start);
                break;
            }
            Ok(token) => token.clone(),
        };
        if token == Token::Colon {
            token = input.next_including_whitespace()?.clone();
            if let Some(found) = extension(&token, input)? {
                extensions.push(found);
                continue;
            }
        }
        if matches!(token, Token::Function(_) | Token::SquareBracketBlock) {
            input.parse_nested_block(|input| {
                while input.next().is_ok() {}
                Parsed::Ok(())
            })?;
        }
        standard += input.slice_from(start.position());
    }
    if standard.is_empty() && !extensions.is_empty() {
        return Ok(Compound { extensions, ..Compound::default() });
    }
    let parsed =
        parse_selectors(&standard, false).filter(|list| !list.slice().iter().any(|one| one.has_pseudo_element()));
    let standard = Some(parsed.ok_or_else(|| refusal(format!("`{standard:.100}` is not a valid selector")))?);
    Ok(Compound { standard, extensions, ..Compound::default() })
}

/// Reads the pseudo-class that `token` starts, if Playwright evaluates it itself.
fn extension(token: &Token, input: &mut Parser) -> Parsed<Option<Extension>> {
    let (Token::Ident(name) | Token::Function(name)) = token else { return Ok(None) };
    let string = |input: &mut Parser| input.parse_nested_block(|input| Parsed::Ok(input.expect_string()?.to_string()));
    Ok(Some(match (name.to_ascii_lowercase().as_str(), matches!(token, Token::Function(_))) {
        ("scope", false) => Extension::Scope,
        ("visible", false) => Extension::Visible,
        ("is" | "where", true) => Extension::Is(input.parse_nested_block(list)?),
        ("not", true) => Extension::Not(input.parse_nested_block(list)?),
        ("has", true) => Extension::Has(input.parse_nested_block(list)?),
        ("light", true) => Extension::Light(input.parse_nested_block(list)?),
        ("text", true) => Extension::Text(TextTest::contains(&string(input)?)),
        ("text-is", true) => Extension::Text(TextTest::RunEquals(normalize_whitespace(&string(input)?))),
        ("has-text", true) => Extension::HasText(TextTest::contains(&string(input)?)),
        ("text-matches", true) => {
            let strings =
                |input: &mut Parser| input.parse_comma_separated(|input| Ok(input.expect_string()?.to_string()));
            let arguments = input.parse_nested_block(strings)?;
            let regex = JsRegex::new(&arguments[0], arguments.get(1).map_or("", String::as_str));
            Extension::Text(TextTest::Regex(regex.map_err(ParseError::custom)?))
        }
        ("nth-match", true) => input.parse_nested_block(|input| {
            let mut selectors = Vec::new();
            loop {
                if let Ok(index @ 1..) = input.try_parse(Parser::expect_integer) {
                    return Ok(Extension::NthMatch(selectors, index as usize));
                }
                selectors.push(input.parse_until_after(Delimiter::Comma, complex)?);
            }
        })?,
        (name @ ("above" | "below" | "left-of" | "right-of" | "near"), true) => {
            return Err(refusal(format!("`:{name}` needs the page's layout")));
        }
        _ => return Ok(None),
    }))
}
