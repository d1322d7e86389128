//! Writes a new string so that what was a variable stays one.

use std::ops::Range;

use itertools::Itertools;

use super::parse::is_json;
use super::purpose::UseTest;
use super::text::{Form, Text};
use super::tree::{Kind, Node};
use super::{Sources, Unresolved};
use crate::locator::string_literal;
use crate::model::Edit;

/// An expression in the old source that can stand for its value in the new.
#[derive(Clone)]
pub struct Carrier {
    pub expression: Node,
    pub value: String,
    /// Whether the value varies, so that writing it out would break other callers.
    pub is_required: bool,
    /// The text around it in the old string.
    before: String,
    after: String,
}

impl Carrier {
    pub fn whole(expression: &Node, value: String, is_required: bool) -> Self {
        Self { expression: expression.clone(), value, is_required, before: String::new(), after: String::new() }
    }

    pub fn lost(&self) -> Unresolved {
        Unresolved::LosesParameter { location: self.expression.location(), value: self.value.clone() }
    }

    /// Where its value stands in `text` as a word of its own, or between the same letters as before.
    fn places(&self, text: &str) -> Vec<Range<usize>> {
        if self.value.is_empty() {
            // An empty value can only keep its place at an end.
            let at = if self.before.is_empty() { Some(0) } else { self.after.is_empty().then_some(text.len()) };
            return at.map(|at| at..at).into_iter().collect();
        }
        let joins = |letter: char| letter.is_ascii_alphanumeric() || (!self.is_required && "-_".contains(letter));
        let is_edge = |inner: Option<char>, outer: Option<char>, old: Option<char>| {
            outer == old || !inner.is_some_and(joins) || !outer.is_some_and(joins)
        };
        let found = text.match_indices(&self.value).map(|(at, value)| at..at + value.len()).filter(|place| {
            is_edge(self.value.chars().next(), text[..place.start].chars().last(), self.before.chars().last())
                && is_edge(self.value.chars().last(), text[place.end..].chars().next(), self.after.chars().next())
        });
        let familiar = |place: &Range<usize>| {
            let before = text[..place.start].bytes().rev().zip(self.before.bytes().rev());
            let after = text[place.end..].bytes().zip(self.after.bytes());
            before.take_while(|(new, old)| new == old).count() + after.take_while(|(new, old)| new == old).count()
        };
        found.sorted_by_key(|place| std::cmp::Reverse(familiar(place))).collect()
    }

    /// A short value, or one that the old string also spelled out, turns up by coincidence.
    fn is_distinctive(&self) -> bool {
        self.value.len() > 3 && !self.before.contains(&self.value) && !self.after.contains(&self.value)
    }
}

/// The expressions that make `text`, as they are written at `expression`.
pub fn carriers(expression: &Node, text: &Text) -> Vec<Carrier> {
    let is_literal = |node: &Node| matches!(node.bare().kind(), Kind::String | Kind::Fragment);
    match &text.form {
        _ if is_literal(expression) => Vec::new(),
        Form::Joined(parts) if expression.bare() == text.node => {
            let spell = |parts: &[(Node, Text)]| parts.iter().map(|(_, part)| part.value()).join("");
            let carrier = |(index, (written, part)): (usize, &(Node, Text))| Carrier {
                before: spell(&parts[..index]),
                after: spell(&parts[index + 1..]),
                ..Carrier::whole(written, part.value(), !part.parameters().is_empty())
            };
            parts.iter().enumerate().filter(|(_, (written, _))| !is_literal(written)).map(carrier).collect()
        }
        _ => vec![Carrier::whole(expression, text.value(), !text.parameters().is_empty())],
    }
}

/// How a string with variables in it is spelled.
#[derive(Clone, Copy)]
pub enum Style {
    Template,
    Concatenation,
}

/// Source for `value`, and which of the carriers are in it.
pub fn compose(value: &str, carriers: &[Carrier], quote: char, style: Style) -> (String, Vec<Node>) {
    let mut placed: Vec<(Range<usize>, &Carrier)> = Vec::new();
    let longest_first = carriers.iter().sorted_by_key(|it| (!it.is_required, std::cmp::Reverse(it.value.len())));
    for is_repeat in [false, true] {
        for carrier in longest_first.clone().filter(|carrier| !is_repeat || carrier.is_distinctive()) {
            for place in carrier.places(value) {
                if placed.iter().all(|(taken, _)| taken.end <= place.start || place.end <= taken.start) {
                    placed.push((place, carrier));
                    if !is_repeat {
                        break;
                    }
                }
            }
        }
    }
    placed.sort_by_key(|(place, _)| (place.start, place.end));
    let used = placed.iter().map(|(_, carrier)| carrier.expression.clone()).collect();
    let (mut pieces, mut done) = (Vec::new(), 0);
    let literal = |text: &str| match style {
        Style::Template => {
            string_literal(text, '`').strip_prefix('`').and_then(|it| it.strip_suffix('`')).map(str::to_owned)
        }
        Style::Concatenation => (!text.is_empty()).then(|| string_literal(text, quote)),
    };
    for (place, carrier) in &placed {
        pieces.extend(literal(&value[done..place.start]));
        pieces.push(match style {
            Style::Template => format!("${{{}}}", carrier.expression.source()),
            Style::Concatenation => carrier.expression.source().to_owned(),
        });
        done = place.end;
    }
    pieces.extend(literal(&value[done..]));
    // A hole in a template may hold a number, which only the template makes a string.
    let may_be_number =
        |carrier: &Carrier| carrier.value.parse::<f64>().is_ok() && carrier.before.len() + carrier.after.len() > 0;
    let source = match (&placed[..], style) {
        ([], _) => string_literal(value, quote),
        ([(_, only)], _) if only.value == value && may_be_number(only) => {
            format!("`${{{}}}`", only.expression.source())
        }
        ([(_, only)], _) if only.value == value => only.expression.source().to_owned(),
        (_, Style::Template) => format!("`{}`", pieces.concat()),
        (_, Style::Concatenation) => pieces.join(" + "),
    };
    (source, used)
}

