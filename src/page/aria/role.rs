//! An element's ARIA role.

use crate::page::dom::{ElementId, Page};

/// Sorted.
#[rustfmt::skip]
const ROLES: &[&str] = &[
    "alert", "alertdialog", "application", "article", "banner", "blockquote", "button", "caption", "cell", "checkbox",
    "code", "columnheader", "combobox", "complementary", "contentinfo", "definition", "deletion", "dialog", "directory",
    "document", "emphasis", "feed", "figure", "form", "generic", "grid", "gridcell", "group", "heading", "img",
    "insertion", "link", "list", "listbox", "listitem", "log", "main", "mark", "marquee", "math", "menu", "menubar",
    "menuitem", "menuitemcheckbox", "menuitemradio", "meter", "navigation", "none", "note", "option", "paragraph",
    "presentation", "progressbar", "radio", "radiogroup", "region", "row", "rowgroup", "rowheader", "scrollbar",
    "search", "searchbox", "separator", "slider", "spinbutton", "status", "strong", "subscript", "superscript",
    "switch", "tab", "table", "tablist", "tabpanel", "term", "textbox", "time", "timer", "toolbar", "tooltip", "tree",
    "treegrid", "treeitem",
];

pub(super) fn known_role(word: &str) -> Option<&'static str> {
    ROLES.binary_search(&word).ok().map(|at| ROLES[at])
}

pub(super) fn is_presentational(role: &str) -> bool {
    matches!(role, "none" | "presentation")
}

/// Roles that the ARIA specification allows no name.
pub(super) fn is_nameless(role: &str) -> bool {
    matches!(role, "caption" | "code" | "deletion" | "emphasis" | "generic" | "insertion" | "paragraph")
        || matches!(role, "presentation" | "strong" | "subscript" | "superscript")
}

