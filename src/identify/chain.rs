//! Repairs a chain of locators one link at a time, leaving the links that still work alone.

use std::ops::Range;

use itertools::Itertools;

use super::View;
use super::clues::Clues;
use super::naming::{Naming, TextUse};
use super::outline::Outline;
use crate::locator::{Locator, Step};

/// The links of a chain: each step that finds elements, with the filters and `nth` that follow it.
pub fn links(locator: &Locator) -> Vec<Range<usize>> {
    let mut links: Vec<Range<usize>> = Vec::new();
    for (at, step) in locator.steps.iter().enumerate() {
        match (step, links.last_mut()) {
            (Step::EnterFrame, _) => {}
            (Step::Filter(_) | Step::Nth(_) | Step::And(_) | Step::Or(_), Some(link)) => link.end = at + 1,
            _ => links.push(at..at + 1),
        }
    }
    links
}

/// The wording that some steps choose by.
pub fn texts_of(steps: &[Step]) -> Vec<String> {
    Clues::of(steps).texts
}

/// The wording that some steps choose by as a user would, rather than through an attribute selector.
pub fn shown_texts_of(steps: &[Step]) -> Vec<String> {
    let Clues { texts, values, .. } = Clues::of(steps);
    texts.into_iter().filter(|text| !values.contains(text)).collect()
}

/// The locator with `steps` in place of a range of its own.
pub fn spliced(locator: &Locator, range: &Range<usize>, steps: &[Step]) -> Locator {
    Locator::new([&locator.steps[..range.start], steps, &locator.steps[range.end..]].concat())
}

/// Replacements for some steps of the old locator, best first.
#[derive(Clone, Debug)]
pub struct LinkRepair {
    pub steps: Range<usize>,
    pub options: Vec<Vec<Step>>,
}

/// The element that a chain should find.
pub struct Wanted<'a> {
    pub node: usize,
    pub any_member: bool,
    pub count: usize,
    pub text_use: TextUse,
    /// The chain as the application's diff would have it.
    pub suggested: Option<&'a Locator>,
    /// For the link with this number, how much a node is like the scope that it used to find, if at all.
    pub scope_likeness: &'a dyn Fn(usize, usize) -> Option<f32>,
    /// Whether the link with this number found all the items of a list, and left the choice to a later link.
    pub was_list: &'a dyn Fn(usize) -> bool,
}

/// The repairs that make `locator` find the wanted element; `None` where a link cannot be written.
pub fn repair(view: &View, locator: &Locator, wanted: &Wanted) -> Option<Vec<LinkRepair>> {
    let all_links = links(locator);
    let (mut working, mut done, mut repairs, mut may_scope) = (Vec::new(), 0, Vec::new(), true);
    for (number, link) in all_links.iter().enumerate() {
        working.extend_from_slice(&locator.steps[done..link.start]);
        done = link.end;
        let steps = &locator.steps[link.clone()];
        let matches = view.find(&Locator::new([&working, steps].concat()));
        let is_last = number + 1 == all_links.len();
        let holds_it = |node: &usize| {
            view.outline().subtree(*node).contains(&wanted.node) || view.parts.are_one_part(*node, wanted.node)
        };
        let still_works = match &matches {
            Some(matches) if is_last => {
                matches.len() == wanted.count
                    && matches.iter().any(|node| view.parts.can_stand_for(*node, wanted.node, wanted.any_member))
            }
            Some(matches) => matches.iter().any(holds_it),
            None => false,
        };
        if still_works {
            working.extend_from_slice(steps);
            continue;
        }
        if matches.is_none() && !is_last {
            working.extend(stand_in(view, &working, steps, wanted.node)?);
            may_scope = false;
            continue;
        }
        let suggested = wanted.suggested.and_then(|locator| locator.steps.get(link.start));
        let (old, refinements) = (steps.first(), &steps[1..]);
        let Wanted { node, any_member, count, text_use, .. } = *wanted;
        let naming = Naming {
            view,
            before: &working,
            old,
            refinements,
            suggested,
            node,
            any_member,
            may_scope,
            count,
            text_use,
        };
        let repair = match matches {
            _ if is_last => last_link(naming, link),
            Some(matches) if !matches.is_empty() => return moved_out(naming, locator, link).map(|whole| vec![whole]),
            _ => scope_link(naming, link, wanted, number),
        }?;
        working.extend(repair.options[0].iter().chain(&locator.steps[repair.steps.end..link.end]).cloned());
        repairs.push(repair);
    }
    Some(repairs).filter(|repairs| !repairs.is_empty())
}

