//! Changes the text that an assertion expects, where that text is defined.

use itertools::Itertools;

use super::evaluate::Evaluator;
use super::flow::Holder;
use super::frames::calls_at;
use super::playwright::expectation;
use super::purpose::Purpose;
use super::text::Text;
use super::tree::Node;
use super::value::Shape;
use super::{Sources, Unresolved};
use crate::model::{Edit, Location};

impl Sources {
    /// The edits that make the assertion at the top of `stack`, which expected the string `old`, expect `new`.
    ///
    /// They are a revision, which [`Sources::review`] still has to accept.
    pub fn reword_expectation(&self, stack: &[Location], old: &str, new: &str) -> Result<Vec<Edit>, Unresolved> {
        let (site, callers, evaluator) = self.failing_site(stack)?;
        let (groups, callers) = (calls_at(&self.module(&site.file)?, site), self.calls_of(callers));
        let read = |calls: &Vec<Node>| {
            let texts = calls.iter().flat_map(|call| evaluator.expected_texts(call, &callers, old));
            texts.unique_by(|(_, text)| text.leaves().iter().map(|leaf| leaf.node.clone()).collect_vec()).collect_vec()
        };
        let readings = groups.iter().map(read).find(|readings| !readings.is_empty()).unwrap_or_default();
        let [(argument, text)] = &readings[..] else { return Err(Unresolved::UntracedText(site.clone())) };
        let edits = self.rewrite_string(argument, text, new, &is_wording)?;
        self.checked(edits, site.clone())
    }
}

impl Evaluator<'_> {
    /// The ways in which the argument of a matcher spells `expected`.
    fn expected_texts(&self, call: &Node, callers: &[Vec<Node>], expected: &str) -> Vec<(Node, Text)> {
        let Some(argument) = call.child(1).filter(|_| compares_wording(call)) else { return Vec::new() };
        let values = self.evaluate(&argument, &self.env_at(call, callers));
        let texts = values.into_iter().filter(|value| matches!(value.shape, Shape::Text(_)));
        texts.filter_map(|value| Some((argument.clone(), value.into_text(&argument).filled(expected)?))).collect()
    }
}

fn compares_wording(call: &Node) -> bool {
    matches!(call.method(), "toHaveText" | "toContainText" | "toHaveTitle" | "toHaveAccessibleName")
        && expectation(call).is_some()
}

/// Whether a value ends as words of the page, so that it has to follow them.
fn is_wording(end: &Holder, purpose: Purpose) -> bool {
    purpose == Purpose::Locates
        || end.node.passed_to().is_some_and(|(call, position)| position == 0 && compares_wording(&call))
}
