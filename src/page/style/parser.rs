//! Turns CSS text into a [`Stylesheet`], skipping what is invalid as a browser does.

use std::hash::Hash;
use std::sync::Arc;

use cssparser::{
    AtRuleParser, CowRcStr, DeclarationParser, ParseError, Parser, ParserState, QualifiedRuleParser,
    RuleBodyItemParser, RuleBodyParser, StyleSheetParser, Token,
};
use rustc_hash::FxHashMap;

use super::conditions::is_supported;
use super::selector::{Selectors, parse_selectors};
use super::sheet::{Declaration, Import, Rule, Signature, Stylesheet};

/// A nested rule repeats its parents' selectors, so their number multiplies with each level.
const MAX_NESTED_SELECTOR_BYTES: usize = 1 << 16;

/// Matching recurses on each part of a selector.
const MAX_SELECTOR_PARTS: usize = 256;
const MAX_LAYER_NAME: usize = 200;

/// Nesting and long selector lists let a few bytes make any number of rules. Past this weight, and this much more for
/// each byte of text, a sheet's further rules are left out. Real sheets weigh a fraction of it.
const BASE_ALLOWANCE: usize = 16 << 20;
const ALLOWANCE_PER_BYTE: usize = 16;
/// The weights of a sheet's tables, of a byte of selector once parsed, and of a rule's place in the index for one
/// declaration.
const SHEET_WEIGHT: usize = 3 << 10;
const SELECTOR_BYTE_WEIGHT: usize = 8;
const INDEX_WEIGHT: usize = 32;

type Parsed<T> = Result<T, ParseError<()>>;

impl Stylesheet {
    pub(super) fn parse(css: &str) -> Self {
        let mut sheet = Self::default();
        sheet.weight = SHEET_WEIGHT + css.len();
        let allowance = BASE_ALLOWANCE + ALLOWANCE_PER_BYTE * css.len();
        let mut block = Block { sheet: &mut sheet, allowance, place: Place::default(), declarations: Vec::new() };
        StyleSheetParser::new(&mut Parser::new(css.trim_start_matches('\u{feff}')), &mut block).for_each(drop);
        sheet
    }

    fn layer(&mut self, parent: Option<usize>, name: &str) -> usize {
        let name = if name.is_empty() { format!(" {}", self.layers.len()) } else { name.to_owned() };
        let name = parent.map_or(name.clone(), |parent| format!("{}.{name}", self.layers[parent]));
        position_or_push(&mut self.layers, &mut self.layer_positions, format!("{name:.MAX_LAYER_NAME$}"))
    }
}

fn position_or_push<T: Clone + Eq + Hash>(items: &mut Vec<T>, positions: &mut FxHashMap<T, usize>, item: T) -> usize {
    *positions.entry(item).or_insert_with_key(|item| {
        items.push(item.clone());
        items.len() - 1
    })
}

/// The declarations of a `style` attribute.
pub(super) fn parse_declarations(css: &str) -> Vec<Declaration> {
    let place = Place { selectors: vec![""], ..Place::default() };
    let mut block = Block { sheet: &mut Stylesheet::default(), allowance: 0, place, declarations: Vec::new() };
    RuleBodyParser::new(&mut Parser::new(css), &mut block).for_each(drop);
    block.declarations
}

/// Takes all that is left of the input, as written.
pub(super) fn remaining_text<'i>(input: &mut Parser<'i>) -> &'i str {
    let start = input.position();
    while input.next().is_ok() {}
    input.slice_from(start).trim()
}

/// What a block lies inside.
#[derive(Clone, Default)]
struct Place<'i> {
    /// Outermost first. They are parsed only if the block declares something of interest.
    selectors: Vec<&'i str>,
    layer: Option<usize>,
    media: Option<usize>,
}

impl Place<'_> {
    /// Adds to `weight` what parsing them costs.
    fn parse_selectors(&self, weight: &mut usize) -> Option<Selectors> {
        let (outermost, nested) = self.selectors.split_first()?;
        let mut bytes = outermost.len();
        *weight += bytes * SELECTOR_BYTE_WEIGHT;
        nested.iter().try_fold(parse_selectors(outermost, false)?, |parent, text| {
            bytes = text.len() + bytes * (1 + text.matches([',', '&']).count());
            *weight += text.len() * SELECTOR_BYTE_WEIGHT + bytes.min(MAX_NESTED_SELECTOR_BYTES);
            let own = parse_selectors(text, true).filter(|_| bytes <= MAX_NESTED_SELECTOR_BYTES)?;
            Some(own.replace_parent_selector(&parent))
        })
    }
}

struct Block<'s, 'i> {
    sheet: &'s mut Stylesheet,
    /// The most that the sheet may weigh.
    allowance: usize,
    place: Place<'i>,
    declarations: Vec<Declaration>,
}