/// An ARIA tree cannot show what a CSS scope finds. The block that passes the scope's filters takes its place.
fn stand_in(view: &View, before: &[Step], scope: &[Step], node: usize) -> Option<Vec<Step>> {
    if scope.len() == 1 {
        return Some(Vec::new());
    }
    view.outline().lineage(node).skip(1).find_map(|block| {
        let role = Step::Role { role: view.outline().nodes[block].role.clone(), name: None, options: Vec::new() };
        let steps = [&[role], &scope[1..]].concat();
        (view.find(&Locator::new([before, &steps].concat()))? == [block]).then_some(steps)
    })
}

fn some_repair(steps: Range<usize>, options: Vec<Vec<Step>>) -> Option<LinkRepair> {
    (!options.is_empty()).then_some(LinkRepair { steps, options })
}

fn last_link(naming: Naming, link: &Range<usize>) -> Option<LinkRepair> {
    // Asserted text that stands in a filter is kept with the filter.
    let is_text_in_filter = naming.text_use == TextUse::Keep && !texts_of(naming.refinements).is_empty();
    let text_use = if is_text_in_filter { TextUse::Avoid } else { naming.text_use };
    some_repair(link.start..link.start + 1, Naming { text_use, ..naming }.all()).or_else(|| {
        let may_drop_filters = !naming.refinements.is_empty() && !is_text_in_filter;
        some_repair(link.clone(), may_drop_filters.then(|| Naming { refinements: &[], ..naming }.all())?)
    })
}

fn scope_link(naming: Naming, link: &Range<usize>, wanted: &Wanted, number: usize) -> Option<LinkRepair> {
    let outline = naming.view.outline();
    let is_list = naming.refinements.is_empty() && (wanted.was_list)(number);
    let ancestors = outline.lineage(naming.node).skip(1);
    let likely = ancestors.filter_map(|node| Some(((wanted.scope_likeness)(number, node)?, node)));
    likely.sorted_by(|a, b| b.0.total_cmp(&a.0)).take(3).find_map(|(_, node)| {
        let finding = |count: usize| {
            let scope = Naming { node, any_member: false, count, text_use: TextUse::Avoid, ..naming };
            some_repair(link.start..link.start + 1, scope.all())
        };
        let items = outline.siblings_of_its_tag(node).count();
        (is_list && items > 1).then(|| finding(items)).flatten().or_else(|| finding(1))
    })
}

/// Whether steps that found `node` on a page of which only the outline is left also found a sibling of it.
pub fn found_siblings(outline: &Outline, node: usize, steps: &[Step]) -> bool {
    let Clues { texts, values, .. } = Clues::of(steps);
    let has_values = |sibling: usize| {
        let own = || outline.nodes[sibling].attributes.values().flat_map(|value| value.split_whitespace());
        values.iter().all(|value| own().contains(&value.as_str()))
    };
    let is_positional =
        matches!(steps, [Step::XPath(_), ..]) || matches!(steps, [Step::Css(css), ..] if css.contains(':'));
    texts.is_empty() && !is_positional && outline.siblings_of_its_tag(node).filter(|it| has_values(*it)).count() > 1
}

/// The scope is still there, but the element has left it. A scope that chooses by text or position says which
/// element is meant, so it cannot be dropped.
fn moved_out(naming: Naming, locator: &Locator, scope: &Range<usize>) -> Option<LinkRepair> {
    let last = links(locator).pop()?;
    let dropped = &locator.steps[scope.start..last.start];
    let chooses = dropped.iter().any(|step| matches!(step, Step::Nth(_) | Step::Filter(_) | Step::EnterFrame))
        || !texts_of(dropped).is_empty();
    let whole = Naming { old: locator.steps.get(last.start), refinements: &[], suggested: None, ..naming };
    some_repair(scope.start..last.end, (!chooses).then(|| whole.all())?)
}
