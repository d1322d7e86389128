//! A parsed style sheet, indexed so that an element meets only the rules that might match it.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};
use selectors::parser::{Combinator, Component, NonTSPseudoClass};

use super::selector::{Css, Pseudo, Selector};

/// Only the declarations that bear on visibility and names.
#[derive(Default)]
pub struct Stylesheet {
    pub(super) imports: Vec<Import>,
    /// Full names such as `base.reset`, in the order of their first mention.
    pub(super) layers: Vec<String>,
    pub(super) layer_positions: FxHashMap<String, usize>,
    /// Each media query list, and the one that it lies in.
    pub(super) media: Vec<(String, Option<usize>)>,
    pub(super) media_positions: FxHashMap<(String, Option<usize>), usize>,
    pub(super) rules: Vec<Rule>,
    /// By topic, for elements, `::before` and `::after`.
    topics: [[Index; 3]; 3],
    variables: FxHashMap<Box<str>, [Index; 3]>,
    /// Whether hovering or focus can show or hide anything.
    pub(super) reacts_to_input: bool,
    /// Roughly the bytes of memory that it takes.
    pub(super) weight: usize,
}

pub(super) struct Import {
    pub address: String,
    pub layer: Option<String>,
    pub media: String,
}

pub(super) struct Rule {
    pub selector: Selector,
    pub declarations: Arc<[Declaration]>,
    pub layer: Option<usize>,
    pub media: Option<usize>,
    /// The names that the selector needs among an element's ancestors.
    pub ancestors: Signature,
}

pub(super) struct Declaration {
    /// In lower case, unless it is a custom property.
    pub property: Box<str>,
    pub value: Box<str>,
    pub is_important: bool,
}

/// The properties that are looked up together.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Topic<'a> {
    /// Whether and how an element is displayed. Every element needs these.
    Presence,
    /// What gives an empty element a size.
    Size,
    /// The few size declarations that can leave an element with content without a size.
    Collapse,
    Variable(&'a str),
}

impl Declaration {
    pub fn topic(property: &str) -> Option<Topic<'_>> {
        let first_word = property.split('-').next().unwrap_or_default();
        match property {
            "display" | "visibility" | "content" | "content-visibility" | "float" | "position" | "transform"
            | "all" => Some(Topic::Presence),
            _ if property.starts_with("--") => Some(Topic::Variable(property)),
            "top" | "right" | "bottom" | "left" | "flex" | "flex-grow" | "flex-basis" | "aspect-ratio" => {
                Some(Topic::Size)
            }
            _ if property.ends_with("color") || property.ends_with("radius") || property.ends_with("style") => None,
            "border-collapse" | "border-spacing" | "border-image" => None,
            _ if matches!(first_word, "width" | "height" | "min" | "max" | "padding" | "border" | "inset") => {
                Some(Topic::Size)
            }
            _ => None,
        }
    }

    pub fn is_about(&self, topic: Topic) -> bool {
        match topic {
            Topic::Collapse => {
                matches!(&*self.property, "width" | "height" | "max-width" | "max-height") && is_zero(&self.value)
            }
            _ => Self::topic(&self.property) == Some(topic),
        }
    }
}

pub(super) fn is_zero(length: &str) -> bool {
    length.trim_end_matches(|unit: char| unit.is_ascii_alphabetic() || unit == '%').parse() == Ok(0.0)
}

/// A tag, class or id. Case is ignored, since a hit is only a reason to try the rule.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key(u64);

impl Key {
    /// `kind` is `#`, `.`, `[` for an attribute's name, or a space for a tag.
    pub fn new(kind: u8, name: &str) -> Self {
        let fold = |hash: u64, byte: u8| hash.wrapping_mul(31).wrapping_add(u64::from(byte | 0x20));
        Self(FxBuildHasher.hash_one(name.bytes().fold(u64::from(kind), fold)))
    }

    /// The key that a part of a selector asks for, after its rarity.
    fn of(component: &Component<Css>) -> Option<(u8, Self)> {
        Some(match component {
            Component::ID(id) => (3, Self::new(b'#', &id.0)),
            Component::Class(class) => (2, Self::new(b'.', &class.0)),
            Component::AttributeInNoNamespaceExists { local_name, .. }
            | Component::AttributeInNoNamespace { local_name, .. } => (0, Self::new(b'[', &local_name.0)),
            Component::LocalName(tag) => (1, Self::new(b' ', &tag.lower_name.0)),
            // Nesting and utility frameworks wrap plain selectors in these.
            Component::Is(list) | Component::Where(list) => match list.slice() {
                [only] => only.iter().filter_map(Self::of).max_by_key(|(rarity, _)| *rarity)?,
                _ => return None,
            },
            _ => return None,
        })
    }
}

