//! A page as a user sees it: a button with its wrappers, icon and caption is one part.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::keys::{Key, KeySort, read_identifiers};
use super::kinds::{Kind, Need};
use super::outline::{Outline, is_icon_glyph};
use super::words::{self, Sort, Word, hash_of};

/// A container with more pieces of content than this is not known by its text.
const MAX_WORDED_ATOMS: u32 = 6;

/// One text that a part is known by: its name, caption, title or placeholder.
#[derive(Clone, Debug)]
pub struct Phrase {
    pub words: Vec<Word>,
    /// Equal for the same words, whatever their case, order or punctuation.
    pub hash: u64,
}

impl Phrase {
    pub fn new(text: &str) -> Option<Self> {
        let words = words::wording(text);
        let is_symbol =
            words.is_empty() && text.chars().any(|letter| !letter.is_whitespace() && !is_icon_glyph(letter));
        let hash = if is_symbol {
            hash_of(text.trim())
        } else {
            words.iter().fold(0, |sum: u64, word| sum.wrapping_add(word.stem))
        };
        (is_symbol || !words.is_empty()).then_some(Self { words, hash })
    }
}

pub struct Part {
    /// The nodes that hold just this content, outermost first.
    pub members: Vec<usize>,
    /// The control among them, or the member that says most.
    pub main: usize,
    pub kind: Kind,
    pub hidden: bool,
    pub shows_text: bool,
    pub phrases: Vec<Phrase>,
    /// Every word of the phrases, once.
    pub words: Vec<Word>,
    /// The words of each identifier.
    pub identifiers: Vec<Vec<Word>>,
    /// Every word of the identifiers, once.
    pub marks: Vec<Word>,
    pub keys: Vec<Key>,
    /// Equal for the copies of a control in the rows of a list.
    pub twin_hash: u64,
}

impl Part {
    pub fn top(&self) -> usize {
        self.members[0]
    }

    /// Links move between menus. But a field hardly ever leaves its form, and "OK" or "Save" means nothing elsewhere.
    pub fn is_bound_to_place(&self) -> bool {
        let is_bare_verb = matches!(&self.words[..], [word] if word.is_akin_to(word));
        self.kind.is_field() || (self.kind == Kind::Button && is_bare_verb)
    }

    /// The hashes under which [`Parts::having`] finds it.
    pub fn features(&self) -> impl Iterator<Item = u64> {
        let words = self.words.iter().chain(self.marks.iter().filter(|mark| !words::holds(&self.words, mark)));
        let wholes = self.phrases.iter().map(|phrase| !phrase.hash).chain(self.keys.iter().map(|key| key.hash));
        words.map(|word| word.meaning).chain(wholes).chain([self.twin_hash])
    }
}

/// The parts of a page, in document order.
pub struct Parts {
    pub outline: Outline,
    pub(super) parts: Vec<Part>,
    part_of: Vec<usize>,
    index: FxHashMap<u64, Vec<usize>>,
    namespaces: Vec<u64>,
}

impl Parts {
    pub fn new(outline: Outline) -> Self {
        let kinds = outline.nodes.iter().map(Kind::of).collect_vec();
        let atoms = count_atoms(&outline, &kinds);
        let mut part_of: Vec<usize> = Vec::with_capacity(kinds.len());
        let mut groups: Vec<(Vec<usize>, Vec<usize>)> = Vec::new();
        for node in 0..kinds.len() {
            let above = outline.parent(node).map(|parent| (parent, part_of[parent]));
            let is_control = |node: &usize| kinds[*node].is_some_and(Kind::is_control);
            match above {
                Some((_, group)) if atoms[node] == 0 => groups[group].1.push(node),
                Some((parent, group))
                    if atoms[node] == atoms[parent]
                        && outline.nodes[node].hidden == outline.nodes[parent].hidden
                        && !(is_control(&node) && groups[group].0.iter().any(is_control)) =>
                {
                    groups[group].0.push(node);
                }
                _ => {
                    part_of.push(groups.len());
                    groups.push((vec![node], Vec::new()));
                    continue;
                }
            }
            part_of.extend(above.map(|(_, group)| group));
        }
        let build =
            |(members, ornaments): (Vec<usize>, Vec<usize>)| part(&outline, &kinds, &atoms, members, &ornaments);
        let mut parts = groups.into_iter().map(build).collect_vec();
        let namespaces = mute_namespaces(&mut parts);
        let mut index: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
        for (position, part) in parts.iter().enumerate() {
            part.features().for_each(|feature| index.entry(feature).or_default().push(position));
        }
        Self { outline, parts, part_of, index, namespaces }
    }

