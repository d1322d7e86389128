//! Accessible names and descriptions (<https://www.w3.org/TR/accname-1.2/>), with Playwright's departures from it.

use rustc_hash::FxHashSet;

use super::role::{is_nameless, is_presentational};
use crate::page::builder::MAX_DEPTH;
use crate::page::dom::{ElementId, Node, Page};
use crate::page::forms::is_free_text;
use crate::page::style::Pseudo;
use crate::page::text::normalize_whitespace;

/// The cost of visiting an element, next to that of copying a byte of text.
const STEPS_PER_ELEMENT: usize = 8;

impl Page {
    /// The accessible name, normalised. A hidden element has none.
    pub fn name(&self, element: ElementId) -> &str {
        self.derived[element.index()].name.get_or_init(|| self.compute_name(element, false).into())
    }

    /// The name as `includeHidden` sees it: hidden parts count, and a hidden element has one too.
    pub(in crate::page) fn name_with_hidden(&self, element: ElementId) -> String {
        if self.has_dom { self.compute_name(element, true) } else { self.name(element).to_owned() }
    }

    fn compute_name(&self, element: ElementId, include_hidden: bool) -> String {
        let role = self.role(element).unwrap_or_default();
        if is_nameless(role) || matches!(role, "definition" | "mark" | "term" | "time") {
            return String::new();
        }
        let mut naming = Naming::new(self);
        naming.element(element, Walk { via: Via::Target, include_hidden, ..Walk::default() });
        self.spend(naming.text.len());
        normalize_whitespace(&naming.text)
    }

    pub(in crate::page) fn description(&self, element: ElementId, include_hidden: bool) -> String {
        if !self.has_attribute(element, "aria-describedby") {
            let text = self.attribute(element, "aria-description").or_else(|| self.attribute(element, "title"));
            return normalize_whitespace(text.unwrap_or_default());
        }
        let mut naming = Naming::new(self);
        let walk = Walk { include_hidden, ..Walk::default() };
        naming.references(&self.referenced(element, "aria-describedby"), Via::Description, walk);
        normalize_whitespace(&naming.text)
    }
}

/// Roles that are named by what they contain.
pub(super) fn is_named_by_content(role: &str) -> bool {
    matches!(role, "button" | "cell" | "checkbox" | "columnheader" | "gridcell" | "heading" | "link" | "menuitem")
        || matches!(role, "menuitemcheckbox" | "menuitemradio" | "option" | "radio" | "row" | "rowheader" | "switch")
        || matches!(role, "tab" | "tooltip" | "treeitem")
}

/// Roles whose content adds to the name of an ancestor.
pub(super) fn lends_content(role: &str) -> bool {
    (is_nameless(role) && role != "generic")
        || matches!(role, "" | "contentinfo" | "definition" | "list" | "listitem" | "mark" | "none" | "region")
        || matches!(role, "rowgroup" | "table" | "term" | "time")
}

/// How the walk came to an element.
#[derive(Clone, Copy, Default, PartialEq)]
enum Via {
    #[default]
    Target,
    Descendant,
    LabelledBy,
    Label,
    Description,
}

#[derive(Clone, Copy, Default)]
struct Walk {
    via: Via,
    /// Inside a `legend`, `caption` or `figcaption`.
    in_caption: bool,
    /// Inside a reference to a hidden element, whose hidden parts then count.
    in_hidden: bool,
    include_hidden: bool,
    depth: usize,
}

impl Walk {
    fn down(self) -> Self {
        Self { via: if self.via == Via::Target { Via::Descendant } else { self.via }, ..self }
    }
}

struct Naming<'a> {
    page: &'a Page,
    visited: FxHashSet<ElementId>,
    text: String,
}

impl<'a> Naming<'a> {
    fn new(page: &'a Page) -> Self {
        Self { page, visited: FxHashSet::default(), text: String::new() }
    }

