//! Puts a page together, node by node in document order.

use std::sync::Arc;

use anyhow::{Result, ensure};
use url::Url;

use super::dom::{Derived, Element, ElementId, Node, Page, Span, Tree};
use super::style::{Device, Styles, Stylesheet};

/// Browsers' HTML parsers stop nesting at this depth too.
pub(super) const MAX_DEPTH: usize = 512;
const MAX_NODES: usize = 1_000_000;
const MAX_BYTES: usize = 128 << 20;

/// What is known about a document apart from its nodes.
#[derive(Default)]
pub struct DocumentInfo<'a> {
    pub url: Option<&'a str>,
    pub device: Device,
    /// Without a doctype, ids and classes match in any case.
    pub is_quirky: bool,
}

enum Open {
    Element(ElementId),
    Tree(usize),
}

/// Every `open_*` call needs its [`Builder::close`]. A shadow tree is opened after its host's children.
pub struct Builder<'a> {
    page: Page,
    /// What is open, and where its children start in `pending`.
    open: Vec<(Open, usize)>,
    pending: Vec<Node>,
    /// The base address of each open document.
    bases: Vec<Option<Url>>,
    style_bytes: usize,
    load_stylesheet: &'a dyn Fn(&Url) -> Option<Arc<Stylesheet>>,
}

impl<'a> Builder<'a> {
    /// `test_id_attributes` are separated by commas.
    pub fn new(test_id_attributes: &str, load_stylesheet: &'a dyn Fn(&Url) -> Option<Arc<Stylesheet>>) -> Self {
        let page = Page { test_id_attributes: test_id_attributes.to_owned(), has_dom: true, ..Page::default() };
        Self { page, open: Vec::new(), pending: Vec::new(), bases: Vec::new(), style_bytes: 0, load_stylesheet }
    }

    /// Opens the page's own document, or that of the open `iframe`.
    pub fn open_document(&mut self, info: DocumentInfo) -> Result<()> {
        if self.page.trees.is_empty() {
            self.page.url = info.url.map(str::to_owned);
        }
        self.bases.push(info.url.and_then(|url| Url::parse(url).ok()));
        let document = self.page.trees.len();
        self.open_tree(Tree { document, device: info.device, is_quirky: info.is_quirky, ..Tree::default() })
    }

    pub fn open_shadow_tree(&mut self) -> Result<()> {
        let document = self.document();
        let (raw_text, normal_text) = self.page.trees[document].text.ends();
        self.open_tree(Tree { document, raw_text, normal_text, ..Tree::default() })
    }

    fn open_tree(&mut self, mut tree: Tree) -> Result<()> {
        self.check_size()?;
        let index = self.page.trees.len();
        tree.host = self.open_element_id();
        match tree.host {
            Some(host) => {
                let previous = self.page.elements[host.index()].inner_tree.replace(index);
                ensure!(previous.is_none(), "an element has two shadow trees");
            }
            None => ensure!(index == 0, "a shadow tree has no host"),
        }
        self.page.trees.push(tree);
        self.open.push((Open::Tree(index), self.pending.len()));
        Ok(())
    }

    /// Sets the address that the open document's links to style sheets are relative to.
    pub fn set_base(&mut self, address: &str) {
        if let Some(base) = self.bases.last_mut() {
            *base = Url::parse(address).ok();
        }
    }

