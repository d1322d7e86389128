//! Lets the `selectors` crate walk a page.

use selectors::attr::{AttrSelectorOperation, CaseSensitivity, NamespaceConstraint};
use selectors::bloom::BloomFilter;
use selectors::context::{
    MatchingContext, MatchingForInvalidation, MatchingMode, NeedsSelectorFlags, QuirksMode, SelectorCaches,
};
use selectors::matching::{ElementSelectorFlags, matches_selector};
use selectors::{Element, OpaqueElement};

use super::selector::{Css, Pseudo, Selector, State, Word};
use crate::page::dom::{ElementId, Node, Page};
use crate::page::forms::is_free_text;

/// Matches selectors on one page, and remembers positions among siblings meanwhile.
pub struct Matcher<'a> {
    page: &'a Page,
    caches: SelectorCaches,
}

impl<'a> Matcher<'a> {
    pub fn new(page: &'a Page) -> Self {
        Self { page, caches: SelectorCaches::default() }
    }

    /// `host` is the host of the shadow tree that the selector was written in. A pseudo-element is taken as matched.
    pub fn matches(&mut self, selector: &Selector, element: ElementId, host: Option<ElementId>) -> bool {
        let page = self.page;
        let mode =
            if selector.has_pseudo_element() { MatchingMode::ForStatelessPseudoElement } else { MatchingMode::Normal };
        let quirks = if page.document_of(element).is_quirky { QuirksMode::Quirks } else { QuirksMode::NoQuirks };
        let mut context = MatchingContext::new(
            mode,
            None,
            &mut self.caches,
            quirks,
            NeedsSelectorFlags::No,
            MatchingForInvalidation::No,
        );
        context.current_host = host.map(|id| Handle { page, id }.opaque());
        matches_selector(selector, 0, None, Handle { page, id: element }, &mut context)
    }
}

#[derive(Clone, Copy, Debug)]
struct Handle<'a> {
    page: &'a Page,
    id: ElementId,
}

impl Handle<'_> {
    fn other(&self, id: Option<ElementId>) -> Option<Self> {
        id.map(|id| Self { page: self.page, id })
    }

    fn is_in_state(&self, state: &State) -> bool {
        let Self { page, id } = *self;
        let (tag, has) = (page.tag(id), |name| page.has_attribute(id, name));
        let is_field = matches!(tag, "input" | "select" | "textarea");
        let is_blank = || matches!(tag, "input" | "textarea") && page.value(id).is_none_or(str::is_empty);
        let is_checked = || page.native_state(id, if tag == "option" { "selected" } else { "checked" });
        let is_missing =
            || has("required") && (is_blank() || (page.input_type(id) == Some("checkbox") && !is_checked()));
        let is_writable = || {
            (matches!(tag, "input" | "textarea") && !has("readonly") && !has("disabled"))
                || page.attribute(id, "contenteditable").is_some_and(|value| value != "false")
        };
        let inherited = |name| page.lineage(id).find_map(|at| page.attribute(at, name));
        match state.name {
            "any-link" | "-webkit-any-link" | "link" => self.is_link(),
            "checked" => matches!(tag, "input" | "option") && is_checked(),
            "default" => has("checked") || has("selected"),
            "defined" => true,
            "disabled" => page.is_natively_disabled(id),
            "enabled" => {
                (is_field || matches!(tag, "button" | "option" | "optgroup" | "fieldset"))
                    && !page.is_natively_disabled(id)
            }
            "hover" => page.styles.hovered.is_some_and(|hovered| page.contains(id, hovered)),
            "focus" | "focus-visible" => page.styles.focused == Some(id),
            "focus-within" => page.styles.focused.is_some_and(|focused| page.contains(id, focused)),
            "required" => is_field && has("required"),
            "optional" => is_field && !has("required"),
            "invalid" => is_field && is_missing(),
            "valid" => is_field && !is_missing(),
            "placeholder-shown" => has("placeholder") && is_blank() && page.input_type(id).is_none_or(is_free_text),
            "read-write" => is_writable(),
            "read-only" => !is_writable(),
            "open" => matches!(tag, "details" | "dialog") && has("open"),
            "modal" => page.attribute(id, "__playwright_dialog_open_") == Some("modal"),
            "popover-open" => has("__playwright_popover_open_"),
            "target" => {
                let fragment = page.url().and_then(|url| url.split_once('#')).map(|(_, fragment)| fragment);
                fragment.is_some() && page.attribute(id, "id") == fragment
            }
            "dir" => {
                inherited("dir").filter(|dir| *dir != "auto").unwrap_or("ltr").eq_ignore_ascii_case(&state.argument)
            }
            "lang" => inherited("lang").is_some_and(|language| {
                format!("{language}-").to_lowercase().starts_with(&format!("{}-", state.argument.to_lowercase()))
            }),
            _ => false,
        }
    }
}

