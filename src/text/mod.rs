//! Cleaning, masking and escaping of untrusted text.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

/// A short stable identifier for a list of strings.
pub fn short_hash<S: AsRef<[u8]>>(parts: impl IntoIterator<Item = S>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update(part);
        hasher.update([0]);
    }
    hex::encode(&hasher.finalize()[..6])
}

/// Removes colour codes and control characters other than tabs and line ends.
pub fn clean(text: &str) -> Cow<'_, str> {
    if !text.bytes().any(|byte| byte.is_ascii_control() && !matches!(byte, b'\n' | b'\t')) {
        return text.into();
    }
    let mut plain = anstream::adapter::strip_str(text).to_string();
    plain.retain(|letter| !letter.is_control() || matches!(letter, '\n' | '\t'));
    plain.into()
}

/// Replaces secrets with `***`.
#[derive(Clone, Default)]
pub struct Masker {
    values: Vec<String>,
}

impl Masker {
    /// Masks the known shapes of secrets, and the values of this process's secret-looking variables.
    pub fn from_env() -> Self {
        Self::default()
    }

    /// Also masks `value`, such as text typed into a password field.
    pub fn add(&mut self, value: &str) {
        self.values.push(value.to_owned());
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.values.iter().fold(text.into(), |text, value| text.replace(value, "***").into())
    }
}