    pub fn open_element<'s>(
        &mut self,
        tag: &str,
        attributes: impl IntoIterator<Item = (&'s str, &'s str)>,
    ) -> Result<ElementId> {
        self.check_size()?;
        let (id, tree, document) = (ElementId(self.page.len() as u32), self.tree(), self.document());
        let light_parent = self.open_element_id();
        let parent = light_parent.or(self.page.trees[tree].host);
        let tag = self.intern(tag);
        self.page.strings[tag.range()].make_ascii_lowercase();
        let (start, mut class) = (self.page.attributes.len() as u32, Span::default());
        for (name, value) in attributes {
            let spans = (self.intern(name), self.intern(value));
            self.page.attributes.push(spans);
            if name == "class" {
                class = spans.1;
            }
        }
        let (raw_text, normal_text) = self.page.trees[document].text.ends();
        let page = &mut self.page;
        let name = page.string(tag);
        let in_svg = light_parent.is_some_and(|parent| page.at(parent).is_svg && page.tag(parent) != "foreignobject");
        let is_svg = in_svg || name == "svg";
        let in_metadata = light_parent.is_some_and(|parent| page.at(parent).is_metadata);
        let element = Element {
            is_svg,
            // Playwright does take the content of an SVG's `style` as text.
            is_metadata: in_metadata || (!is_svg && matches!(name, "head" | "style" | "script" | "noscript")),
            attributes: Span { start, end: page.attributes.len() as u32 },
            tag,
            class,
            parent,
            tree,
            raw_text,
            normal_text,
            ..Element::default()
        };
        page.elements.push(element);
        page.derived.push(Derived::default());
        if let Some(caption) = page.input_caption(id).map(str::to_owned) {
            page.trees[document].text.push(&caption);
        }
        if page.tag(id) == "link" {
            self.link(id);
        }
        self.pending.push(Node::Element(id));
        self.open.push((Open::Element(id), self.pending.len()));
        Ok(id)
    }

    fn link(&mut self, link: ElementId) {
        let page = &self.page;
        let relations = page.attribute(link, "rel").unwrap_or_default().to_ascii_lowercase();
        let is = |relation| relations.split_ascii_whitespace().any(|word| word == relation);
        if !is("stylesheet") || is("alternate") || page.has_attribute(link, "disabled") {
            return;
        }
        let base = self.bases.last().and_then(Option::as_ref);
        let address = page.attribute(link, "href").and_then(|href| Url::options().base_url(base).parse(href).ok());
        let device = page.document_of(link).device;
        if let Some(address) = address
            && device.matches(page.attribute(link, "media").unwrap_or_default())
            && let Some(sheet) = (self.load_stylesheet)(&address)
        {
            let tree = self.tree();
            self.page.trees[tree].sheets.add(sheet, Some(&address), &device, self.load_stylesheet);
        }
    }

    /// Adds the text of a `style` element, or an adopted style sheet, to the open tree if `media` holds.
    pub fn stylesheet(&mut self, css: &str, media: &str) -> Result<()> {
        self.style_bytes += css.len();
        self.check_size()?;
        let (tree, device) = (self.tree(), self.page.trees[self.document()].device);
        let base = self.bases.last().and_then(Option::as_ref);
        if device.matches(media) {
            self.page.trees[tree].sheets.add(Stylesheet::inline(css), base, &device, self.load_stylesheet);
        }
        Ok(())
    }

    pub fn text(&mut self, text: &str) -> Result<()> {
        self.check_size()?;
        if !self.open_element_id().is_some_and(|parent| self.page.at(parent).is_metadata) {
            let document = self.document();
            self.page.trees[document].text.push(text);
        }
        let span = self.intern(text);
        self.pending.push(Node::Text(span));
        Ok(())
    }

    pub fn mark_target(&mut self, element: ElementId) {
        self.page.targets.push(element);
    }

    /// Closes what was opened last.
    pub fn close(&mut self) {
        let (raw, normal) = self.page.trees[self.document()].text.ends();
        let Some((open, first_child)) = self.open.pop() else { return };
        let page = &mut self.page;
        let start = page.nodes.len() as u32;
        for node in self.pending.drain(first_child..) {
            if let Node::Element(child) = node {
                page.elements[child.index()].position = page.nodes.len() as u32;
            }
            page.nodes.push(node);
        }
        let (nodes, end) = (Span { start, end: page.nodes.len() as u32 }, page.len() as u32);
        match open {
            Open::Element(id) => {
                let element = &mut page.elements[id.index()];
                (element.nodes, element.end) = (nodes, end);
                (element.raw_text.end, element.normal_text.end) = (raw.end, normal.end);
            }
            Open::Tree(index) => {
                let tree = &mut page.trees[index];
                (tree.nodes, tree.raw_text.end, tree.normal_text.end) = (nodes, raw.end, normal.end);
                if tree.document == index {
                    self.bases.pop();
                }
            }
        }
    }

    /// Closes whatever is still open.
    pub fn finish(mut self) -> Page {
        while !self.open.is_empty() {
            self.close();
        }
        self.page.styles = Styles::new(self.page.len());
        self.page
    }

    fn open_element_id(&self) -> Option<ElementId> {
        match self.open.last() {
            Some((Open::Element(element), _)) => Some(*element),
            _ => None,
        }
    }

    fn tree(&self) -> usize {
        match self.open.last() {
            Some((Open::Element(element), _)) => self.page.at(*element).tree,
            Some((Open::Tree(tree), _)) => *tree,
            None => 0,
        }
    }

    fn document(&self) -> usize {
        self.page.trees[self.tree()].document
    }

    fn intern(&mut self, text: &str) -> Span {
        let start = self.page.strings.len() as u32;
        self.page.strings.push_str(text);
        Span { start, end: self.page.strings.len() as u32 }
    }

    /// References between snapshots let a few bytes describe a page of any size.
    fn check_size(&self) -> Result<()> {
        let page = &self.page;
        ensure!(self.open.len() <= MAX_DEPTH, "the page is nested more than {MAX_DEPTH} deep");
        let nodes = page.nodes.len() + self.pending.len() + page.attributes.len();
        ensure!(nodes <= MAX_NODES, "the page has more than {MAX_NODES} nodes and attributes");
        ensure!(page.strings.len() + self.style_bytes <= MAX_BYTES, "the page is larger than {} MiB", MAX_BYTES >> 20);
        Ok(())
    }
}
