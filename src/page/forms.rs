//! Form controls: their types, values, labels and native states.

use rustc_hash::FxHashMap;

use super::dom::{ElementId, Page};
use super::text::normalize_whitespace;

pub(super) const VALUE_ATTRIBUTE: &str = "__playwright_value_";

const INPUT_TYPES: &str = "button checkbox color date datetime-local email file hidden image month number password \
    radio range reset search submit tel time url week";

/// Whether an `input` of this type shows a placeholder.
pub(super) fn is_free_text(input_type: &str) -> bool {
    matches!(input_type, "text" | "password" | "number" | "search" | "tel" | "email" | "url")
}

impl Page {
    /// The `type` property of an `input`: lower case, and `text` when absent or unknown.
    pub fn input_type(&self, element: ElementId) -> Option<&'static str> {
        (self.tag(element) == "input").then(|| {
            let written = self.attribute(element, "type");
            let known = written.and_then(|kind| INPUT_TYPES.split(' ').find(|known| known.eq_ignore_ascii_case(kind)));
            known.unwrap_or("text")
        })
    }

    /// The current value of a field. It may be a password.
    pub fn value(&self, element: ElementId) -> Option<&str> {
        self.attribute(element, VALUE_ATTRIBUTE).or_else(|| self.attribute(element, "value"))
    }

    /// The texts that `getByLabel` compares with, normalised.
    pub fn labels(&self, element: ElementId) -> Vec<String> {
        self.raw_labels(element).into_iter().map(normalize_whitespace).collect()
    }

    pub(super) fn raw_labels(&self, element: ElementId) -> Vec<&str> {
        if !self.has_dom {
            let is_field = self.role(element).is_some_and(|role| {
                matches!(role, "textbox" | "searchbox" | "combobox" | "listbox" | "spinbutton" | "slider")
                    || matches!(role, "checkbox" | "radio" | "switch")
            });
            return Some(self.name(element)).filter(|name| is_field && !name.is_empty()).into_iter().collect();
        }
        let referenced = self.referenced(element, "aria-labelledby");
        let labels = match self.filled_attribute(element, "aria-label") {
            _ if !referenced.is_empty() => &referenced,
            Some(label) => return vec![label],
            None => self.label_elements(element),
        };
        labels.iter().map(|&label| self.raw_text(label)).collect()
    }

    /// The `label` elements that belong to a control.
    pub(super) fn label_elements(&self, control: ElementId) -> &[ElementId] {
        let labels = self.labels.get_or_init(|| {
            let mut labels = FxHashMap::<_, Vec<_>>::default();
            for label in self.elements() {
                if let Some(control) = self.control_of(label) {
                    labels.entry(control).or_default().push(label);
                }
            }
            labels
        });
        labels.get(&control).map_or(&[], Vec::as_slice)
    }

    /// The control that a `label` element belongs to.
    fn control_of(&self, label: ElementId) -> Option<ElementId> {
        if self.tag(label) != "label" {
            return None;
        }
        let is_native = |&element: &ElementId| {
            matches!(self.tag(element), "button" | "meter" | "output" | "progress" | "select" | "textarea")
                || self.input_type(element).is_some_and(|kind| kind != "hidden")
        };
        match self.attribute(label, "for") {
            // A snapshot does not say whether a custom element is a form control, but a label for it suggests so.
            Some(id) => self.by_id(label, id).filter(|control| is_native(control) || self.tag(*control).contains('-')),
            None => self.light_descendants(label).find(is_native),
        }
    }

    /// The words on an `input` that is a button, which count as its text.
    pub(super) fn input_caption(&self, element: ElementId) -> Option<&str> {
        matches!(self.input_type(element)?, "submit" | "button" | "reset").then(|| self.value(element).unwrap_or(""))
    }

    /// The DOM's `checked` or `selected` property, named by `state`.
    pub(super) fn native_state(&self, element: ElementId, state: &str) -> bool {
        let recorded = self.attribute(element, &format!("__playwright_{state}_"));
        recorded.map_or_else(|| self.has_attribute(element, state), |value| value == "true")
    }

    pub(super) fn is_natively_disabled(&self, element: ElementId) -> bool {
        let tag = self.tag(element);
        let disables = |ancestor: ElementId| match self.tag(ancestor) {
            "optgroup" => tag == "option",
            "fieldset" => !self.child_with_tag(ancestor, "legend").is_some_and(|legend| self.contains(legend, element)),
            _ => false,
        };
        let mut ancestors = std::iter::successors(self.light_parent(element), |&at| self.light_parent(at));
        matches!(tag, "button" | "input" | "select" | "textarea" | "option" | "optgroup" | "fieldset")
            && (self.has_attribute(element, "disabled")
                || ancestors.any(|ancestor| self.has_attribute(ancestor, "disabled") && disables(ancestor)))
    }

    /// Whether a `select` shows its options without being opened.
    pub(super) fn is_list_box(&self, select: ElementId) -> bool {
        let size = self.attribute(select, "size").and_then(|size| size.trim().parse::<u32>().ok());
        self.has_attribute(select, "multiple") || size.is_some_and(|size| size > 1)
    }
}
