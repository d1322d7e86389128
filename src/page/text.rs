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
    pub(super) fn raw_text(&self, element: ElementId) -> &str {
        &self.document_of(element).text.raw[self.at(element).raw_text.range()]
    }

    /// The text directly inside the element, normalised.
    pub fn own_text(&self, element: ElementId) -> String {
        normalize_whitespace(&self.text_runs(element).join(" "))
    }

    /// The stretches of text between the element's children.
    pub(super) fn text_runs(&self, parent: ElementId) -> Vec<String> {
        if let Some(caption) = self.input_caption(parent) {
            return vec![caption.to_owned()];
        }
        let text = |node: &Node| if let Node::Text(span) = node { self.string(*span) } else { "" };
        let runs = self.child_nodes(parent).split(|node| node.element().is_some());
        runs.map(|run| run.iter().map(text).collect::<String>()).filter(|run| !run.is_empty()).collect()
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
