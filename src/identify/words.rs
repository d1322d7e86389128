//! Splits wording and identifiers into words that can be compared, in any script.

use std::cell::RefCell;
use std::hash::{BuildHasher, Hash};
use std::sync::LazyLock;

use itertools::Itertools;
use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::lexicon;

pub fn hash_of(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Plain,
    Number,
    Filler,
    Presentational,
    Qualifier,
    Trouble,
}

#[derive(Clone, Copy, Debug)]
pub struct Word {
    /// Equal for synonyms.
    pub meaning: u64,
    /// Equal for inflections of one word.
    pub stem: u64,
    pub sort: Sort,
    /// Three letters that mean nothing known.
    pub is_abbreviation: bool,
    /// A bit for each line of [`lexicon::OPPOSITES`] that holds the word.
    opposites: u64,
    /// A bit for each line of [`lexicon::KINDRED`] that holds the word.
    kindred: u64,
    /// The meaning of `lock`, for `unlock`.
    undoes: u64,
}

impl Word {
    /// Whether the word helps to tell one element from another.
    pub fn is_telling(&self) -> bool {
        !matches!(self.sort, Sort::Filler | Sort::Presentational)
    }

    pub fn is_akin_to(&self, other: &Word) -> bool {
        self.kindred & other.kindred != 0
    }

    pub fn has_opposite(&self) -> bool {
        self.opposites != 0
    }

    fn opposes(&self, other: &Word) -> bool {
        self.opposites & other.opposites != 0 || self.undoes == other.meaning || other.undoes == self.meaning
    }
}

struct Dictionary {
    stemmer: Stemmer,
    compounds: FxHashSet<(&'static str, &'static str)>,
    meanings: FxHashMap<u64, u64>,
    sorts: FxHashMap<String, Sort>,
    opposites: FxHashMap<u64, u64>,
    kindred: FxHashMap<u64, u64>,
}

static DICTIONARY: LazyLock<Dictionary> = LazyLock::new(Dictionary::new);

impl Dictionary {
    fn new() -> Self {
        let mut dictionary = Self {
            stemmer: Stemmer::create(Algorithm::English),
            compounds: lexicon::COMPOUNDS.split(',').filter_map(|pair| pair.split_once(' ')).collect(),
            meanings: FxHashMap::default(),
            sorts: FxHashMap::default(),
            opposites: FxHashMap::default(),
            kindred: FxHashMap::default(),
        };
        for line in lexicon::SYNONYMS {
            let stems = line.split(' ').map(|word| dictionary.stem(word)).collect_vec();
            dictionary.meanings.extend(stems.iter().map(|stem| (*stem, stems[0])));
        }
        dictionary.opposites = dictionary.lines_by_meaning(lexicon::OPPOSITES);
        dictionary.kindred = dictionary.lines_by_meaning(lexicon::KINDRED);
        let sorts = [
            (lexicon::FILLER, Sort::Filler),
            (lexicon::PRESENTATIONAL, Sort::Presentational),
            (lexicon::QUALIFIERS, Sort::Qualifier),
            (lexicon::TROUBLE, Sort::Trouble),
        ];
        for (words, sort) in sorts {
            dictionary.sorts.extend(words.split_whitespace().map(|word| (word.to_owned(), sort)));
        }
        dictionary
    }

    /// For each meaning, a bit for each of the lines that hold it.
    fn lines_by_meaning(&self, lines: &[&str]) -> FxHashMap<u64, u64> {
        let mut bits = FxHashMap::default();
        for (index, line) in lines.iter().enumerate() {
            line.split(' ').for_each(|word| *bits.entry(self.meaning(word)).or_default() |= 1 << index);
        }
        bits
    }

    fn stem(&self, word: &str) -> u64 {
        hash_of(&*self.stemmer.stem(word))
    }

    fn meaning(&self, word: &str) -> u64 {
        let stem = self.stem(word);
        self.meanings.get(&stem).copied().unwrap_or(stem)
    }

    fn word(&self, text: &str) -> Word {
        let meaning = self.meaning(text);
        let is_number = text.chars().all(char::is_numeric);
        Word {
            meaning,
            stem: self.stem(text),
            sort: if is_number { Sort::Number } else { self.sorts.get(text).copied().unwrap_or(Sort::Plain) },
            opposites: self.opposites.get(&meaning).copied().unwrap_or(0),
            is_abbreviation: text.len() == 3
                && !is_number
                && !b"aeiou".contains(&text.as_bytes()[1])
                && !self.meanings.contains_key(&meaning)
                && !self.opposites.contains_key(&meaning),
            kindred: self.kindred.get(&meaning).copied().unwrap_or(0),
            undoes: text.strip_prefix("un").filter(|rest| rest.len() > 2).map_or(0, |rest| self.meaning(rest)),
        }
    }
}

fn word(text: &str) -> Word {
    thread_local! {
        // A page repeats a few hundred words thousands of times, and stemming is the slow part.
        static KNOWN: RefCell<FxHashMap<Box<str>, Word>> = RefCell::default();
    }
    KNOWN.with_borrow_mut(|known| match known.get(text) {
        Some(word) => *word,
        None => *known.entry(text.into()).or_insert(DICTIONARY.word(text)),
    })
}

/// Scripts that put no spaces between words; their text is compared in overlapping pairs of letters.
fn is_unspaced(letter: char) -> bool {
    matches!(letter as u32, 0x0E00..=0x0EFF | 0x1000..=0x109F | 0x1780..=0x17FF | 0x3040..=0x30FF | 0x3400..=0x9FFF)
}

