//! Finds an element by the locator's own words, with no memory of the old page.
//!
//! Nothing here can tell that a look-alike was always there, so a candidate must account for every telling word of
//! the locator and add none of its own.

use itertools::Itertools;

use super::chain::links;
use super::clues::{Clues, css_compounds};
use super::parts::{Key, KeySort, Kind, Need, Part, Phrase};
use super::words::{self, Sort, Word, holds};
use super::{Candidate, View};
use crate::locator::{Locator, Step};

/// A candidate needs this lead over the next one.
const MARGIN: u8 = 8;
/// The most that a candidate scores without that lead.
const CONTESTED: u8 = 60;
/// How many levels up a word of the locator may be found.
const CONTEXT_LEVELS: usize = 8;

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

fn marks_around(view: &View, node: usize) -> Vec<Word> {
    let above = view.outline().lineage(node).skip(1).take(CONTEXT_LEVELS);
    above.flat_map(|node| &view.parts.parts[view.parts.part_of(node)].marks).copied().collect()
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

type Rating = (u8, &'static str);

fn rate(view: &View, clues: &Clues, part: &Part, need: Need) -> Option<Rating> {
    let by_text = clues.texts.iter().filter_map(|text| rate_wording(view, text, part)).min();
    let (score, fact) = if clues.texts.is_empty() { rate_identifiers(view, clues, part, need)? } else { by_text? };
    let has_same_tag = part.members.iter().any(|node| view.outline().nodes[*node].tag == clues.tag);
    let has_same_key = clues.keys.iter().any(|key| part.keys.iter().any(|own| own.hash == key.hash));
    let is_same_kind = match clues.kind {
        Some(Kind::TextField | Kind::Select) => matches!(part.kind, Kind::TextField | Kind::Select),
        Some(kind) => kind == part.kind,
        None if clues.tag == "input" => {
            part.kind.is_field() || (part.kind == Kind::Button && (has_same_key || has_same_tag))
        }
        None if clues.is_labelled => part.kind.is_control(),
        None if has_same_tag => true,
        // A click succeeds on anything, such as the heading that names a lost button.
        None if need == Need::Click => {
            part.kind.is_control() || (part.kind != Kind::Heading && part.kind != Kind::Label && score >= 92)
        }
        // A label or an empty box is what a lost field leaves behind.
        None if clues.texts.is_empty() => !matches!(part.kind, Kind::Label | Kind::Graphic) || has_same_key,
        None => need != Need::Look || !part.kind.is_field(),
    };
    let is_contradicted = clues.texts.iter().any(|text| words::contradicts(text, &view.outline().wording(part.main)));
    match () {
        () if is_contradicted && score < 90 => None,
        () if is_same_kind => Some((score, fact)),
        () if has_same_key && need == Need::Look => Some((score.saturating_sub(10), fact)),
        () => Some((score.saturating_sub(45), "it has the locator's words, but is another kind of element")),
    }
}

fn telling(words: &[Word]) -> Vec<Word> {
    words.iter().copied().filter(Word::is_telling).collect()
}

fn covers(words: &[Word], wanted: &[Word]) -> bool {
    !wanted.is_empty() && wanted.iter().all(|word| holds(words, word))
}

fn are_the_same(one: &[Word], other: &[Word]) -> bool {
    covers(one, other) && covers(other, one)
}

fn rate_wording(view: &View, text: &str, part: &Part) -> Option<Rating> {
    let old = Phrase::new(text)?;
    let wanted = telling(&old.words);
    let is_worth_rating = part.words.iter().chain(&part.marks).any(|word| holds(&wanted, word));
    if !is_worth_rating && part.phrases.iter().all(|phrase| phrase.hash != old.hash) {
        return None;
    }
    let lead = |text: &str| {
        telling(&words::wording(
            text.split([':', '(', '–', '—', '|']).next().and_then(|lead| lead.split(" - ").next()).unwrap_or(text),
        ))
    };
    let (old_lead, new_lead) = (lead(text), lead(&view.outline().wording(part.main)));
    // Half of a label may be the caption beside an icon, and then either of the two could be meant.
    let is_beside_its_lead = || {
        let beside = view.outline().parent(part.top()).map(|parent| view.outline().text(parent)).unwrap_or_default();
        !part.shows_text && !part.kind.is_field() && are_the_same(&lead(&beside), &old_lead)
    };
    let has_it_as_identifier = part.identifiers.iter().any(|identifier| are_the_same(&telling(identifier), &wanted));
    let rate = |phrase: &Phrase| {
        let found = telling(&phrase.words);
        let keeps_extent = !words::differ_in(Sort::Qualifier, &wanted, &found);
        let shared = wanted.iter().filter(|word| holds(&found, word)).count();
        Some(match () {
            () if phrase.hash == old.hash => (93, "it has the locator's wording"),
            () if are_the_same(&found, &wanted) => (88, "its wording means the same"),
            () if !keeps_extent || shared == 0 => return None,
            () if covers(&found, &wanted) && has_it_as_identifier => {
                (86, "its wording and an identifier have the locator's words")
            }
            () if are_the_same(&new_lead, &old_lead) && (covers(&wanted, &found) || 2 * shared > wanted.len()) => {
                (if is_beside_its_lead() { 65 } else { 84 }, "its wording begins the same")
            }
            () if shared >= 2
                && found.len() == wanted.len()
                && wanted
                    .iter()
                    .all(|word| holds(&found, word) || found.iter().any(|other| other.is_akin_to(word))) =>
            {
                (82, "its wording has a like word in place of one")
            }
            () if shared == found.len() && shared >= 3 => (83, "its wording is a shorter form"),
            () if shared == wanted.len() && shared >= 2 && found.len() == shared + 1 => {
                (81, "its wording only adds a word")
            }
            () if shared == wanted.len() || shared == found.len() => (64, "it shares some of the wording"),
            () => ((90 * shared / (wanted.len() + found.len())) as u8, "it shares a little of the wording"),
        })
    };
    let unnamed = (has_it_as_identifier && part.kind == Kind::Button)
        .then_some((if part.words.is_empty() { 82 } else { 72 }, "an identifier has the locator's words"));
    part.phrases.iter().filter_map(rate).chain(unnamed).max()
}

fn rate_identifiers(view: &View, clues: &Clues, part: &Part, need: Need) -> Option<Rating> {
    let has = |hash: u64| part.keys.iter().any(|own| own.hash == hash);
    let is_specific = clues.keys.iter().any(|key| key.sort != KeySort::Submit);
    if is_specific && clues.keys.iter().all(|key| has(key.hash)) {
        return Some((95, "it has the locator's identifiers on another tag"));
    }
    let wanted = clues.telling_words();
    // Text that only names a thing, such as "Total", is not that thing.
    let captions = if (need != Need::Look && part.kind.is_control()) || Some(part.kind) == clues.kind {
        &part.phrases[..]
    } else {
        &[]
    };
    let names = part
        .identifiers
        .iter()
        .chain(captions.iter().map(|phrase| &phrase.words))
        .map(|name| telling(name))
        .collect_vec();
    let own = names.concat();
    if !wanted.iter().any(|word| holds(&own, word)) {
        return None;
    }
    let around = marks_around(view, part.top());
    let missing = wanted
        .iter()
        .filter(|word| !holds(&own, word) && (word.sort == Sort::Number || !holds(&around, word)))
        .collect_vec();
    // Its own name must be made of the locator's words, and end as the locator's does.
    let head = wanted.iter().rfind(|word| word.sort != Sort::Number)?;
    let is_named_so = names.iter().any(|name| covers(&wanted, name) && holds(name, head));
    let is_literal = wanted.iter().all(|word| own.iter().chain(&around).any(|own| own.stem == word.stem));
    let is_respelt = |old: &Vec<Word>| {
        part.identifiers
            .iter()
            .any(|new| telling(new).iter().map(|word| word.stem).eq(telling(old).iter().map(|word| word.stem)))
    };
    let adds_a_word = names.iter().any(|name| covers(name, &wanted) && name.len() == wanted.len() + 1);
    Some(match () {
        () if words::words_contradict(&wanted, &part.words) && !is_named_so => return None,
        () if clues.identifiers.iter().all(is_respelt) => {
            (94, "its identifiers have the locator's words, in the same order")
        }
        () if missing.is_empty() && is_named_so && is_literal => {
            (86, "its identifiers and wording have the locator's words")
        }
        () if missing.is_empty() && is_named_so && wanted.len() > 1 => {
            (82, "its identifiers and wording mean the same")
        }
        () if is_named_so && is_renamed(view, clues, part, &missing) => {
            (81, "its identifier has the same shape and ending")
        }
        () if missing.is_empty() && adds_a_word => (68, "an identifier has the locator's words and one more"),
        () if missing.is_empty() => (55, "it has the locator's words among others"),
        () if is_named_so && missing.len() == 1 && wanted.len() > 1 => {
            (62, "it has all but one of the locator's words")
        }
        () => ((40 * (wanted.len() - missing.len()) / wanted.len()) as u8, "it has some of the locator's words"),
    })
}

/// Whether the part has the locator's tag and other classes, and only a word that has left the whole page is missing.
/// A word with an opposite says what the element does, so it cannot be done without.
fn is_renamed(view: &View, clues: &Clues, part: &Part, missing: &[&Word]) -> bool {
    let is_retired =
        |word: &Word| word.sort == Sort::Plain && !word.has_opposite() && view.parts.having(word.meaning).is_empty();
    let has_shape = |old: &Vec<Word>| {
        let ends = |words: &Vec<Word>| [words.first(), words.last()].map(|word| word.map(|word| word.stem));
        part.identifiers.iter().any(|new| ends(new) == ends(old))
    };
    matches!(missing, [word] if is_retired(word))
        && view.outline().nodes[part.main].tag == clues.tag
        && clues.identifiers.iter().all(has_shape)
}
