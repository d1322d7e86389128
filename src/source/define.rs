//! Finds where the locator of a failing call is defined.

use std::ops::Range;

use itertools::Itertools;

use super::align::{Call, Origin, Reading, Slot};
use super::arguments::Actual;
use super::evaluate::Evaluator;
use super::frames::calls_at;
use super::playwright::{builds_locator, expectation, selector_arguments, starts_locator};
use super::tree::{Kind, Node};
use super::value::{Env, Shape, Value};
use super::{Sources, Unresolved};
use crate::locator::{Locator, Step};
use crate::model::Location;

/// A locator, with the source that makes each of its steps.
#[derive(Clone)]
pub struct Definition {
    pub(super) sources: Sources,
    pub(super) locator: Locator,
    /// They make the last steps. Any before them could not be traced, for the reason in `untraced`.
    pub(super) calls: Vec<Call>,
    pub(super) untraced: Unresolved,
    links: Vec<Link>,
}

/// A stretch of a chain that is written in one place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub steps: Range<usize>,
    pub location: Location,
    /// The run-time values that come from parameters, loops or template holes.
    pub parameters: Vec<String>,
}

impl Definition {
    /// In order. Together they cover every step.
    pub fn links(&self) -> &[Link] {
        &self.links
    }

    pub(super) fn new(sources: &Sources, locator: &Locator, calls: Vec<Call>, untraced: Unresolved) -> Self {
        let mut links = Vec::new();
        if let Some(first) = calls.first().filter(|first| first.steps.start > 0) {
            links.push(Link { steps: 0..first.steps.start, location: first.node.location(), parameters: Vec::new() });
        }
        for run in calls.chunk_by(is_chained) {
            let steps = run[0].steps.start..run[run.len() - 1].steps.end;
            links.push(Link {
                steps,
                location: place(&run[0]),
                parameters: run.iter().flat_map(parameters).unique().collect(),
            });
        }
        Self { sources: sources.clone(), locator: locator.clone(), calls, untraced, links }
    }
}

/// Whether `next` is written right after `call`.
pub(super) fn is_chained(call: &Call, next: &Call) -> bool {
    next.node.receiver().is_some_and(|receiver| receiver.bare() == call.node)
}

pub(super) fn place(call: &Call) -> Location {
    call.node.callee_name().unwrap_or_else(|| call.node.clone()).location()
}

fn parameters(call: &Call) -> Vec<String> {
    let of_slot = |slot: &Slot| match (&slot.origin, &slot.actual) {
        (Origin::Text(text), _) => text.parameters(),
        (Origin::Locator(inner), _) => inner.calls.iter().flat_map(parameters).collect(),
        (_, Some(Actual::Literal(source))) if slot.varies && slot.key != "exact" => vec![source.clone()],
        _ => Vec::new(),
    };
    call.slots().iter().flat_map(of_slot).collect()
}

impl Sources {
    /// Traces `locator`, the value at run time, from the failing call at the top of `stack` back to its source.
    pub fn define(&self, stack: &[Location], locator: &Locator) -> Result<Definition, Unresolved> {
        let (site, callers, evaluator) = self.failing_site(stack)?;
        let module = self.module(&site.file)?;
        let (callers, mut is_open) = (self.calls_of(callers), false);
        let mut readings = Vec::new();
        for calls in calls_at(&module, site) {
            for call in &calls {
                let (found, has_unknown) = evaluator.read_site(call, &evaluator.env_at(call, &callers), &locator.steps);
                readings.extend(found);
                is_open |= has_unknown;
            }
            if !readings.is_empty() {
                break;
            }
        }
        if readings.is_empty() && is_open {
            readings = evaluator.search(&locator.steps);
        }
        let (mut calls, mut untraced) = agreed(readings, site);
        let missing = calls.first().ok_or_else(|| untraced.clone())?.steps.start;
        if missing > 0 && matches!(untraced, Unresolved::Untraced(_)) {
            let (earlier, reason) = agreed(evaluator.search(&locator.steps[..missing]), site);
            (calls, untraced) = ([earlier, calls].concat(), reason);
        }
        Ok(Definition::new(self, locator, calls, untraced))
    }
}

