//! Reads a locator from the JavaScript that Playwright prints in its messages.

use anyhow::{Context, Result, bail, ensure};

use super::cursor::Cursor;
use super::steps::MAX_NESTING;
use super::{ANY_FRAME, Filter, Locator, Step, TextMatch};

impl Locator {
    /// Reads a chain such as `page.getByRole('row', { name: 'Tea' }).first()`. Arguments must be literals.
    pub fn from_source(source: &str) -> Result<Self> {
        let mut cursor = Cursor { rest: source };
        chain(&mut cursor, 0)
            .and_then(|locator| cursor.expect_end().map(|()| locator))
            .with_context(|| format!("cannot read the locator `{source:.200}`"))
    }
}

/// Reads a regular expression literal such as `/save/i`.
pub fn regex_from_source(source: &str) -> Result<TextMatch> {
    let mut cursor = Cursor { rest: source };
    let regex = cursor.regex()?;
    cursor.expect_end().map(|()| regex)
}

/// Reads the string literal at the start of `source`, and answers what follows it too.
pub fn string_from_source(source: &str) -> Result<(String, &str)> {
    let mut cursor = Cursor { rest: source };
    Ok((string(&mut cursor)?, cursor.rest))
}

enum Value {
    String(String),
    Regex(TextMatch),
    /// A number or a boolean.
    Word(String),
    Locator(Locator),
    Object(Vec<(String, Value)>),
}

impl Value {
    fn text(self, exact: bool) -> Result<TextMatch> {
        match self {
            Self::String(text) => Ok(TextMatch::new(text, exact)),
            Self::Regex(regex) => Ok(regex),
            _ => bail!("expected a string or a regular expression"),
        }
    }

    fn word(self) -> Result<String> {
        let Self::Word(word) = self else { bail!("expected a number or a boolean") };
        Ok(word)
    }

    fn locator(self) -> Result<Locator> {
        let Self::Locator(locator) = self else { bail!("expected a locator") };
        Ok(locator)
    }
}

fn identifier<'a>(cursor: &mut Cursor<'a>) -> &'a str {
    cursor.peek();
    cursor.take_while(|letter| letter.is_alphanumeric() || matches!(letter, '_' | '$'))
}

fn chain(cursor: &mut Cursor, depth: usize) -> Result<Locator> {
    let mut method = identifier(cursor);
    // The receiver: `page.` or `this.page.`.
    while !method.is_empty() && cursor.eat(".") {
        method = identifier(cursor);
    }
    let mut locator = Locator::default();
    loop {
        cursor.expect("(")?;
        let arguments = list(cursor, ")", |cursor| value(cursor, depth + 1))?;
        call(&mut locator, method, arguments).with_context(|| format!("in `{method}`"))?;
        if !cursor.eat(".") {
            ensure!(!locator.steps.is_empty(), "it selects nothing");
            return Ok(locator);
        }
        method = identifier(cursor);
    }
}

fn list<T>(cursor: &mut Cursor, close: &str, item: impl Fn(&mut Cursor) -> Result<T>) -> Result<Vec<T>> {
    let mut items = Vec::new();
    while !cursor.eat(close) {
        items.push(item(cursor)?);
        if !cursor.eat(",") {
            cursor.expect(close)?;
            break;
        }
    }
    Ok(items)
}

fn value(cursor: &mut Cursor, depth: usize) -> Result<Value> {
    // A filter takes two levels: its options, and the locator in them.
    ensure!(depth <= 2 * MAX_NESTING + 2, "it is nested more than {MAX_NESTING} deep");
    if let Some(word) = ["true", "false"].into_iter().find(|word| cursor.eat(word)) {
        return Ok(Value::Word(word.to_owned()));
    }
    Ok(match cursor.peek() {
        Some('\'' | '"' | '`') => Value::String(string(cursor)?),
        Some('/') => Value::Regex(cursor.regex()?),
        Some('-' | '0'..='9') => Value::Word(cursor.take_while(|digit| digit == '-' || digit.is_ascii_digit()).into()),
        Some('{') => {
            cursor.expect("{")?;
            Value::Object(list(cursor, "}", |cursor| {
                let quoted = matches!(cursor.peek(), Some('\'' | '"'));
                let key = if quoted { string(cursor)? } else { identifier(cursor).to_owned() };
                cursor.expect(":")?;
                Ok((key, value(cursor, depth + 1)?))
            })?)
        }
        _ => Value::Locator(chain(cursor, depth)?),
    })
}

