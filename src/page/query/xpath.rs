//! Lets `xpath-eval` walk a page. As in a browser, XPath stays within one document or shadow tree.

use std::cmp::Ordering;

use anyhow::{Result, anyhow, bail, ensure};
use xpath_eval::{EvaluationContext, ExpandedName, Expr, NodeKind, Value};

use super::steps::{Scope, Search};
use crate::page::dom::{ElementId, Node};

/// The parser and the evaluator recurse on each of these.
const MAX_OPERATORS: usize = 200;
const MAX_NESTING: i32 = 16;

pub(super) struct XPathQuery {
    from_document: Expr,
    /// Playwright makes a path that starts with `/` relative when it is chained.
    from_element: Expr,
}

impl XPathQuery {
    pub fn parse(path: &str) -> Result<Self> {
        let outside_strings: String = path.split(['"', '\'']).step_by(2).collect();
        let signs = if path.contains('"') && path.contains('\'') { path } else { &outside_strings };
        let mut depths = signs.chars().scan(0, |depth, sign| {
            *depth = (*depth + i32::from("([".contains(sign)) - i32::from(")]".contains(sign))).max(0);
            Some(*depth)
        });
        let operators = signs.matches(|sign| "+-*|=<> ([".contains(sign)).count();
        ensure!(operators <= MAX_OPERATORS && depths.all(|depth| depth <= MAX_NESTING), "the XPath is too complex");
        let parse = |path: &str| xpath_eval::parse(path).map_err(|error| anyhow!("it is not valid XPath: {error}"));
        let relative = if path.starts_with('/') && path != "/" { format!(".{path}") } else { path.to_owned() };
        Ok(Self { from_document: parse(path)?, from_element: parse(&relative)? })
    }

    pub fn find(&self, search: &Search, scope: Scope) -> Result<Vec<ElementId>> {
        let (expression, place) = match scope {
            Scope::Document(tree) => (&self.from_document, Place::Root(tree)),
            Scope::Element(element) => (&self.from_element, Place::Element(element)),
        };
        match xpath_eval::evaluate(expression, &EvaluationContext::new(Handle { search, place })) {
            Ok(Value::NodeSet(nodes)) => {
                let element =
                    |node: Handle| if let Place::Element(element) = node.place { Some(element) } else { None };
                let mut elements: Vec<_> = nodes.into_iter().filter_map(element).collect();
                elements.sort_unstable();
                Ok(elements)
            }
            Ok(_) => bail!("the XPath gives a value, not elements"),
            Err(error) => bail!("{error}"),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Root(usize),
    Element(ElementId),
    /// An element and the number of one of its attributes.
    Attribute(ElementId, usize),
    /// An element and the number of one of its child nodes.
    Text(ElementId, usize),
}

#[derive(Clone, Copy)]
struct Handle<'a> {
    search: &'a Search<'a>,
    place: Place,
}

impl PartialEq for Handle<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.place == other.place
    }
}

impl Eq for Handle<'_> {}

impl<'a> Handle<'a> {
    fn at(self, place: Place) -> Self {
        Self { place, ..self }
    }

    fn child_nodes(self) -> &'a [Node] {
        match self.place {
            Place::Root(tree) => self.search.page.tree_nodes(tree),
            Place::Element(element) => self.search.page.child_nodes(element),
            _ => &[],
        }
    }

    fn name(self) -> Option<&'a str> {
        match self.place {
            Place::Element(element) => Some(self.search.page.tag(element)),
            Place::Attribute(element, number) => Some(self.search.page.attributes(element).nth(number)?.0),
            _ => None,
        }
    }

    /// The page's strings are stored in document order, so their offsets order all kinds of node.
    fn order(self) -> (u32, usize) {
        let page = self.search.page;
        match self.place {
            Place::Root(_) => (0, 0),
            Place::Element(element) => (page.at(element).tag.end, 1),
            Place::Attribute(element, number) => (page.at(element).tag.end, 2 + number),
            Place::Text(parent, number) => match page.child_nodes(parent)[number] {
                Node::Text(span) => (span.end, usize::MAX / 2 + page.at(parent).nodes.start as usize + number),
                Node::Element(element) => self.at(Place::Element(element)).order(),
            },
        }
    }
}

impl<'a> xpath_eval::Node<'a> for Handle<'a> {
    fn kind(self) -> NodeKind {
        match self.place {
            Place::Root(_) => NodeKind::Root,
            Place::Element(_) => NodeKind::Element,
            Place::Attribute(..) => NodeKind::Attribute,
            Place::Text(..) => NodeKind::Text,
        }
    }

    fn parent(self) -> Option<Self> {
        let page = self.search.page;
        Some(self.at(match self.place {
            Place::Root(_) => return None,
            Place::Element(element) => {
                page.light_parent(element).map_or(Place::Root(page.at(element).tree), Place::Element)
            }
            Place::Attribute(element, _) | Place::Text(element, _) => Place::Element(element),
        }))
    }

    fn children(self) -> impl Iterator<Item = Self> + 'a {
        // With no children left to see, a search that has gone on too long ends quickly.
        let nodes = if self.search.spend(self.child_nodes().len()) { self.child_nodes() } else { &[] };
        nodes.iter().enumerate().filter_map(move |(number, node)| match (node, self.place) {
            (Node::Element(child), _) => Some(self.at(Place::Element(*child))),
            (Node::Text(_), Place::Element(parent)) => Some(self.at(Place::Text(parent, number))),
            _ => None,
        })
    }

    fn attributes(self) -> impl Iterator<Item = Self> + 'a {
        let element = if let Place::Element(element) = self.place { Some(element) } else { None };
        element.into_iter().flat_map(move |element| {
            (0..self.search.page.attributes(element).count())
                .map(move |number| self.at(Place::Attribute(element, number)))
        })
    }

    fn namespaces(self) -> impl Iterator<Item = Self> + 'a {
        std::iter::empty()
    }

    fn expanded_name(self) -> Option<ExpandedName> {
        Some(ExpandedName { namespace_uri: None, local_name: self.name()?.to_owned() })
    }

    fn has_expanded_name(self, namespace: Option<&str>, name: &str) -> bool {
        // In an HTML document, a plain name matches HTML elements only, and in any case.
        let is_svg = matches!(self.place, Place::Element(element) if self.search.page.at(element).is_svg);
        namespace.is_none() && !is_svg && self.name().is_some_and(|own| own.eq_ignore_ascii_case(name))
    }

    fn string_value(self) -> String {
        let page = self.search.page;
        let mut text = String::new();
        match self.place {
            Place::Attribute(element, number) => {
                text.extend(page.attributes(element).nth(number).map(|(_, value)| value))
            }
            Place::Text(parent, number) => {
                page.push_text_content(&page.child_nodes(parent)[number..=number], &mut text)
            }
            _ => page.push_text_content(self.child_nodes(), &mut text),
        }
        text
    }

    fn document_order(self, other: Self) -> Ordering {
        self.order().cmp(&other.order())
    }

    fn is_id_attribute(self) -> bool {
        self.name() == Some("id")
    }
}
