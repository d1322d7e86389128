//! The evidence gathered on one failure, before it is judged.

use serde::{Deserialize, Serialize};

use super::{Location, Signal, Symptom, TestIndex};

/// The evidence on one failed or flaky test.
#[derive(Clone, Debug)]
pub struct Observation {
    pub test: TestIndex,
    /// The position in the test's attempts of the failed attempt that was examined.
    pub attempt: usize,
    pub symptom: Symptom,
    /// From the trace, in order of time.
    pub signals: Vec<Signal>,
    /// The address of the page at the failure.
    pub url: Option<String>,
    /// Set where a locator failed and a page was recorded.
    pub element: Option<ElementFinding>,
    /// The file in which the application's diff turns the expected text into the received one.
    pub reworded_in: Option<String>,
}

/// What became of the element that a failing locator meant.
#[derive(Clone, Debug)]
pub struct ElementFinding {
    /// The locator, as source.
    pub locator: String,
    /// Where the locator is written, if that is known.
    pub definition: Option<Location>,
    pub verdict: ElementVerdict,
    /// How sure the verdict is, 0 to 100.
    pub score: u8,
    pub source: EvidenceSource,
    /// What decided it, a sentence each.
    pub facts: Vec<String>,
    /// The likeliest elements, best first.
    pub alternatives: Vec<Alternative>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ElementVerdict {
    /// The element is there and looks the same to a user; an id, class, attribute or the structure changed.
    Restructured,
    /// The element is there with another wording, role or place.
    Redesigned,
    /// The element is there, but the text that the assertion is about has other words.
    AssertedTextReworded,
    /// The element is there, but a number or amount that the test relies on is different.
    ValueChanged,
    Gone,
    /// The locator matched after the call gave up.
    CameLate,
    /// The test is on an error or login page that it did not expect.
    UnexpectedPage,
    /// The call checks that the element is absent.
    AbsenceCheck,
    /// The locator still finds its element, so the cause lies elsewhere.
    Present,
    /// The evidence does not say.
    Undecided,
}

/// Where the knowledge of the meant element came from, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EvidenceSource {
    Confirmed,
    Baseline,
    Replay,
    ApplicationDiff,
    LocatorWords,
    Model,
}

/// An element that might be the meant one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alternative {
    /// A locator that finds just this element, as source without the leading `page.`.
    pub locator: String,
    pub score: u8,
}
