//! Tells whether a value serves only to find elements.

use rustc_hash::FxHashSet;

use super::Sources;
use super::evaluate::Evaluator;
use super::flow::{Flow, Holder, Key};
use super::members::constructor;
use super::playwright::{builds_locator, is_action, selector_arguments, starts_locator};
use super::tree::{Kind, Node};
use super::value::{Env, Scoped, Shape, Value};

/// What a value is used for at one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Locates,
    /// Also where it is passed to code that cannot be seen.
    Other,
}

/// Accepts some of the places at which values end.
pub type UseTest<'a> = &'a dyn Fn(&Holder, Purpose) -> bool;

pub fn locates(_: &Holder, purpose: Purpose) -> bool {
    purpose == Purpose::Locates
}

impl Sources {
    /// Whether a value is used at all, and only in ways that are `allowed`.
    pub(super) fn is_used_only(&self, value: &Node, allowed: UseTest) -> bool {
        let ends = Flow::new(self).ends(value);
        !ends.is_empty() && ends.iter().all(|(end, purpose)| allowed(end, *purpose))
    }
}

impl Flow<'_> {
    /// Each place at which a value is finally used, and what for.
    pub fn ends(&self, value: &Node) -> Vec<(Holder, Purpose)> {
        let (mut pending, mut seen, mut ends) = (vec![Holder::of(value)], FxHashSet::default(), Vec::new());
        while let Some(held) = pending.pop() {
            if seen.insert(held.clone()) {
                match self.moves(&held).map_or_else(|| self.used(&held), Ok) {
                    Ok(next) => pending.extend(next),
                    Err(purpose) => ends.push((held, purpose)),
                }
            }
        }
        ends
    }

    /// Where the use of a value takes it, or the purpose at which it ends.
    fn used(&self, held: &Holder) -> Result<Vec<Holder>, Purpose> {
        let parent = held.node.parent().ok_or(Purpose::Other)?;
        let is_arithmetic = parent.is(Kind::Other) && matches!(parent.word(), "-" | "*" | "/");
        if is_arithmetic || matches!(parent.kind(), Kind::Template | Kind::Plus) {
            return Ok(vec![held.at(&parent)]);
        }
        if parent.is(Kind::Member) && held.node.index() == 0 && held.path.is_empty() {
            let call = parent.called().ok_or(Purpose::Other)?;
            let makes_string = ["replace", "replaceAll", "trim", "toLowerCase", "toUpperCase", "concat"];
            return if makes_string.contains(&call.method()) { Ok(vec![held.at(&call)]) } else { Err(Purpose::Other) };
        }
        let (call, position) = held.node.passed_to().ok_or(Purpose::Other)?;
        let (callee, head) = (call.callee().ok_or(Purpose::Other)?, call.head());
        if callee.is_global("RegExp") || callee.is_global("String") {
            return Ok(vec![held.at(&call)]);
        }
        // A step's title, an assertion's message and a log line are no part of what the test checks.
        let is_message = callee.word() == "expect" && position == 1;
        if is_message || call.method() == "step" || head.is_global("console") {
            return Ok(Vec::new());
        }
        let functions = self.functions_called(&call);
        if !functions.is_empty() {
            let patterns = functions
                .iter()
                .map(|function| function.parameter(position).filter(|it| !it.is(Kind::Other))?.child(0));
            let patterns: Vec<Node> = patterns.collect::<Option<_>>().ok_or(Purpose::Other)?;
            return Ok(patterns.iter().flat_map(|pattern| self.bind(&held.at(pattern))).collect());
        }
        let is_locator_option = matches!(held.path.last(), Some(Key::Named(_)));
        if starts_locator(call.method())
            || (builds_locator(call.method()) && (call.method() != "filter" || is_locator_option))
            || selector_arguments(&call).contains(&held.node.wrapped())
        {
            return Err(Purpose::Locates);
        }
        Err(Purpose::Other)
    }

    /// The workspace's functions that a call is known to reach.
    pub fn functions_called(&self, call: &Node) -> Vec<Node> {
        let Some(callee) = call.callee() else { return Vec::new() };
        let evaluator = Evaluator::new(self.sources, vec![call.module.clone()]);
        let first_constructor =
            |class: &Scoped, skip| evaluator.lineage(class).iter().skip(skip).find_map(|it| constructor(&it.node));
        if callee.is(Kind::Super) {
            let class = call.ancestors().find(|outer| outer.is(Kind::Class)).map(|class| Env::default().scoped(&class));
            return class.iter().filter_map(|class| first_constructor(class, 1)).collect();
        }
        let values = self.evaluate(&callee);
        // Matched by name alone, `page.click` would reach every page object's `click`.
        let is_playwrights = is_action(call.method()) || builds_locator(call.method()) || call.method() == "goto";
        if is_playwrights && values.iter().any(|value| value.is_unknown()) {
            return Vec::new();
        }
        let function = |value: &Value| match &value.shape {
            Shape::Function(function, _) => Some(function.node.clone()),
            Shape::Class(class, _) => first_constructor(class, 0),
            _ => None,
        };
        values.iter().filter_map(function).collect()
    }
}
