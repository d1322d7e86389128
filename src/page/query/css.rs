//! Evaluates Playwright's CSS. Unlike `querySelector`, every compound must match inside the scope.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::css_parser::{Complex, Compound, Extension};
use super::steps::{Scope, Search};
use crate::page::dom::ElementId;
use crate::page::style::Matcher;

pub(super) struct CssQuery(pub Vec<Complex>);

impl CssQuery {
    pub fn find(&self, search: &Search, scope: Scope) -> Vec<ElementId> {
        let mut evaluation =
            Evaluation { search, matcher: Matcher::new(search.page), nth_matches: FxHashMap::default() };
        evaluation.find(&self.0, Context { scope, anchor: None, pierce: true })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Context {
    /// Matches lie below it.
    scope: Scope,
    /// What `:scope` means, once `scope` has been widened so that it can match.
    anchor: Option<Scope>,
    pierce: bool,
}

struct Evaluation<'a> {
    search: &'a Search<'a>,
    matcher: Matcher<'a>,
    nth_matches: FxHashMap<(*const Extension, Context), Option<ElementId>>,
}

fn has_scope(compound: &Compound) -> bool {
    compound.extensions.iter().any(|extension| matches!(extension, Extension::Scope))
}

impl Evaluation<'_> {
    fn find(&mut self, list: &[Complex], context: Context) -> Vec<ElementId> {
        match list {
            [only] => self.find_complex(only, context),
            _ => list.iter().flat_map(|complex| self.find_complex(complex, context)).sorted().dedup().collect(),
        }
    }

    fn find_complex(&mut self, complex: &Complex, context: Context) -> Vec<ElementId> {
        // On their own these search rather than filter, which matters for order and for `:scope` inside them.
        if let [Compound { standard: None, extensions, .. }] = &complex[..] {
            match &extensions[..] {
                [Extension::Is(list)] => return self.find(list, context),
                [Extension::Light(list)] => return self.find(list, Context { pierce: false, ..context }),
                _ => {}
            }
        }
        let widened = self.widen(complex, context);
        let stays_inside =
            has_scope(&complex[0]) && complex.get(1).is_none_or(|next| matches!(next.combinator, ' ' | '>'));
        let mut candidates = match context.scope.element().filter(|_| stays_inside && context.anchor.is_none()) {
            Some(anchor) => [anchor].into_iter().chain(self.search.below(context.scope, context.pierce)).collect(),
            None => self.search.below(widened.scope, context.pierce),
        };
        candidates.retain(|&element| self.matches_from(element, complex, widened));
        candidates
    }

    /// `:scope` and its siblings can only match if the search starts one level up.
    fn widen(&self, complex: &Complex, context: Context) -> Context {
        let parent = context.scope.element().and_then(|element| self.search.page.parent_or_host(element));
        match parent.filter(|_| complex.iter().any(has_scope)) {
            Some(parent) => {
                Context { scope: Scope::Element(parent), anchor: context.anchor.or(Some(context.scope)), ..context }
            }
            None => context,
        }
    }

    fn matches_any(&mut self, element: ElementId, list: &[Complex], context: Context) -> bool {
        list.iter().any(|complex| self.matches_from(element, complex, self.widen(complex, context)))
    }

    /// Whether the element matches the last compound, and its relatives those before it.
    fn matches_from(&mut self, element: ElementId, compounds: &[Compound], context: Context) -> bool {
        let Some((last, before)) = compounds.split_last() else { return true };
        self.matches_compound(element, last, context)
            && self.matches_relatives(element, last.combinator, before, context)
    }

    fn matches_relatives(
        &mut self,
        element: ElementId,
        combinator: char,
        compounds: &[Compound],
        context: Context,
    ) -> bool {
        let Some((last, before)) = compounds.split_last() else { return true };
        let page = self.search.page;
        let step = |at: ElementId| match combinator {
            _ if context.scope == Scope::Element(at) => None,
            '+' | '~' => page.previous_sibling(at),
            _ if context.pierce => page.parent_or_host(at),
            _ => page.light_parent(at),
        };
        let reach = if matches!(combinator, '>' | '+') { 1 } else { usize::MAX };
        for relative in std::iter::successors(step(element), |&at| step(at)).take(reach) {
            if self.matches_compound(relative, last, context) {
                if self.matches_relatives(relative, last.combinator, before, context) {
                    return true;
                }
                // A relative further off would only see fewer of the same elements.
                if last.combinator == combinator {
                    break;
                }
            }
        }
        false
    }

    fn matches_compound(&mut self, element: ElementId, compound: &Compound, context: Context) -> bool {
        let is_root_anchor = || has_scope(compound) && self.search.page.parent_or_host(element).is_none();
        (context.scope != Scope::Element(element) || is_root_anchor())
            && self.search.spend(1)
            && compound
                .standard
                .iter()
                .flat_map(|list| list.slice())
                .all(|one| self.matcher.matches(one, element, None))
            && compound.extensions.iter().all(|extension| self.matches_extension(element, extension, context))
    }

    fn matches_extension(&mut self, element: ElementId, extension: &Extension, context: Context) -> bool {
        let page = self.search.page;
        match extension {
            Extension::Is(list) => self.matches_any(element, list, context),
            Extension::Not(list) => !self.matches_any(element, list, context),
            Extension::Light(list) => self.matches_any(element, list, Context { pierce: false, ..context }),
            Extension::Has(list) => !self.find(list, Context { scope: Scope::Element(element), ..context }).is_empty(),
            Extension::NthMatch(list, index) => {
                let key = (std::ptr::from_ref(extension), context);
                if !self.nth_matches.contains_key(&key) {
                    let found = self.find(list, context).get(index - 1).copied();
                    self.nth_matches.insert(key, found);
                }
                self.nth_matches[&key] == Some(element)
            }
            Extension::Scope => match context.anchor.unwrap_or(context.scope) {
                Scope::Element(anchor) => element == anchor,
                Scope::Document(_) => page.parent_or_host(element).is_none(),
            },
            Extension::Visible => page.is_visible(element),
            Extension::Text(test) => test.selects(self.search, element),
            Extension::HasText(test) => !page.at(element).is_metadata && test.matches(self.search, element),
        }
    }
}
