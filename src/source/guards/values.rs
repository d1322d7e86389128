//! Literals that reach an assertion or a time-out from afar: through constants, tables and helpers' arguments.

use itertools::Itertools;

use super::assertions::{is_assertion, is_literal_as_exact};
use super::refusal::quoted;
use super::{Guard, Refusal, Version, differences};
use crate::source::flow::{Holder, Key};
use crate::source::playwright::expectation;
use crate::source::purpose::Purpose;
use crate::source::tree::{Kind, Node};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    /// A matcher compares with it, as a whole or as a part.
    Expected {
        is_partial: bool,
    },
    /// `expect` takes it for the actual value.
    Actual,
    /// It is in the locator of an assertion.
    Asserted,
    Duration,
}

struct Literal {
    node: Node,
    role: Role,
    /// Whether it is written in the assertion itself, where the other guards see it.
    is_in_place: bool,
}

pub fn review(files: &[(Version, Version)]) -> Result<Vec<String>, Refusal> {
    let (old, new) = (files.iter().flat_map(|it| literals(&it.0)), files.iter().flat_map(|it| literals(&it.1)));
    let key = |literal: &Literal| (literal.role, literal.node.kind(), literal.node.word().to_owned());
    let (removed, mut added) = differences(old.collect(), new.collect(), key);
    for literal in &added {
        match literal.role {
            Role::Duration => return Err(Refusal::at(Guard::Timeout, &literal.node)),
            Role::Actual => return Err(Refusal::at(Guard::WeakerAssertion, &literal.node)),
            _ => {}
        }
    }
    let mut changed = Vec::new();
    for before in removed.iter().filter(|literal| !literal.is_in_place) {
        let holds = |after: &Literal| match (before.role, after.role) {
            (Role::Expected { .. }, Role::Expected { is_partial }) => {
                is_literal_as_exact(spelled(&before.node), spelled(&after.node), is_partial)
            }
            (was, is) => was == is,
        };
        let was = quoted(before.node.source());
        match (added.iter().positions(holds).min_by_key(|index| added[*index].is_in_place), before.role) {
            (Some(index), _) => {
                let after = added.remove(index).node;
                changed.push(format!("At {}, {was} becomes {}.", after.location(), quoted(after.source())));
            }
            (None, Role::Expected { .. }) => return Err(Refusal::at(Guard::WeakerAssertion, &before.node)),
            // A time-out of nothing is no limit.
            (None, Role::Duration) => return Err(Refusal::at(Guard::Timeout, &before.node)),
            (None, _) => {
                changed.push(format!("At {}, an assertion no longer looks for {was}.", before.node.location()))
            }
        }
    }
    Ok(changed)
}

fn spelled(literal: &Node) -> (Kind, &str) {
    (if literal.is(Kind::Fragment) { Kind::String } else { literal.kind() }, literal.word())
}

fn literals(version: &Version) -> Vec<Literal> {
    let is_literal = |node: &Node| match node.kind() {
        Kind::Fragment => !node.word().is_empty(),
        kind => matches!(kind, Kind::String | Kind::Number | Kind::Regex | Kind::Boolean),
    };
    let roles = |node: Node| {
        let is_in_place = node.ancestors().take_while(|outer| !outer.is(Kind::Block)).any(|outer| is_assertion(&outer));
        let roles = version.flow.ends(&node).into_iter().filter_map(|(end, purpose)| role(&end, purpose)).unique();
        roles.map(|role| Literal { node: node.clone(), role, is_in_place }).collect_vec()
    };
    version.root.subtree().filter(is_literal).flat_map(roles).collect()
}

fn role(end: &Holder, purpose: Purpose) -> Option<Role> {
    let (call, position) = end.node.passed_to()?;
    let name = call.callee_name().map(|name| name.word().to_lowercase()).unwrap_or_default();
    if name.contains("timeout") || end.path.contains(&Key::Named("timeout".to_owned())) {
        return Some(Role::Duration);
    }
    if expectation(&call).is_some() || (call.head().word() == "assert" && position == 1) {
        return Some(Role::Expected { is_partial: name.contains("contain") || name.contains("match") });
    }
    if position == 0 && matches!(name.as_str(), "expect" | "soft") {
        return Some(Role::Actual);
    }
    let is_asserted = || call.ancestors().take_while(|outer| !outer.is(Kind::Block)).any(|outer| is_assertion(&outer));
    (purpose == Purpose::Locates && is_asserted()).then_some(Role::Asserted)
}
