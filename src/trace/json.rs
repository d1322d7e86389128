//! JSON as browsers write it.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, Visitor};
use serde_json::value::RawValue;

/// A string that may hold half a surrogate pair, as text cut in the middle of an emoji does.
#[derive(Clone, Default)]
pub(super) struct Text(pub String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Lossy;

        impl Visitor<'_> for Lossy {
            type Value = Text;

            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("a string")
            }

            fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<Text, E> {
                Ok(Text(String::from_utf8_lossy(bytes).into_owned()))
            }
        }

        deserializer.deserialize_bytes(Lossy)
    }
}

/// A field whose type depends on the event, if it has the type wanted.
pub(super) fn field<'a, T: Deserialize<'a>>(raw: Option<&'a RawValue>) -> Option<T> {
    serde_json::from_str(raw?.get()).ok()
}

pub(super) fn text_field(raw: Option<&RawValue>) -> Option<String> {
    field::<Text>(raw).map(|text| text.0)
}

/// The events of a log. A line that cannot be read, such as the last of a killed run, is passed over.
pub(super) fn lines<'a, T: Deserialize<'a>>(log: &'a str) -> impl Iterator<Item = T> {
    log.lines().filter_map(|line| serde_json::from_str(line).ok())
}
