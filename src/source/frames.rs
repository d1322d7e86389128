//! Finds the calls that a stack's frames point at, and what their callers passed.

use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;

use super::evaluate::Evaluator;
use super::members::constructor;
use super::tree::{Kind, Module, Node};
use super::value::{Env, Shape, Value};
use super::{Sources, Unresolved};
use crate::model::{Location, is_in_package};

/// The calls that a frame may mean, in groups from the likeliest on. Engines point at the method's name, or at the
/// start of the expression.
pub fn calls_at(module: &Arc<Module>, frame: &Location) -> Vec<Vec<Node>> {
    let Some(line) = module.line(frame.line) else { return Vec::new() };
    let calls = module.all(Kind::Call).chain(module.all(Kind::New));
    let on_line = calls.filter(|call| call.span().start < line.end && line.start < call.span().end);
    let rank = |call: &Node| {
        let name = call.callee_name().unwrap_or_else(|| call.clone()).location();
        let places = [name.clone(), call.location(), call.wrapped().location()];
        match places.iter().position(|place| (place.line, place.column) == (frame.line, frame.column)) {
            Some(exact) => Some(exact.min(1)),
            None if name.line == frame.line => Some(2),
            // A line inside a callback does not mean the call that takes the callback.
            None => (!call.arguments().iter().any(Node::is_function)).then_some(3),
        }
    };
    let ranked = on_line.filter_map(|call| Some((rank(&call)?, call))).into_group_map();
    ranked.into_iter().sorted_by_key(|(rank, _)| *rank).map(|(_, calls)| calls).collect()
}

impl Sources {
    /// The innermost frame outside packages, its callers, and an evaluator for their files.
    pub(super) fn failing_site<'s>(
        &self,
        stack: &'s [Location],
    ) -> Result<(&'s Location, &'s [Location], Evaluator<'_>), Unresolved> {
        let stack = &stack[stack.iter().take_while(|frame| is_in_package(&frame.file)).count()..];
        let (site, callers) = stack.split_first().ok_or(Unresolved::NoCallSite)?;
        let modules = stack.iter().filter_map(|frame| self.module(&frame.file).ok()).collect();
        Ok((site, callers, Evaluator::new(self, modules)))
    }

    /// The likeliest calls of each frame that is in the workspace's source.
    pub(super) fn calls_of(&self, stack: &[Location]) -> Vec<Vec<Node>> {
        let likeliest = |frame: &Location| calls_at(&self.module(&frame.file).ok()?, frame).into_iter().next();
        stack.iter().filter_map(likeliest).collect()
    }

    /// Whether a failure of the call at the top of `stack` is caught, by `try` or by `.catch()`.
    pub fn is_guarded(&self, stack: &[Location]) -> bool {
        self.calls_of(stack).iter().flatten().any(is_caught)
    }
}

fn is_caught(call: &Node) -> bool {
    let handles = |node: Node| {
        let in_try =
            node.index() == 0 && node.parent_if(Kind::Try).is_some_and(|it| it.child_of_kind(Kind::Catch).is_some());
        let next = node.parent_if(Kind::Member).and_then(|member| member.called());
        let has_handler =
            |next: Node| next.method() == "catch" || (next.method() == "then" && next.arguments().len() > 1);
        in_try || next.is_some_and(has_handler) || node.method() == "allSettled"
    };
    [call.clone()].into_iter().chain(call.ancestors()).any(handles)
}

impl Evaluator<'_> {
    /// The calls under way at `call`. `callers` are the outer frames' calls, innermost first.
    pub fn env_at(&self, call: &Node, callers: &[Vec<Node>]) -> Env {
        let mut outer: Vec<(&[Node], Env)> = Vec::new();
        for calls in callers.iter().rev() {
            let env = calls.first().map(|call| self.entered(call, &outer)).unwrap_or_default();
            outer.push((calls, env));
        }
        self.entered(call, &outer)
    }

    /// Decorators and `test.step` put frames between a function and its caller, so every outer frame is tried.
    fn entered(&self, inside: &Node, outer: &[(&[Node], Env)]) -> Env {
        let through = |(calls, env): &(&[Node], Env)| {
            calls.iter().filter_map(|call| self.entered_by(call, env, inside)).exactly_one().ok()
        };
        let inherited = || outer.last().map(|(_, env)| env.clone()).unwrap_or_default();
        outer.iter().rev().find_map(through).unwrap_or_else(inherited)
    }

    fn entered_by(&self, call: &Node, env: &Env, inside: &Node) -> Option<Env> {
        let arguments = Some(env.arguments_of(call));
        let entering = |callee: &Value| match &callee.shape {
            Shape::Function(function, this) if function.node.contains(inside) => {
                Some(function.env.enter(&function.node, arguments.clone(), this.clone()))
            }
            Shape::Class(class, _) => {
                let constructor = constructor(&class.node).filter(|constructor| constructor.contains(inside))?;
                let this = Rc::new(Shape::Class(class.clone(), arguments.clone()).into());
                Some(class.env.enter(&constructor, arguments.clone(), Some(this)))
            }
            _ => None,
        };
        let mut entered: Vec<Env> = self.evaluate(&call.callee()?, env).iter().filter_map(entering).collect();
        if entered.len() == 1 {
            return entered.pop();
        }
        // The receiver is unknown or one of several, but the arguments are still this call's.
        let name = call.callee_name()?;
        let is_named = |function: &Node| {
            let holder = function.parent().and_then(|holder| holder.child(0));
            function.child(0).into_iter().chain(holder).any(|own| own.word() == name.word())
        };
        let function = inside.ancestors().filter(Node::is_function).find(is_named)?;
        Some(env.enter(&function, arguments, None))
    }
}
