//! Checks that an edit changes only how elements are found.

use std::ops::Range;

use super::Sources;
use super::evaluate::operands;
use super::parse::parse;
use super::playwright::{builds_locator, starts_locator};
use super::purpose::locates;
use super::tree::{Kind, Node};

/// The bytes that differ in the old text and in the new.
type Differences = Vec<(Range<usize>, Range<usize>)>;

impl Sources {
    /// Whether `after` differs from the present text of `file` only in how elements are found.
    pub fn is_locator_edit(&self, file: &str, after: &str) -> bool {
        let (Ok(old), Ok(new)) = (self.module(file), parse(file, after.into())) else {
            return false;
        };
        let mut differences = Differences::new();
        if !self.differ_in_locators(&old.root(), &new.root(), &mut differences) {
            return false;
        }
        // The trees leave out types, comments and keywords, so every other byte is compared as well.
        differences.sort_by_key(|(span, _)| span.start);
        differences.push((old.text.len()..old.text.len(), new.text.len()..new.text.len()));
        let mut done = (0, 0);
        differences.into_iter().all(|(ours, theirs)| {
            let kept = old.text.get(done.0..ours.start);
            let same = kept.is_some() && kept == new.text.get(done.1..theirs.start);
            done = (ours.end, theirs.end);
            same
        })
    }

    /// Whether two nodes differ in nothing else. It notes where they do.
    fn differ_in_locators(&self, old: &Node, new: &Node, differences: &mut Differences) -> bool {
        if old.source() == new.source() {
            return true;
        }
        let ((old_base, old_calls), (new_base, new_calls)) = (split_chain(old), split_chain(new));
        let is_locator = |calls: &[Node]| {
            calls.iter().any(|call| call.method() != "filter" || call.child(1).is_some_and(|it| it.is(Kind::Object)))
        };
        if is_locator(&old_calls) || is_locator(&new_calls) {
            // A comment that stood before a dropped call now stands before the action.
            let end = |chain: &Node| {
                chain
                    .parent_if(Kind::Member)
                    .and_then(|it| it.child(1))
                    .map_or(0, |it| it.span().start)
                    .max(chain.span().end)
            };
            differences.push((old_base.span().end..end(old), new_base.span().end..end(new)));
            return new_calls.iter().flat_map(Node::arguments).all(|argument| is_inert(&argument, old))
                && self.differ_in_locators(&old_base, &new_base, differences);
        }
        let is_text = |node: &Node| matches!(node.kind(), Kind::String | Kind::Template | Kind::Plus | Kind::Regex);
        if (is_text(old) || is_text(new)) && is_value(old) && is_inert(new, old) {
            differences.push((old.span(), new.span()));
            return self.is_used_only(old, &locates);
        }
        old.kind() == new.kind()
            && old.word() == new.word()
            && old.children().len() == new.children().len()
            && old.children().zip(new.children()).all(|(old, new)| self.differ_in_locators(&old, &new, differences))
    }
}

/// Whether a node is an expression's value, as opposed to a key or a module's name.
fn is_value(node: &Node) -> bool {
    node.parent().is_some_and(|parent| match parent.kind() {
        Kind::Property | Kind::Field => node.index() == 1,
        Kind::Import | Kind::Require | Kind::ExportFrom | Kind::ExportAll => false,
        _ => true,
    })
}

/// What a run of locator calls is made on, and those calls.
fn split_chain(node: &Node) -> (Node, Vec<Node>) {
    let (mut base, mut calls) = (node.clone(), Vec::new());
    while let Some(receiver) = base.receiver().filter(|_| base.is(Kind::Call) && builds_locator(base.method())) {
        calls.push(std::mem::replace(&mut base, receiver));
    }
    (base, calls)
}

/// Whether evaluating `new` runs no code that `old` did not.
fn is_inert(new: &Node, old: &Node) -> bool {
    let was_there = || old.subtree().any(|part| part.kind() == new.kind() && part.source() == new.source());
    let all = |parts: Vec<Node>| parts.iter().all(|part| is_inert(part, old));
    match new.kind() {
        Kind::String | Kind::Fragment | Kind::Number | Kind::Boolean | Kind::Regex => true,
        Kind::Template | Kind::Plus => all(operands(new)),
        Kind::Other if new.word() == "-" => all(new.children().collect()),
        Kind::Object => {
            new.children()
                .all(|it| it.is(Kind::Property) && it.key().is_some() && all(it.child(1).into_iter().collect()))
                || was_there()
        }
        Kind::Call if builds_locator(new.method()) => {
            let (base, calls) = split_chain(new);
            let is_page = matches!(base.source(), "page" | "this.page")
                || (base.method() == "page" && base.child(1).is_none() && all(base.receiver().into_iter().collect()));
            let starts = calls.last().is_some_and(|first| starts_locator(first.method()));
            ((is_page && starts) || is_inert(&base, old)) && all(calls.iter().flat_map(Node::arguments).collect())
        }
        _ => was_there(),
    }
}
