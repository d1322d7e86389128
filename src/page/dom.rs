//! The arena that holds a page, and the ways through it.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::style::{Device, Styles, TreeSheets};
use super::text::TextBuffer;

/// Attributes with this prefix are the recorder's notes on an element's state.
pub(super) const RECORDER_PREFIX: &str = "__playwright_";

/// Rules times elements, and names that quote other elements, can grow without bound. Past this many steps, far more
/// than any real page takes, rules stop matching, names are empty and queries fail.
const MAX_WORK: usize = 200_000_000;

/// Ordered as in the document: an element, its children, then its shadow tree or its frame's document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ElementId(pub(super) u32);

impl ElementId {
    /// Below [`Page::len`].
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Node {
    Element(ElementId),
    Text(Span),
}

impl Node {
    pub fn element(self) -> Option<ElementId> {
        match self {
            Self::Element(element) => Some(element),
            Self::Text(_) => None,
        }
    }
}

#[derive(Default)]
pub(super) struct Element {
    pub tag: Span,
    pub class: Span,
    pub attributes: Span,
    /// The parent element, the shadow host or the `iframe`.
    pub parent: Option<ElementId>,
    /// One past the last descendant.
    pub end: u32,
    /// Its children, in [`Page::nodes`].
    pub nodes: Span,
    /// Its own place in [`Page::nodes`].
    pub position: u32,
    pub tree: usize,
    /// Its shadow tree, or its frame's document.
    pub inner_tree: Option<usize>,
    pub raw_text: Span,
    pub normal_text: Span,
    /// Whether text locators pass it over, as they do the head and style sheets.
    pub is_metadata: bool,
    pub is_svg: bool,
}

/// A document or a shadow tree: the scope of ids and of style sheets.
#[derive(Default)]
pub(super) struct Tree {
    pub host: Option<ElementId>,
    /// The tree of the document that this one lies in; its own index for a document.
    pub document: usize,
    pub nodes: Span,
    /// A shadow tree's part of its document's text.
    pub raw_text: Span,
    pub normal_text: Span,
    pub sheets: TreeSheets,
    pub ids: OnceLock<FxHashMap<Box<str>, ElementId>>,
    /// The remaining fields are set for documents only.
    pub text: TextBuffer,
    pub device: Device,
    pub is_quirky: bool,
}

/// What is worked out for an element when it is first asked for.
#[derive(Default)]
pub(super) struct Derived {
    pub role: OnceLock<Option<&'static str>>,
    pub name: OnceLock<Box<str>>,
}

/// A page at one moment, with its frames and open shadow trees grafted in.
#[derive(Default)]
pub struct Page {
    pub(super) elements: Vec<Element>,
    pub(super) nodes: Vec<Node>,
    pub(super) attributes: Vec<(Span, Span)>,
    pub(super) strings: String,
    pub(super) trees: Vec<Tree>,
    pub(super) targets: Vec<ElementId>,
    pub(super) url: Option<String>,
    pub(super) test_id_attributes: String,
    pub(super) has_dom: bool,
    pub(super) derived: Vec<Derived>,
    pub(super) labels: OnceLock<FxHashMap<ElementId, Vec<ElementId>>>,
    pub(super) styles: Styles,
    pub(super) work: AtomicUsize,
}

impl std::fmt::Debug for Page {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Page").field("url", &self.url).field("len", &self.len()).finish_non_exhaustive()
    }
}

impl Page {
    /// False for a page read from an ARIA snapshot, whose tags are empty and which has no ids or classes.
    pub fn has_dom(&self) -> bool {
        self.has_dom
    }

    pub fn url(&self) -> Option<&str> {
        self.url.as_deref()
    }

    /// The attribute that `getByTestId` looks at; the first, if the project names several.
    pub fn test_id_attribute(&self) -> &str {
        self.test_id_attributes.split(',').next().unwrap_or_default().trim()
    }

    pub fn len(&self) -> usize {
        self.elements.len()
    }

    pub fn is_empty(&self) -> bool {
        self.elements.is_empty()
    }

