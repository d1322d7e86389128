//! Finds an element by the locator's own words, with no memory of the old page.
//!
//! Nothing here can tell that a look-alike was always there, so a candidate must account for every telling word of
//! the locator and add none of its own.

use itertools::Itertools;

use super::chain::links;
use super::clues::{Clues, css_compounds};
use super::keys::{Key, KeySort};
use super::kinds::Need;
use super::parts::{Part, Phrase};
use super::ratings::{marks_around, rate};
use super::words::{self, Sort, Word, holds};
use super::{Candidate, View};
use crate::locator::{Locator, Step};

/// A candidate needs this lead over the next one.
const MARGIN: u8 = 8;
/// The most that a candidate scores without that lead.
const CONTESTED: u8 = 60;

/// The candidates, best first, and whether the locator had words to go by.
pub fn by_words(view: &View, locator: &Locator, need: Need) -> (Vec<Candidate>, bool) {
    if let Some(matches) = view.find(locator).filter(|matches| matches.len() > 1) {
        return (among_matches(view, locator, need, &matches), false);
    }
    let pieces = pieces(locator);
    let Some((last, scopes)) = pieces.split_last() else { return (Vec::new(), false) };
    let found = |piece: &Piece| view.find(&piece.up_to_here).filter(|nodes| !nodes.is_empty());
    let surviving = scopes.iter().enumerate().rev().find_map(|(at, piece)| Some((at + 1, found(piece)?)));
    let (kept, within) = surviving.map_or((0, None), |(kept, nodes)| (kept, Some(nodes)));
    let lost = scopes[kept..].iter().map(|piece| Clues::of(&piece.steps)).collect_vec();
    let is_in_scope = |node: usize| {
        let is_within = |scopes: &Vec<usize>| scopes.iter().any(|&scope| view.outline().subtree(scope).contains(&node));
        let has_lost_scope = |clues: &Clues| view.outline().lineage(node).any(|above| fit(view, clues, above) >= 0.5);
        within.as_ref().is_none_or(is_within) && lost.iter().all(has_lost_scope)
    };
    let mut clues = Clues::of(&last.steps);
    clues.identifiers.iter_mut().for_each(|words| view.parts.drop_namespace(words));
    if clues.values.iter().any(|id| view.outline().has_label_for_missing(id)) {
        return (Vec::new(), true);
    }
    // Where only a scope broke, the last piece still finds its element.
    let intact = view.find(&Locator::new(last.steps.clone())).filter(|_| !lost.is_empty()).unwrap_or_default();

    let scope_words: usize = lost.iter().map(|scope| scope.telling_words().len()).sum();
    let is_vague = |node: usize| {
        let has_key = |key: &Key| {
            view.outline().lineage(node).any(|above| view.parts.having(key.hash).contains(&view.parts.part_of(above)))
        };
        let is_respelt = |scope: &Clues| {
            !scope.keys.is_empty() && scope.keys.iter().all(|key| key.sort != KeySort::Picture && has_key(key))
        };
        clues.telling_words().is_empty() && scope_words < 2 && !lost.iter().all(is_respelt)
    };
    let rate = |part: &Part| {
        let still_found = intact.iter().find(|&&node| view.parts.are_one_part(node, part.main));
        let (score, fact) = match still_found {
            _ if part.hidden || !view.parts.fits(part.main, need) => return None,
            Some(node) if is_vague(*node) => (65, "only its tag and one word around it are the locator's"),
            Some(_) => (86, "it is still found by the end of the locator, and the words of the rest are around it"),
            None => rate(view, &clues, part, need)?,
        };
        let node = still_found.copied().unwrap_or_else(|| member_with(view, &clues, part, need));
        is_in_scope(node).then(|| candidate(view, node, score, fact))
    };
    let has_words = !clues.telling_words().is_empty();
    (with_margin(view, view.parts.parts.iter().filter_map(rate).collect()), has_words)
}

/// How well a node answers to the words of a scope that no longer finds anything, from 0 to 1.
pub fn scope_fit(view: &View, steps: &[Step], node: usize) -> f32 {
    fit(view, &Clues::of(steps), node)
}

