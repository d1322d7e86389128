//! Lines up the calls in the source with the steps of the locator that ran.

use std::ops::Range;

use itertools::Itertools;

use super::arguments::{Actual, FIRST, actuals, spellings};
use super::evaluate::Evaluator;
use super::playwright::builds_locator;
use super::text::Text;
use super::tree::{Kind, Node};
use super::value::{Env, Scoped, Shape, Value};
use crate::locator::{Locator, Step, regex_from_source};

/// The most steps that one call is tried against.
pub const MAX_CALL_STEPS: usize = 8;
const MAX_READINGS: usize = 32;

/// One way to read the source as the locator.
#[derive(Clone, Default)]
pub struct Reading {
    pub calls: Vec<Call>,
    /// How many values had to be taken from the run, because the source does not tell them.
    pub assumed: usize,
}

impl Reading {
    /// How many leading steps no call accounts for.
    pub fn untraced(&self) -> usize {
        self.calls.first().map_or(0, |call| call.steps.start)
    }
}

#[derive(Clone)]
pub struct Call {
    pub node: Node,
    pub steps: Range<usize>,
    /// `None` where the arguments are not understood, so that the call has to stay as it is.
    pub slots: Option<Vec<Slot>>,
    /// How many of its steps come from `locator`'s options.
    pub filters: usize,
}

/// An argument or an option.
#[derive(Clone)]
pub struct Slot {
    pub key: String,
    /// As it is written in the call or its options.
    pub expression: Node,
    /// `None` for an option that had no effect.
    pub actual: Option<Actual>,
    pub origin: Origin,
    pub varies: bool,
}

#[derive(Clone)]
pub enum Origin {
    Text(Text),
    Literal(Node),
    Locator(Reading),
    Unknown,
}

impl Call {
    /// Whether this is `page.click(selector)` or its like.
    pub fn is_action(&self) -> bool {
        !builds_locator(self.node.method()) && self.node.method() != "all"
    }

    pub fn method(&self) -> &str {
        if self.is_action() { "locator" } else { self.node.method() }
    }

    pub fn slots(&self) -> &[Slot] {
        self.slots.as_deref().unwrap_or_default()
    }

    /// The call and the literals that feed it. Two readings with the same ones are one.
    pub fn origins(&self) -> Vec<Node> {
        let of_slot = |slot: &Slot| match &slot.origin {
            Origin::Text(text) => text.leaves().iter().map(|leaf| leaf.node.clone()).collect(),
            Origin::Literal(node) => vec![node.clone()],
            Origin::Locator(inner) => inner.calls.iter().flat_map(Call::origins).collect(),
            Origin::Unknown => Vec::new(),
        };
        [self.node.clone()].into_iter().chain(self.slots().iter().flat_map(of_slot)).collect()
    }
}

/// An argument with the values that it may have.
struct Written {
    key: String,
    expression: Node,
    values: Vec<Value>,
}