/// The first carrier that had to be used and was not.
pub fn require_used(carriers: &[Carrier], used: &[Node]) -> Result<(), Unresolved> {
    let is_used = |carrier: &Carrier| used.iter().any(|node| node.source() == carrier.expression.source());
    carriers.iter().find(|carrier| carrier.is_required && !is_used(carrier)).map_or(Ok(()), |lost| Err(lost.lost()))
}

/// The quote of the last string in `node`, or else of most of those in its file.
pub fn quote_near(node: &Node) -> char {
    let quote = |string: Node| string.source().chars().next();
    let own = node.subtree().filter(|inner| inner.is(Kind::String)).filter_map(quote).last();
    own.unwrap_or_else(|| {
        let counts = node.module.all(Kind::String).filter_map(quote).counts();
        if counts.get(&'"') > counts.get(&'\'') { '"' } else { '\'' }
    })
}

/// Replaces an expression, spelling out a shorthand property such as `{ name }`.
pub fn replace_expression(expression: &Node, source: &str) -> Edit {
    let shorthand = expression.parent_if(Kind::Property).filter(|property| property.span() == expression.span());
    expression.replaced_by(shorthand.map_or_else(|| source.to_owned(), |key| format!("{}: {source}", key.source())))
}

impl Sources {
    /// Makes the argument `expression`, whose value is `text`, evaluate to `new`. Its definition changes only if
    /// all uses of that are `allowed`.
    pub(super) fn rewrite_string(
        &self,
        expression: &Node,
        text: &Text,
        new: &str,
        allowed: UseTest,
    ) -> Result<Vec<Edit>, Unresolved> {
        match self.rewrite_origin(expression, text, new, allowed) {
            Err(Unresolved::Shared(place)) => {
                write_at(expression, text, new).map(|edit| vec![edit]).map_err(|_| Unresolved::Shared(place))
            }
            Err(Unresolved::LosesParameter { .. }) => write_at(expression, text, new).map(|edit| vec![edit]),
            done => done,
        }
    }

    /// Changes `text` where it is defined.
    fn rewrite_origin(
        &self,
        argument: &Node,
        text: &Text,
        new: &str,
        allowed: UseTest,
    ) -> Result<Vec<Edit>, Unresolved> {
        if text.value() == new {
            return Ok(Vec::new());
        }
        let own = carriers(&text.node, text);
        let parts = match &text.form {
            Form::Hole(_) => return Err(Carrier::whole(&text.node, text.value(), true).lost()),
            Form::Joined(parts) => &parts[..],
            Form::Literal(_) => &[],
        };
        // Where all that changed is one variable's value, that value is what has to change.
        for carrier in own.iter().filter(|carrier| carrier.places(new).is_empty()) {
            let inside = new.strip_prefix(&carrier.before).and_then(|rest| rest.strip_suffix(&carrier.after));
            let part = parts.iter().find(|(written, _)| *written == carrier.expression);
            if let Some(((_, part), inside)) = part.zip(inside.filter(|inside| !inside.is_empty())) {
                match self.rewrite_origin(argument, part, inside, allowed) {
                    Err(_) if !carrier.is_required => {}
                    done => return done,
                }
            }
        }
        self.require_own(argument, &text.node, allowed)?;
        Ok(vec![write_at(&text.node, text, new)?])
    }

    /// Checks that changing `origin` reaches only uses that are `allowed`.
    pub(super) fn require_own(&self, argument: &Node, origin: &Node, allowed: UseTest) -> Result<(), Unresolved> {
        match argument.bare() == *origin || self.is_used_only(origin, allowed) {
            true => Ok(()),
            false => Err(Unresolved::Shared(origin.location())),
        }
    }
}

fn write_at(expression: &Node, text: &Text, new: &str) -> Result<Edit, Unresolved> {
    if is_json(&expression.module.file) {
        return Ok(expression.replaced_by(serde_json::Value::from(new).to_string()));
    }
    let carriers = carriers(expression, text);
    let style = if expression.is(Kind::Plus) { Style::Concatenation } else { Style::Template };
    let quote = if expression.is(Kind::Template) { '`' } else { quote_near(expression) };
    let (source, used) = compose(new, &carriers, quote, style);
    require_used(&carriers, &used)?;
    Ok(replace_expression(expression, &source))
}
