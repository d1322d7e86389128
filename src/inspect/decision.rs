//! Weighs the evidence on a failing locator, strongest first, and says what became of its element.

use super::Inspector;
use super::call::{Call, Check};
use super::scene::{Memory, Scene};
use crate::identify::{self, Candidate, Comparison, Hints, LinkRepair, Need, Node, Outline, TextUse, View, Wanted};
use crate::locator::Locator;
use crate::model::{
    Alternative, ElementFinding, ElementVerdict, EvidenceSource, LocatorState, Picture, Symptom, TestResult,
};

/// From this score on, the element counts as found, although `min-score` may still hold the fix back.
const FOUND: u8 = 70;
/// Below this score, the element counts as gone.
const GONE: u8 = 56;
/// A page that shows less than this share of its old texts is another page.
const ANOTHER_PAGE: f32 = 0.1;

/// How to find the meant element now.
#[derive(Clone, Debug)]
pub struct Repair {
    pub links: Vec<LinkRepair>,
    /// It changes text that the test asserts.
    pub is_revision: bool,
    pub identity: Identity,
    pub before: Option<Picture>,
    pub after: Option<Picture>,
}

/// Enough of an element to know it again in a re-run.
#[derive(Clone, Debug)]
pub struct Identity {
    node: Node,
    wording: String,
}

impl Identity {
    pub fn of(view: &View, node: usize) -> Self {
        let main = view.parts.members_with(node).next().unwrap_or(node);
        Self { node: view.outline().nodes[main].clone(), wording: view.outline().wording(main) }
    }

    /// Times and generated ids differ between runs, so either the wording or the identifiers may vouch for it.
    pub fn matches(&self, other: &Self) -> bool {
        let letters = |text: &str| text.replace(|letter: char| !letter.is_alphanumeric(), "");
        let is_named = ["testid", "id", "name", "class"].iter().any(|name| !self.node.attribute(name).is_empty());
        let same_identifiers = is_named && self.node.attributes == other.node.attributes;
        let same_sort =
            self.node.tag == other.node.tag || self.node.role == other.node.role || self.node.attributes.is_empty();
        same_sort && (letters(&self.wording) == letters(&other.wording) || same_identifiers)
    }
}

/// The candidates that the strongest evidence gives.
struct Ranking<'a> {
    source: EvidenceSource,
    candidates: Vec<Candidate>,
    /// A whole locator for the best candidate, from a person or from the diff.
    suggested: Option<Locator>,
    recollection: Option<(&'a Memory, Comparison<'a>)>,
    /// Whether the lack of a candidate means that the element is gone.
    is_conclusive: bool,
}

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

/// The cases in which no other element may be looked for.
fn rule_out(
    scene: &Scene,
    view: &View,
    symptom: &Symptom,
    recollection: Option<&(&Memory, Comparison)>,
) -> Option<(ElementVerdict, u8, Option<String>)> {
    let fact = |text: &str| Some(text.to_owned());
    let finds_nothing = view.find(&scene.call.locator).is_some_and(|found| found.is_empty());
    if scene.call.check == Some(Check::Absence) {
        return Some((ElementVerdict::AbsenceCheck, 90, fact("A check for absence is never healed.")));
    }
    match symptom.locator_state {
        LocatorState::NotFound if scene.came_late => {
            return Some((
                ElementVerdict::CameLate,
                85,
                fact("The locator finds its element just after the call gave up."),
            ));
        }
        LocatorState::Resolved | LocatorState::NotActionable | LocatorState::Unknown if !finds_nothing => {
            return Some((ElementVerdict::Present, 90, None));
        }
        LocatorState::Hidden if recollection.is_none() => return Some((ElementVerdict::Present, 70, None)),
        _ => {}
    }
    Some((ElementVerdict::UnexpectedPage, 85, Some(unexpected_page(scene, view, recollection)?)))
}

