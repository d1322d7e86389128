//! What is worth remembering of a page: its elements' wording and identifiers, without values or secrets.

use std::borrow::Cow;
use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::redactor::Redactor;
use crate::locator::Locator;
use crate::page::{ElementId, Page};
use crate::text::shorten;

const MAX_TEXT: usize = 120;
/// Longer attribute values are payloads or tokens rather than names.
const MAX_VALUE: usize = 80;
/// Elements that a user never sees.
const UNSEEN: &[&str] = &["head", "script", "style", "template", "noscript", "br", "link", "meta", "path", "defs", "g"];
const ATTRIBUTES: &[&str] = &[
    "id",
    "class",
    "name",
    "type",
    "href",
    "xlink:href",
    "src",
    "for",
    "title",
    "placeholder",
    "alt",
    "aria-label",
    "aria-controls",
    "aria-busy",
    "rel",
    "formcontrolname",
    "contenteditable",
    "readonly",
    "action",
];
const SECRET_NAMES: &[&str] = &["token", "secret", "csrf", "session", "nonce", "password", "auth", "key", "value"];
/// Roles whose name is the text of many other elements.
const NAMED_BY_CONTENT: &[&str] = &["row", "cell", "gridcell", "rowgroup", "listitem", "tooltip"];

/// One element.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Node {
    pub tag: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub role: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// Its own text, without its children's.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// A test id is filed under `testid`, whatever its attribute.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub attributes: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hidden: bool,
}

impl Node {
    pub fn attribute(&self, name: &str) -> &str {
        self.attributes.get(name).map_or("", String::as_str)
    }
}

/// A page's elements, in document order.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    pub nodes: Vec<Node>,
    parents: Vec<Option<usize>>,
    /// One past each node's last descendant.
    ends: Vec<usize>,
    /// The element behind each node, where the page is at hand.
    elements: Vec<ElementId>,
}

impl Outline {
    pub fn of(page: &Page, redactor: &Redactor) -> Self {
        let mut outline = Self::default();
        // The host and port differ between environments.
        let origin = page
            .url()
            .and_then(|url| url::Url::parse(url).ok())
            .map(|url| url.origin().ascii_serialization())
            .unwrap_or_default();
        let mut positions: Vec<Option<usize>> = vec![None; page.len()];
        for element in page.elements() {
            let parent = page.parent(element).map(|parent| positions[parent.index()]);
            let is_unseen = UNSEEN.contains(&page.tag(element)) || page.attribute(element, "type") == Some("hidden");
            if parent != Some(None) && !is_unseen {
                positions[element.index()] =
                    Some(outline.push(describe(page, &origin, element, redactor), parent.flatten()));
                outline.elements.push(element);
            }
        }
        outline
    }

    /// Adds the next node in document order.
    pub fn push(&mut self, node: Node, parent: Option<usize>) -> usize {
        let position = self.nodes.len();
        self.nodes.push(node);
        self.parents.push(parent);
        self.ends.push(position + 1);
        let mut above = parent;
        while let Some(ancestor) = above {
            self.ends[ancestor] = position + 1;
            above = self.parents[ancestor];
        }
        position
    }

    pub fn element(&self, node: usize) -> ElementId {
        self.elements[node]
    }

    /// The node of an element, or of its nearest ancestor that has one.
    pub fn node_of(&self, page: &Page, element: ElementId) -> Option<usize> {
        [element].into_iter().chain(page.ancestors(element)).find_map(|one| self.elements.binary_search(&one).ok())
    }

    /// The nodes that a locator finds; `None` where it cannot be evaluated on this page.
    pub fn find(&self, page: &Page, locator: &Locator) -> Option<Vec<usize>> {
        Some(page.query(locator).ok()?.into_iter().filter_map(|element| self.node_of(page, element)).collect())
    }

    /// Whether a label still points to a field with this id, although the page has none.
    pub fn has_label_for_missing(&self, id: &str) -> bool {
        let has = |name| self.nodes.iter().any(|node| node.attribute(name) == id);
        !id.is_empty() && has("for") && !has("id")
    }

    pub fn parent(&self, node: usize) -> Option<usize> {
        self.parents[node]
    }

