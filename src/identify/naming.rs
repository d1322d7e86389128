//! Writes the locators that find one element: user-facing where possible, scoped where needed, never by position.

use itertools::Itertools;

use super::View;
use super::clues::{Clues, css_compounds};
use super::descriptors::{Descriptor, descriptors};
use crate::locator::{Filter, Locator, Step, TextMatch};

/// How many ancestors are tried as a scope.
const SCOPE_LEVELS: usize = 12;
const SCOPING_COST: i32 = 14;
/// How many locators are kept of each sort: those that need a call, and those that fit in a selector string.
const KEPT: usize = 10;

/// What a new locator may do with the element's wording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextUse {
    Free,
    /// The assertion is not about the wording, so it should not come to depend on it.
    Avoid,
    /// The assertion checks the element's text, and would be empty if the locator chose by it.
    Forbid,
    /// The wording is what is asserted, so the locator keeps the old one.
    Keep,
    /// The wording is what is asserted, and a person will be asked about the new one.
    Require,
}

/// One link to be written.
#[derive(Clone, Copy)]
pub struct Naming<'a> {
    pub view: &'a View,
    /// The working links before it.
    pub before: &'a [Step],
    /// The step to replace, if any.
    pub old: Option<&'a Step>,
    /// The filters and `nth` that stay after it.
    pub refinements: &'a [Step],
    /// A replacement that other evidence suggests.
    pub suggested: Option<&'a Step>,
    pub node: usize,
    /// Whether a wrapper or caption of the node serves as well.
    pub any_member: bool,
    /// Whether it may bring a scope of its own.
    pub may_scope: bool,
    /// How many elements the link should find.
    pub count: usize,
    pub text_use: TextUse,
}

/// The best locator for a node from the top of the page.
pub fn locator_for(view: &View, node: usize) -> Option<Locator> {
    let naming = Naming {
        view,
        before: &[],
        old: None,
        refinements: &[],
        suggested: None,
        node,
        any_member: true,
        may_scope: true,
        count: 1,
        text_use: TextUse::Free,
    };
    naming.options(1).into_iter().next().map(Locator::new)
}

