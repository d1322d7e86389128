//! Masks and shortens each kind of text, and names tests.

use std::collections::HashSet;

use itertools::Itertools;

use super::Viewer;
use crate::model::TestIndex;
use crate::text::{escape, excerpt, shorten};

const TITLE_BYTES: usize = 300;
const SENTENCE_BYTES: usize = 600;

impl Viewer<'_> {
    pub(super) fn test_name(&self, test: TestIndex) -> String {
        let test = &self.findings.run.tests[test];
        let mut name = self.title(&test.full_title());
        let leg = test.suite.leg.iter().filter(|_| !self.is_sharded);
        let variants = test.suite.project.iter().chain(leg).filter(|name| !name.is_empty()).join(", ");
        if !variants.is_empty() {
            name += &format!(" ({})", self.title(&variants));
        }
        name
    }

    pub(super) fn test_names(&self, tests: &[TestIndex]) -> Vec<String> {
        self.list(&self.distinct(tests.iter().copied()).collect_vec(), |&test| self.test_name(test))
    }

    /// Leaves out the other shards' copies of a test.
    pub(super) fn distinct(&self, tests: impl Iterator<Item = TestIndex>) -> impl Iterator<Item = TestIndex> {
        let mut seen = HashSet::new();
        tests.filter(move |&test| {
            let test = &self.findings.run.tests[test];
            !self.is_sharded || test.suite.leg.is_none() || seen.insert(test.key())
        })
    }

    pub fn sentences(&self, sentences: &[String]) -> Vec<String> {
        self.list(sentences, |sentence| self.sentence(sentence))
    }

    fn list<T>(&self, items: &[T], show: impl Fn(&T) -> String) -> Vec<String> {
        let rest = items.len().checked_sub(self.extent.items).filter(|rest| *rest > 1);
        let shown = items.iter().take(items.len() - rest.unwrap_or(0)).map(show);
        shown.chain(rest.map(|rest| format!("… and {rest} more"))).collect()
    }

    pub(super) fn address(&self, url: Option<&String>) -> Option<String> {
        escape::web_address(&self.options.masker.mask(url?)).filter(|url| url.len() < 2000)
    }

    pub(super) fn title(&self, text: &str) -> String {
        self.shortened(text, TITLE_BYTES)
    }

    pub(super) fn sentence(&self, text: &str) -> String {
        self.shortened(text, SENTENCE_BYTES)
    }

    pub(super) fn command(&self, text: &str) -> String {
        shorten(&self.options.masker.mask(text), 4000).into_owned()
    }

    fn shortened(&self, text: &str, bytes: usize) -> String {
        escape::one_line(&shorten(&self.options.masker.mask(text), bytes))
    }

    pub(super) fn lines(&self, text: &str, lines: usize) -> String {
        excerpt(&escape::visible(&self.options.masker.mask(text)), lines, SENTENCE_BYTES)
    }
}