    /// The node, then its ancestors.
    pub fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.parents[node])
    }

    /// The node and its descendants.
    pub fn subtree(&self, node: usize) -> std::ops::Range<usize> {
        node..self.ends[node]
    }

    pub fn children(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node + 1), |&child| self.ends.get(child).copied())
            .take_while(move |&child| child < self.ends[node])
    }

    /// The children of the node's parent that have its tag, the node among them.
    pub fn siblings_of_its_tag(&self, node: usize) -> impl Iterator<Item = usize> {
        let children = self.parent(node).into_iter().flat_map(|parent| self.children(parent));
        children.filter(move |sibling| self.nodes[*sibling].tag == self.nodes[node].tag)
    }

    pub fn are_nested(&self, one: usize, other: usize) -> bool {
        self.subtree(one).contains(&other) || self.subtree(other).contains(&one)
    }

    /// The text in and below a node that shows when the node does.
    pub fn text(&self, node: usize) -> String {
        let shown = self.nodes[self.subtree(node)].iter().filter(|below| !below.hidden || self.nodes[node].hidden);
        shown.filter(|below| below.tag != "option").map(|below| &below.text).filter(|text| !text.is_empty()).join(" ")
    }

    /// Whether nearly all the wording of `other` is on this page too.
    pub fn shows_the_words_of(&self, other: &Self) -> bool {
        fn words(outline: &Outline) -> FxHashSet<&str> {
            let shown = outline.nodes.iter().filter(|node| !node.hidden);
            shown
                .flat_map(|node| [&node.name, &node.text])
                .flat_map(|text| text.split(|letter: char| !letter.is_alphabetic()))
                .collect()
        }
        let (own, others) = (words(self), words(other));
        20 * others.difference(&own).count() <= others.len()
    }

    /// What a user would call the node.
    pub fn wording(&self, node: usize) -> String {
        let name = &self.nodes[node].name;
        let wording = if name.is_empty() { shorten(&self.text(node), MAX_TEXT).into_owned() } else { name.clone() };
        wording.replace(is_icon_glyph, "").trim().to_owned()
    }

    /// The node in a few words, such as `the button "Pay"`.
    pub fn phrase(&self, node: usize) -> String {
        let Node { tag, role, .. } = &self.nodes[node];
        let sort = if role.is_empty() || role == "generic" { format!("<{tag}>") } else { role.clone() };
        match &*shorten(&self.wording(node), 60) {
            "" => format!("the unnamed {sort}"),
            wording => format!("the {sort} \"{wording}\""),
        }
    }
}

fn describe(page: &Page, origin: &str, element: ElementId, redactor: &Redactor) -> Node {
    let (tag, role) = (page.tag(element), page.role(element).unwrap_or_default());
    let holds_input = |one| page.tag(one) == "textarea" || page.attribute(one, "contenteditable").is_some();
    let is_typed_into = [element].into_iter().chain(page.ancestors(element).take(3)).any(holds_input);
    let has_name = !role.is_empty() && !NAMED_BY_CONTENT.contains(&role);
    let shows_its_value = tag != "input" || matches!(role, "button" | "checkbox" | "radio");
    let attributes = page.attributes(element).filter_map(|(name, value)| {
        let is_test_id = name == page.test_id_attribute();
        let is_plain_data = name.starts_with("data-") && !SECRET_NAMES.iter().any(|secret| name.contains(secret));
        let value = match name {
            "class" => shorten(value, 3 * MAX_VALUE),
            "href" | "src" | "action" => {
                address(value.strip_prefix(origin).filter(|path| path.starts_with('/')).unwrap_or(value))
            }
            "value" if shows_its_value => value.into(),
            _ if is_test_id || is_plain_data || ATTRIBUTES.contains(&name) => value.into(),
            _ => return None,
        };
        let kept = if name == "class" || value.len() <= MAX_VALUE { redactor.redact(&value) } else { String::new() };
        Some((if is_test_id { "testid" } else { name }.to_owned(), kept))
    });
    let clean = |text: &str| shorten(&redactor.redact(text.trim()), MAX_TEXT).into_owned();
    Node {
        tag: tag.to_owned(),
        role: role.to_owned(),
        name: if has_name { clean(page.name(element)) } else { String::new() },
        text: if is_typed_into { String::new() } else { clean(&page.own_text(element)) },
        attributes: attributes.collect(),
        hidden: !page.is_visible(element),
    }
}

/// An address without inline data, and without the long query values that may be credentials.
fn address(value: &str) -> Cow<'_, str> {
    match value.split_once('?') {
        _ if value.starts_with("data:") || value.starts_with("blob:") => "".into(),
        Some((path, query)) => {
            let is_short = |pair: &&str| pair.split_once('=').is_none_or(|(_, value)| value.len() <= 12);
            format!("{path}?{}", query.split('&').filter(is_short).join("&")).into()
        }
        None => value.into(),
    }
}

/// Icon fonts put private-use letters into names.
pub fn is_icon_glyph(letter: char) -> bool {
    ('\u{E000}'..='\u{F8FF}').contains(&letter)
}
