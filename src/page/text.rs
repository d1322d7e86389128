//! An element's text.

use super::dom::{ElementId, Node, Page, Span};

/// Playwright's normalisation: trimmed, single spaces, and no zero-width spaces or soft hyphens.
pub fn normalize_whitespace(text: &str) -> String {
    let mut normal = String::with_capacity(text.len());
    push_normalized(&mut normal, text);
    normal.truncate(normal.trim_end_matches(' ').len());
    normal
}

/// JavaScript's `\s`.
fn is_space(letter: char) -> bool {
    (letter.is_whitespace() && letter != '\u{85}') || letter == '\u{feff}'
}

fn push_normalized(normal: &mut String, text: &str) {
    let mut after_space = normal.is_empty() || normal.ends_with(' ');
    for letter in text.chars().filter(|letter| !matches!(letter, '\u{200b}' | '\u{ad}')) {
        let space = is_space(letter);
        if !(space && after_space) {
            normal.push(if space { ' ' } else { letter });
        }
        after_space = space;
    }
}

/// A document's text in order, so that each element's text is a slice of it.
#[derive(Default)]
pub(super) struct TextBuffer {
    pub raw: String,
    pub normal: String,
}

impl TextBuffer {
    pub fn push(&mut self, text: &str) {
        self.raw.push_str(text);
        push_normalized(&mut self.normal, text);
    }

    /// Empty spans at the ends of the raw and the normalised text.
    pub fn ends(&self) -> (Span, Span) {
        let at_end = |text: &str| Span { start: text.len() as u32, end: text.len() as u32 };
        (at_end(&self.raw), at_end(&self.normal))
    }
}

impl Page {
    /// Normalised, as `getByText` sees it: hidden text counts, a frame's does not.
    pub fn text(&self, element: ElementId) -> &str {
        self.document_of(element).text.normal[self.at(element).normal_text.range()].trim_matches(' ')
    }

    /// As a regular expression in `getByText` sees it.
    pub fn raw_text(&self, element: ElementId) -> &str {
        &self.document_of(element).text.raw[self.at(element).raw_text.range()]
    }

    /// The text directly inside the element, normalised.
    pub fn own_text(&self, element: ElementId) -> String {
        normalize_whitespace(&self.text_runs(element, self.child_nodes(element)).join(" "))
    }

    /// What a user reads: no hidden text, and a space between blocks.
    pub fn visible_text(&self, element: ElementId) -> String {
        let mut text = String::new();
        self.push_visible_text(element, &mut text);
        text.truncate(text.trim_end_matches(' ').len());
        text
    }

    fn push_visible_text(&self, element: ElementId, text: &mut String) {
        let style = self.style(element);
        if !style.is_rendered {
            return;
        }
        let gap = if style.display.is_inline() && self.tag(element) != "br" { "" } else { " " };
        push_normalized(text, gap);
        let shows_text = style.is_visible && style.renders_children;
        if style.is_visible {
            push_normalized(text, self.input_caption(element).unwrap_or_default());
        }
        for node in self.flat_children(element) {
            match node {
                Node::Element(child) => self.push_visible_text(child, text),
                Node::Text(span) if shows_text => push_normalized(text, self.string(span)),
                Node::Text(_) => {}
            }
        }
        push_normalized(text, gap);
    }

    /// The stretches of text between the elements among `nodes`, which are the children of `parent` or its shadow tree.
    pub(super) fn text_runs(&self, parent: ElementId, nodes: &[Node]) -> Vec<String> {
        if let Some(caption) = self.input_caption(parent) {
            return vec![caption.to_owned()];
        }
        let text = |node: &Node| if let Node::Text(span) = node { self.string(*span) } else { "" };
        let runs = nodes.split(|node| node.element().is_some()).map(|run| run.iter().map(text).collect::<String>());
        runs.filter(|run| !run.is_empty()).collect()
    }

    /// The DOM's `textContent`, which leaves shadow trees out.
    pub(super) fn push_text_content(&self, nodes: &[Node], text: &mut String) {
        for node in nodes {
            match *node {
                Node::Element(child) => self.push_text_content(self.child_nodes(child), text),
                Node::Text(span) => text.push_str(self.string(span)),
            }
        }
    }
}
