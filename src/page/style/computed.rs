//! Computed styles, and what follows from them: which elements are rendered, and the text that CSS adds.

use std::sync::OnceLock;

use cssparser::{ParseError, Parser, Token};

use super::cascade::{Declared, MatchKeys};
use super::selector::Pseudo;
use super::sheet::{Declaration, Topic, is_zero};
use super::slots::Slots;
use crate::page::dom::{ElementId, Node, Page};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Display {
    None,
    Contents,
    Inline,
    /// In a line, but with a box of its own.
    InlineBlock,
    Block,
    /// Also the inline forms.
    Flex,
    Grid,
    /// A table or a part of one.
    Table,
}

impl Display {
    pub fn is_inline(self) -> bool {
        self == Self::Inline
    }

    fn parse(value: &str) -> Option<Self> {
        Some(match value {
            "none" => Self::None,
            "contents" => Self::Contents,
            "inline" | "inline flow" | "initial" | "unset" => Self::Inline,
            "inline-block" | "inline flow-root" | "ruby" | "ruby-text" | "math" => Self::InlineBlock,
            "block" | "block flow" | "flow-root" | "block flow-root" | "list-item" | "-webkit-box" => Self::Block,
            _ if value.starts_with('-') && !value.starts_with("-webkit-") => return None,
            _ if value.ends_with("flex") || value.ends_with("inline-box") => Self::Flex,
            _ if value.ends_with("grid") => Self::Grid,
            _ if value.contains("table") => Self::Table,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy)]
pub struct Style {
    pub display: Display,
    /// The `visibility` property.
    pub is_visible: bool,
    /// Whether nothing above it, nor its own `display`, takes it out of the rendering.
    pub is_rendered: bool,
    /// False for a closed `details`, for `content-visibility: hidden` and for fallback content.
    pub renders_children: bool,
    /// Whether it or an ancestor has `display: none` or `aria-hidden`, or is in no slot.
    is_excluded: bool,
    pub(super) is_positioned: bool,
    pub(super) is_floating: bool,
    /// Whether it or an ancestor is scaled to nothing.
    pub(super) is_flattened: bool,
}

#[derive(Default)]
pub(super) struct ElementStyles {
    pub inline: OnceLock<Box<[Declaration]>>,
    pub has_area: OnceLock<bool>,
    style: OnceLock<Style>,
    generated: [OnceLock<Option<Box<str>>>; 2],
}

/// The page's cache of all that depends on style sheets.
#[derive(Default)]
pub struct Styles {
    elements: Vec<ElementStyles>,
    pub(super) slots: OnceLock<Slots>,
    pub(super) keys: OnceLock<MatchKeys>,
    pub(super) hovered: Option<ElementId>,
    pub(super) focused: Option<ElementId>,
}

impl Styles {
    pub fn new(length: usize) -> Self {
        Self { elements: std::iter::repeat_with(ElementStyles::default).take(length).collect(), ..Self::default() }
    }

    pub(super) fn of(&self, element: ElementId) -> &ElementStyles {
        &self.elements[element.index()]
    }
}

impl Page {
    /// Whether `:hover` or `:focus` can show or hide anything here.
    pub fn reacts_to_input(&self) -> bool {
        self.trees.iter().any(|tree| tree.sheets.react_to_input())
    }

    /// Says where the pointer and the focus are, which a snapshot does not record.
    pub fn set_input_state(&mut self, hovered: Option<ElementId>, focused: Option<ElementId>) {
        if (hovered, focused) == (self.styles.hovered, self.styles.focused) {
            return;
        }
        self.styles =
            Styles { hovered, focused, keys: std::mem::take(&mut self.styles.keys), ..Styles::new(self.len()) };
        self.derived.iter_mut().for_each(|derived| _ = derived.name.take());
    }

    /// Whether `getByRole` leaves the element out.
    pub fn is_aria_hidden(&self, element: ElementId) -> bool {
        let style = self.style(element);
        match self.tag(element) {
            "style" | "script" | "noscript" | "template" => true,
            "slot" => style.is_excluded,
            "option" if self.closest(element, "select").is_some() => style.is_excluded,
            _ if style.display == Display::Contents => self.child_nodes(element).iter().all(|node| match *node {
                Node::Element(child) => self.is_aria_hidden(child),
                Node::Text(span) => !style.is_rendered || self.string(span).trim().is_empty(),
            }),
            _ => style.is_excluded || !style.is_rendered || !style.is_visible,
        }
    }

    pub(in crate::page) fn style(&self, element: ElementId) -> Style {
        if let Some(style) = self.styles.of(element).style.get() {
            return *style;
        }
        // From the top down rather than by recursion: slots can chain deeper than the document nests.
        let is_unknown = |at: &ElementId| self.styles.of(*at).style.get().is_none();
        let mut unknown = vec![element];
        while let Some(&at) = unknown.last() {
            match self.flat_parent(at).filter(is_unknown) {
                Some(parent) => unknown.push(parent),
                None => _ = unknown.pop().map(|at| self.styles.of(at).style.get_or_init(|| self.compute_style(at))),
            }
        }
        self.style(element)
    }

    fn compute_style(&self, element: ElementId) -> Style {
        let (tag, parent) = (self.tag(element), self.flat_parent(element));
        let inherited = parent.map(|parent| self.style(parent));
        let declared = self.declared(element, None, Topic::Presence);
        let mut style = self.apply(&declared, self.default_display(element), parent);
        if self.input_type(element) == Some("hidden") {
            style.display = Display::None;
        }
        if self.at(element).is_svg && self.attribute(element, "visibility") == Some("hidden") {
            style.is_visible = false;
        }
        let host = self.light_parent(element).filter(|&parent| self.shadow_tree(parent).is_some());
        let is_unslotted = host.is_some() && parent == host;
        let is_summary = || {
            tag == "summary"
                && parent.is_some_and(|up| self.tag(up) == "details" && self.child_with_tag(up, tag) == Some(element))
        };
        let is_unused_fallback =
            self.light_parent(element).is_some_and(|slot| self.assigned_nodes(slot).next().is_some());
        let is_removed = style.display == Display::None || is_unslotted;
        let is_definition = self.at(element).is_svg && is_svg_definition(tag);
        style.is_rendered = !is_removed
            && !is_definition
            && !is_unused_fallback
            && inherited.is_none_or(|above| above.is_rendered && (above.renders_children || is_summary()));
        style.is_excluded = is_removed
            || self.attribute_is(element, "aria-hidden", "true")
            || self.parent_or_host(element).is_some_and(|parent| self.style(parent).is_excluded);
        let until_found = self.attribute_is(element, "hidden", "until-found");
        style.renders_children = match tag {
            "details" => self.has_attribute(element, "open"),
            "select" => self.is_list_box(element),
            "canvas" | "video" | "audio" | "iframe" | "textarea" | "progress" | "meter" => false,
            _ => !declared.keyword("content-visibility", |value| Some(value == "hidden")).unwrap_or(until_found),
        };
        style
    }

    /// What elements and pseudo-elements have in common.
    fn apply(&self, declared: &Declared, default: Display, parent: Option<ElementId>) -> Style {
        let inherited = parent.map(|parent| self.style(parent));
        let display = declared.keyword("display", |value| match value {
            "inherit" => inherited.map(|above| above.display),
            "revert" | "revert-layer" => Some(default),
            _ => Display::parse(value),
        });
        let is_visible = declared.keyword("visibility", |value| match value {
            "visible" | "initial" => Some(Some(true)),
            "hidden" | "collapse" => Some(Some(false)),
            _ => Some(None),
        });
        let holds =
            |property, test: fn(&str) -> bool| declared.keyword(property, |value| Some(test(value))) == Some(true);
        let is_positioned = holds("position", |value| matches!(value, "absolute" | "fixed"));
        let is_floating = holds("float", |value| matches!(value, "left" | "right" | "inline-start" | "inline-end"));
        let display = match display.unwrap_or(default) {
            Display::Inline | Display::InlineBlock
                if is_positioned
                    || is_floating
                    || matches!(self.layout_inside(parent), Display::Flex | Display::Grid) =>
            {
                Display::Block
            }
            display => display,
        };
        Style {
            display,
            is_visible: is_visible.flatten().unwrap_or(inherited.is_none_or(|above| above.is_visible)),
            is_rendered: true,
            renders_children: true,
            is_excluded: false,
            is_positioned,
            is_floating,
            is_flattened: holds("transform", scales_to_nothing) || inherited.is_some_and(|above| above.is_flattened),
        }
    }

    /// The `display` of the box that lays out the children of `parent`.
    pub(super) fn layout_inside(&self, parent: Option<ElementId>) -> Display {
        let mut displays = std::iter::successors(parent, |&at| self.flat_parent(at)).map(|at| self.style(at).display);
        displays.find(|display| *display != Display::Contents).unwrap_or(Display::Block)
    }

    /// The browser's own style sheet: <https://html.spec.whatwg.org/multipage/rendering.html>.
    fn default_display(&self, element: ElementId) -> Display {
        let has = |name| self.has_attribute(element, name);
        let tag = self.tag(element);
        if self.at(element).is_svg {
            let written = self.attribute(element, "display").and_then(Display::parse);
            return written.unwrap_or(if matches!(tag, "text" | "foreignobject") {
                Display::Block
            } else {
                Display::Inline
            });
        }
        match tag {
            _ if has("hidden") && !self.attribute_is(element, "hidden", "until-found") => Display::None,
            "dialog" if has("open") => Display::Block,
            _ if has("popover") => {
                if has("__playwright_popover_open_") {
                    Display::Block
                } else {
                    Display::None
                }
            }
            "audio" if !has("controls") => Display::None,
            "base" | "datalist" | "dialog" | "head" | "link" | "meta" | "noembed" | "noframes" | "param" | "rp"
            | "script" | "style" | "template" | "title" => Display::None,
            "" | "address" | "article" | "aside" | "blockquote" | "body" | "center" | "dd" | "details" | "dir"
            | "div" | "dl" | "dt" | "fieldset" | "figcaption" | "figure" | "footer" | "form" | "frame" | "frameset"
            | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "header" | "hgroup" | "hr" | "html" | "legend" | "li"
            | "main" | "menu" | "nav" | "ol" | "optgroup" | "option" | "p" | "pre" | "search" | "section"
            | "summary" | "ul" => Display::Block,
            "caption" | "col" | "colgroup" | "table" | "tbody" | "td" | "tfoot" | "th" | "thead" | "tr" => {
                Display::Table
            }
            "button" | "input" | "marquee" | "math" | "meter" | "progress" | "rt" | "ruby" | "select" | "textarea" => {
                Display::InlineBlock
            }
            "slot" => Display::Contents,
            _ => Display::Inline,
        }
    }

    /// What `::before` or `::after` adds to a name, or nothing if the pseudo-element does not exist.
    pub(in crate::page) fn generated_text(&self, element: ElementId, pseudo: Pseudo) -> Option<&str> {
        let generate = || {
            let declared = self.declared(element, Some(pseudo), Topic::Presence);
            let text =
                declared.find(|name| name == "content", |_, value| Some(self.content_text(element, value)))??;
            let style = self.apply(&declared, Display::Inline, Some(element));
            let gap = if style.display.is_inline() { "" } else { " " };
            (style.display != Display::None && style.is_visible).then(|| format!("{gap}{text}{gap}").into())
        };
        self.styles.of(element).generated[usize::from(pseudo == Pseudo::After)].get_or_init(generate).as_deref()
    }

    /// The text of a `content` value, or its alternative after a slash. Images and counters leave it empty.
    fn content_text(&self, element: ElementId, value: &str) -> Option<String> {
        let (mut input, mut text, mut is_readable) = (Parser::new(value), String::new(), true);
        while let Ok(token) = input.next().cloned() {
            match token {
                Token::QuotedString(part) => text += &part,
                Token::Delim('/') => (text, is_readable) = (String::new(), true),
                Token::Function(name) if name.eq_ignore_ascii_case("attr") => {
                    let name = input.parse_nested_block(|input| Ok::<_, ParseError<()>>(input.expect_ident_cloned()?));
                    text += name.ok().and_then(|name| self.attribute(element, &name)).unwrap_or_default();
                }
                Token::Ident(word) if !word.ends_with("quote") => return None,
                _ => is_readable = false,
            }
        }
        Some(if is_readable { text } else { String::new() })
    }
}

/// Whether an SVG element only describes, or is only drawn through, another.
fn is_svg_definition(tag: &str) -> bool {
    matches!(tag, "title" | "desc" | "style" | "metadata" | "defs" | "symbol")
        || matches!(tag, "clippath" | "mask" | "pattern" | "marker" | "filter")
        || tag.ends_with("gradient")
}

fn scales_to_nothing(transform: &str) -> bool {
    let mut calls = transform.split(')').filter_map(|call| call.trim().split_once('('));
    calls.any(|(name, factors)| {
        name.starts_with("scale") && factors.split(',').take(2).any(|factor| is_zero(factor.trim()))
    })
}
