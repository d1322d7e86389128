//! What the model is told.

use crate::text::{Masker, shorten};

pub const INSTRUCTIONS: &str = include_str!("instructions.md");

/// Marks recorded text as data. The tag holds a random number, so that the text cannot close it.
pub struct Labeller {
    pub masker: Masker,
    tag: String,
}

impl Labeller {
    pub fn new(masker: Masker) -> Self {
        Self { masker, tag: format!("data-{:016x}", fastrand::u64(..)) }
    }

    /// Masks before it shortens, because half a secret would not be recognised.
    pub fn block(&self, name: &str, text: &str, max_bytes: usize) -> String {
        let (name, text) = (serde_json::Value::from(self.masker.mask(name)), self.masker.mask(text));
        format!("<{0} name={name}>\n{1}\n</{0}>\n", self.tag, shorten(text.trim_end(), max_bytes))
    }
}