/// Lower-case pieces, split at punctuation, camel case, digits and changes of script.
fn pieces(text: &str) -> Vec<String> {
    let letters = if text.is_ascii() { text.chars().collect_vec() } else { text.nfkc().collect_vec() };
    let is_letter = |letter: &char| letter.is_alphanumeric() || is_combining_mark(*letter);
    let joins = |a: &char, b: &char| {
        a.is_numeric() == b.is_numeric()
            && is_unspaced(*a) == is_unspaced(*b)
            && !(a.is_lowercase() && b.is_uppercase())
    };
    let mut pieces: Vec<String> = Vec::new();
    for run in letters.split(|letter| !is_letter(letter)).flat_map(|run| run.chunk_by(joins)) {
        if run.len() > 2 && is_unspaced(run[0]) {
            pieces.extend(run.windows(2).map(String::from_iter));
            continue;
        }
        let piece: String = run.iter().flat_map(|letter| letter.to_lowercase()).collect();
        match pieces.last_mut() {
            Some(last) if DICTIONARY.compounds.contains(&(last.as_str(), piece.as_str())) => last.push_str(&piece),
            _ => pieces.push(piece),
        }
    }
    pieces
}

/// The words of text that a user reads.
pub fn wording(text: &str) -> Vec<Word> {
    let read = |piece: &String| match word(piece) {
        found @ Word { sort: Sort::Presentational, .. } => Word { sort: Sort::Plain, ..found },
        found => found,
    };
    pieces(text).iter().map(read).collect()
}

/// The words inside an id, class, test id or other attribute value.
pub fn identifier(text: &str) -> Vec<Word> {
    let mut words = Vec::new();
    for piece in pieces(text) {
        let ending = |ending: &&str| piece.strip_suffix(ending).filter(|head| head.len() > 2).map(str::len);
        let cut = lexicon::GLUED_ENDINGS.iter().find_map(ending).unwrap_or(piece.len());
        let (head, tail) = piece.split_at(cut);
        let mut found = word(head);
        // One or two letters are a library's prefix or a utility class.
        if head.len() <= 2 && found.sort == Sort::Plain {
            found.sort = Sort::Presentational;
        }
        words.push(found);
        if !tail.is_empty() {
            words.push(Word { sort: if tail == "menu" { Sort::Plain } else { Sort::Filler }, ..word(tail) });
        }
    }
    words
}

pub fn holds(words: &[Word], word: &Word) -> bool {
    words.iter().any(|other| other.meaning == word.meaning)
}

fn only_in<'a>(words: &'a [Word], others: &'a [Word]) -> impl Iterator<Item = &'a Word> {
    words.iter().filter(|word| !holds(others, word))
}

/// Whether `new` says the opposite of `old`, or reports trouble that `old` did not.
pub fn words_contradict(old: &[Word], new: &[Word]) -> bool {
    only_in(new, old).any(|added| added.sort == Sort::Trouble || only_in(old, new).any(|lost| lost.opposes(added)))
}

/// Whether just one of the two has a word of this sort that the other lacks.
pub fn differ_in(sort: Sort, old: &[Word], new: &[Word]) -> bool {
    only_in(old, new).chain(only_in(new, old)).any(|word| word.sort == sort)
}

/// Whether the text `new` cannot be a rewording of `old`: it says the opposite, or shows a fault.
pub fn contradicts(old: &str, new: &str) -> bool {
    words_contradict(&wording(old), &wording(new)) || (is_untranslated(new) && !is_untranslated(old))
}

/// A message key or a template that reached the page unrendered.
fn is_untranslated(text: &str) -> bool {
    let is_name =
        |part: &str| part.len() > 3 && part.chars().all(|letter| letter.is_ascii_alphabetic() || letter == '_');
    (text.contains('.') && text.split('.').all(is_name))
        || ["{{", "${", "[object "].iter().any(|mark| text.contains(mark))
}

/// Whether a number or amount in `old` is missing from `new`.
pub fn numbers_differ(old: &str, new: &str) -> bool {
    let amounts = |text: &str| {
        let is_part = |letter: char| letter.is_numeric() || "$€£¥₹%.,-−".contains(letter);
        let runs = text.split(|letter| !is_part(letter)).map(|run| run.trim_end_matches(['.', ',', '-']).to_owned());
        runs.filter(|run| run.chars().any(char::is_numeric)).collect_vec()
    };
    let now = amounts(new);
    amounts(old).iter().any(|amount| !now.contains(amount))
}

/// Whether `new` still says all that `old` said, and nothing that changes it.
pub fn only_adds_words(old: &str, new: &str) -> bool {
    let (old, new) = (wording(old), wording(new));
    !only_in(&old, &new).any(Word::is_telling) && !differ_in(Sort::Qualifier, &old, &new)
}

/// How many telling words two identifiers or texts share.
pub fn shared_words(one: &str, other: &str) -> usize {
    let others = identifier(other);
    identifier(one).iter().filter(|word| word.is_telling() && holds(&others, word)).count()
}

/// Whether a class name says only how an element looks.
pub fn is_presentational(class: &str) -> bool {
    let words = identifier(class);
    !words.iter().any(|word| word.is_telling() && word.sort != Sort::Number)
}

pub fn is_about_signing_in(text: &str) -> bool {
    let words = identifier(text);
    ["login", "password", "auth", "sso"].into_iter().any(|sign| holds(&words, &word(sign)))
}