fn string(cursor: &mut Cursor) -> Result<String> {
    let quote = cursor.take()?;
    // Escapes may spell one character as two UTF-16 units.
    let mut units = Vec::new();
    loop {
        let code = match cursor.take()? {
            '$' if quote == '`' && cursor.rest.starts_with('{') => bail!("a template's value is not known"),
            '\\' => match cursor.take()? {
                '\n' => continue,
                'n' => 0x0a,
                'r' => 0x0d,
                't' => 0x09,
                'b' => 0x08,
                'f' => 0x0c,
                'v' => 0x0b,
                '0' => 0,
                'u' if cursor.rest.starts_with('{') => {
                    cursor.take()?;
                    let code = u32::from_str_radix(cursor.take_while(|digit| digit.is_ascii_hexdigit()), 16)?;
                    cursor.expect("}").map(|()| code)?
                }
                kind @ ('u' | 'x') => {
                    let digits = (0..if kind == 'u' { 4 } else { 2 }).map(|_| cursor.take());
                    u32::from_str_radix(&digits.collect::<Result<String>>()?, 16)?
                }
                letter => letter.into(),
            },
            letter if letter == quote => return Ok(String::from_utf16_lossy(&units)),
            letter => letter.into(),
        };
        match char::from_u32(code) {
            Some(letter) => units.extend_from_slice(letter.encode_utf16(&mut [0; 2])),
            None => units.push(u16::try_from(code)?),
        }
    }
}

fn call(locator: &mut Locator, method: &str, mut arguments: Vec<Value>) -> Result<()> {
    let mut options = match arguments.pop_if(|last| matches!(last, Value::Object(_))) {
        Some(Value::Object(options)) => options,
        _ => Vec::new(),
    };
    let mut option = |name: &str| options.iter().position(|(key, _)| key == name).map(|at| options.remove(at).1);
    let exact = option("exact").map(Value::word).transpose()?.is_some_and(|word| word == "true");
    ensure!(arguments.len() <= 1, "too many arguments");
    match (method, arguments.pop()) {
        ("getByRole", Some(Value::String(role))) => {
            let name = option("name").map(|name| name.text(exact)).transpose()?;
            let mut options = Vec::new();
            for key in
                ["checked", "description", "disabled", "expanded", "includeHidden", "level", "pressed", "selected"]
            {
                match option(key) {
                    Some(text) if key == "description" => {
                        options.push((key.into(), text.text(exact)?.to_selector_text()))
                    }
                    Some(state) => options.push((key.into(), state.word()?)),
                    None => {}
                }
            }
            locator.push(Step::Role { role, name, options });
        }
        ("getByText", Some(text)) => locator.push(Step::Text(text.text(exact)?)),
        ("getByLabel", Some(text)) => locator.push(Step::Label(text.text(exact)?)),
        ("getByPlaceholder", Some(text)) => locator.push(Step::Placeholder(text.text(exact)?)),
        ("getByAltText", Some(text)) => locator.push(Step::AltText(text.text(exact)?)),
        ("getByTitle", Some(text)) => locator.push(Step::Title(text.text(exact)?)),
        ("getByTestId", Some(text)) => locator.push(Step::TestId(text.text(true)?)),
        ("locator", Some(Value::String(selector))) => locator.push_selector(&selector)?,
        ("locator", Some(inner)) => locator.push(Step::Within(inner.locator()?)),
        ("frameLocator", Some(Value::String(selector))) => {
            locator.push_selector(&selector)?;
            locator.push(Step::EnterFrame);
        }
        ("frameLocator", None) => locator.push(Step::Engine(ANY_FRAME.to_owned())),
        ("contentFrame", None) => locator.push(Step::EnterFrame),
        ("owner", None) if locator.steps.last() == Some(&Step::EnterFrame) => _ = locator.steps.pop(),
        ("first", None) => locator.push(Step::Nth(0)),
        ("last", None) => locator.push(Step::Nth(-1)),
        ("nth", Some(index)) => locator.push(Step::Nth(index.word()?.parse()?)),
        ("visible", None) => locator.push(Step::Filter(Filter::Visible(true))),
        ("and", Some(other)) => locator.push(Step::And(other.locator()?)),
        ("or", Some(other)) => locator.push(Step::Or(other.locator()?)),
        ("filter", None) | ("describe", Some(Value::String(_))) => {}
        _ => bail!("this is not a locator call"),
    }
    if matches!(method, "locator" | "filter") {
        let filters = [
            option("hasText").map(|text| text.text(false).map(Filter::HasText)),
            option("hasNotText").map(|text| text.text(false).map(Filter::HasNotText)),
            option("has").map(|inner| inner.locator().map(Filter::Has)),
            option("hasNot").map(|inner| inner.locator().map(Filter::HasNot)),
            option("visible").map(|visible| visible.word().map(|word| Filter::Visible(word == "true"))),
        ];
        for filter in filters.into_iter().flatten() {
            locator.push(Step::Filter(filter?));
        }
    }
    match options.first() {
        Some((key, _)) => bail!("unknown option `{key}`"),
        None => Ok(()),
    }
}