/// The last calls, as far back as the best readings agree, and why no earlier ones are known.
fn agreed(readings: Vec<Reading>, site: &Location) -> (Vec<Call>, Unresolved) {
    let best = readings.into_iter().min_set_by_key(|reading| (reading.untraced(), reading.assumed));
    let mut calls = Vec::new();
    loop {
        let at_depth = best.iter().filter_map(|reading| reading.calls.iter().nth_back(calls.len()));
        let rivals = at_depth.unique_by(|call| (call.origins(), call.steps.clone())).collect_vec();
        let reason = match rivals[..] {
            [only] => {
                calls.insert(0, only.clone());
                continue;
            }
            [] => Unresolved::Untraced(site.clone()),
            _ => {
                let origins = rivals.iter().map(|call| call.origins()).collect_vec();
                let own = |nodes: &Vec<Node>| {
                    nodes.iter().find(|node| !origins.iter().all(|it| it.contains(node))).map(Node::location)
                };
                let places = origins.iter().filter_map(own).sorted().dedup().collect_vec();
                if places.is_empty() { Unresolved::Untraced(site.clone()) } else { Unresolved::Ambiguous(places) }
            }
        };
        return (calls, reason);
    }
}

impl Evaluator<'_> {
    /// The readings of a call's locator, and whether that could also be something unknown.
    fn read_site(&self, call: &Node, env: &Env, steps: &[Step]) -> (Vec<Reading>, bool) {
        let subjects = match expectation(call) {
            Some(expect) => expect.child(1).into_iter().collect(),
            None if call.callee().is_some_and(|callee| callee.word() == "expect") => {
                call.child(1).into_iter().collect()
            }
            None if builds_locator(call.method()) => Vec::new(),
            None => {
                call.receiver().into_iter().chain(call.child(1).filter(|_| call.method() == "dragTo")).collect_vec()
            }
        };
        let values = self.evaluate_all(subjects, env);
        let mut readings = self.read_values(&values, steps);
        let is_open = values.iter().any(Value::is_unknown);
        if is_open {
            readings.extend(selector_arguments(call).iter().flat_map(|it| self.read_selector(call, it, env, steps)));
        }
        (readings, is_open)
    }

    fn read_values(&self, values: &[Value], steps: &[Step]) -> Vec<Reading> {
        let read = |value: &Value| match &value.shape {
            Shape::Chain(chain) => self.read_chain(chain, steps),
            _ => Vec::new(),
        };
        values.iter().flat_map(read).collect()
    }

    /// The importable expressions that make exactly `steps` and hand the locator on instead of using it.
    fn search(&self, steps: &[Step]) -> Vec<Reading> {
        let is_handed_on = |call: &Node| {
            let is_asserted = call.passed_to().is_some_and(|(taker, _)| taker.head().word() == "expect");
            call.wrapped().parent_if(Kind::Member).is_none() && !is_asserted
        };
        let calls = self.importable().iter().flat_map(|module| module.all(Kind::Call));
        let chains = calls.filter(|call| builds_locator(call.method()) && is_handed_on(call));
        let mut readings = self.read_values(&self.evaluate_all(chains, &Env::default()), steps);
        // `getByText(anything)` fits by luck; some of the text has to be written there.
        let has_own_text = |call: &Call| {
            let is_written = |node: &Node| {
                matches!(node.kind(), Kind::String | Kind::Fragment | Kind::Regex) && !node.word().is_empty()
            };
            starts_locator(call.method()) && call.origins().iter().any(is_written)
        };
        readings.retain(|reading| reading.untraced() == 0 && reading.calls.iter().any(has_own_text));
        // Here a template is as likely as a literal.
        readings.iter_mut().for_each(|reading| reading.assumed = 0);
        readings
    }
}
