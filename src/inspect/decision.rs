//! Weighs the evidence on a failing locator, strongest first, and says what became of its element.

use super::Inspector;
use super::exclusions::rule_out;
use super::ranking::{Ranking, rank};
use super::repair::{Identity, Repair, write_links};
use super::scene::{Memory, Scene};
use crate::identify::{self, Candidate, Comparison, TextUse, View};
use crate::model::{Alternative, ElementFinding, ElementVerdict, EvidenceSource, Symptom, TestResult};

/// From this score on, the element counts as found, although `min-score` may still hold the fix back.
const FOUND: u8 = 70;
/// Below this score, the element counts as gone.
const GONE: u8 = 56;

pub fn decide(
    inspector: &Inspector,
    test: &TestResult,
    scene: &Scene,
    symptom: &Symptom,
) -> (Option<ElementFinding>, Option<Repair>) {
    let Some(view) = &scene.view else { return (None, None) };
    let finding = |verdict, score, source, facts| ElementFinding {
        locator: scene.call.locator.to_string(),
        definition: scene.call.stack.first().cloned(),
        verdict,
        score,
        source,
        facts,
        alternatives: Vec::new(),
    };
    let recollection = scene.memory.as_ref().map(|memory| (memory, Comparison::new(&memory.parts, &view.parts)));
    if let Some((verdict, score, fact)) = rule_out(scene, view, symptom, recollection.as_ref()) {
        let source = scene.memory.as_ref().map_or(EvidenceSource::LocatorWords, |memory| memory.source);
        return (Some(finding(verdict, score, source, Vec::from_iter(fact))), None);
    }

    let ranking = rank(inspector, test, &scene.call, view, recollection);
    let was = ranking.recollection.as_ref().map(|(memory, _)| {
        format!("When the test passed, the locator found {}.", memory.parts.outline.phrase(memory.target()))
    });
    let best = ranking.candidates.first();
    let facts = was.into_iter().chain(best.into_iter().flat_map(|best| best.facts.clone())).collect();
    let mut found = finding(ElementVerdict::Undecided, best.map_or(0, |best| best.score), ranking.source, facts);
    let alternative = |candidate: &Candidate| {
        Some(Alternative { locator: identify::locator_for(view, candidate.node)?.to_string(), score: candidate.score })
    };
    found.alternatives =
        ranking.candidates.iter().take(3).filter(|candidate| candidate.score >= 5).filter_map(alternative).collect();
    let repair = judge(inspector.min_score, scene, view, &ranking, &mut found);
    (Some(found), repair)
}

/// Sets the verdict, and writes the repair where the evidence is enough.
fn judge(min_score: u8, scene: &Scene, view: &View, ranking: &Ranking, finding: &mut ElementFinding) -> Option<Repair> {
    let call = &scene.call;
    let still_found = view.find(&call.locator).unwrap_or_default();
    let Some(best) = ranking.candidates.first().filter(|best| best.score >= FOUND.min(min_score)) else {
        let is_contested = ranking.recollection.is_some()
            && ranking.candidates.iter().take(2).map(|candidate| u32::from(candidate.score)).sum::<u32>() >= 85;
        let is_loaded =
            |(_, comparison): &(&Memory, Comparison)| comparison.surviving_text().is_some_and(|share| share > 0.8);
        let is_current = !scene.may_be_stale || ranking.recollection.as_ref().is_some_and(is_loaded);
        if ranking.is_conclusive && is_current && finding.score < GONE && !is_contested && still_found.len() < 2 {
            finding.verdict = if still_found.is_empty() { ElementVerdict::Gone } else { ElementVerdict::Present };
            finding.score = if ranking.recollection.is_some() { 95 } else { 75 } - finding.score / 2;
            finding.facts.push(match finding.alternatives[..] {
                [] => "Nothing on the page can stand for it.".to_owned(),
                _ => "If one of the closest elements is meant after all, `testmend review` can confirm it.".to_owned(),
            });
        }
        return None;
    };
    let is_same_find = matches!(still_found[..], [one] if view.parts.are_one_part(one, best.node));
    let is_hidden = view.outline().nodes[best.node].hidden
        && !scene.memory.as_ref().is_some_and(|memory| memory.parts.outline.nodes[memory.target()].hidden);
    if is_hidden {
        finding.verdict = if is_same_find { ElementVerdict::Present } else { ElementVerdict::Undecided };
        finding.facts.push("It is hidden, so no locator can reach it.".to_owned());
        return None;
    }
    let is_confirmed = ranking.source == EvidenceSource::Confirmed;
    let captions = view.captions(best.node);
    if let Some(old) = call.wording().iter().find(|old| !is_confirmed && identify::numbers_differ(old, &captions)) {
        finding.verdict = ElementVerdict::ValueChanged;
        finding.facts.push(format!("The test relies on \"{old}\", and the page shows other numbers."));
        return None;
    }

    let looks_the_same = match &ranking.recollection {
        Some((memory, comparison)) => comparison.look_the_same(memory.target(), best.node),
        None => call.wording().is_empty() || still_found.len() > 1,
    };
    finding.verdict = if looks_the_same { ElementVerdict::Restructured } else { ElementVerdict::Redesigned };
    let mut links = write_links(call, view, ranking, best, call.text_use());
    let is_revision = links.is_none()
        && call.asserts_its_wording()
        && !call.wording().iter().all(|old| captions.to_lowercase().contains(&old.to_lowercase()));
    if is_revision {
        // A message with other words is a wrong result, unless the diff shows that someone rewrote it.
        let is_rewording = ranking.suggested.is_some()
            || view.parts.is_control(best.node)
            || call.wording().iter().all(|old| identify::only_adds_words(old, &captions));
        finding.verdict =
            if is_rewording { ElementVerdict::AssertedTextReworded } else { ElementVerdict::ValueChanged };
        let is_backed = is_rewording && ranking.source != EvidenceSource::LocatorWords;
        links = is_backed.then(|| write_links(call, view, ranking, best, TextUse::Require)).flatten();
    }
    let (before, after) = (scene.memory.as_ref().and_then(|memory| memory.picture.clone()), scene.picture.clone());
    let repair = Repair { links: links?, is_revision, identity: Identity::of(view, best.node), before, after };
    (best.score >= min_score).then_some(repair)
}
