//! Which element a broken locator meant, if any, and how to find it now.
//!
//! Each kind of evidence ranks the parts of the failing page: a baseline, the application's diff, or the locator's
//! own words. [`repair`] then writes locators for the chosen element.

mod baselines;
mod by_baseline;
mod by_diff;
mod by_words;
mod chain;
mod clues;
mod competition;
mod descriptors;
mod keys;
mod kinds;
mod lexicon;
mod likeness;
mod naming;
mod neighbourhood;
mod outline;
mod pairing;
mod parts;
mod ratings;
mod redactor;
mod words;

pub use baselines::{Baselines, CallSite, Recalled, Sighting};
pub use by_baseline::{Comparison, Hints};
pub use by_diff::ChangedLines;
pub use by_words::{by_words, scope_fit};
pub use chain::{LinkRepair, Wanted, found_siblings, links, repair, shown_texts_of, spliced, texts_of};
pub use kinds::Need;
pub use naming::{TextUse, locator_for};
pub use outline::{Node, Outline};
pub use parts::Parts;
pub use redactor::Redactor;
pub use words::{contradicts, is_about_signing_in, numbers_differ, only_adds_words};

use crate::locator::Locator;
use crate::page::Page;

/// An element of the failing page that might be the meant one.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// A position in the failing page's [`Outline`].
    pub node: usize,
    /// Confidence, 0 to 100.
    pub score: u8,
    /// What speaks for or against it, a sentence each.
    pub facts: Vec<String>,
}

/// A recorded page, ready both for locators and for comparison.
pub struct View {
    pub page: Page,
    pub parts: Parts,
}

impl View {
    pub fn new(page: Page, redactor: &Redactor) -> Self {
        Self { parts: Parts::new(Outline::of(&page, redactor)), page }
    }

    pub fn outline(&self) -> &Outline {
        &self.parts.outline
    }

    /// All the wording that a locator could know the node by.
    pub fn captions(&self, node: usize) -> String {
        let (page, element) = (&self.page, self.outline().element(node));
        let attributes =
            ["placeholder", "title", "alt", "aria-label"].map(|name| page.attribute(element, name).unwrap_or_default());
        let shown = self.outline().text(node);
        [page.name(element), page.text(element), &shown, &page.labels(element).join(" ")]
            .into_iter()
            .chain(attributes)
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// What the longest start of the chain finds, short of its last link.
    pub fn surviving_scopes(&self, locator: &Locator) -> Vec<usize> {
        let mut starts = links(locator).into_iter().rev().skip(1).map(|link| Locator::new(&locator.steps[..link.end]));
        starts.find_map(|start| self.find(&start).filter(|nodes| !nodes.is_empty())).unwrap_or_default()
    }

    /// The nodes that a locator finds; `None` where it cannot be evaluated on this page.
    pub fn find(&self, locator: &Locator) -> Option<Vec<usize>> {
        self.outline().find(&self.page, locator)
    }
}