/// A small Bloom filter of keys.
#[derive(Clone, Copy, Default)]
pub(super) struct Signature([u64; 4]);

impl Signature {
    pub fn add(&mut self, Key(hash): Key) {
        self.0[(hash >> 6) as usize % 4] |= 1 << (hash % 64);
    }

    pub fn covers(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).all(|(own, needed)| own & needed == needed)
    }
}

/// Rules by the rarest key that they ask of the element itself.
#[derive(Default)]
pub(super) struct Index {
    keyed: FxHashMap<Key, Vec<u32>>,
    unkeyed: Vec<u32>,
}

impl Index {
    pub fn candidates<'a>(&'a self, keys: &'a [Key]) -> impl Iterator<Item = usize> {
        let keyed = keys.iter().filter_map(|key| self.keyed.get(key)).flatten();
        keyed.chain(&self.unkeyed).map(|&rule| rule as usize)
    }
}

impl Stylesheet {
    pub(super) fn index(&self, topic: Topic, pseudo: Option<Pseudo>) -> Option<&Index> {
        let indexes = match topic {
            Topic::Presence => &self.topics[0],
            Topic::Size => &self.topics[1],
            Topic::Collapse => &self.topics[2],
            Topic::Variable(name) => self.variables.get(name)?,
        };
        Some(&indexes[pseudo_slot(pseudo)?]).filter(|index| !index.keyed.is_empty() || !index.unkeyed.is_empty())
    }

    pub(super) fn add_rule(&mut self, mut rule: Rule) {
        let Some(slot) = pseudo_slot(rule.selector.pseudo_element().copied()) else { return };
        // Components come from right to left: the subject's first, then those of its ancestors and siblings.
        let (mut key, mut relation, mut crosses_trees, mut reacts) = (None::<(u8, Key)>, None, false, false);
        for component in rule.selector.iter_raw_match_order() {
            match component {
                Component::Combinator(Combinator::PseudoElement) => {}
                Component::Combinator(combinator) => {
                    crosses_trees |= matches!(combinator, Combinator::SlotAssignment | Combinator::Part);
                    relation = Some(*combinator);
                }
                _ => match (Key::of(component), relation) {
                    (Some(found), None) if key.is_none_or(|(rarity, _)| found.0 > rarity) => key = Some(found),
                    (Some((_, found)), Some(Combinator::Child | Combinator::Descendant)) if !crosses_trees => {
                        rule.ancestors.add(found);
                    }
                    _ => reacts |= reacts_to_input(component),
                },
            }
        }
        let position = self.rules.len() as u32;
        let add = |indexes: &mut [Index; 3]| match key {
            Some((_, key)) => indexes[slot].keyed.entry(key).or_default().push(position),
            None => indexes[slot].unkeyed.push(position),
        };
        for (topic, indexes) in [Topic::Presence, Topic::Size, Topic::Collapse].into_iter().zip(&mut self.topics) {
            if rule.declarations.iter().any(|declaration| declaration.is_about(topic)) {
                add(indexes);
            }
        }
        for declaration in rule.declarations.iter() {
            self.reacts_to_input |= reacts && matches!(&*declaration.property, "display" | "visibility");
            if declaration.property.starts_with("--") {
                add(self.variables.entry(declaration.property.clone()).or_insert_with(|| {
                    self.weight += size_of::<[Index; 3]>();
                    Default::default()
                }));
            }
        }
        self.rules.push(rule);
    }
}

fn reacts_to_input(component: &Component<Css>) -> bool {
    match component {
        Component::NonTSPseudoClass(state) => state.is_user_action_state(),
        Component::Is(list) | Component::Where(list) | Component::Negation(list) => {
            list.slice().iter().flat_map(Selector::iter_raw_match_order).any(reacts_to_input)
        }
        _ => false,
    }
}

/// Which of a topic's three indexes serves. Other pseudo-elements have none.
fn pseudo_slot(pseudo: Option<Pseudo>) -> Option<usize> {
    [None, Some(Pseudo::Before), Some(Pseudo::After)].iter().position(|known| *known == pseudo)
}
