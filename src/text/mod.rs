//! Cleaning, masking and escaping of untrusted text.

pub mod escape;
mod js_string;
mod mask;
mod secret_shapes;
mod words;

use std::borrow::Cow;

use sha2::{Digest, Sha256};

pub use js_string::JsString;
pub use mask::{Masker, is_secret_variable};
pub use words::{count, duration, excerpt, shorten};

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
    let is_unwanted = |letter: char| letter.is_control() && !matches!(letter, '\n' | '\t');
    // Without an early exit this loop is vectorised. In UTF-8, 0xC2 starts the controls above ASCII.
    let suspect = |byte: u8| (byte < 0x20 && byte != b'\n' && byte != b'\t') || byte == 0x7F || byte == 0xC2;
    if !text.bytes().fold(false, |found, byte| found | suspect(byte)) || !text.contains(is_unwanted) {
        return text.into();
    }
    let mut plain = anstream::adapter::strip_str(text).to_string();
    plain.retain(|letter| !is_unwanted(letter));
    plain.into()
}
