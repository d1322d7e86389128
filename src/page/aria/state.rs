//! The states that `getByRole` can filter by.

use crate::page::dom::{ElementId, Page};

impl Page {
    /// The value that a `getByRole` option must have to find the element: `true`, `false`, `mixed` or a level.
    /// The options are `checked`, `disabled`, `expanded`, `level`, `pressed` and `selected`.
    pub(in crate::page) fn aria_state(&self, element: ElementId, option: &str) -> Option<&str> {
        let word = |state: bool| if state { "true" } else { "false" };
        let tristate = |name| {
            let known = ["true", "mixed"].into_iter().find(|value| self.attribute_is(element, name, value));
            known.unwrap_or("false")
        };
        let tag = self.tag(element);
        Some(match option {
            "checked" if matches!(self.input_type(element), Some("checkbox" | "radio")) => {
                word(self.native_state(element, "checked"))
            }
            "checked" => tristate("aria-checked"),
            "pressed" => tristate("aria-pressed"),
            "selected" if tag == "option" => word(self.native_state(element, "selected")),
            "selected" => word(self.attribute_is(element, "aria-selected", "true")),
            "expanded" if tag == "details" => word(self.has_attribute(element, "open")),
            "expanded" => word(self.attribute(element, "aria-expanded")?.eq_ignore_ascii_case("true")),
            "level" if matches!(tag, "h1" | "h2" | "h3" | "h4" | "h5" | "h6") => &tag[1..],
            "level" => self.attribute(element, "aria-level")?.trim(),
            "disabled" => word(self.is_disabled(element)),
            _ => return None,
        })
    }

    /// Whether Playwright takes the element as disabled, natively or by `aria-disabled`.
    fn is_disabled(&self, element: ElementId) -> bool {
        let declared = |at| ["true", "false"].into_iter().find(|value| self.attribute_is(at, "aria-disabled", value));
        (self.tag(element) != "fieldset" && self.is_natively_disabled(element))
            || (self.role(element).is_some_and(can_be_disabled)
                && self.lineage(element).find_map(declared) == Some("true"))
    }
}

fn can_be_disabled(role: &str) -> bool {
    const ROLES: &str = "application button checkbox columnheader combobox grid gridcell group link listbox menu \
        menubar menuitem menuitemcheckbox menuitemradio option radio radiogroup row rowheader scrollbar searchbox \
        separator slider spinbutton switch tab tablist textbox toolbar tree treegrid treeitem";
    ROLES.split(' ').any(|known| known == role)
}
