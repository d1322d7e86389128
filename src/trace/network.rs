//! The requests that the pages made, and the signs of trouble among them.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::events::entry_name;
use super::json::lines;
use super::reader::{MAX_LOG_BYTES, MAX_RESOURCE_BYTES};
use super::{Action, Moment, Trace};
use crate::model::Signal;
use crate::text::JsString;

/// A HAR entry, with Playwright's additions.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Exchange {
    request: Request,
    response: Response,
    #[serde(rename = "_frameref")]
    frame_id: Option<String>,
    #[serde(rename = "_monotonicTime")]
    time_ms: f64,
    #[serde(rename = "_resourceType")]
    resource: Option<String>,
    /// Set on requests that the test made itself.
    #[serde(rename = "_apiRequest", alias = "_apiRequestRef")]
    from_test: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Request {
    method: String,
    url: String,
    #[serde(rename = "headers", deserialize_with = "destination")]
    destination: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Response {
    /// -1 without a response.
    status: i32,
    content: Content,
    #[serde(rename = "_failureText")]
    failure: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Content {
    #[serde(rename = "_file")]
    file: Option<String>,
    #[serde(rename = "_sha1")]
    sha1: Option<String>,
}

/// What a request is for, by its headers. Browsers send `Sec-Fetch-Dest` to secure origins only.
fn destination<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    #[derive(Deserialize)]
    struct Header<'a> {
        #[serde(borrow)]
        name: std::borrow::Cow<'a, str>,
        value: &'a serde_json::value::RawValue,
    }
    let headers = Vec::<Header>::deserialize(deserializer)?;
    let header = |name: &str| {
        let found = headers.iter().find(|header| header.name.eq_ignore_ascii_case(name))?;
        serde_json::from_str::<JsString>(found.value.get()).ok().map(|value| value.0)
    };
    let accepted = || {
        let accepted = header("accept").unwrap_or_default();
        let kinds = [("text/html,application/xhtml", "document"), ("text/css", "style"), ("image/", "image")];
        let kind = kinds.into_iter().find(|(start, _)| accepted.starts_with(start)).map(|(_, kind)| kind);
        kind.or(header("upgrade-insecure-requests").map(|_| "document")).map(str::to_owned)
    };
    Ok(header("sec-fetch-dest").or_else(accepted))
}

impl Exchange {
    fn resource(&self) -> &str {
        match self.resource.as_ref().or(self.request.destination.as_ref()).map_or("", String::as_str) {
            "empty" | "xhr" => "fetch",
            "iframe" | "frame" => "document",
            "style" => "stylesheet",
            other => other,
        }
    }

    fn signal(&self) -> Option<Signal> {
        let (method, url, resource) =
            (self.request.method.clone(), self.request.url.clone(), self.resource().to_owned());
        match (u16::try_from(self.response.status), &self.response.failure) {
            (Ok(status @ 400..), _) => Some(Signal::ErrorResponse { method, url, status, resource }),
            (Ok(0) | Err(_), Some(error)) => {
                Some(Signal::RequestFailed { method, url, error: error.clone(), resource })
            }
            _ => None,
        }
    }
}

impl Trace {
    /// In order of time.
    fn network(&self) -> &[Exchange] {
        #[derive(Deserialize)]
        struct Line {
            snapshot: Exchange,
        }
        self.network.get_or_init(|| {
            let (mut exchanges, mut budget) = (Vec::new(), MAX_LOG_BYTES);
            for name in self.archive.names_ending(".network") {
                let log = self.archive.text(&name, &mut budget).unwrap_or_default();
                exchanges.extend(lines::<Line>(&log).map(|line| line.snapshot).filter(|one| one.from_test.is_none()));
            }
            exchanges.sort_by(|one, other| one.time_ms.total_cmp(&other.time_ms));
            exchanges
        })
    }

    /// Uncaught exceptions, console errors, error responses and failed requests of all pages, in order.
    pub fn signals(&self) -> Vec<Signal> {
        let requests = self.network().iter().filter_map(|exchange| Some((exchange.time_ms, exchange.signal()?)));
        let mut signals: Vec<_> = self.page_signals.iter().cloned().chain(requests).collect();
        signals.sort_by(|one, other| one.0.total_cmp(&other.0));
        signals.into_iter().map(|(_, signal)| signal).collect()
    }

    /// The HTTP status of the document that the call's page showed when the call ended.
    pub fn document_status(&self, action: &Action) -> Option<u16> {
        let snapshot = self.main_snapshot(action, Moment::After)?;
        let end = action.end_ms.unwrap_or(f64::MAX);
        let of_frame = self.network().iter().filter(|one| one.frame_id.as_ref() == Some(&snapshot.frame_id));
        let mut documents = of_frame.filter(|one| one.resource() == "document" && one.time_ms <= end);
        let shown =
            documents.rfind(|one| one.response.status > 0 && !matches!(one.response.status, 301..=303 | 307 | 308))?;
        u16::try_from(shown.response.status).ok()
    }

    /// The `media` attribute of the `style` element with this text. Snapshots drop it, but the served HTML has it.
    pub(super) fn style_media(&self, css: &str) -> &str {
        static STYLE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?is-u:<style\b)[^>]*\smedia=["']?([^"'>]*)[^>]*>((?s).*?)(?i-u:</style)"#)
                .expect("the pattern is valid")
        });
        let by_text = self.style_media.get_or_init(|| {
            let documents = self.network().iter().filter(|one| one.resource() == "document");
            let entries =
                documents.filter_map(|one| entry_name(&one.response.content.file, &one.response.content.sha1));
            let (mut by_text, mut budget) = (FxHashMap::default(), MAX_RESOURCE_BYTES);
            for entry in entries.unique() {
                let html = self.archive.text(&entry, &mut budget).unwrap_or_default();
                let styles = STYLE.captures_iter(&html);
                by_text.extend(styles.map(|style| (style[2].replace("\r\n", "\n"), style[1].to_owned())));
            }
            by_text
        });
        by_text.get(css).map_or("", String::as_str)
    }

    /// The archive's entry for what an address had last served by `time_ms`.
    pub(super) fn response_entry(&self, address: &str, time_ms: f64) -> Option<String> {
        let served = self.network().iter().rev().filter(|one| one.request.url == address && one.time_ms <= time_ms);
        served
            .filter(|one| (200..300).contains(&one.response.status))
            .find_map(|one| entry_name(&one.response.content.file, &one.response.content.sha1))
    }
}
