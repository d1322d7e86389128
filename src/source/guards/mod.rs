//! Judges a revision: it may change what a test does and expects, but not make the test easier to pass.
//!
//! Each guard compares the files before and after, so that what a suite already does is no obstacle.

mod assertions;
mod constructs;
mod other_languages;
mod refusal;
mod values;

use std::hash::Hash;

use itertools::Itertools;
pub use refusal::{Guard, Refusal};

use super::Sources;
use super::flow::Flow;
use super::parse::{is_json, is_script};
use super::playwright::declares;
use super::tree::{Kind, Node};
use crate::model::Files;

impl Sources {
    /// Checks the new texts of files against the present ones. Answers the changed expectations, a sentence each.
    pub fn review(&self, revised: &Files) -> Result<Vec<String>, Refusal> {
        let after = self.with_files(revised);
        let (old_flow, new_flow) = (Flow::new(self), Flow::new(&after));
        let (mut changed, mut roots) = (Vec::new(), Vec::new());
        for (file, text) in revised {
            let before = self.text(file).ok().filter(|_| self.may_edit(file));
            let before = before.ok_or_else(|| Refusal::in_file(Guard::Paths, file, "it is not test code"))?;
            if !is_script(file) && !is_json(file) {
                changed.extend(other_languages::review(file, &before, text)?);
                continue;
            }
            let root = |sources: &Sources| {
                sources
                    .module(file)
                    .map(|module| module.root())
                    .map_err(|why| Refusal::in_file(Guard::Syntax, file, why))
            };
            let (old, new) =
                (Version { flow: &old_flow, root: root(self)? }, Version { flow: &new_flow, root: root(&after)? });
            constructs::review(&old, &new)?;
            changed.extend(assertions::review(&old, &new)?);
            roots.push((old, new));
        }
        // A helper's argument is both part of an assertion and a literal that reaches one.
        let place = |sentence: &String| sentence.split_once(", ").map(|(place, _)| place.to_owned());
        let said = changed.iter().map(place).collect_vec();
        changed.extend(values::review(&roots)?.into_iter().filter(|sentence| !said.contains(&place(sentence))));
        Ok(changed.into_iter().unique().collect())
    }
}

/// A file before or after the revision.
struct Version<'a> {
    flow: &'a Flow<'a>,
    root: Node,
}

/// What only the old list has and what only the new one has, counting repeats.
fn differences<T, K: Hash + Eq>(old: Vec<T>, new: Vec<T>, key: impl Fn(&T) -> K) -> (Vec<T>, Vec<T>) {
    let without = |items: Vec<T>, mut others: std::collections::HashMap<K, usize>| {
        let mut is_matched =
            |item: &T| others.get_mut(&key(item)).filter(|left| **left > 0).map(|left| *left -= 1).is_some();
        items.into_iter().filter(|item| !is_matched(item)).collect()
    };
    let (old_counts, new_counts) = (old.iter().map(&key).counts(), new.iter().map(&key).counts());
    (without(old, new_counts), without(new, old_counts))
}

/// Source without its layout, so that indenting a line anew changes nothing.
fn compact(node: &Node) -> String {
    let words = node.subtree().map(|part| format!("{:?}{:?}{}", part.kind(), part.word(), part.children().len()));
    words.collect()
}

/// The titles and names of the tests, groups, classes and functions around a node.
fn owner(node: &Node) -> String {
    let name = |outer: Node| match outer.kind() {
        Kind::Call => declares(&outer).map(|_| {
            let title = outer.child(1).filter(|title| !title.bare().is_function());
            title.as_ref().map_or_else(|| outer.method().to_owned(), compact)
        }),
        Kind::Class | Kind::Function => outer.child_of_kind(Kind::Binding).map(|name| name.word().to_owned()),
        Kind::Method | Kind::Getter | Kind::Field | Kind::Property | Kind::Declarator => {
            outer.child(1).filter(Node::is_function).and(outer.child(0)).map(|name| name.word().to_owned())
        }
        _ => None,
    };
    node.ancestors().filter_map(name).join("\n")
}
