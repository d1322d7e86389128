//! Ranks the candidates for a lost element by the strongest evidence at hand.

use super::Inspector;
use super::call::Call;
use super::scene::Memory;
use crate::identify::{self, Candidate, Comparison, Hints, View};
use crate::locator::Locator;
use crate::model::{EvidenceSource, TestResult};

/// The candidates that the strongest evidence gives.
pub struct Ranking<'a> {
    pub source: EvidenceSource,
    pub candidates: Vec<Candidate>,
    /// A whole locator for the best candidate, from a person or from the diff.
    pub suggested: Option<Locator>,
    pub recollection: Option<(&'a Memory, Comparison<'a>)>,
    /// Whether the lack of a candidate means that the element is gone.
    pub is_conclusive: bool,
}

pub fn rank<'a>(
    inspector: &Inspector,
    test: &TestResult,
    call: &Call,
    view: &View,
    recollection: Option<(&'a Memory, Comparison<'a>)>,
) -> Ranking<'a> {
    let old = call.locator.to_string();
    let mut confirmed = inspector
        .knowledge
        .confirmed
        .iter()
        .filter(|confirmed| confirmed.locators.old == old && Some(&confirmed.file) == test.suite.file.as_ref());
    let confirmed = confirmed.find_map(|confirmed| {
        let locator = Locator::from_source(&confirmed.locators.new).ok()?;
        let [node] = view.find(&locator)?[..] else { return None };
        Some((locator, Candidate { node, score: 100, facts: vec!["A person confirmed this replacement.".to_owned()] }))
    });
    if let Some((locator, candidate)) = confirmed {
        return Ranking {
            source: EvidenceSource::Confirmed,
            candidates: vec![candidate],
            suggested: Some(locator),
            recollection,
            is_conclusive: true,
        };
    }
    let rename = inspector.knowledge.changes.rename(view, &call.locator, call.need);
    if let Some((memory, comparison)) = &recollection {
        let mut candidates = comparison.rank(
            memory.target(),
            call.need,
            &Hints {
                renamed: rename.as_ref().map(|rename| rename.candidate.node),
                scopes: view.surviving_scopes(&call.locator),
            },
        );
        let agreed = rename
            .zip(candidates.first_mut())
            .filter(|(rename, best)| view.parts.are_one_part(rename.candidate.node, best.node));
        let suggested = agreed.map(|(rename, best)| {
            best.facts.extend(rename.candidate.facts);
            rename.locator
        });
        // An ARIA tree has no ids or classes, so it may fail to show an element that is there.
        let is_conclusive = view.page.has_dom() || !call.wording().is_empty();
        return Ranking { source: memory.source, candidates, suggested, is_conclusive, recollection };
    }
    if let Some(rename) = rename {
        return Ranking {
            source: EvidenceSource::ApplicationDiff,
            candidates: vec![rename.candidate],
            suggested: Some(rename.locator),
            recollection,
            is_conclusive: true,
        };
    }
    let (mut candidates, has_words) = identify::by_words(view, &call.locator, call.need);
    // The tooltip of a button often repeats the heading that it leads to, and outlives it.
    if call.asserts_shown_text() {
        let wording = call.wording();
        candidates.retain(|candidate| {
            let (shown, named) = (view.outline().text(candidate.node), view.captions(candidate.node));
            let holds = |text: &str, old: &String| text.to_lowercase().contains(&old.to_lowercase());
            !wording.iter().any(|old| holds(&named, old) && !holds(&shown, old))
        });
    }
    let is_conclusive = has_words && (view.page.has_dom() || !call.wording().is_empty());
    Ranking { source: EvidenceSource::LocatorWords, candidates, suggested: None, recollection, is_conclusive }
}