    pub(super) fn part_of(&self, node: usize) -> usize {
        self.part_of[node]
    }

    pub(super) fn having(&self, feature: u64) -> &[usize] {
        self.index.get(&feature).map_or(&[], Vec::as_slice)
    }

    /// The parts that begin in the subtree of `node`.
    pub(super) fn below(&self, node: usize) -> Range<usize> {
        let first_from = |position| self.parts.partition_point(|part| part.top() < position);
        first_from(node)..first_from(self.outline.subtree(node).end)
    }

    /// Mutes the first word of a name where it is the prefix of the page's library, or looks like that of a former one.
    pub(super) fn drop_namespace(&self, name: &mut [Word]) {
        if let [first, _, ..] = name
            && (self.namespaces.contains(&first.stem)
                || (first.is_abbreviation && self.having(first.meaning).is_empty()))
        {
            first.sort = Sort::Presentational;
        }
    }

    /// Whether acting on one node is acting on the other.
    pub fn are_one_part(&self, one: usize, other: usize) -> bool {
        self.part_of[one] == self.part_of[other]
    }

    /// Whether `node` is `meant` or, with `any_member`, a wrapper or caption of it. A link inside a box is not the box.
    pub fn can_stand_for(&self, node: usize, meant: usize, any_member: bool) -> bool {
        let main = self.parts[self.part_of[meant]].main;
        let is_in_control = |node: usize| self.is_control(main) && node >= main;
        node == meant || (any_member && self.are_one_part(node, meant) && is_in_control(node) == is_in_control(meant))
    }

    pub fn is_control(&self, node: usize) -> bool {
        self.parts[self.part_of[node]].kind.is_control()
    }

    /// The nodes that hold the same content as this one, the control first.
    pub fn members_with(&self, node: usize) -> impl Iterator<Item = usize> {
        let part = &self.parts[self.part_of[node]];
        [part.main].into_iter().chain(part.members.iter().rev().copied()).unique()
    }

    /// Whether a call with this need can work on the node.
    pub fn fits(&self, node: usize, need: Need) -> bool {
        let part = &self.parts[self.part_of[node]];
        match need {
            Need::Fill => part.kind == Kind::TextField || self.outline.nodes[part.main].role == "combobox",
            Need::Check => part.kind == Kind::Toggle,
            Need::Select => part.kind == Kind::Select,
            // A page read from an ARIA tree shows a file field as a button.
            Need::Upload => matches!(part.kind, Kind::FileField | Kind::Button),
            Need::Click | Need::Look => true,
        }
    }
}

/// A word that begins a large share of a page's names is its library's prefix, and says nothing of any one element.
fn mute_namespaces(parts: &mut [Part]) -> Vec<u64> {
    let names = parts.iter().flat_map(|part| &part.identifiers).filter(|name| name.len() > 1);
    let starts = names.map(|name| (name[0].stem, name[1].stem)).collect::<FxHashSet<_>>();
    let shares = starts.iter().counts_by(|(first, _)| *first);
    let namespaces = shares
        .into_iter()
        .filter(|(_, names)| *names >= 8 && 4 * names >= starts.len())
        .map(|(first, _)| first)
        .collect_vec();
    for name in parts
        .iter_mut()
        .flat_map(|part| &mut part.identifiers)
        .filter(|name| name.len() > 1 && namespaces.contains(&name[0].stem))
    {
        name[0].sort = Sort::Presentational;
    }
    namespaces
}

