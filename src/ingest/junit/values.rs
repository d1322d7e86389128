//! Attribute values and character references.

use std::borrow::Cow;

use quick_xml::escape;
use quick_xml::events::{BytesRef, BytesStart};

use crate::ingest::report::milliseconds;

/// Each attribute's name and raw value.
///
/// quick-xml's own iterator checks more, and took a fifth of the time of reading a whole report.
pub fn pairs<'a>(tag: &'a BytesStart) -> impl Iterator<Item = (&'a str, &'a str)> {
    let mut rest = tag.attributes_raw();
    std::iter::from_fn(move || {
        let opening = rest.bytes().position(|byte| matches!(byte, b'"' | b'\''))?;
        let (key, quoted) = (rest[..opening].trim_ascii().strip_suffix('=')?.trim_ascii_end(), &rest[opening + 1..]);
        let closing = memchr::memchr(rest.as_bytes()[opening], quoted.as_bytes())?;
        rest = &quoted[closing + 1..];
        Some((key, &quoted[..closing]))
    })
}

/// A value with a stray `&` is taken as written.
pub fn unescape(raw: &str) -> Cow<'_, str> {
    memchr::memchr(b'&', raw.as_bytes()).and_then(|_| escape::unescape(raw).ok()).unwrap_or(raw.into())
}

/// The values of `keys`, empty where absent.
pub fn attributes<'a, const N: usize>(tag: &'a BytesStart, keys: [&str; N]) -> [Cow<'a, str>; N] {
    let mut values = [const { Cow::Borrowed("") }; N];
    for (key, raw) in pairs(tag) {
        if let Some(slot) = keys.iter().position(|wanted| *wanted == key) {
            values[slot] = unescape(raw);
        }
    }
    values
}

pub fn resolve(reference: &BytesRef) -> Cow<'static, str> {
    match (escape::resolve_xml_entity(reference), reference.resolve_char_ref()) {
        (Some(text), _) => text.into(),
        (None, Ok(Some(letter))) => letter.to_string().into(),
        (None, Ok(None)) => format!("&{};", &**reference).into(),
        (None, Err(_)) => "".into(),
    }
}

/// Seconds as milliseconds. Surefire has written `1,234.5`, and some locales `0,12`.
pub fn duration(seconds: &str) -> u32 {
    let digits = |text: &[u8]| {
        text.iter().try_fold(0, |sum, byte| byte.is_ascii_digit().then(|| sum * 10 + u32::from(byte - b'0')))
    };
    match seconds.as_bytes() {
        [] => return 0,
        // The usual form needs no floating point.
        &[ref whole @ .., b'.', tenths, hundredths, thousandths] if whole.len() < 7 => {
            if let (Some(whole), Some(part)) = (digits(whole), digits(&[tenths, hundredths, thousandths])) {
                return whole * 1000 + part;
            }
        }
        _ => {}
    }
    let localised = || seconds.trim().replace(',', if seconds.contains('.') { "" } else { "." }).parse();
    milliseconds(seconds.parse().or_else(|_| localised()).unwrap_or(0.0) * 1000.0)
}
