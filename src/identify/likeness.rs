//! How much two parts have in common, apart from where they stand.
//!
//! Evidence is counted in natural log-odds, so independent signs add up. What is rare on both pages counts for more.

use itertools::Itertools;

use super::keys::{Key, KeySort};
use super::kinds::Kind;
use super::parts::{Part, Parts, Phrase};
use super::words::{Sort, Word, differ_in, holds, words_contradict};

/// Below this similarity, two texts are different texts.
const UNRELATED_WORDING: f32 = 0.3;

/// The evidence that a part of the old page and one of the new are the same, by source.
#[derive(Clone, Copy, Debug, Default)]
pub struct Likeness {
    /// From 0 to 1, where both parts have wording.
    pub similarity: Option<f32>,
    pub wording: f32,
    pub identifiers: f32,
    /// The strongest identifier that both have.
    pub shared_key: Option<KeySort>,
    pub kind: f32,
    /// Opposite meanings, other numbers, or another destination.
    pub conflicts: f32,
    pub is_contradicted: bool,
}

impl Likeness {
    pub fn total(&self) -> f32 {
        self.wording + self.identifiers + self.kind + self.conflicts
    }
}

/// The two pages that are compared.
#[derive(Clone, Copy)]
pub struct Pages<'a> {
    pub old: &'a Parts,
    pub new: &'a Parts,
}