    fn element(&mut self, element: ElementId, mut walk: Walk) {
        let page = self.page;
        // `aria-owns` can chain elements far deeper than the document nests.
        walk.depth += 1;
        if walk.depth > MAX_DEPTH || self.visited.contains(&element) || !page.spend(STEPS_PER_ELEMENT) {
            return;
        }
        let is_skipped = matches!(page.tag(element), "style" | "script" | "noscript" | "template")
            || (!walk.in_hidden && page.is_aria_hidden(element));
        if is_skipped && !walk.include_hidden {
            return;
        }
        let start = self.text.len();
        let labelled_by = page.referenced(element, "aria-labelledby");
        if walk.via != Via::LabelledBy {
            self.references(&labelled_by, Via::LabelledBy, walk);
            if self.text.len() > start {
                return;
            }
        }
        self.visited.insert(element);
        let role = page.role(element).unwrap_or_default();
        let is_embedded = matches!(walk.via, Via::Descendant | Via::LabelledBy | Via::Label);
        if is_embedded && !labelled_by.contains(&element) && self.control_value(element, role, walk) {
            return;
        }
        if let Some(label) = page.filled_attribute(element, "aria-label") {
            return self.text.push_str(label);
        }
        if !is_presentational(role) && self.native(element, !labelled_by.is_empty(), walk) {
            return;
        }
        let takes_content = match walk.via {
            Via::Target | Via::Descendant if !walk.in_caption => {
                is_named_by_content(role)
                    || (walk.via == Via::Descendant && lends_content(role))
                    || (page.tag(element) == "summary" && !is_presentational(role))
            }
            _ => true,
        };
        if takes_content {
            self.content(element, walk.down());
            let content = &self.text[start..];
            if !(if walk.via == Via::Target { content.trim() } else { content }).is_empty() {
                return;
            }
        }
        if !is_presentational(role) || matches!(page.tag(element), "iframe" | "frame") {
            self.first_of(element, &["title"]);
        }
    }

    fn references(&mut self, elements: &[ElementId], via: Via, walk: Walk) {
        for (index, &element) in elements.iter().enumerate() {
            if index > 0 {
                self.text.push(' ');
            }
            self.element(
                element,
                Walk { via, in_caption: false, in_hidden: self.page.is_aria_hidden(element), ..walk },
            );
        }
    }

    /// Adds the first of the attributes that is not blank, and says whether there was one.
    fn first_of(&mut self, element: ElementId, attributes: &[&str]) -> bool {
        let value = attributes.iter().find_map(|name| self.page.filled_attribute(element, name));
        self.text.push_str(value.unwrap_or_default());
        value.is_some()
    }

    /// A control inside another element's name stands for its value. Says whether the element is such a control.
    fn control_value(&mut self, control: ElementId, role: &str, walk: Walk) -> bool {
        let page = self.page;
        let is_field = matches!(page.tag(control), "input" | "textarea");
        match role {
            "textbox" | "searchbox" if !is_field => page.push_text_content(page.child_nodes(control), &mut self.text),
            "textbox" | "searchbox" | "combobox" | "listbox" => {
                let options = self.chosen(control);
                // Names end up in reports, so unlike Playwright this leaves passwords out.
                if options.is_empty() && is_field && page.input_type(control) != Some("password") {
                    self.text.push_str(page.value(control).unwrap_or_default());
                }
                for (index, option) in options.into_iter().enumerate() {
                    self.text.push_str(if index > 0 { " " } else { "" });
                    self.element(option, walk.down());
                }
            }
            "progressbar" | "scrollbar" | "slider" | "spinbutton" | "meter" => {
                self.first_of(control, &["aria-valuetext", "aria-valuenow", "value"]);
            }
            _ => return role == "menu",
        }
        true
    }

