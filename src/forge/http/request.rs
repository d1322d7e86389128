//! What a request is to send, and how patient it is.

use std::time::Duration;

use reqwest::Method;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use crate::ci::network;

/// A request, built up and then sent.
#[derive(Clone)]
#[must_use]
pub struct Request {
    pub(super) method: Method,
    pub(super) url: String,
    pub(super) query: Vec<(String, String)>,
    pub(super) headers: Vec<(&'static str, String)>,
    pub(super) credentials: Vec<(&'static str, SecretString)>,
    pub(super) body: Option<Value>,
    pub(super) timeout: Duration,
    pub(super) max_bytes: usize,
    pub(super) keeps_tail: bool,
    pub(super) attempts: usize,
    pub(super) is_repeatable: bool,
}

impl Request {
    fn new(method: Method, url: String) -> Self {
        Self {
            is_repeatable: method != Method::POST,
            method,
            url,
            query: Vec::new(),
            headers: Vec::new(),
            credentials: Vec::new(),
            body: None,
            timeout: network::timeout(),
            max_bytes: 32 << 20,
            keeps_tail: false,
            attempts: 4,
        }
    }

    pub fn get(url: impl Into<String>) -> Self {
        Self::new(Method::GET, url.into())
    }

    /// Sent again only where the server certainly did nothing, unless it is marked [`repeatable`](Self::repeatable).
    pub fn post(url: impl Into<String>) -> Self {
        Self::new(Method::POST, url.into())
    }

    pub fn put(url: impl Into<String>) -> Self {
        Self::new(Method::PUT, url.into())
    }

    pub fn patch(url: impl Into<String>) -> Self {
        Self::new(Method::PATCH, url.into())
    }

    pub fn delete(url: impl Into<String>) -> Self {
        Self::new(Method::DELETE, url.into())
    }

    pub fn query(mut self, name: &str, value: impl ToString) -> Self {
        self.query.push((name.to_owned(), value.to_string()));
        self
    }

    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    /// A header that no redirect takes to another server.
    pub fn credential(mut self, name: &'static str, value: &SecretString) -> Self {
        self.credentials.push((name, value.clone()));
        self
    }

    pub fn bearer(self, token: &SecretString) -> Self {
        self.credential("authorization", &format!("Bearer {}", token.expose_secret()).into())
    }

    pub fn json(self, body: Value) -> Self {
        Self { body: Some(body), ..self }
    }

    /// The time for each attempt, body included. By default, `network-timeout`.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// A longer body is an error. By default 32 MiB.
    pub fn max_bytes(self, max_bytes: usize) -> Self {
        Self { max_bytes, ..self }
    }

    /// Of a longer body only the end is kept, as suits a log.
    pub fn last_bytes(self, max_bytes: usize) -> Self {
        Self { max_bytes, keeps_tail: true, ..self }
    }

    /// How often it may be sent. By default 4.
    pub fn attempts(self, attempts: usize) -> Self {
        Self { attempts, ..self }
    }

    /// Declares that a POST does no harm when it takes effect twice.
    pub fn repeatable(self) -> Self {
        Self { is_repeatable: true, ..self }
    }
}
