//! Works out what an expression may evaluate to, without running anything.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;

use itertools::Itertools;

use super::Sources;
use super::playwright::{builds_locator, starts_locator};
use super::text::{Form, Text};
use super::tree::{Kind, Module, Node};
use super::value::{Env, Scoped, Shape, Value, varying};

/// Bounds that end recursion in the source. Past them a value is unknown.
const MAX_DEPTH: u32 = 48;
const MAX_STEPS: u32 = 20_000;
const MAX_VALUES: usize = 256;

pub struct Evaluator<'a> {
    pub sources: &'a Sources,
    /// The files of the failing call's stack.
    origins: Vec<Arc<Module>>,
    importable: OnceCell<Vec<Arc<Module>>>,
    depth: Cell<u32>,
    steps: Cell<u32>,
}

impl<'a> Evaluator<'a> {
    pub fn new(sources: &'a Sources, origins: Vec<Arc<Module>>) -> Self {
        Self { sources, origins, importable: OnceCell::new(), depth: Cell::new(0), steps: Cell::new(0) }
    }

    pub fn importable(&self) -> &[Arc<Module>] {
        self.importable.get_or_init(|| self.sources.importable(self.origins.iter().cloned()))
    }

    /// Runs one level of a search that could go round in circles.
    pub fn bounded(&self, search: impl FnOnce() -> Vec<Value>) -> Vec<Value> {
        let depth = self.depth.get();
        self.steps.set(if depth == 0 { 0 } else { self.steps.get() + 1 });
        if depth >= MAX_DEPTH || self.steps.get() >= MAX_STEPS {
            return Value::unknown();
        }
        self.depth.set(depth + 1);
        let values = search();
        self.depth.set(depth);
        values
    }

    /// Every value that `node` may have; never none.
    pub fn evaluate(&self, node: &Node, env: &Env) -> Vec<Value> {
        let mut values = self.bounded(|| self.values_of(&node.bare(), env));
        let mut has_unknown = false;
        values.retain(|value| !value.is_unknown() || !std::mem::replace(&mut has_unknown, true));
        match values.len() {
            1 => values,
            2..=MAX_VALUES => varying(values),
            _ => Value::unknown(),
        }
    }

    pub fn evaluate_all(&self, nodes: impl IntoIterator<Item = Node>, env: &Env) -> Vec<Value> {
        nodes.into_iter().flat_map(|node| self.evaluate(&node, env)).collect()
    }

    fn values_of(&self, node: &Node, env: &Env) -> Vec<Value> {
        let shape = match node.kind() {
            Kind::String | Kind::Fragment => {
                Shape::Text(Text { node: node.clone(), form: Form::Literal(node.word().to_owned()), varies: false })
            }
            Kind::Number | Kind::Boolean | Kind::Regex => Shape::Literal(node.clone()),
            Kind::Null => Shape::Undefined,
            Kind::Reference if node.is_global("undefined") => Shape::Undefined,
            Kind::Object | Kind::Array => Shape::Collection(env.scoped(node)),
            Kind::Function | Kind::Arrow => Shape::Function(env.scoped(node), None),
            Kind::Class => Shape::Class(env.scoped(node), None),
            Kind::Require => return self.required(node),
            Kind::Reference => return self.reference(node, env),
            Kind::This => return self.this(node, env),
            Kind::Template | Kind::Plus => return self.joined(node, env),
            Kind::Member => return self.access(node, env),
            Kind::Call | Kind::New => return self.call(node, env),
            Kind::Logical => return self.evaluate_all(node.children(), env),
            Kind::Conditional | Kind::Assignment => return self.evaluate_all(node.children().skip(1), env),
            _ => return Value::unknown(),
        };
        vec![shape.into()]
    }

    fn joined(&self, node: &Node, env: &Env) -> Vec<Value> {
        let mut choices: Vec<Vec<(Node, Text)>> = operands(node)
            .into_iter()
            .map(|part| self.evaluate(&part, env).into_iter().map(|it| (part.clone(), it.into_text(&part))).collect())
            .collect();
        let is_string = |(_, text): &(Node, Text)| !matches!(text.form, Form::Hole(_));
        if !choices.iter().flatten().any(is_string) {
            return Value::unknown();
        }
        if choices.iter().fold(1, |count: usize, choice| count.saturating_mul(choice.len())) > MAX_VALUES {
            for choice in choices.iter_mut().filter(|choice| choice.len() > 1) {
                *choice = vec![(choice[0].0.clone(), Text::hole(&choice[0].0, None))];
            }
        }
        let text = |parts| Shape::Text(Text { node: node.clone(), form: Form::Joined(parts), varies: false }).into();
        choices.into_iter().multi_cartesian_product().map(text).collect()
    }

    fn call(&self, call: &Node, env: &Env) -> Vec<Value> {
        let (Some(callee), method) = (call.callee(), call.method()) else { return Value::unknown() };
        let is_identity = callee.is_global("String") || callee.source() == "Object.freeze";
        if is_identity {
            return self.evaluate_all(call.child(1), env);
        }
        let Some(receiver) = call.receiver().filter(|it| !method.is_empty() && !it.is(Kind::Super)) else {
            return self.apply(self.evaluate(&callee, env), call, env);
        };
        let on = |object: Value| match object.shape {
            Shape::Chain(calls) if builds_locator(method) => vec![extended(calls, env.scoped(call))],
            Shape::Chain(calls) if method == "describe" => vec![Shape::Chain(calls).into()],
            // Its elements are `nth(index)`.
            Shape::Chain(calls) if method == "all" => vec![extended(calls, env.scoped(call))],
            Shape::Unknown if starts_locator(method) => vec![extended(Vec::new(), env.scoped(call))],
            Shape::Unknown if builds_locator(method) => {
                [vec![extended(Vec::new(), env.scoped(call))], Value::unknown()].concat()
            }
            Shape::Collection(ref list) if list.node.is(Kind::Array) => match method {
                "filter" | "slice" | "sort" | "reverse" => vec![object],
                "find" | "at" => self.elements(&object),
                _ => Value::unknown(),
            },
            _ => self.apply(self.member(&object, method), call, env),
        };
        self.evaluate(&receiver, env).into_iter().flat_map(on).collect()
    }

    fn apply(&self, callees: Vec<Value>, call: &Node, env: &Env) -> Vec<Value> {
        let results = |callee: Value| match callee.shape {
            Shape::Function(function, this) if call.is(Kind::Call) => {
                let inside = function.env.enter(&function.node, Some(env.arguments_of(call)), this);
                self.evaluate_all(function.node.results(), &inside)
            }
            Shape::Class(class, _) => vec![Shape::Class(class, Some(env.arguments_of(call))).into()],
            _ => Value::unknown(),
        };
        callees.into_iter().flat_map(results).collect()
    }
}

fn extended(mut calls: Vec<Scoped>, call: Scoped) -> Value {
    calls.push(call);
    Shape::Chain(calls).into()
}

/// The parts of a template, or of `a + b + c`.
pub fn operands(node: &Node) -> Vec<Node> {
    let parts = |part: Node| if node.is(Kind::Plus) && part.is(Kind::Plus) { operands(&part) } else { vec![part] };
    node.children().flat_map(parts).collect()
}
