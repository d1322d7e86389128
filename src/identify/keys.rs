//! The identifiers of an element: ids, classes, names and destinations, whole and as words.

use itertools::Itertools;
use percent_encoding::percent_decode_str;

use super::kinds::Kind;
use super::lexicon;
use super::outline::Node;
use super::words::{self, Word, hash_of};

/// An identifier that two pages can share whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum KeySort {
    TestId,
    Id,
    FieldName,
    Address,
    Submit,
    Picture,
    Choices,
    Data,
    Class,
}

impl KeySort {
    pub fn is_unique_name(self) -> bool {
        matches!(self, Self::Id | Self::Address)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Key {
    pub sort: KeySort,
    pub hash: u64,
    /// It holds a number, so it may name a position in a list rather than an element.
    pub is_numbered: bool,
}

impl Key {
    pub fn new(sort: KeySort, text: &str) -> Self {
        // `time-slider`, `time__slider` and `timeSlider` are one name.
        let is_name = matches!(sort, KeySort::TestId | KeySort::Id | KeySort::Class);
        let letters = text.chars().filter(|letter| !is_name || letter.is_alphanumeric()).flat_map(char::to_lowercase);
        let hash = letters.fold(hash_of(sort), |hash, letter| hash_of((hash, letter)));
        Self { sort, hash, is_numbered: text.bytes().any(|byte| byte.is_ascii_digit()) }
    }
}

pub fn read_identifiers(node: &Node, identifiers: &mut Vec<Vec<Word>>, keys: &mut Vec<Key>) {
    if node.tag == "option" {
        return;
    }
    for (name, value) in &node.attributes {
        match name.as_str() {
            "class" => value.split_whitespace().for_each(|class| read_attribute(name, class, identifiers, keys)),
            "name" if Kind::of(node) == Some(Kind::Toggle) => {
                read_attribute(name, &format!("{value} {}", node.attribute("value")), identifiers, keys);
            }
            _ => read_attribute(name, value, identifiers, keys),
        }
    }
}

/// Adds what one attribute, or one class, says about an element.
pub fn read_attribute(name: &str, value: &str, identifiers: &mut Vec<Vec<Word>>, keys: &mut Vec<Key>) {
    let last_segment = || value.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let (key, text) = match name {
        "id" | "class" | "for" | "aria-controls" if is_generated(value) => return,
        "href" if value.is_empty() || value == "#" || value.starts_with("javascript:") => return,
        "testid" | "data-test" | "data-test-id" | "data-cy" | "data-qa" => {
            (Some(Key::new(KeySort::TestId, value)), value)
        }
        "id" => (Some(Key::new(KeySort::Id, value)), value),
        "name" | "formcontrolname" => (Some(Key::new(KeySort::FieldName, value)), value),
        "href" | "action" => {
            let address = percent_decode_str(value.trim_start_matches(['.', '/'])).decode_utf8_lossy();
            (Some(Key::new(KeySort::Address, &address)), value)
        }
        "src" | "xlink:href" => (Some(Key::new(KeySort::Picture, last_segment())), last_segment()),
        "class" => ((!words::is_presentational(value)).then(|| Key::new(KeySort::Class, value)), value),
        "type" if value == "submit" => (Some(Key::new(KeySort::Submit, value)), ""),
        "for" => (Some(Key::new(KeySort::FieldName, &format!("for={value}"))), value),
        "aria-controls" | "rel" | "value" => (None, value),
        _ if name.starts_with("data-") && !is_generated(name) && !is_generated(value) => {
            (Some(Key::new(KeySort::Data, &format!("{name}={value}"))), if value.is_empty() { name } else { value })
        }
        _ => return,
    };
    keys.extend(key.into_iter().chain(icon_in(name, value).map(|icon| Key::new(KeySort::Picture, icon))));
    identifiers.extend(Some(words::identifier(text)).filter(|words| !words.is_empty()));
}

/// What the icon of an icon font or set shows, under one name for all sets.
fn icon_in<'a>(attribute: &str, value: &'a str) -> Option<&'a str> {
    let name = match attribute {
        "class" => lexicon::ICON_PREFIXES.iter().find_map(|prefix| value.strip_prefix(prefix))?,
        "data-icon" => value,
        _ => return None,
    };
    let name = ["-fill", "-alt", "-outline", "-o", "-lg"]
        .iter()
        .fold(name, |name, style| name.strip_suffix(style).unwrap_or(name));
    let aliases = lexicon::ICONS.iter().find(|aliases| aliases.split(' ').any(|alias| alias == name));
    aliases.copied().or(Some(name).filter(|name| !words::is_presentational(name)))
}

/// Whether a build tool or framework made this id or class up, so that it will differ next time.
pub fn is_generated(name: &str) -> bool {
    let is_noise = |piece: &str| {
        let digits = piece.bytes().filter(u8::is_ascii_digit).count();
        let switches = piece.bytes().tuple_windows().filter(|(a, b)| a.is_ascii_digit() != b.is_ascii_digit()).count();
        (piece.len() >= 5 && switches >= 2) || digits >= 5
    };
    let prefixes = [":", "«", "_r_", "css-", "sc-", "jss", "ember", "radix-", "headlessui-", "mui-", "ng-", "svelte-"];
    prefixes.iter().any(|prefix| name.starts_with(prefix)) || name.split(['-', '_']).any(is_noise)
}