fn fit(view: &View, clues: &Clues, node: usize) -> f32 {
    let own = &view.outline().nodes[node];
    let names = ["testid", "id", "class", "aria-label"]
        .map(|name| own.attribute(name))
        .into_iter()
        .chain([&*own.tag, &own.role]);
    let marks = names.flat_map(words::identifier).collect_vec();
    let wanted = clues.telling_words();
    // A scope's text says which row or card is meant, and only a baseline can show that it was reworded.
    let is_essential = |word: &Word| {
        word.sort == Sort::Number
            || !clues.texts.is_empty()
            || wanted.last().is_some_and(|last| last.meaning == word.meaning)
    };
    if wanted.is_empty() || wanted.iter().any(|word| is_essential(word) && !holds(&marks, word)) {
        return 0.0;
    }
    // A word that the page still uses elsewhere names another block.
    let around = marks_around(view, node);
    let names_another =
        |word: &Word| !holds(&marks, word) && !holds(&around, word) && !view.parts.having(word.meaning).is_empty();
    let share = wanted.iter().filter(|word| holds(&marks, word)).count() as f32 / wanted.len() as f32;
    let is_same_tag = clues.tag == own.tag;
    if wanted.iter().any(names_another) && !is_same_tag { share / 2.0 } else { share + 0.01 * f32::from(is_same_tag) }
}

/// A link of the chain, or one compound of a CSS selector.
struct Piece {
    steps: Vec<Step>,
    up_to_here: Locator,
}

fn pieces(locator: &Locator) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for link in links(locator) {
        let mut steps = locator.steps[link.clone()].to_vec();
        if let Step::Css(selector) = &locator.steps[link.start] {
            let compounds = css_compounds(selector);
            for (offset, compound) in compounds.iter().rev().skip(1).rev() {
                let prefix = Step::Css(selector[..offset + compound.len()].to_owned());
                let up_to_here = Locator::new([&locator.steps[..link.start], &[prefix]].concat());
                pieces.push(Piece { steps: vec![Step::Css((*compound).to_owned())], up_to_here });
            }
            steps[0] = Step::Css(compounds.last().map_or("", |(_, compound)| compound).to_owned());
        }
        pieces.push(Piece { steps, up_to_here: Locator::new(&locator.steps[..link.end]) });
    }
    pieces
}

/// A strict-mode violation: the meant element is probably one of the matches.
fn among_matches(view: &View, locator: &Locator, need: Need, matches: &[usize]) -> Vec<Candidate> {
    let clues = Clues::of(&locator.steps[links(locator).pop().unwrap_or_default()]);
    let phrases = clues.texts.iter().filter_map(|text| Phrase::new(text)).collect_vec();
    let usable = matches
        .iter()
        .copied()
        .filter(|&node| !view.outline().nodes[node].hidden && view.parts.fits(node, need))
        .collect_vec();
    let rate = |&node: &usize| {
        let part = &view.parts.parts[view.parts.part_of(node)];
        let is_exact = phrases.iter().any(|phrase| part.phrases.iter().any(|own| own.hash == phrase.hash));
        let (score, fact) = match () {
            () if is_exact => (88, "of the matches, it has exactly the locator's words"),
            () if usable.len() == 1 => (85, "it is the only match that the test could use"),
            () => (50, "it is one of several matches"),
        };
        candidate(view, node, score, fact)
    };
    with_margin(view, usable.iter().map(rate).collect())
}

fn candidate(view: &View, node: usize, score: u8, fact: &str) -> Candidate {
    Candidate { node, score, facts: vec![format!("The likeliest element is {}: {fact}.", view.outline().phrase(node))] }
}

fn with_margin(view: &View, mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    // Of a caption and the box around it, the inner one is meant.
    candidates.sort_by_key(|candidate| {
        std::cmp::Reverse((candidate.score, view.parts.is_control(candidate.node), candidate.node))
    });
    let Some(best) = candidates.first().cloned() else { return candidates };
    candidates.retain(|other| other.node == best.node || !view.outline().are_nested(best.node, other.node));
    candidates.truncate(5);
    if let Some(next) = candidates.get(1).filter(|next| next.score + MARGIN > best.score) {
        let fact = format!("But {} fits about as well.", view.outline().phrase(next.node));
        candidates[0].facts.push(fact);
        candidates.iter_mut().for_each(|candidate| candidate.score = candidate.score.min(CONTESTED));
    }
    candidates
}

fn member_with(view: &View, clues: &Clues, part: &Part, need: Need) -> usize {
    let resemblance = |node: &usize| {
        let names = view.outline().nodes[*node].attributes.values();
        let shared = names.cartesian_product(&clues.values).map(|(own, wanted)| words::shared_words(wanted, own));
        (view.outline().nodes[*node].tag == clues.tag, shared.sum::<usize>(), *node == part.main)
    };
    let is_acted_on = need != Need::Look && part.kind.is_control();
    if is_acted_on { part.main } else { part.members.iter().copied().max_by_key(resemblance).unwrap_or(part.main) }
}
