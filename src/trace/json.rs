//! JSON as browsers write it.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::text::JsString;

/// A field whose type depends on the event, if it has the type wanted.
pub(super) fn field<'a, T: Deserialize<'a>>(raw: Option<&'a RawValue>) -> Option<T> {
    serde_json::from_str(raw?.get()).ok()
}

pub(super) fn text_field(raw: Option<&RawValue>) -> Option<String> {
    field::<JsString>(raw).map(|text| text.0)
}

/// The events of a log. A line that cannot be read, such as the last of a killed run, is passed over.
pub(super) fn lines<'a, T: Deserialize<'a>>(log: &'a str) -> impl Iterator<Item = T> {
    log.lines().filter_map(|line| serde_json::from_str(line).ok())
}