impl Naming<'_> {
    /// Replacements for the old step, best first.
    pub fn all(&self) -> Vec<Vec<Step>> {
        self.options(KEPT)
    }

    fn options(&self, wanted: usize) -> Vec<Vec<Step>> {
        let filters = self.refinements.iter().take_while(|step| !matches!(step, Step::Nth(_))).cloned().collect_vec();
        let with_matches = |descriptor: Descriptor| {
            let matches = self.find(&[std::slice::from_ref(&descriptor.step), &filters].concat());
            matches.iter().any(|&node| self.is_meant(node)).then_some((descriptor, matches))
        };
        let bases = self.bases().into_iter().filter_map(with_matches).collect_vec();
        let mut options = bases.iter().map(|(base, _)| (base.cost, vec![base.step.clone()])).collect_vec();
        let has_good_one = bases.iter().any(|(base, matches)| base.cost < 25 && matches.len() == self.count);
        if self.may_scope && (wanted > 1 || !has_good_one) {
            for (scope_cost, scope) in self.scopes() {
                let blocks = self.find(&scope);
                let is_inside = |node: &&usize| {
                    blocks.iter().any(|block| block != *node && self.view.outline().subtree(*block).contains(*node))
                };
                let keeps_value = scope_cost < 0;
                for (base, matches) in &bases {
                    if (matches.len() > self.count || keeps_value)
                        && matches.iter().filter(is_inside).take(self.count + 1).count() == self.count
                    {
                        options.push((base.cost + SCOPING_COST + scope_cost, scoped(&scope, &base.step)));
                    }
                }
            }
        }
        options.sort_by_key(|(cost, _)| *cost);
        let is_right = |steps: &Vec<Step>| {
            let matches = self.find(&[steps, self.refinements].concat());
            matches.len() == self.count && matches.iter().any(|&node| self.is_meant(node))
        };
        let mut kept = [0, 0];
        let has_room = |steps: &Vec<Step>| {
            let sort = &mut kept[usize::from(matches!(steps[..], [Step::Css(_)]))];
            let is_kept = *sort < wanted && is_right(steps);
            *sort += usize::from(is_kept);
            is_kept
        };
        options
            .into_iter()
            .map(|(_, steps)| steps)
            .unique()
            .filter(has_room)
            .take(if wanted == 1 { 1 } else { 2 * wanted })
            .collect()
    }

    fn find(&self, steps: &[Step]) -> Vec<usize> {
        self.view.find(&Locator::new([self.before, steps].concat())).unwrap_or_default()
    }

    fn is_meant(&self, node: usize) -> bool {
        self.view.parts.can_stand_for(node, self.node, self.any_member)
    }

    fn bases(&self) -> Vec<Descriptor> {
        let old_texts = self.old.map(|old| Clues::of(std::slice::from_ref(old)).texts).unwrap_or_default();
        let as_it_is = |step: &Step, cost: i32| {
            let wording = Clues::of(std::slice::from_ref(step)).texts.pop();
            Descriptor {
                step: step.clone(),
                cost: if matches!(step, Step::Css(_) | Step::XPath(_)) { cost + 18 } else { cost },
                wording,
            }
        };
        let mut bases = descriptors(self.view, self.node, self.old);
        bases.extend(self.suggested.map(|step| Descriptor { cost: 0, ..as_it_is(step, 0) }));
        // After a strict-mode violation, the old step only lacks a scope.
        bases.extend(self.old.filter(|old| !matches!(old, Step::XPath(_))).map(|step| as_it_is(step, 1)));
        let own_text = self.view.page.text(self.view.outline().element(self.node)).to_lowercase();
        let is_shown = |wording: &String| own_text.contains(&wording.to_lowercase());
        // Text that was asserted to be on the screen is not satisfied by the hidden name of a region.
        let must_show = matches!(self.old, Some(Step::Text(_))) && !self.view.parts.is_control(self.node);
        bases.retain_mut(|Descriptor { cost, wording, .. }| {
            let is_old = wording.as_ref().is_some_and(|wording| old_texts.contains(wording));
            // The filter or `nth` that follows picks the element, so this step should describe its kind.
            *cost += 40 * i32::from(wording.is_some() && !is_old && !self.refinements.is_empty());
            *cost += 25 * i32::from(wording.is_some() && !is_old && self.text_use == TextUse::Avoid);
            match self.text_use {
                TextUse::Free | TextUse::Avoid => true,
                TextUse::Forbid => is_old || !wording.as_ref().is_some_and(is_shown),
                TextUse::Keep => is_old && (!must_show || wording.as_ref().is_some_and(is_shown)),
                TextUse::Require => wording.is_some(),
            }
        });
        bases
    }

    /// Ways to find a block around the node, with their costs. Those that keep a value of the old step, which may be
    /// a parameter, cost less than nothing.
    fn scopes(&self) -> Vec<(i32, Vec<Step>)> {
        let outline = self.view.outline();
        let mut scopes = Vec::new();
        let old_css = match self.old {
            Some(Step::Css(selector)) => selector.as_str(),
            _ => "",
        };
        let surviving = css_compounds(old_css)
            .into_iter()
            .rev()
            .skip(1)
            .map(|(offset, compound)| &old_css[..offset + compound.len()]);
        scopes.extend(
            surviving.filter(|prefix| !prefix.contains(":nth-")).map(|prefix| (-1, vec![Step::Css(prefix.to_owned())])),
        );
        for (level, ancestor) in outline.lineage(self.node).skip(1).take(SCOPE_LEVELS).enumerate() {
            let around = descriptors(self.view, ancestor, None);
            // A block that is named by all its text breaks whenever any of that text changes.
            let has_own_name = |wording: &String| {
                !outline.text(ancestor).contains(wording.as_str())
                    && outline.nodes[ancestor].attributes.contains_key("aria-label")
            };
            let steady =
                around.into_iter().filter(|scope| scope.cost < 45 && scope.wording.as_ref().is_none_or(has_own_name));
            let steady = steady.sorted_by_key(|scope| scope.cost).take(5).collect_vec();
            for Descriptor { step, cost, .. } in &steady {
                let keeps_value = matches!(step, Step::Css(css) if css.starts_with('[') && old_css.contains(css));
                scopes.push((if keeps_value { -2 } else { cost / 4 + level as i32 / 2 }, vec![step.clone()]));
            }
            let caption = outline
                .subtree(ancestor)
                .filter(|&node| !outline.subtree(self.node).contains(&node) && !outline.nodes[node].hidden);
            let caption = caption
                .map(|node| self.view.page.own_text(outline.element(node)))
                .find(|text| (2..60).contains(&text.trim().len()));
            for (scope, caption) in steady.iter().take(2).cartesian_product(caption) {
                let filter = Step::Filter(Filter::HasText(TextMatch::Contains(caption.trim().to_owned())));
                scopes.push((scope.cost / 4 + level as i32 + 6, vec![scope.step.clone(), filter]));
            }
        }
        scopes
    }
}

fn scoped(scope: &[Step], base: &Step) -> Vec<Step> {
    match (scope, base) {
        ([Step::Css(outer)], Step::Css(inner)) if !outer.contains(',') && !inner.contains(',') => {
            vec![Step::Css(format!("{outer} {inner}"))]
        }
        _ => [scope, std::slice::from_ref(base)].concat(),
    }
}