impl Element for Handle<'_> {
    type Impl = Css;

    fn opaque(&self) -> OpaqueElement {
        OpaqueElement::new(self.page.at(self.id))
    }

    fn parent_element(&self) -> Option<Self> {
        self.other(self.page.light_parent(self.id))
    }

    fn parent_node_is_shadow_root(&self) -> bool {
        self.page.light_parent(self.id).is_none() && self.page.shadow_host_of(self.id).is_some()
    }

    fn containing_shadow_host(&self) -> Option<Self> {
        self.other(self.page.shadow_host_of(self.id))
    }

    fn is_pseudo_element(&self) -> bool {
        false
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        self.other(self.page.previous_sibling(self.id))
    }

    fn next_sibling_element(&self) -> Option<Self> {
        self.other(self.page.next_sibling(self.id))
    }

    fn first_element_child(&self) -> Option<Self> {
        self.other(self.page.light_children(self.id).next())
    }

    fn is_html_element_in_html_document(&self) -> bool {
        !self.page.at(self.id).is_svg
    }

    fn has_local_name(&self, name: &Word) -> bool {
        self.page.tag(self.id).eq_ignore_ascii_case(&name.0)
    }

    fn has_namespace(&self, _: &Word) -> bool {
        false
    }

    fn is_same_type(&self, other: &Self) -> bool {
        self.page.tag(self.id) == self.page.tag(other.id)
    }

    fn attr_matches(&self, _: &NamespaceConstraint<&Word>, name: &Word, test: &AttrSelectorOperation<&Word>) -> bool {
        self.page.attribute(self.id, &name.0).is_some_and(|value| test.eval_str(value))
    }

    fn match_non_ts_pseudo_class(&self, state: &State, _: &mut MatchingContext<Css>) -> bool {
        self.is_in_state(state)
    }

    fn match_pseudo_element(&self, _: &Pseudo, _: &mut MatchingContext<Css>) -> bool {
        false
    }

    fn apply_selector_flags(&self, _: ElementSelectorFlags) {}

    fn is_link(&self) -> bool {
        matches!(self.page.tag(self.id), "a" | "area") && self.page.has_attribute(self.id, "href")
    }

    fn is_html_slot_element(&self) -> bool {
        self.page.tag(self.id) == "slot"
    }

    fn assigned_slot(&self) -> Option<Self> {
        self.other(self.page.assigned_slot(self.id))
    }

    fn has_id(&self, id: &Word, case: CaseSensitivity) -> bool {
        self.page.attribute(self.id, "id").is_some_and(|own| case.eq(own.as_bytes(), id.0.as_bytes()))
    }

    fn has_class(&self, class: &Word, case: CaseSensitivity) -> bool {
        self.page.classes(self.id).any(|own| case.eq(own.as_bytes(), class.0.as_bytes()))
    }

    fn has_custom_state(&self, _: &Word) -> bool {
        false
    }

    fn imported_part(&self, _: &Word) -> Option<Word> {
        None
    }

    fn is_part(&self, name: &Word) -> bool {
        self.page.attribute(self.id, "part").is_some_and(|parts| parts.split_whitespace().any(|part| part == &*name.0))
    }

    fn is_empty(&self) -> bool {
        self.page.child_nodes(self.id).iter().all(|node| matches!(node, Node::Text(span) if span.range().is_empty()))
    }

    fn is_root(&self) -> bool {
        self.page.parent_or_host(self.id).is_none()
    }

    fn add_element_unique_hashes(&self, _: &mut BloomFilter) -> bool {
        false
    }
}
