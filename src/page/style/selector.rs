//! The types that the `selectors` crate parses into.

use std::fmt;
use std::hash::BuildHasher;

use cssparser::{ParseError, Parser, ToCss};
use selectors::parser::{self, ParseRelative, SelectorParseErrorKind};

#[derive(Clone, Debug)]
pub struct Css;

pub type Selectors = selectors::SelectorList<Css>;
pub type Selector = parser::Selector<Css>;

impl selectors::SelectorImpl for Css {
    type ExtraMatchingData<'a> = ();
    type AttrValue = Word;
    type Identifier = Word;
    type LocalName = Word;
    type NamespaceUrl = Word;
    type NamespacePrefix = Word;
    type BorrowedNamespaceUrl = Word;
    type BorrowedLocalName = Word;
    type NonTSPseudoClass = State;
    type PseudoElement = Pseudo;
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Word(pub Box<str>);

impl From<&str> for Word {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl AsRef<str> for Word {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl ToCss for Word {
    fn to_css<W: fmt::Write>(&self, out: &mut W) -> fmt::Result {
        cssparser::serialize_identifier(&self.0, out)
    }
}

impl precomputed_hash::PrecomputedHash for Word {
    fn precomputed_hash(&self) -> u32 {
        rustc_hash::FxBuildHasher.hash_one(&self.0) as u32
    }
}

/// A pseudo-class that depends on an element's state, with its argument if it takes one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State {
    pub name: &'static str,
    pub argument: Box<str>,
}

/// As in a browser, a selector with any other pseudo-class is invalid and its rule is dropped.
const STATES: &str = "active any-link autofill checked default defined disabled enabled focus focus-visible \
    focus-within fullscreen hover in-range indeterminate invalid link modal open optional out-of-range \
    placeholder-shown popover-open read-only read-write required target user-invalid user-valid valid visited \
    -webkit-any-link -webkit-autofill -webkit-full-screen dir lang state host-context";

impl ToCss for State {
    fn to_css<W: fmt::Write>(&self, out: &mut W) -> fmt::Result {
        write!(out, ":{}", self.name)
    }
}

impl parser::NonTSPseudoClass for State {
    fn is_active_or_hover(&self) -> bool {
        matches!(self.name, "active" | "hover")
    }

    fn is_user_action_state(&self) -> bool {
        self.is_active_or_hover() || self.name.starts_with("focus")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pseudo {
    Before,
    After,
    Other,
}

impl ToCss for Pseudo {
    fn to_css<W: fmt::Write>(&self, out: &mut W) -> fmt::Result {
        write!(out, "::{self:?}")
    }
}

impl parser::PseudoElement for Pseudo {
    fn accepts_state_pseudo_classes(&self) -> bool {
        *self == Self::Other
    }

    fn valid_after_slotted(&self) -> bool {
        true
    }
}

/// Parses a selector list. One that is `nested` in another rule may start with a combinator.
pub fn parse_selectors(text: &str, nested: bool) -> Option<Selectors> {
    let relative = if nested { ParseRelative::ForNesting } else { ParseRelative::No };
    Parser::new(text).parse_entirely(|input| Selectors::parse(&Css, input, relative)).ok()
}

type Parsed<T> = Result<T, ParseError<SelectorParseErrorKind>>;

fn unsupported() -> ParseError<SelectorParseErrorKind> {
    ParseError::custom(SelectorParseErrorKind::UnsupportedPseudoClassOrElement)
}

impl<'i> parser::Parser<'i> for Css {
    type Impl = Self;
    type Error = SelectorParseErrorKind;

    fn parse_slotted(&self) -> bool {
        true
    }

    fn parse_part(&self) -> bool {
        true
    }

    fn parse_nth_child_of(&self) -> bool {
        true
    }

    fn parse_is_and_where(&self) -> bool {
        true
    }

    fn parse_has(&self) -> bool {
        true
    }

    fn parse_parent_selector(&self) -> bool {
        true
    }

    fn parse_host(&self) -> bool {
        true
    }

    fn is_is_alias(&self, name: &str) -> bool {
        name == "-webkit-any"
    }

    fn parse_non_ts_pseudo_class(&self, name: &str) -> Parsed<State> {
        let name = STATES.split(' ').find(|known| known.eq_ignore_ascii_case(name)).ok_or_else(unsupported)?;
        Ok(State { name, argument: "".into() })
    }

    fn parse_non_ts_functional_pseudo_class(&self, name: &str, input: &mut Parser<'i>, _: bool) -> Parsed<State> {
        let argument = super::parser::remaining_text(input).trim_matches(['"', '\'']).into();
        Ok(State { argument, ..self.parse_non_ts_pseudo_class(name)? })
    }

    fn parse_pseudo_element(&self, name: &str) -> Parsed<Pseudo> {
        match name.to_ascii_lowercase().as_str() {
            "before" => Ok(Pseudo::Before),
            "after" => Ok(Pseudo::After),
            other if other.starts_with('-') && !other.starts_with("-webkit-") => Err(unsupported()),
            _ => Ok(Pseudo::Other),
        }
    }
}