    /// The selected options of a combo box or list box.
    fn chosen(&self, control: ElementId) -> Vec<ElementId> {
        let page = self.page;
        let owned = |owner: ElementId| {
            let others = page.referenced(owner, "aria-owns").into_iter();
            page.light_descendants(owner)
                .chain(others.flat_map(|top| [top].into_iter().chain(page.light_descendants(top))))
        };
        let is_option = |&element: &ElementId| page.role(element) == Some("option");
        let is_selected = |&option: &ElementId| page.aria_state(option, "selected") == Some("true");
        let is_select = page.tag(control) == "select";
        let list = match page.role(control) {
            Some("combobox") if !is_select => owned(control).find(|&inner| page.role(inner) == Some("listbox")),
            Some("combobox" | "listbox") => Some(control),
            _ => None,
        };
        let mut chosen: Vec<_> = list.into_iter().flat_map(owned).filter(is_option).filter(is_selected).collect();
        if chosen.is_empty() && is_select {
            chosen.extend(page.light_descendants(control).find(is_option));
        }
        chosen
    }

    /// The name that HTML or SVG gives the element. Says whether that settles it, even if it is empty.
    fn native(&mut self, element: ElementId, is_labelled_by: bool, walk: Walk) -> bool {
        let page = self.page;
        let (tag, input_type) = (page.tag(element), page.input_type(element));
        let takes_labels = match input_type {
            Some("button" | "submit" | "reset") => false,
            Some("file" | "image") => walk.via != Via::LabelledBy,
            _ => !is_labelled_by,
        };
        if takes_labels && !page.label_elements(element).is_empty() {
            self.references(page.label_elements(element), Via::Label, walk);
            return true;
        }
        let caption = |tag| page.child_with_tag(element, tag);
        let caption = match tag {
            "fieldset" if !is_labelled_by => caption("legend"),
            "figure" if !is_labelled_by => caption("figcaption"),
            "table" => caption("caption"),
            _ => None,
        };
        if let Some(caption) = caption {
            let in_hidden = walk.in_hidden || page.is_aria_hidden(caption);
            self.element(caption, Walk { in_caption: true, in_hidden, ..walk.down() });
            return true;
        }
        if page.at(element).is_svg {
            let title = page.child_with_tag(element, "title");
            self.references(title.as_slice(), Via::LabelledBy, walk);
            return title.is_some() || (tag == "a" && self.first_of(element, &["xlink:title"]));
        }
        let (attributes, default): (&[&str], &str) = match (tag, input_type.unwrap_or_default()) {
            (_, "submit") => (&["value"], "Submit"),
            (_, "reset") => (&["value"], "Reset"),
            (_, "button") => (&["value", "title"], ""),
            (_, "file") => (&[], "Choose File"),
            (_, "image") => (&["alt", "title"], "Submit"),
            ("img" | "area", _) => (&["alt", "title"], ""),
            ("option" | "optgroup", _) => return self.first_of(element, &["label"]),
            ("table", _) => return self.first_of(element, &["summary"]),
            _ if is_labelled_by => return false,
            (_, kind) if tag == "textarea" || is_free_text(kind) => (&["title", "placeholder"], ""),
            ("input" | "select" | "meter" | "progress" | "output" | "fieldset" | "figure", _) => (&["title"], ""),
            _ => return false,
        };
        if !self.first_of(element, attributes) {
            self.text.push_str(default);
        }
        true
    }

    fn content(&mut self, element: ElementId, walk: Walk) {
        let page = self.page;
        let hides_text = !walk.include_hidden
            && !walk.in_hidden
            && page.tag(element) == "details"
            && !page.has_attribute(element, "open");
        self.text.push_str(page.generated_text(element, Pseudo::Before).unwrap_or_default());
        let owned = page.referenced(element, "aria-owns").into_iter().map(Node::Element);
        for node in page.flat_children(element).chain(owned) {
            match node {
                Node::Element(child) => {
                    let gap = if page.style(child).display.is_inline() && page.tag(child) != "br" { "" } else { " " };
                    self.text.push_str(gap);
                    self.element(child, walk);
                    self.text.push_str(gap);
                }
                Node::Text(span) if !hides_text => self.text.push_str(page.string(span)),
                Node::Text(_) => {}
            }
        }
        self.text.push_str(page.generated_text(element, Pseudo::After).unwrap_or_default());
    }
}