impl Evaluator<'_> {
    /// The ways in which `chain` makes the last of `steps`, or all of them.
    pub fn read_chain(&self, chain: &[Scoped], steps: &[Step]) -> Vec<Reading> {
        let Some((last, mut earlier)) = chain.split_last() else { return vec![Reading::default()] };
        let mut forms = self.written(last);
        // In `frameLocator(..).first()` the steps of two calls are interleaved.
        let chooses_frame =
            matches!(last.node.method(), "first" | "last" | "nth") && steps.last() == Some(&Step::EnterFrame);
        if let Some((_, before)) = earlier.split_last().filter(|_| chooses_frame) {
            (earlier, forms) = (before, vec![None]);
        }
        let mut readings = Vec::new();
        for start in (steps.len().saturating_sub(MAX_CALL_STEPS)..=steps.len()).rev() {
            let calls: Vec<_> = forms.iter().flat_map(|form| self.read_call(&last.node, form, steps, start)).collect();
            if calls.is_empty() {
                continue;
            }
            for (before, (call, assumed)) in self.read_chain(earlier, &steps[..start]).iter().cartesian_product(&calls)
            {
                let calls = before.calls.iter().chain([call]).cloned().collect();
                readings.push(Reading { calls, assumed: before.assumed + assumed });
            }
        }
        readings.sort_by_key(|reading| (reading.untraced(), reading.assumed));
        readings.truncate(MAX_READINGS);
        readings
    }

    /// The ways in which the `selector` argument of an action makes all of `steps`.
    pub fn read_selector(&self, action: &Node, selector: &Node, env: &Env, steps: &[Step]) -> Vec<Reading> {
        let form = Some(vec![Written {
            key: FIRST.into(),
            expression: selector.clone(),
            values: self.evaluate(selector, env),
        }]);
        let calls = self.read_call(action, &form, steps, 0);
        calls.into_iter().map(|(call, assumed)| Reading { calls: vec![call], assumed }).collect()
    }

    /// A call's arguments, once for each value of its options. `None` stands for options that are not known.
    fn written(&self, call: &Scoped) -> Vec<Option<Vec<Written>>> {
        let mut arguments = call.node.arguments().into_iter();
        let first = if call.node.method() == "filter" { None } else { arguments.next() };
        let written = |key: &str, expression: Node, values| Written { key: key.to_owned(), expression, values };
        let start = || first.iter().map(|it| written(FIRST, it.clone(), self.evaluate(it, &call.env))).collect_vec();
        let Some(options) = arguments.next() else { return vec![Some(start())] };
        let form = |options: Value| {
            let mut form = start();
            match &options.shape {
                Shape::Undefined => {}
                Shape::Collection(literal) => {
                    for property in literal.node.children() {
                        form.push(written(property.key()?, property.child(1)?, self.member(&options, property.key()?)));
                    }
                }
                _ => return None,
            }
            Some(form)
        };
        self.evaluate(&options, &call.env).into_iter().map(form).collect()
    }

    fn read_call(&self, node: &Node, form: &Option<Vec<Written>>, steps: &[Step], start: usize) -> Vec<(Call, usize)> {
        let blank = Call { node: node.clone(), steps: start..steps.len(), slots: None, filters: 0 };
        let steps = &steps[start..];
        let Some(form) = form else {
            let is_frame = steps.last() == Some(&Step::EnterFrame) && steps.len() == 3;
            let fits = is_frame || actuals(blank.method(), steps.len().saturating_sub(1), steps).is_some();
            return fits.then_some((blank, 2)).into_iter().collect();
        };
        let options = if blank.method() == "locator" { form.len().saturating_sub(1) } else { 0 };
        let mut calls = Vec::new();
        for filters in 0..=options {
            let Some(actuals) = actuals(blank.method(), filters, steps) else { continue };
            if !actuals.keys().all(|key| form.iter().any(|written| written.key == *key)) {
                continue;
            }
            let mut choices = vec![(Vec::new(), 0)];
            for written in form {
                let slots = self.read_slot(written, actuals.get(&written.key));
                let longer = choices.iter().cartesian_product(&slots).take(MAX_READINGS);
                choices = longer
                    .map(|((all, sum), (slot, assumed))| {
                        ([&all[..], std::slice::from_ref(slot)].concat(), sum + assumed)
                    })
                    .collect();
            }
            calls.extend(
                choices
                    .into_iter()
                    .map(|(slots, assumed)| (Call { slots: Some(slots), filters, ..blank.clone() }, assumed)),
            );
        }
        calls
    }

    fn read_slot(&self, written: &Written, actual: Option<&Actual>) -> Vec<(Slot, usize)> {
        let slot = |value: &Value| {
            let (origin, assumed) = self.origin(value, written, actual)?;
            let varies = value.varies || matches!(&origin, Origin::Text(text) if !text.parameters().is_empty());
            let (key, expression) = (written.key.clone(), written.expression.clone());
            Some((Slot { key, expression, actual: actual.cloned(), origin, varies }, assumed))
        };
        written.values.iter().filter_map(slot).collect()
    }

    fn origin(&self, value: &Value, written: &Written, actual: Option<&Actual>) -> Option<(Origin, usize)> {
        let text = || value.clone().into_text(&written.expression);
        let filled = |filled: Text| (Origin::Text(filled), text().open_holes());
        match (&value.shape, actual) {
            (Shape::Undefined, None) => Some((Origin::Unknown, 0)),
            // `exact` does nothing when it is false or beside a regular expression.
            (Shape::Literal(_), None) if written.key == "exact" => Some((Origin::Unknown, 0)),
            (Shape::Text(_) | Shape::Unknown, Some(Actual::String(actual))) => text().filled(actual).map(filled),
            (Shape::Text(_) | Shape::Unknown, Some(Actual::Selector(steps))) => {
                let text = text();
                let tried = text.known().map_or_else(|| spellings(steps), |known| vec![known]);
                let mut right = tried.iter().filter(|it| Locator::from_selector(it).is_ok_and(|it| it.steps == *steps));
                right.find_map(|spelling| text.filled(spelling)).map(filled)
            }
            (Shape::Literal(node), Some(Actual::Literal(actual))) => {
                let regex = node.is(Kind::Regex).then(|| regex_from_source(node.source()).ok()).flatten();
                let source = regex.map_or_else(|| node.word().to_owned(), |regex| regex.to_source('\''));
                (source == *actual).then(|| (Origin::Literal(node.clone()), 0))
            }
            (Shape::Chain(chain), Some(Actual::Locator(inner))) => {
                let whole = self.read_chain(chain, &inner.steps).into_iter().find(|reading| reading.untraced() == 0);
                Some(whole.map_or((Origin::Unknown, 2), |reading| (Origin::Locator(reading.clone()), reading.assumed)))
            }
            (Shape::Unknown, _) => Some((Origin::Unknown, 1)),
            _ => None,
        }
    }
}
