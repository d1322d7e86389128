//! A server's answer, and the error in one that is no success.

use std::time::Duration;

use itertools::Itertools;
use reqwest::header::HeaderMap;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use super::{Error, ErrorKind};

const MAX_MESSAGE_CHARS: usize = 1000;

/// A successful answer.
#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub body: Vec<u8>,
    pub(super) headers: HeaderMap,
    pub(super) url: Url,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Error> {
        let unexpected = |error| Error::new(&self.url, ErrorKind::Final, format!("not the expected JSON: {error}"));
        serde_json::from_slice(&self.body).map_err(unexpected)
    }

    pub(super) fn into_error(self) -> Error {
        let message = provider_message(&self.body);
        let now = jiff::Timestamp::now().as_second();
        let until = |second: i64| u64::try_from(second.saturating_sub(now)).unwrap_or(0) + 1;
        let asked = self.header("retry-after").and_then(|value| {
            let date = || jiff::fmt::rfc2822::parse(value).ok().map(|date| until(date.timestamp().as_second()));
            value.trim().parse().ok().or_else(date)
        });
        // GitHub's limits may answer 403, and differ from a missing permission only in these.
        let is_exhausted = self.header("x-ratelimit-remaining") == Some("0");
        let reset = self.header("x-ratelimit-reset").filter(|_| is_exhausted).and_then(|at| at.parse().ok()).map(until);
        let secondary = message.contains("secondary rate limit").then_some(60);
        let retry_after = asked.or(reset).or(secondary).map(Duration::from_secs);
        let kind = match self.status {
            429 => ErrorKind::RateLimited,
            403 if retry_after.is_some() => ErrorKind::RateLimited,
            408 | 500.. => ErrorKind::Uncertain,
            _ => ErrorKind::Final,
        };
        Error { status: Some(self.status), retry_after, ..Error::new(&self.url, kind, message) }
    }
}

/// The sentences in an error body. Providers nest them under a few names, as strings, lists or objects.
fn provider_message(body: &[u8]) -> String {
    fn sentences(value: &Value) -> Vec<String> {
        const NAMES: [&str; 5] = ["message", "error", "error_description", "errors", "detail"];
        match value {
            Value::Null => Vec::new(),
            Value::String(text) => vec![text.clone()],
            Value::Array(items) => items.iter().flat_map(sentences).collect(),
            Value::Object(fields) if NAMES.iter().any(|name| fields.contains_key(*name)) => {
                NAMES.iter().filter_map(|name| fields.get(*name)).flat_map(sentences).collect()
            }
            other => vec![other.to_string()],
        }
    }
    let text = match serde_json::from_slice(body) {
        Ok(value) => sentences(&value).join("; "),
        Err(_) => String::from_utf8_lossy(body).into_owned(),
    };
    // Whole words only: half a token would slip past the masker.
    let mut length = 0;
    let fits = |word: &&str| {
        length += word.len() + 1;
        length <= MAX_MESSAGE_CHARS
    };
    let message = text.split_whitespace().take_while(fits).join(" ");
    if message.is_empty() { "no message".to_owned() } else { message }
}