/// How many pieces of content lie in each subtree: texts, controls, and graphics that stand alone.
fn count_atoms(outline: &Outline, kinds: &[Option<Kind>]) -> Vec<u32> {
    let is_control = |node: usize| kinds[node].is_some_and(Kind::is_control);
    let mut is_in_control = vec![false; kinds.len()];
    for node in 0..kinds.len() {
        let owns = |parent: usize| is_control(parent) || is_in_control[parent] || outline.nodes[parent].tag == "svg";
        is_in_control[node] = outline.parent(node).is_some_and(owns);
    }
    let mut atoms = vec![0; kinds.len()];
    for (position, node) in outline.nodes.iter().enumerate().rev() {
        let has_text = !node.text.is_empty() && !matches!(node.tag.as_str(), "option" | "title");
        let stands_alone = atoms[position] == 0 && (is_control(position) || !is_in_control[position]);
        atoms[position] += u32::from(has_text || stands_alone);
        if let Some(parent) = outline.parent(position) {
            atoms[parent] += atoms[position];
        }
    }
    atoms
}

fn part(outline: &Outline, kinds: &[Option<Kind>], atoms: &[u32], members: Vec<usize>, ornaments: &[usize]) -> Part {
    let rank = |&node: &usize| (kinds[node].is_some_and(Kind::is_control), kinds[node].is_some(), node);
    let main = members.iter().copied().max_by_key(rank).unwrap_or_default();
    let is_worded = atoms[main] <= MAX_WORDED_ATOMS || kinds[main].is_some();
    let text = if is_worded { outline.text(main) } else { String::new() };
    let kind = kinds[main].unwrap_or(match atoms[main] {
        2.. if outline.nodes[main].text.is_empty() => Kind::Container,
        _ if text.is_empty() => Kind::Graphic,
        _ => Kind::Text,
    });

    let nodes = || members.iter().chain(ornaments).map(|&node| &outline.nodes[node]);
    let captions = nodes().filter(|node| node.tag != "option").flat_map(|node| {
        let [label, title, placeholder, alt] =
            ["aria-label", "title", "placeholder", "alt"].map(|name| node.attribute(name));
        [node.name.as_str(), label, title, placeholder, alt]
    });
    let texts = [outline.nodes[main].name.as_str(), &text].into_iter().chain(captions).filter(|text| !text.is_empty());
    let phrases = distinct(texts.dedup().filter_map(Phrase::new), |phrase| phrase.hash);

    let (mut identifiers, mut keys) = (Vec::new(), Vec::new());
    nodes().for_each(|node| read_identifiers(node, &mut identifiers, &mut keys));
    let choices = nodes().filter(|node| node.tag == "option").take(12).map(|node| &node.text).join("\n");
    keys.extend((!choices.is_empty()).then(|| Key { is_numbered: false, ..Key::new(KeySort::Choices, &choices) }));
    let marks = distinct(identifiers.iter().flatten().copied(), |word| word.meaning);
    let look = phrases.first().map_or_else(|| hash_of(outline.nodes[main].attribute("class")), |phrase| phrase.hash);
    let hidden = outline.nodes[main].hidden;
    Part {
        main,
        kind,
        hidden,
        shows_text: !is_worded || !text.is_empty(),
        words: distinct(phrases.iter().flat_map(|phrase| &phrase.words).copied(), |word| word.meaning),
        twin_hash: hash_of((kind, hidden, look, &outline.nodes[main].tag)),
        keys: distinct(keys, |key| key.hash),
        members,
        phrases,
        identifiers,
        marks,
    }
}

/// Keeps the first of equal items. The lists are so short that hashing would cost more.
fn distinct<T>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> u64) -> Vec<T> {
    let mut kept: Vec<T> = Vec::new();
    for item in items {
        if kept.iter().all(|other| key(other) != key(&item)) {
            kept.push(item);
        }
    }
    kept
}