fn unexpected_page(scene: &Scene, view: &View, recollection: Option<&(&Memory, Comparison)>) -> Option<String> {
    let own = recollection.filter(|(memory, _)| memory.is_own);
    let surviving = own.and_then(|(_, comparison)| comparison.surviving_text());
    let is_known_page = surviving.is_some_and(|share| share >= 0.5);
    let url = view.page.url().unwrap_or_default();
    if let Some(status) = scene.document_status.filter(|status| *status >= 400 && !is_known_page) {
        return Some(format!("The page was answered with status {status}."));
    }
    if url.starts_with("chrome-error:") {
        return Some("The browser could not load the page.".to_owned());
    }
    let asks_password =
        |outline: &Outline| outline.nodes.iter().any(|node| node.attribute("type") == "password" && !node.hidden);
    let expected_sign_in = match own {
        Some((memory, _)) => is_known_page || asks_password(&memory.parts.outline),
        None => scene.went_to_sign_in || !identify::is_about_signing_in(url),
    };
    if asks_password(view.outline()) && !expected_sign_in {
        return Some("The page asks for a password, and the test was not on its way to sign in.".to_owned());
    }
    surviving
        .filter(|share| *share < ANOTHER_PAGE && !scene.may_be_stale)
        .map(|_| "The page shows almost nothing of what it showed when the test passed.".to_owned())
}

fn rank<'a>(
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
    let (candidates, has_words) = identify::by_words(view, &call.locator, call.need);
    let is_conclusive = has_words && (view.page.has_dom() || !call.wording().is_empty());
    Ranking { source: EvidenceSource::LocatorWords, candidates, suggested: None, recollection, is_conclusive }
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
            finding.facts.push("Nothing on the page can stand for it.".to_owned());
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
    let captions = captions(view, best.node);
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

/// All the wording that a locator could know the node by.
fn captions(view: &View, node: usize) -> String {
    let (page, element) = (&view.page, view.outline().element(node));
    let attributes =
        ["placeholder", "title", "alt", "aria-label"].map(|name| page.attribute(element, name).unwrap_or_default());
    let shown = view.outline().text(node);
    [page.name(element), page.text(element), &shown, &page.labels(element).join(" ")]
        .into_iter()
        .chain(attributes)
        .collect::<Vec<_>>()
        .join(" ")
}

fn write_links(
    call: &Call,
    view: &View,
    ranking: &Ranking,
    best: &Candidate,
    text_use: TextUse,
) -> Option<Vec<LinkRepair>> {
    if let (EvidenceSource::Confirmed, Some(locator)) = (ranking.source, &ranking.suggested) {
        return Some(vec![LinkRepair { steps: 0..call.locator.steps.len(), options: vec![locator.steps.clone()] }]);
    }
    let links = identify::links(&call.locator);
    // An earlier round may have changed the number of links before this one.
    let old_scope =
        |memory: &Memory, number: usize| memory.sighting.nodes.iter().rev().nth(links.len() - 1 - number).copied();
    let renamed_scopes =
        |renamed: &Locator, number: usize| view.find(&Locator::new(renamed.steps.get(..links[number].end)?));
    let steps = |number: usize| &call.locator.steps[links[number].clone()];
    let scope_likeness = |number: usize, node: usize| match (&ranking.recollection, &ranking.suggested) {
        (Some((memory, comparison)), _) => {
            let was = old_scope(memory, number)?;
            let odds = comparison.odds(was, node) + f32::from(comparison.like_member(was, node) == node);
            Some(odds).filter(|odds| *odds > -2.0)
        }
        (None, Some(renamed)) => renamed_scopes(renamed, number)?.contains(&node).then_some(1.0),
        (None, None) => Some(identify::scope_fit(view, steps(number), node)).filter(|fit| *fit >= 0.5),
    };
    let was_list = |number: usize| match (&ranking.recollection, &ranking.suggested) {
        (Some((memory, _)), _) => old_scope(memory, number)
            .is_some_and(|was| identify::found_siblings(&memory.parts.outline, was, steps(number))),
        (None, Some(renamed)) => renamed_scopes(renamed, number).is_some_and(|scopes| scopes.len() > 1),
        (None, None) => false,
    };
    let count = match &ranking.recollection {
        Some((memory, _)) if call.check.is_some() => memory.sighting.count,
        // Without a baseline, any locator with the expected count would satisfy the assertion.
        _ if call.check == Some(Check::Count) => return None,
        _ => 1,
    };
    let any_member = call.need == Need::Click || matches!(call.check, Some(Check::Presence | Check::Text));
    let wanted = Wanted {
        node: best.node,
        any_member,
        count,
        text_use,
        suggested: ranking.suggested.as_ref(),
        scope_likeness: &scope_likeness,
        was_list: &was_list,
    };
    identify::repair(view, &call.locator, &wanted)
}
