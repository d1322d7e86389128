//! One frame's DOM at one moment.
//!
//! A node is a string, `[name, attributes, ...children]`, or `[[snapshots back, index]]`: a node of an earlier snapshot
//! of the same frame, whose own nodes are numbered children first.

use std::ops::Range;
use std::sync::OnceLock;

use super::Moment;
use super::events::Override;
use crate::page::Device;
use crate::text::JsString;

pub(super) const TARGET_ATTRIBUTE: &str = "__playwright_target__";

pub(super) struct Snapshot {
    pub moment: Moment,
    pub call_id: String,
    pub page_id: String,
    pub frame_id: String,
    /// How many snapshots of this frame came before it.
    pub place_in_frame: usize,
    pub is_main_frame: bool,
    pub url: String,
    pub has_doctype: bool,
    pub device: Device,
    pub time_ms: f64,
    pub overrides: Vec<Override>,
    /// Which log holds its JSON, and where.
    pub log: usize,
    pub html: Range<usize>,
    pub nodes: OnceLock<Option<Nodes>>,
}

#[derive(Clone, Copy)]
pub(super) struct Reference {
    /// 0 for a node of the same snapshot.
    pub back: usize,
    pub index: usize,
}

pub(super) enum Node {
    Text(Range<usize>),
    Element { name: Range<usize>, attributes: Range<usize>, children: Range<usize> },
}

/// A snapshot's own nodes. The ranges point into `strings`, `attributes` and `children`.
#[derive(Default)]
pub(super) struct Nodes {
    pub root: Option<Reference>,
    pub nodes: Vec<Node>,
    pub children: Vec<Reference>,
    attributes: Vec<(Range<usize>, Range<usize>)>,
    strings: String,
}

impl Nodes {
    /// Reads JSON that is known to be well-formed. It keeps its own stack, as pages nest deeper than `serde_json` allows.
    pub fn parse(mut json: &str) -> Option<Self> {
        let json = &mut json;
        let mut this = Self { strings: String::with_capacity(json.len()), ..Self::default() };
        let (mut open, mut pending) = (Vec::new(), Vec::new());
        loop {
            let node = if eat(json, ']') {
                let (name, attributes, first_child) = open.pop()?;
                let start = this.children.len();
                this.children.extend(pending.drain(first_child..));
                Some(Node::Element { name, attributes, children: start..this.children.len() })
            } else if !eat(json, '[') {
                Some(Node::Text(this.read_string(json)?))
            } else if eat(json, '[') {
                let (back, rest) = json.split_once(',')?;
                let (index, rest) = rest.split_once(']')?;
                *json = rest;
                eat(json, ']').then_some(())?;
                let reference = Reference { back: back.trim().parse().ok()?, index: index.trim().parse().ok()? };
                // Shadow trees that share a style sheet refer to it within one snapshot. Only a finished node cannot be an ancestor.
                (reference.back > 0 || reference.index < this.nodes.len()).then(|| pending.push(reference))?;
                None
            } else {
                let (name, start) = (this.read_string(json)?, this.attributes.len());
                if eat(json, '{') {
                    while !eat(json, '}') {
                        let attribute = (this.read_string(json)?, this.read_string(json)?);
                        this.attributes.push(attribute);
                    }
                }
                open.push((name, start..this.attributes.len(), pending.len()));
                None
            };
            if let Some(node) = node {
                pending.push(Reference { back: 0, index: this.nodes.len() });
                this.nodes.push(node);
            }
            if open.is_empty() {
                return Some(Self { root: pending.pop(), ..this });
            }
        }
    }

    fn read_string(&mut self, json: &mut &str) -> Option<Range<usize>> {
        skip_separators(json);
        let (bytes, start) = (json.as_bytes(), self.strings.len());
        let mut end = 1 + memchr::memchr2(b'"', b'\\', json.strip_prefix('"')?.as_bytes())?;
        if bytes[end] == b'"' {
            self.strings.push_str(&json[1..end]);
        } else {
            while bytes[end] == b'\\' {
                end += 2 + memchr::memchr2(b'"', b'\\', bytes.get(end + 2..)?)?;
            }
            self.strings.push_str(&serde_json::from_str::<JsString>(&json[..=end]).ok()?.0);
        }
        *json = &json[end + 1..];
        Some(start..self.strings.len())
    }

    pub fn string(&self, range: &Range<usize>) -> &str {
        &self.strings[range.clone()]
    }

    pub fn attributes(&self, range: &Range<usize>) -> impl Iterator<Item = (&str, &str)> {
        self.attributes[range.clone()].iter().map(|(name, value)| (self.string(name), self.string(value)))
    }

    pub fn attribute(&self, range: &Range<usize>, wanted: &str) -> Option<&str> {
        self.attributes(range).find(|(name, _)| *name == wanted).map(|(_, value)| value)
    }
}

fn skip_separators(json: &mut &str) {
    let length = json.bytes().take_while(|byte| matches!(byte, b',' | b':' | b' ' | b'\t' | b'\r')).count();
    *json = &json[length..];
}

fn eat(json: &mut &str, sign: char) -> bool {
    skip_separators(json);
    json.strip_prefix(sign).map(|rest| *json = rest).is_some()
}