impl<'i> Block<'_, 'i> {
    fn parse_inner(&mut self, place: Place<'i>, input: &mut Parser<'i>) -> Parsed<()> {
        self.flush();
        let mut inner = Block { sheet: self.sheet, allowance: self.allowance, place, declarations: Vec::new() };
        RuleBodyParser::new(input, &mut inner).for_each(drop);
        inner.flush();
        Ok(())
    }

    /// Makes rules of the declarations so far, which come before any nested rule that follows.
    fn flush(&mut self) {
        if self.declarations.is_empty() || self.sheet.weight > self.allowance {
            return self.declarations.clear();
        }
        let declarations: Arc<[Declaration]> = std::mem::take(&mut self.declarations).into();
        let Some(selectors) = self.place.parse_selectors(&mut self.sheet.weight) else { return };
        self.sheet.weight += size_of_val(&*declarations);
        let Place { layer, media, .. } = self.place;
        for selector in selectors.slice().iter().filter(|selector| selector.len() <= MAX_SELECTOR_PARTS).cloned() {
            self.sheet.weight += size_of::<Rule>() + declarations.len() * INDEX_WEIGHT;
            if self.sheet.weight > self.allowance {
                return;
            }
            let declarations = declarations.clone();
            self.sheet.add_rule(Rule { selector, declarations, layer, media, ancestors: Signature::default() });
        }
    }

    fn import(&mut self, prelude: &str) -> Parsed<()> {
        let input = &mut Parser::new(prelude);
        let address = input.expect_url_or_string()?.to_string();
        let mut argument = |name: &str| {
            let call = |input: &mut Parser| -> Parsed<String> {
                match input.next()?.clone() {
                    Token::Ident(word) if word.eq_ignore_ascii_case(name) => Ok(String::new()),
                    Token::Function(word) if word.eq_ignore_ascii_case(name) => {
                        input.parse_nested_block(|input| Ok(remaining_text(input).to_owned()))
                    }
                    _ => Err(ParseError::unexpected_token()),
                }
            };
            input.try_parse(call).ok()
        };
        let layer = argument("layer").map(|name| self.sheet.layer(None, &name));
        if argument("supports").is_none_or(|condition| is_supported(&format!("({condition})"))) {
            let layer = layer.map(|layer| self.sheet.layers[layer].clone());
            self.sheet.imports.push(Import { address, layer, media: remaining_text(input).to_owned() });
        }
        Ok(())
    }
}

impl<'i> DeclarationParser<'i> for Block<'_, 'i> {
    type Declaration = ();
    type Error = ();

    fn parse_value(&mut self, name: CowRcStr<'i>, input: &mut Parser<'i>, _: &ParserState) -> Parsed<()> {
        let (start, is_custom) = (input.position(), name.starts_with("--"));
        while let Ok(token) = input.next() {
            // This was the start of a nested rule, such as `a:hover {`.
            if matches!(token, Token::CurlyBracketBlock) && !is_custom {
                return Err(ParseError::unexpected_token());
            }
        }
        let lowered =
            name.bytes().any(|byte| byte.is_ascii_uppercase() && !is_custom).then(|| name.to_ascii_lowercase());
        let property = lowered.as_deref().unwrap_or(&name);
        if Declaration::topic(property).is_some() {
            let written = input.slice_from(start);
            let important = written.rsplit_once('!').filter(|(_, flag)| flag.trim().eq_ignore_ascii_case("important"));
            let value = important.map_or(written, |(value, _)| value).trim().into();
            self.declarations.push(Declaration { property: property.into(), value, is_important: important.is_some() });
        }
        Ok(())
    }
}

impl<'i> QualifiedRuleParser<'i> for Block<'_, 'i> {
    type Prelude = &'i str;
    type QualifiedRule = ();
    type Error = ();

    fn parse_prelude(&mut self, input: &mut Parser<'i>) -> Parsed<&'i str> {
        Ok(remaining_text(input))
    }

    fn parse_block(&mut self, selectors: &'i str, _: &ParserState, input: &mut Parser<'i>) -> Parsed<()> {
        let mut place = self.place.clone();
        place.selectors.push(selectors);
        self.parse_inner(place, input)
    }
}

impl<'i> AtRuleParser<'i> for Block<'_, 'i> {
    type Prelude = (String, &'i str);
    type AtRule = ();
    type Error = ();

    fn parse_prelude(&mut self, name: CowRcStr<'i>, input: &mut Parser<'i>) -> Parsed<Self::Prelude> {
        Ok((name.to_ascii_lowercase(), remaining_text(input)))
    }

    fn rule_without_block(&mut self, (name, prelude): Self::Prelude, _: &ParserState) -> Result<(), ()> {
        match name.as_str() {
            "import" if self.sheet.rules.is_empty() => self.import(prelude).map_err(drop)?,
            "layer" => prelude.split(',').for_each(|name| _ = self.sheet.layer(self.place.layer, name.trim())),
            _ => {}
        }
        Ok(())
    }

    fn parse_block(&mut self, (name, prelude): Self::Prelude, _: &ParserState, input: &mut Parser<'i>) -> Parsed<()> {
        let mut place = self.place.clone();
        let mut media = |queries: &str| {
            Some(position_or_push(
                &mut self.sheet.media,
                &mut self.sheet.media_positions,
                (queries.into(), self.place.media),
            ))
        };
        match name.as_str() {
            "media" => place.media = media(prelude),
            // Without layout, the viewport is the best guess at a container's size.
            "container" => place.media = media(prelude.trim_start_matches(|letter| letter != '(')),
            "layer" => place.layer = Some(self.sheet.layer(place.layer, prelude)),
            "supports" if is_supported(prelude) => {}
            "scope" => {
                let start = prelude.split(" to ").next().unwrap_or_default().trim();
                place.selectors.extend(start.strip_prefix('(').and_then(|start| start.strip_suffix(')')));
            }
            _ => return Err(ParseError::unexpected_token()),
        }
        self.parse_inner(place, input)
    }
}

impl<'i> RuleBodyItemParser<'i, (), ()> for Block<'_, 'i> {
    fn parse_declarations(&self) -> bool {
        !self.place.selectors.is_empty()
    }

    fn parse_qualified(&self) -> bool {
        true
    }
}
