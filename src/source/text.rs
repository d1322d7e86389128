//! A string, with the pieces of source that it is made of.

use itertools::Itertools;

use super::tree::Node;

#[derive(Clone)]
pub struct Text {
    /// The literal, template or other expression that makes it.
    pub node: Node,
    pub form: Form,
    /// Whether another call or another turn of a loop could give another value here.
    pub varies: bool,
}

#[derive(Clone)]
pub enum Form {
    Literal(String),
    /// A template or a concatenation: each part as it is written there, and its value.
    Joined(Vec<(Node, Text)>),
    /// Only the run tells its value.
    Hole(Option<String>),
}

impl Text {
    pub fn hole(node: &Node, value: Option<String>) -> Self {
        Self { node: node.clone(), form: Form::Hole(value), varies: true }
    }

    pub fn leaves(&self) -> Vec<&Text> {
        match &self.form {
            Form::Joined(parts) => parts.iter().flat_map(|(_, part)| part.leaves()).collect(),
            _ => vec![self],
        }
    }

    pub fn known(&self) -> Option<String> {
        match &self.form {
            Form::Literal(value) => Some(value.clone()),
            Form::Hole(value) => value.clone(),
            Form::Joined(parts) => parts.iter().map(|(_, part)| part.known()).collect(),
        }
    }

    /// The value, once the holes are filled.
    pub fn value(&self) -> String {
        self.known().unwrap_or_default()
    }

    pub fn open_holes(&self) -> usize {
        self.leaves().iter().filter(|leaf| leaf.known().is_none()).count()
    }

    /// The values in it that vary.
    pub fn parameters(&self) -> Vec<String> {
        let inner = match &self.form {
            Form::Joined(parts) => parts.iter().flat_map(|(_, part)| part.parameters()).collect(),
            _ => Vec::new(),
        };
        if inner.is_empty() && self.varies { vec![self.value()] } else { inner }
    }

    /// This text with its holes filled so that it spells `actual`, if it can.
    pub fn filled(&self, actual: &str) -> Option<Self> {
        if let Some(value) = self.known() {
            return (value == actual).then(|| self.clone());
        }
        let piece = |leaf: &&Text| leaf.known().map_or("(.*?)".to_owned(), |value| regex::escape(&value));
        let pattern = regex::Regex::new(&format!("(?s)^{}$", self.leaves().iter().map(piece).join(""))).ok()?;
        let captures = pattern.captures(actual)?;
        let mut filled = self.clone();
        filled.fill(&mut captures.iter().skip(1).flatten().map(|capture| capture.as_str()));
        Some(filled)
    }

    fn fill(&mut self, values: &mut dyn Iterator<Item = &str>) {
        match &mut self.form {
            Form::Hole(value @ None) => *value = values.next().map(str::to_owned),
            Form::Joined(parts) => parts.iter_mut().for_each(|(_, part)| part.fill(values)),
            _ => {}
        }
    }
}
