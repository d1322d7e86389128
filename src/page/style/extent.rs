//! Whether an element has a width and a height, which Playwright asks of a visible one.
//!
//! Without layout this is an estimate. In doubt, an element has a size.

use super::cascade::Declared;
use super::computed::Display;
use super::selector::Pseudo;
use super::sheet::{Topic, is_zero};
use crate::page::dom::{ElementId, Node, Page};

/// The names of the properties along one axis.
struct Axis {
    size: &'static str,
    logical: &'static str,
    /// Each side's name, and its place in a shorthand of four values.
    sides: [(&'static str, usize); 2],
}

const WIDTH: Axis = Axis { size: "width", logical: "inline", sides: [("left", 3), ("right", 1)] };
const HEIGHT: Axis = Axis { size: "height", logical: "block", sides: [("top", 0), ("bottom", 2)] };

impl Page {
    /// Playwright's `isVisible`, judged within the element's own frame.
    pub fn is_visible(&self, element: ElementId) -> bool {
        let style = self.style(element);
        if style.display == Display::Contents {
            return self.child_nodes(element).iter().any(|node| match *node {
                Node::Element(child) => self.is_visible(child),
                Node::Text(span) => {
                    style.is_rendered && !is_blank(self.string(span)) && self.assigned_nodes(element).next().is_none()
                }
            });
        }
        style.is_rendered && style.is_visible && !style.is_flattened && (!self.has_dom || self.has_area(element))
    }

    fn has_area(&self, element: ElementId) -> bool {
        *self.styles.of(element).has_area.get_or_init(|| {
            let style = self.style(element);
            let is_replaced = self.is_replaced(element);
            let is_sizable = is_replaced || !matches!(style.display, Display::Inline | Display::Table);
            let has_content = is_replaced || self.has_content(element);
            let is_sized_away = |name| is_replaced && self.attribute(element, name).is_some_and(is_zero);
            let may_collapse = is_sizable
                && (!self.declared(element, None, Topic::Collapse).is_empty()
                    || ["width", "height"].into_iter().any(is_sized_away));
            if has_content && !may_collapse {
                return true;
            }
            let declared = self.declared(element, None, Topic::Size);
            let container = self.layout_inside(self.flat_parent(element));
            let is_in_flow = !style.is_positioned && !style.is_floating;
            let grows = ["flex", "flex-grow", "flex-basis"].iter().any(|name| size(&declared, name) == Some(true));
            let is_table = style.display == Display::Table;
            let fills_width = match container {
                Display::Flex => grows,
                _ => is_in_flow && !matches!(style.display, Display::Inline | Display::InlineBlock),
            };
            let fills_height = style.display.is_inline()
                || (is_in_flow && matches!(container, Display::Flex | Display::Grid))
                || size(&declared, "aspect-ratio") == Some(true);
            [(WIDTH, fills_width), (HEIGHT, fills_height)].iter().all(|(axis, fills)| {
                let size_of = |prefix: &str| size(&declared, &format!("{prefix}{}", axis.size)).filter(|_| is_sizable);
                let spans_sides =
                    || style.is_positioned && axis.sides.iter().all(|side| is_offset(&declared, axis, *side));
                let own = size_of("").or(is_sized_away(axis.size).then_some(false));
                let inner = own.unwrap_or_else(|| has_content || *fills || is_table || spans_sides());
                (inner && (size_of("max-") != Some(false)))
                    || size_of("min-") == Some(true)
                    || (own.is_some() && container == Display::Flex && grows)
                    || axis.sides.iter().any(|side| self.has_edge(element, &declared, axis, *side))
            })
        })
    }

    /// Whether the browser gives the element a size of its own.
    fn is_replaced(&self, element: ElementId) -> bool {
        (self.at(element).is_svg && !matches!(self.tag(element), "a" | "g" | "text" | "tspan"))
            || matches!(
                self.tag(element),
                "audio" | "canvas" | "embed" | "frame" | "iframe" | "img" | "object" | "video"
            )
            || matches!(self.tag(element), "html" | "input" | "meter" | "option" | "progress" | "select" | "textarea")
    }

    /// Whether anything in the element's flow takes up room.
    fn has_content(&self, element: ElementId) -> bool {
        let style = self.style(element);
        let takes_room = |node: Node| match node {
            Node::Text(span) => style.renders_children && !is_blank(self.string(span)),
            Node::Element(child) => match self.style(child) {
                child if !child.is_rendered || child.is_positioned => false,
                inner if inner.display == Display::Contents => self.has_content(child),
                _ => self.tag(child) == "br" || self.has_area(child),
            },
        };
        let has_generated = |pseudo| {
            self.generated_text(element, pseudo).is_some_and(|text| {
                let declared = || self.declared(element, Some(pseudo), Topic::Size);
                !is_blank(text) || !declared().is_empty()
            })
        };
        self.flat_children(element).any(takes_room)
            || [Pseudo::Before, Pseudo::After].into_iter().any(has_generated)
            || self.tag(element) == "details"
            || self.attribute(element, "contenteditable").is_some_and(|value| value != "false")
            || (style.display == Display::Block
                && self.tag(element) == "li"
                && self.layout_inside(self.flat_parent(element)) == Display::Block)
    }

    /// Whether there is padding or a border on one side.
    fn has_edge(&self, element: ElementId, declared: &Declared, axis: &Axis, side: (&str, usize)) -> bool {
        let by_default = matches!(self.tag(element), "button" | "dialog" | "fieldset" | "hr" | "iframe" | "textarea")
            || self.input_type(element).is_some_and(|kind| !matches!(kind, "checkbox" | "radio" | "file" | "range"));
        let padding = edge(declared, "padding", axis, side, |value| Some(!is_zero(value)));
        let border = edge(declared, "border", axis, side, |value| Some(!is_zero(value) && value != "none"));
        padding.unwrap_or(by_default && !matches!(self.tag(element), "hr" | "iframe")) || border.unwrap_or(by_default)
    }
}

/// Unlike other white space, a no-break space takes up room.
fn is_blank(text: &str) -> bool {
    text.trim_ascii().is_empty()
}

/// Whether a size is more than zero; nothing if it is left to the content.
fn size(declared: &Declared, property: &str) -> Option<bool> {
    let read = |_: &str, value: &str| {
        let first = value.split_whitespace().next().unwrap_or_default();
        let is_keyword = first.chars().all(|letter| letter.is_ascii_alphabetic() || letter == '-');
        Some((!is_keyword).then(|| !is_zero(first)))
    };
    declared.find(|name| name == property, read).flatten()
}

fn is_offset(declared: &Declared, axis: &Axis, side: (&str, usize)) -> bool {
    let by_name = declared.find(|name| name == side.0, |_, value| Some(value != "auto"));
    by_name.or_else(|| edge(declared, "inset", axis, side, |value| Some(value != "auto"))).unwrap_or(false)
}

/// One side's part of `padding`, `border` or `inset`, through whichever longhand or shorthand sets it.
fn edge(
    declared: &Declared,
    family: &str,
    axis: &Axis,
    (side, place): (&str, usize),
    read: impl Fn(&str) -> Option<bool>,
) -> Option<bool> {
    let covers_side = |name: &str| {
        name.strip_prefix(family)
            .map(|rest| rest.trim_end_matches("-width").trim_start_matches('-'))
            .is_some_and(|rest| rest.is_empty() || rest == side || rest.starts_with(axis.logical))
    };
    declared.find(covers_side, |name, value| {
        let values: Vec<&str> = value.split_whitespace().collect();
        if name.starts_with("border") && !name.ends_with("width") {
            return Some(values.iter().all(|value| read(value) == Some(true)));
        }
        // A missing left value repeats the right one, and any other the top one.
        let value = values.get(place).or(values.get(1).filter(|_| place == 3)).or(values.first())?;
        if matches!(*value, "unset" | "initial") { Some(false) } else { read(value) }
    })
}