    pub fn elements(&self) -> impl DoubleEndedIterator<Item = ElementId> + ExactSizeIterator + Clone + use<> {
        (0..self.elements.len() as u32).map(ElementId)
    }

    /// The element with this [`ElementId::index`].
    pub fn element(&self, index: usize) -> Option<ElementId> {
        self.elements().nth(index)
    }

    /// The elements that the recorded call had found by this moment.
    pub fn targets(&self) -> Vec<ElementId> {
        self.targets.clone()
    }

    /// In lower case.
    pub fn tag(&self, element: ElementId) -> &str {
        self.string(self.at(element).tag)
    }

    pub fn attribute(&self, element: ElementId, name: &str) -> Option<&str> {
        let (strings, attributes) = (self.strings.as_bytes(), &self.attributes[self.at(element).attributes.range()]);
        let is_wanted = |key: Span| key.range().len() == name.len() && strings[key.range()] == *name.as_bytes();
        attributes.iter().find(|(key, _)| is_wanted(*key)).map(|(_, value)| self.string(*value))
    }

    pub fn has_attribute(&self, element: ElementId, name: &str) -> bool {
        self.attribute(element, name).is_some()
    }

    pub fn attributes(&self, element: ElementId) -> impl Iterator<Item = (&str, &str)> {
        self.attributes[self.at(element).attributes.range()]
            .iter()
            .map(|(name, value)| (self.string(*name), self.string(*value)))
            .filter(|(name, _)| !name.starts_with(RECORDER_PREFIX))
    }

    pub fn classes(&self, element: ElementId) -> impl Iterator<Item = &str> {
        self.string(self.at(element).class).split_ascii_whitespace()
    }

    /// The parent element, or else the shadow host or the `iframe`.
    pub fn parent(&self, element: ElementId) -> Option<ElementId> {
        self.at(element).parent
    }

    /// The child elements, then the top elements of its shadow tree or its frame.
    pub fn children(&self, element: ElementId) -> impl Iterator<Item = ElementId> + Clone {
        let end = self.at(element).end;
        let below = move |index: u32| (index < end).then_some(ElementId(index));
        std::iter::successors(below(element.0 + 1), move |&child| below(self.at(child).end))
    }

    /// Nearest first, without the element itself.
    pub fn ancestors(&self, element: ElementId) -> impl Iterator<Item = ElementId> + Clone {
        std::iter::successors(self.parent(element), |&ancestor| self.parent(ancestor))
    }

    /// As in the DOM, an element contains itself.
    pub fn contains(&self, outer: ElementId, inner: ElementId) -> bool {
        (outer.0..self.at(outer).end).contains(&inner.0)
    }

    /// The host of the shadow tree that the element lies in. XPath does not reach such elements.
    pub fn shadow_host_of(&self, element: ElementId) -> Option<ElementId> {
        let tree = self.at(element).tree;
        self.trees[tree].host.filter(|_| self.trees[tree].document != tree)
    }

    /// Counts work on styles and names, and says whether there may be more.
    pub(super) fn spend(&self, steps: usize) -> bool {
        self.work.fetch_add(steps, Ordering::Relaxed) + steps <= MAX_WORK
    }

    pub(super) fn at(&self, element: ElementId) -> &Element {
        &self.elements[element.index()]
    }

    pub(super) fn string(&self, span: Span) -> &str {
        &self.strings[span.range()]
    }

    /// The attribute's value, unless that is blank.
    pub(super) fn filled_attribute(&self, element: ElementId, name: &str) -> Option<&str> {
        self.attribute(element, name).filter(|value| !value.trim().is_empty())
    }

    pub(super) fn attribute_is(&self, element: ElementId, name: &str, keyword: &str) -> bool {
        self.attribute(element, name).is_some_and(|value| value.eq_ignore_ascii_case(keyword))
    }

    pub(super) fn document_of(&self, element: ElementId) -> &Tree {
        &self.trees[self.trees[self.at(element).tree].document]
    }

    pub(super) fn shadow_tree(&self, element: ElementId) -> Option<usize> {
        self.at(element).inner_tree.filter(|&tree| self.trees[tree].document != tree)
    }

