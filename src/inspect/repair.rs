//! How to find the chosen element now, and how to know it again.

use super::call::{Call, Check};
use super::ranking::Ranking;
use super::scene::Memory;
use crate::identify::{self, Candidate, LinkRepair, Need, Node, TextUse, View, Wanted};
use crate::locator::Locator;
use crate::model::{EvidenceSource, Picture};

/// How to find the meant element now.
#[derive(Clone, Debug)]
pub struct Repair {
    pub links: Vec<LinkRepair>,
    /// It changes text that the test asserts.
    pub is_revision: bool,
    pub identity: Identity,
    pub before: Option<Picture>,
    pub after: Option<Picture>,
}

/// Enough of an element to know it again in a re-run.
#[derive(Clone, Debug)]
pub struct Identity {
    node: Node,
    wording: String,
}

impl Identity {
    pub fn of(view: &View, node: usize) -> Self {
        let main = view.parts.members_with(node).next().unwrap_or(node);
        Self { node: view.outline().nodes[main].clone(), wording: view.outline().wording(main) }
    }

    /// Times and generated ids differ between runs, so either the wording or the identifiers may vouch for it.
    pub fn matches(&self, other: &Self) -> bool {
        let letters = |text: &str| text.replace(|letter: char| !letter.is_alphanumeric(), "");
        let is_named = ["testid", "id", "name", "class"].iter().any(|name| !self.node.attribute(name).is_empty());
        let same_identifiers = is_named && self.node.attributes == other.node.attributes;
        let same_sort =
            self.node.tag == other.node.tag || self.node.role == other.node.role || self.node.attributes.is_empty();
        same_sort && (letters(&self.wording) == letters(&other.wording) || same_identifiers)
    }
}

/// New steps for each broken link of the call, such that it finds `best`.
pub fn write_links(
    call: &Call,
    view: &View,
    ranking: &Ranking,
    best: &Candidate,
    text_use: TextUse,
) -> Option<Vec<LinkRepair>> {
    if let (EvidenceSource::Confirmed, Some(locator)) = (ranking.source, &ranking.suggested) {
        return Some(vec![LinkRepair { steps: 0..call.locator.steps.len(), options: vec![locator.steps.clone()] }]);
    }
    let links = identify::links(&call.locator);
    // An earlier round may have changed the number of links before this one.
    let old_scope =
        |memory: &Memory, number: usize| memory.sighting.nodes.iter().rev().nth(links.len() - 1 - number).copied();
    let renamed_scopes =
        |renamed: &Locator, number: usize| view.find(&Locator::new(renamed.steps.get(..links[number].end)?));
    let steps = |number: usize| &call.locator.steps[links[number].clone()];
    let scope_likeness = |number: usize, node: usize| match (&ranking.recollection, &ranking.suggested) {
        (Some((memory, comparison)), _) => {
            let was = old_scope(memory, number)?;
            let odds = comparison.odds(was, node) + f32::from(comparison.like_member(was, node) == node);
            Some(odds).filter(|odds| *odds > -2.0)
        }
        (None, Some(renamed)) => renamed_scopes(renamed, number)?.contains(&node).then_some(1.0),
        (None, None) => Some(identify::scope_fit(view, steps(number), node)).filter(|fit| *fit >= 0.5),
    };
    let was_list = |number: usize| match (&ranking.recollection, &ranking.suggested) {
        (Some((memory, _)), _) => old_scope(memory, number)
            .is_some_and(|was| identify::found_siblings(&memory.parts.outline, was, steps(number))),
        (None, Some(renamed)) => renamed_scopes(renamed, number).is_some_and(|scopes| scopes.len() > 1),
        (None, None) => false,
    };
    let count = match &ranking.recollection {
        Some((memory, _)) if call.check.is_some() => memory.sighting.count,
        // Without a baseline, any locator with the expected count would satisfy the assertion.
        _ if call.check == Some(Check::Count) => return None,
        _ => 1,
    };
    let any_member = call.need == Need::Click || matches!(call.check, Some(Check::Presence | Check::Text));
    let wanted = Wanted {
        node: best.node,
        any_member,
        count,
        text_use,
        suggested: ranking.suggested.as_ref(),
        scope_likeness: &scope_likeness,
        was_list: &was_list,
    };
    identify::repair(view, &call.locator, &wanted)
}
