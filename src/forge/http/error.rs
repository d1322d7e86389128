//! Why a request failed, and whether it may be sent again.

use std::time::Duration;

use url::Url;

use crate::ci::network::NO_ANSWER;

/// A request that failed. It never shows more of the address than the host, because a webhook's path is its secret.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{host} {}: {message}", status.map_or("could not be used".to_owned(), |status| format!("answered {status}")))]
pub struct Error {
    pub host: String,
    /// `None` where no usable answer came.
    pub status: Option<u16>,
    /// The provider's own words, not masked.
    pub message: String,
    pub kind: ErrorKind,
    /// The pause that the server asked for.
    pub retry_after: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// No connection was made, so the server did nothing.
    Unreachable,
    /// The server did nothing, and asks to be called later.
    RateLimited,
    /// A time-out, a broken connection or a server error: the request may or may not have taken effect.
    Uncertain,
    /// The server did not begin to answer this repeatable request, or a recent one. It is left alone for a while.
    Silent,
    /// Repeating the request would fail in the same way.
    Final,
}

impl Error {
    pub(super) fn new(url: &Url, kind: ErrorKind, message: impl Into<String>) -> Self {
        let host = url.host_str().unwrap_or("the address").to_owned();
        Self { host, status: None, message: message.into(), kind, retry_after: None }
    }

    /// `on_time_out` says what a time-out means, where that is more than an uncertain effect.
    pub(super) fn in_transport(url: &Url, error: reqwest::Error, on_time_out: Option<ErrorKind>) -> Self {
        let kind = match (error.is_builder(), error.is_connect()) {
            (true, _) => ErrorKind::Final,
            (_, true) => ErrorKind::Unreachable,
            _ => ErrorKind::Uncertain,
        };
        if error.is_timeout() {
            return Self::new(url, on_time_out.unwrap_or(kind), NO_ANSWER);
        }
        Self::new(url, kind, anyhow::Error::new(error.without_url()).root_cause().to_string())
    }

    /// Whether `error` comes from a request that may have taken effect all the same.
    pub fn is_uncertain(error: &anyhow::Error) -> bool {
        error.downcast_ref::<Self>().is_some_and(|error| error.kind == ErrorKind::Uncertain)
    }
}
