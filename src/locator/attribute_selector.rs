//! Playwright's `name[attribute=value]` syntax, used by its role, test id and attribute engines.

use anyhow::Result;

use super::TextMatch;
use super::cursor::Cursor;

#[derive(Clone, Debug)]
pub struct AttributeSelector {
    pub name: String,
    pub tests: Vec<AttributeTest>,
}

#[derive(Clone, Debug)]
pub struct AttributeTest {
    pub name: String,
    /// `=`, `*=`, `^=`, `$=`, `|=` or `~=`.
    pub operator: &'static str,
    pub value: AttributeValue,
}

#[derive(Clone, Debug)]
pub enum AttributeValue {
    /// Unquoted, such as `2` or `false`. A test without a value has `true`.
    Word(String),
    /// A string with the suffix `i` is a [`TextMatch::Contains`].
    Text(TextMatch),
}

impl AttributeValue {
    pub fn into_text(self) -> TextMatch {
        match self {
            Self::Word(word) => TextMatch::Exact(word),
            Self::Text(text) => text,
        }
    }
}

impl AttributeSelector {
    pub fn parse(text: &str) -> Result<Self> {
        let mut cursor = Cursor { rest: text.trim_start() };
        let name = cursor.take_while(is_name_letter).to_owned();
        let mut tests = Vec::new();
        while cursor.eat("[") {
            tests.push(test(&mut cursor)?);
            cursor.expect("]")?;
        }
        cursor.expect_end()?;
        Ok(Self { name, tests })
    }
}

fn is_name_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || !letter.is_ascii() || matches!(letter, '_' | '-')
}

fn test(cursor: &mut Cursor) -> Result<AttributeTest> {
    let name = match cursor.peek() {
        Some('"' | '\'') => quoted(cursor)?,
        _ => cursor.take_while(|letter| is_name_letter(letter) || letter == '.').to_owned(),
    };
    let Some(operator) = ["=", "*=", "^=", "$=", "|=", "~="].into_iter().find(|operator| cursor.eat(operator)) else {
        return Ok(AttributeTest { name, operator: "=", value: AttributeValue::Word("true".into()) });
    };
    let value = match cursor.peek() {
        Some('/') => AttributeValue::Text(cursor.regex()?),
        Some('"' | '\'') => {
            let text = quoted(cursor)?;
            let suffix = ["i", "I", "s", "S"].into_iter().find(|suffix| cursor.eat(suffix));
            AttributeValue::Text(TextMatch::new(text, !matches!(suffix, Some("i" | "I"))))
        }
        _ => AttributeValue::Word(cursor.take_while(|letter| is_name_letter(letter) || "+.".contains(letter)).into()),
    };
    Ok(AttributeTest { name, operator, value })
}

/// A string in which a backslash only protects the next character.
fn quoted(cursor: &mut Cursor) -> Result<String> {
    let quote = cursor.take()?;
    let mut text = String::new();
    loop {
        match cursor.take()? {
            '\\' => text.push(cursor.take()?),
            letter if letter == quote => return Ok(text),
            letter => text.push(letter),
        }
    }
}