impl Pages<'_> {
    /// 1 for a feature that one part has, falling as more parts share it.
    fn rarity(&self, feature: u64) -> f32 {
        let shown = |parts: &Parts| match parts.having(feature) {
            few @ ([] | [_] | [_, _] | [_, _, _]) => few.iter().filter(|&&part| !parts.parts[part].hidden).count(),
            many => many.len(),
        };
        1.0 / (shown(self.old).max(shown(self.new)).max(1) as f32).sqrt()
    }

    pub fn likeness(&self, old: &Part, new: &Part) -> Likeness {
        let pairs = old.phrases.iter().flat_map(|was| new.phrases.iter().map(move |now| (was, now)));
        let best = pairs.map(|(was, now)| (self.similarity(was, now), was, now)).max_by(|a, b| a.0.total_cmp(&b.0));
        let similarity = best.map(|(similarity, ..)| similarity);
        // A caption that every row has, such as "Select", does not say that this is another item.
        let is_generic = self.new.having(new.twin_hash).len() >= 3
            && self.old.having(old.twin_hash).len() == 1
            && old.kind.is_field();
        let is_unrelated = !is_generic && similarity.is_some_and(|similarity| similarity < UNRELATED_WORDING);
        let wording = match similarity {
            // A container's text is its children's, and their match is counted as its content.
            Some(similarity) if old.kind == Kind::Container => -1.5 + 6.5 * similarity.powi(2),
            Some(similarity) => -3.0 + 10.0 * similarity.powi(2),
            None if old.phrases.is_empty() && new.shows_text && !old.shows_text => -1.0,
            None if old.phrases.is_empty() || old.kind == Kind::Container => 0.0,
            None => -1.5,
        };

        let shared = old.keys.iter().filter(|key| new.keys.iter().any(|other| other.hash == key.hash));
        let weighed = shared.map(|key| (self.key_weight(key, is_unrelated), key.sort));
        let (strongest, sum) = weighed.fold(((0.0, None), 0.0), |(strongest, sum), (weight, sort)| {
            (if weight > strongest.0 { (weight, Some(sort)) } else { strongest }, sum + weight)
        });
        // An element's identifiers repeat one another, so all but the best count for little.
        let keys: f32 = strongest.0 + f32::min(0.3 * (sum - strongest.0), 2.0);
        let marks = self.shared_marks(old, new, is_unrelated);

        let is_contradicted = words_contradict(&old.words, &new.words) && similarity != Some(1.0);
        let mut conflicts = if is_contradicted { -14.0 } else { 0.0 };
        if let Some((_, was, now)) = best.filter(|(similarity, ..)| *similarity < 1.0) {
            let lost_number = was.words.iter().any(|word| word.sort == Sort::Number && !holds(&now.words, word));
            conflicts -= if lost_number && old.kind != Kind::Container { 3.5 } else { 0.0 };
            conflicts -= if differ_in(Sort::Qualifier, &was.words, &now.words) { 3.0 } else { 0.0 };
        }
        if similarity.is_none() && words_contradict(&old.marks, &new.marks) {
            conflicts -= 2.0;
        }
        for (sort, penalty) in [(KeySort::Address, 1.5), (KeySort::FieldName, 1.5), (KeySort::TestId, 0.7)] {
            let key = |part: &Part| part.keys.iter().find(|key| key.sort == sort).map(|key| key.hash);
            if key(old).zip(key(new)).is_some_and(|(was, now)| was != now) {
                conflicts -= if is_unrelated { 2.0 * penalty } else { penalty };
            }
        }

        Likeness {
            similarity,
            wording,
            identifiers: keys.max(marks) + 0.3 * keys.min(marks),
            shared_key: strongest.1.filter(|_| strongest.0 >= 2.0),
            kind: self.kind_agreement(old, new),
            conflicts,
            is_contradicted,
        }
    }

    fn key_weight(&self, key: &Key, has_other_wording: bool) -> f32 {
        let weight = match key.sort {
            // What several parts share names a series, and another text in a series is another item.
            _ if has_other_wording && (key.is_numbered || self.rarity(key.hash) < 1.0) => 0.0,
            KeySort::TestId => 7.0,
            KeySort::Id => 6.5,
            KeySort::FieldName | KeySort::Address | KeySort::Picture | KeySort::Choices => 5.5,
            KeySort::Submit | KeySort::Data | KeySort::Class => 4.0,
        };
        weight * self.rarity(key.hash)
    }

    /// Words inside identifiers that the other part has too, in its identifiers or its wording.
    fn shared_marks<'p>(&self, old: &'p Part, new: &'p Part, has_other_wording: bool) -> f32 {
        let weight = |word: &Word| match word.sort {
            Sort::Number => 0.3,
            _ if word.is_telling() => 1.0,
            _ => 0.15,
        } * self.rarity(word.meaning);
        let is_caption_of_both = |word: &Word| holds(&old.words, word) && holds(&new.words, word);
        let crosses = |word: &Word, words: &[Word]| holds(words, word) && !is_caption_of_both(word);
        let kept = old.marks.iter().filter(|mark| holds(&new.marks, mark) || crosses(mark, &new.words));
        let moved = new.marks.iter().filter(|mark| !holds(&old.marks, mark) && crosses(mark, &old.words));
        let shared: f32 = kept.chain(moved).map(weight).filter(|weight| !has_other_wording || *weight >= 0.7).sum();
        if shared == 0.0 {
            return 0.0;
        }
        let overlap = |(one, other): (&Vec<Word>, &Vec<Word>)| {
            let both: f32 = one.iter().filter(|word| holds(other, word)).map(weight).sum();
            2.0 * both / one.iter().chain(other).map(weight).sum::<f32>()
        };
        let captions = |part: &'p Part| part.phrases.iter().map(|phrase| &phrase.words);
        let names = old.identifiers.iter().cartesian_product(new.identifiers.iter().chain(captions(new)));
        let closest = names.chain(captions(old).cartesian_product(&new.identifiers)).map(overlap).fold(0.0, f32::max);
        5.5 * (1.0 - (-1.2 * shared).exp()) * (0.3 + 0.7 * closest.min(1.0))
    }

    fn similarity(&self, old: &Phrase, new: &Phrase) -> f32 {
        if old.hash == new.hash {
            return 1.0;
        }
        let weight = |word: &Word| if word.is_telling() { 0.5 + 0.5 * self.rarity(word.meaning) } else { 0.15 };
        let share = |of: &Phrase, within: &Phrase| {
            let credit = |word: &Word| {
                if holds(&within.words, word) {
                    1.0
                } else {
                    0.75 * f32::from(within.words.iter().any(|other| other.is_akin_to(word)))
                }
            };
            let found: f32 = of.words.iter().map(|word| credit(word) * weight(word)).sum();
            if found == 0.0 { 0.0 } else { found / of.words.iter().map(weight).sum::<f32>() }
        };
        let (kept, known) = (share(old, new), share(new, old));
        // Adding or dropping words keeps a meaning more often than swapping them does.
        0.92 * (0.62 * kept.max(known) + 0.38 * kept.min(known))
    }

    fn kind_agreement(&self, old: &Part, new: &Part) -> f32 {
        let (was, now) = (&self.old.outline.nodes[old.main], &self.new.outline.nodes[new.main]);
        let kinds = match (old.kind, new.kind) {
            (was, now) if was == now => 0.7,
            (Kind::TextField, Kind::Select) | (Kind::Select, Kind::TextField) => -1.5,
            (Kind::FileField, Kind::Button) => -1.0,
            // Markup gains roles as it is made accessible, and a field that cannot be edited only shows text.
            (Kind::Graphic | Kind::Text | Kind::Container, _)
                if new.kind.is_control()
                    && was.role.is_empty()
                    && !["input", "select", "textarea"].contains(&&*now.tag) =>
            {
                0.0
            }
            (Kind::TextField, Kind::Text | Kind::Container) if was.attributes.contains_key("readonly") => -0.7,
            (was, now) if was.is_field() && now.is_field() => -6.0,
            (_, Kind::Label | Kind::Graphic) if old.kind.is_field() => -7.0,
            (was, now) if was.is_field() || now.is_field() => -3.0,
            // A link that has become plain text no longer does anything, and an empty box is what a deletion leaves.
            (Kind::Button, _) => -4.5,
            (_, Kind::Graphic) => -6.0,
            (Kind::Heading, Kind::Button) => -2.5,
            (Kind::Graphic, _) if !self.new.outline.text(new.main).is_empty() => -2.5,
            _ => -0.7,
        };
        let (old_type, new_type) = (was.attribute("type"), now.attribute("type"));
        let types = match old.kind == Kind::TextField && !old_type.is_empty() && !new_type.is_empty() {
            true if old_type == new_type => f32::from(old_type != "text"),
            true if old_type == "password" || new_type == "password" => -4.0,
            true => -0.7,
            false => 0.0,
        };
        let visibility = if old.hidden == new.hidden { 0.0 } else { -2.5 };
        kinds + types + visibility + if was.tag == now.tag { 0.5 } else { 0.0 }
    }
}
