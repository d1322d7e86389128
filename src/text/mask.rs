//! Replaces secrets with `***`.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::{clean, secret_shapes};

/// A shorter value is masked only as a whole word, because it also turns up inside other words and numbers.
const DISTINCTIVE_LENGTH: usize = 8;

/// Passwords that are also the everyday words of tests. Masking `tests/password.spec.ts` would only give them away.
const EVERYDAY_WORDS: &[&str] =
    &["admin", "demo", "guest", "pass", "password", "postgres", "root", "secret", "test", "testing", "user", "wrong"];

/// What `encodeURIComponent` encodes, as far as forms agree with it.
const URL_COMPONENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'*');

/// Replaces secrets with `***`.
#[derive(Clone, Default)]
pub struct Masker {
    /// Each known value, in every spelling that is searched for.
    spellings: BTreeSet<String>,
    searcher: OnceLock<Option<AhoCorasick>>,
}

impl Masker {
    /// Masks the known shapes of secrets, and the values of this process's secret-looking variables.
    pub fn from_env() -> Self {
        let mut masker = Self::default();
        for (name, value) in std::env::vars_os() {
            let value = value.to_string_lossy();
            if is_secret_variable(&name.to_string_lossy()) && value.len() >= 4 && !secret_shapes::is_switch(&value) {
                masker.add(&value);
            } else if let Some(password) = password_in_address(&value) {
                masker.add(&password);
            }
        }
        masker
    }

    /// Also masks `value`, such as text typed into a password field.
    pub fn add(&mut self, value: &str) {
        let value = clean(value);
        let value = value.trim();
        self.searcher = OnceLock::new();
        if value.is_empty() {
            return;
        }
        if value.len() < 4 || EVERYDAY_WORDS.contains(&value.to_lowercase().as_str()) {
            // Only where a call log or a line of source shows it being typed.
            let calls = ["fill", "type", "pressSequentially"].into_iter().cartesian_product(['"', '\'']);
            self.spellings.extend(calls.map(|(call, quote)| format!("{call}({quote}{value}{quote}")));
            return;
        }
        let in_json = serde_json::Value::from(value).to_string();
        let in_url = utf8_percent_encode(value, URL_COMPONENT).to_string();
        self.spellings.extend([
            value.to_owned(),
            in_json[1..in_json.len() - 1].to_owned(),
            value.replace('\\', "\\\\").replace('\'', "\\'"),
            value.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;"),
            in_url.replace("%20", "+"),
            in_url,
            STANDARD_NO_PAD.encode(value),
        ]);
        let long_lines = value.lines().map(str::trim).filter(|line| line.len() >= 2 * DISTINCTIVE_LENGTH);
        self.spellings.extend(long_lines.map(str::to_owned));
    }

    /// Also removes colour codes, which could split a secret.
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let text = clean(text);
        let secrets = self.find(&text);
        if secrets.is_empty() {
            return text;
        }
        let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
        for secret in secrets {
            masked.extend([&text[done..secret.start], "***"]);
            done = secret.end;
        }
        masked.push_str(&text[done..]);
        masked.into()
    }

    /// Whether `text` holds a secret that `known` does not.
    pub fn adds_secret(&self, text: &str, known: &str) -> bool {
        self.find(text).into_iter().any(|secret| !known.contains(&text[secret]))
    }

    /// Where the secrets are, in order and apart.
    fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut secrets = secret_shapes::find(text);
        if !self.spellings.is_empty() {
            match self.searcher.get_or_init(|| AhoCorasick::new(&self.spellings).ok()) {
                Some(searcher) => {
                    secrets
                        .extend(searcher.find_overlapping_iter(text).filter_map(|hit| known_value(text, hit.range())));
                }
                // Too many values to search for: nothing can be shown safely.
                None => secrets.push(0..text.len()),
            }
        }
        secrets.sort_unstable_by_key(|secret| secret.start);
        let join = |first: Range<usize>, next: Range<usize>| {
            if next.start <= first.end { Ok(first.start..first.end.max(next.end)) } else { Err((first, next)) }
        };
        secrets.into_iter().coalesce(join).collect()
    }
}

/// The part of a found spelling to hide, if any.
fn known_value(text: &str, found: Range<usize>) -> Option<Range<usize>> {
    let spelling = &text[found.clone()];
    if let Some((call @ ("fill" | "type" | "pressSequentially"), _)) = spelling.split_once('(')
        && spelling.ends_with(['"', '\''])
    {
        return Some(found.start + call.len() + 2..found.end - 1);
    }
    let is_word_part = |letter: char| letter.is_ascii_alphanumeric();
    let in_word = text[..found.start].ends_with(is_word_part) || text[found.end..].starts_with(is_word_part);
    (found.len() >= DISTINCTIVE_LENGTH || !in_word).then_some(found)
}

/// Whether a variable of this name is likely to hold a secret.
pub fn is_secret_variable(name: &str) -> bool {
    // The shell's own `PWD` and `OLDPWD` are folders.
    name != "PWD" && secret_shapes::is_secret_name(name)
}

/// `DATABASE_URL` is no secret by its name.
fn password_in_address(value: &str) -> Option<String> {
    let address = url::Url::parse(Some(value).filter(|value| value.contains('@'))?).ok()?;
    Some(percent_decode_str(address.password()?).decode_utf8_lossy().into_owned())
}
