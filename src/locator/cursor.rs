//! The scanning that selectors and JavaScript source have in common.

use anyhow::{Result, anyhow};

use super::TextMatch;

pub(super) struct Cursor<'a> {
    pub rest: &'a str,
}

impl<'a> Cursor<'a> {
    /// The next character that is not white space.
    pub fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start();
        self.rest.chars().next()
    }

    /// Takes one character, white space included.
    pub fn take(&mut self) -> Result<char> {
        let letter = self.rest.chars().next().ok_or_else(|| anyhow!("it ends too early"))?;
        self.rest = &self.rest[letter.len_utf8()..];
        Ok(letter)
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|letter| !wanted(letter)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    /// Skips white space and `token`, if that comes next.
    pub fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected(&format!("`{token}`"))) }
    }

    pub fn expect_end(&mut self) -> Result<()> {
        if self.peek().is_none() { Ok(()) } else { Err(self.unexpected("the end")) }
    }

    pub fn unexpected(&self, wanted: &str) -> anyhow::Error {
        anyhow!("expected {wanted} before `{}`", self.rest.chars().take(20).collect::<String>())
    }

    /// A regular expression literal.
    pub fn regex(&mut self) -> Result<TextMatch> {
        self.expect("/")?;
        let start = self.rest;
        let mut in_class = false;
        loop {
            match self.take()? {
                '\\' => _ = self.take()?,
                '[' => in_class = true,
                ']' => in_class = false,
                '/' if !in_class => break,
                _ => {}
            }
        }
        let source = &start[..start.len() - self.rest.len() - 1];
        Ok(TextMatch::regex(source, self.take_while(|flag| "dgimsuvy".contains(flag))))
    }
}
