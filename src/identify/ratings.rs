//! How well one part answers to the words of a locator.

use itertools::Itertools;

use super::View;
use super::clues::Clues;
use super::keys::KeySort;
use super::kinds::{Kind, Need};
use super::parts::{Part, Phrase};
use super::words::{self, Sort, Word, holds};

/// How many levels up a word of the locator may be found.
const CONTEXT_LEVELS: usize = 8;

/// A score, and the reason for it as a clause.
pub type Rating = (u8, &'static str);

pub fn rate(view: &View, clues: &Clues, part: &Part, need: Need) -> Option<Rating> {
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

/// The words in the identifiers of a node's ancestors.
pub fn marks_around(view: &View, node: usize) -> Vec<Word> {
    let above = view.outline().lineage(node).skip(1).take(CONTEXT_LEVELS);
    above.flat_map(|node| &view.parts.parts[view.parts.part_of(node)].marks).copied().collect()
}