impl Page {
    /// The role that `getByRole` finds the element by.
    pub fn role(&self, element: ElementId) -> Option<&'static str> {
        *self.derived[element.index()].role.get_or_init(|| match self.explicit_role(element) {
            Some(role) if !is_presentational(role) => Some(role),
            explicit => {
                let implicit = self.implicit_role(element);
                explicit.filter(|_| !self.resists_presentation(element, implicit)).or(implicit)
            }
        })
    }

    fn explicit_role(&self, element: ElementId) -> Option<&'static str> {
        self.attribute(element, "role")?.to_ascii_lowercase().split_ascii_whitespace().find_map(known_role)
    }

    fn implicit_role(&self, element: ElementId) -> Option<&'static str> {
        let role = self.role_of_tag(element)?;
        // The required parts of a presentational list or table are presentational too.
        let mut part = element;
        while let Some(whole) = self.parent_or_host(part).filter(|&whole| is_part_of(self.tag(part), self.tag(whole))) {
            let explicit = self.explicit_role(whole);
            if explicit.is_some_and(is_presentational) && !self.resists_presentation(whole, explicit) {
                return explicit;
            }
            part = whole;
        }
        Some(role)
    }

    fn role_of_tag(&self, element: ElementId) -> Option<&'static str> {
        let has = |name| self.has_attribute(element, name);
        let is_labelled = || has("aria-label") || has("aria-labelledby");
        Some(match self.tag(element) {
            "a" | "area" if has("href") => "link",
            "aside" => "complementary",
            "datalist" => "listbox",
            "dd" => "definition",
            "del" => "deletion",
            "details" | "fieldset" | "optgroup" => "group",
            "dfn" | "dt" => "term",
            "em" => "emphasis",
            "footer" if !self.is_in_section(element) => "contentinfo",
            "form" if is_labelled() => "form",
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => "heading",
            "header" if !self.is_in_section(element) => "banner",
            "hr" => "separator",
            "html" => "document",
            "img" if self.is_decoration(element) => "presentation",
            "img" | "svg" => "img",
            "input" => self.input_role(element)?,
            "ins" => "insertion",
            "li" => "listitem",
            "menu" | "ol" | "ul" => "list",
            "nav" => "navigation",
            "output" => "status",
            "p" => "paragraph",
            "progress" => "progressbar",
            "section" if is_labelled() => "region",
            "select" if self.is_list_box(element) => "listbox",
            "select" => "combobox",
            "sub" => "subscript",
            "sup" => "superscript",
            "tbody" | "tfoot" | "thead" => "rowgroup",
            "td" => match self.enclosing_table(element).and_then(|table| self.explicit_role(table)) {
                Some("grid" | "treegrid") => "gridcell",
                _ => "cell",
            },
            "textarea" => "textbox",
            "th" => self.header_role(element)?,
            "tr" => "row",
            same @ ("article" | "blockquote" | "button" | "caption" | "code" | "dialog" | "figure" | "main"
            | "mark" | "math" | "meter" | "option" | "search" | "strong" | "table" | "time") => known_role(same)?,
            _ => return None,
        })
    }

    fn input_role(&self, input: ElementId) -> Option<&'static str> {
        let has_suggestions =
            || self.referenced(input, "list").first().is_some_and(|&list| self.tag(list) == "datalist");
        Some(match self.input_type(input)? {
            "hidden" => return None,
            "email" | "search" | "tel" | "text" | "url" if has_suggestions() => "combobox",
            "search" => "searchbox",
            "button" | "file" | "image" | "reset" | "submit" => "button",
            "number" => "spinbutton",
            "range" => "slider",
            same @ ("checkbox" | "radio") => same,
            _ => "textbox",
        })
    }

    fn header_role(&self, header: ElementId) -> Option<&'static str> {
        let neighbours = [self.previous_sibling(header), self.next_sibling(header)];
        let holds_data = |cell: ElementId| {
            self.tag(cell) == "td" && (!self.text(cell).is_empty() || self.light_children(cell).next().is_some())
        };
        let has_one_row = |table: ElementId| {
            let parts = self.light_children(table).flat_map(|part| self.light_children(part).chain([part]));
            parts.filter(|&part| self.tag(part) == "tr").nth(1).is_none()
        };
        match self.attribute(header, "scope") {
            Some("col" | "colgroup") => Some("columnheader"),
            Some("row" | "rowgroup") => Some("rowheader"),
            _ if neighbours == [None, None] && self.enclosing_table(header).is_some_and(has_one_row) => None,
            _ if neighbours.into_iter().flatten().any(holds_data) => Some("rowheader"),
            _ => Some("columnheader"),
        }
    }

    /// The element and its ancestors within its document.
    pub(in crate::page) fn lineage(&self, element: ElementId) -> impl Iterator<Item = ElementId> {
        std::iter::successors(Some(element), |&at| self.parent_or_host(at))
    }

    fn enclosing_table(&self, cell: ElementId) -> Option<ElementId> {
        self.lineage(cell).find(|&at| self.tag(at) == "table")
    }

    fn is_in_section(&self, element: ElementId) -> bool {
        self.lineage(element).any(|at| match self.attribute(at, "role") {
            Some(role) => matches!(role, "article" | "complementary" | "main" | "navigation" | "region"),
            None => matches!(self.tag(at), "article" | "aside" | "main" | "nav" | "section"),
        })
    }

    fn is_decoration(&self, image: ElementId) -> bool {
        self.attribute(image, "alt") == Some("")
            && self.attribute(image, "title").is_none_or(str::is_empty)
            && !self.has_global_aria(image, None)
            && !self.has_tab_index(image)
    }

    /// Whether `role="presentation"` is ignored, because the element can be focused or has ARIA attributes.
    fn resists_presentation(&self, element: ElementId, role: Option<&str>) -> bool {
        let takes_focus = match self.tag(element) {
            "button" | "details" | "select" | "textarea" => true,
            "a" | "area" => self.has_attribute(element, "href"),
            "input" => !self.has_attribute(element, "hidden"),
            _ => false,
        };
        self.has_global_aria(element, role)
            || ((takes_focus || self.has_tab_index(element)) && !self.is_natively_disabled(element))
    }

    fn has_tab_index(&self, element: ElementId) -> bool {
        self.attribute(element, "tabindex").is_some_and(|index| index.is_empty() || index.trim().parse::<f64>().is_ok())
    }

    fn has_global_aria(&self, element: ElementId, role: Option<&str>) -> bool {
        self.attributes(element).filter_map(|(name, _)| name.strip_prefix("aria-")).any(|name| match name {
            "label" | "labelledby" => !role.is_some_and(is_nameless),
            "atomic" | "busy" | "controls" | "current" | "describedby" | "details" | "dropeffect" | "flowto" => true,
            "grabbed" | "hidden" | "keyshortcuts" | "live" | "owns" | "relevant" | "roledescription" => true,
            _ => false,
        })
    }
}

fn is_part_of(part: &str, whole: &str) -> bool {
    matches!(
        (part, whole),
        ("dd" | "dt", "dl" | "div")
            | ("div", "dl")
            | ("li", "ol" | "ul")
            | ("tbody" | "tfoot" | "thead" | "tr", "table")
            | ("tr", "tbody" | "tfoot" | "thead")
            | ("td" | "th", "tr")
    )
}