    pub(super) fn frame_document(&self, element: ElementId) -> Option<usize> {
        self.at(element).inner_tree.filter(|&tree| self.trees[tree].document == tree)
    }

    pub(super) fn child_nodes(&self, element: ElementId) -> &[Node] {
        &self.nodes[self.at(element).nodes.range()]
    }

    pub(super) fn tree_nodes(&self, tree: usize) -> &[Node] {
        &self.nodes[self.trees[tree].nodes.range()]
    }

    /// The DOM's `parentElement`.
    pub(super) fn light_parent(&self, element: ElementId) -> Option<ElementId> {
        self.parent(element).filter(|&parent| self.at(parent).tree == self.at(element).tree)
    }

    /// The parent element or the shadow host, but not the `iframe`.
    pub(super) fn parent_or_host(&self, element: ElementId) -> Option<ElementId> {
        self.light_parent(element).or_else(|| self.shadow_host_of(element))
    }

    /// The DOM's `children`.
    pub(super) fn light_children(&self, element: ElementId) -> impl Iterator<Item = ElementId> {
        self.child_nodes(element).iter().filter_map(|node| node.element())
    }

    pub(super) fn child_with_tag(&self, element: ElementId, tag: &str) -> Option<ElementId> {
        self.light_children(element).find(|&child| self.tag(child) == tag)
    }

    /// The nearest element with this tag, from the element itself upwards within its tree.
    pub(super) fn closest(&self, element: ElementId, tag: &str) -> Option<ElementId> {
        std::iter::successors(Some(element), |&at| self.light_parent(at)).find(|&at| self.tag(at) == tag)
    }

    fn sibling_nodes(&self, element: ElementId) -> Span {
        self.light_parent(element).map_or(self.trees[self.at(element).tree].nodes, |parent| self.at(parent).nodes)
    }

    pub(super) fn previous_sibling(&self, element: ElementId) -> Option<ElementId> {
        let before = self.sibling_nodes(element).start as usize..self.at(element).position as usize;
        self.nodes[before].iter().rev().find_map(|node| node.element())
    }

    pub(super) fn next_sibling(&self, element: ElementId) -> Option<ElementId> {
        let after = self.at(element).position as usize + 1..self.sibling_nodes(element).end as usize;
        self.nodes[after].iter().find_map(|node| node.element())
    }

    /// The descendants in the element's own tree.
    pub(super) fn light_descendants(&self, element: ElementId) -> impl Iterator<Item = ElementId> {
        self.in_tree(self.at(element).tree, element.0 + 1..self.at(element).end)
    }

    pub(super) fn tree_elements(&self, tree: usize) -> impl Iterator<Item = ElementId> {
        let mut tops = self.tree_nodes(tree).iter().filter_map(|node| node.element());
        let first = tops.next();
        let end = tops.next_back().or(first).map_or(0, |last| self.at(last).end);
        self.in_tree(tree, first.map_or(0, |first| first.0)..end)
    }

    fn in_tree(&self, tree: usize, mut indices: Range<u32>) -> impl Iterator<Item = ElementId> {
        std::iter::from_fn(move || {
            loop {
                let element = ElementId(indices.next()?);
                if self.at(element).tree == tree {
                    return Some(element);
                }
                indices.start = self.at(element).end;
            }
        })
    }

    /// The first element with this id in the tree of `from`.
    pub(super) fn by_id(&self, from: ElementId, id: &str) -> Option<ElementId> {
        let tree = self.at(from).tree;
        let ids = self.trees[tree].ids.get_or_init(|| {
            let mut ids = FxHashMap::default();
            for element in self.tree_elements(tree) {
                if let Some(id) = self.attribute(element, "id") {
                    ids.entry(id.into()).or_insert(element);
                }
            }
            ids
        });
        ids.get(id).copied()
    }

    /// The elements that an attribute such as `aria-labelledby` names.
    pub(super) fn referenced(&self, element: ElementId, attribute: &str) -> Vec<ElementId> {
        let Some(ids) = self.attribute(element, attribute) else { return Vec::new() };
        ids.split_ascii_whitespace().filter_map(|id| self.by_id(element, id)).unique().collect()
    }
}
