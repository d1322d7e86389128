//! Keeps secrets and typed values out of what is remembered of a page.

use std::cell::Cell;

use itertools::Itertools;

use crate::text::Masker;

/// Takes secrets and what the test typed out of a page's text.
pub struct Redactor<'a> {
    masker: &'a Masker,
    typed: Vec<&'a str>,
    has_redacted: Cell<bool>,
}

impl<'a> Redactor<'a> {
    /// `typed` is what the test has typed so far, in order.
    pub fn new(masker: &'a Masker, typed: impl Iterator<Item = &'a str>) -> Self {
        // Replacing every "1" or "no" would destroy the page and protect nothing.
        let typed = typed.map(str::trim).filter(|text| text.len() > 2).unique().collect();
        Self { masker, typed, has_redacted: Cell::new(false) }
    }

    /// Whether a picture of the page would show something that must not be stored.
    pub fn is_picture_private(&self) -> bool {
        self.has_redacted.get() || !self.typed.is_empty()
    }

    pub fn redact(&self, text: &str) -> String {
        let mut clean = self.masker.mask(text).into_owned();
        for (order, typed) in self.typed.iter().enumerate().sorted_by_key(|(_, typed)| std::cmp::Reverse(typed.len())) {
            if clean.contains(typed) {
                // The mark is the same in every run, so that a row is still known by the name typed into it.
                clean = clean.replace(typed, &format!("‹typed{}›", char::from(b'a' + (order % 26) as u8)));
            }
        }
        self.has_redacted.set(self.has_redacted.get() || clean != text);
        clean
    }
}
