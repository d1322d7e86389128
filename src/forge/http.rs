//! The one HTTP client. Calls block, and any thread may make them.

use std::sync::LazyLock;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use itertools::Itertools;
use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::{Certificate, Client, Method, redirect};
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::runtime::Runtime;
use url::Url;

const MAX_REDIRECTS: usize = 5;
/// A server that asks for a longer pause gets its error reported instead.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const MAX_ERROR_BYTES: usize = 64 << 10;
const MAX_MESSAGE_CHARS: usize = 1000;

/// Made at the first request, so that a run that needs no network pays nothing for it.
static SHARED: LazyLock<Result<(Runtime, Client), String>> =
    LazyLock::new(|| start().map_err(|error| format!("{error:#}")));

fn start() -> anyhow::Result<(Runtime, Client)> {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let mut client = Client::builder()
        .user_agent(concat!("testmend/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(20))
        // A POST on a connection that the server has dropped fails in a way that cannot be repeated.
        .pool_idle_timeout(Duration::from_secs(4))
        // reqwest would pass `PRIVATE-TOKEN` and `x-api-key` on to another host.
        .redirect(redirect::Policy::none());
    for file in crate::ci::extra_ca_files() {
        client = client.tls_certs_merge(Certificate::from_pem_bundle(&fs_err::read(file)?)?);
    }
    Ok((runtime, client.build()?))
}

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
    /// Repeating the request would fail in the same way.
    Final,
}

impl Error {
    /// Whether `error` comes from a request that may have taken effect all the same.
    pub fn is_uncertain(error: &anyhow::Error) -> bool {
        error.downcast_ref::<Self>().is_some_and(|error| error.kind == ErrorKind::Uncertain)
    }
}

/// A successful answer.
#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub body: Vec<u8>,
    headers: HeaderMap,
    url: Url,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Error> {
        let unexpected = |error| failure(&self.url, ErrorKind::Final, format!("not the expected JSON: {error}"));
        serde_json::from_slice(&self.body).map_err(unexpected)
    }

    fn into_error(self) -> Error {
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
        Error { status: Some(self.status), retry_after, ..failure(&self.url, kind, message) }
    }
}

/// A request, built up and then sent.
#[derive(Clone)]
#[must_use]
pub struct Request {
    method: Method,
    url: String,
    query: Vec<(String, String)>,
    headers: Vec<(&'static str, String)>,
    credentials: Vec<(&'static str, SecretString)>,
    body: Option<Value>,
    timeout: Duration,
    max_bytes: usize,
    keeps_tail: bool,
    attempts: usize,
    is_repeatable: bool,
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
            timeout: Duration::from_secs(60),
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

    /// The time for each attempt, body included. By default a minute.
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

    /// Any status but 2xx is an error.
    pub fn send(&self) -> Result<Response, Error> {
        let mut url = Url::parse(&self.url).map_err(|error| Error {
            host: "the address".to_owned(),
            status: None,
            message: error.to_string(),
            kind: ErrorKind::Final,
            retry_after: None,
        })?;
        if !self.query.is_empty() {
            url.query_pairs_mut().extend_pairs(&self.query);
        }
        let (runtime, client) = SHARED.as_ref().map_err(|error| failure(&url, ErrorKind::Final, error.clone()))?;
        let backoff = ExponentialBuilder::new().with_min_delay(Duration::from_millis(250)).with_jitter();
        let mut pauses = backoff.with_max_times(self.attempts.saturating_sub(1)).build();
        loop {
            let error = match runtime.block_on(self.follow(client, &url)) {
                Ok(response) => return Ok(response),
                Err(error) => error,
            };
            let may_repeat = match error.kind {
                ErrorKind::Unreachable | ErrorKind::RateLimited => true,
                ErrorKind::Uncertain => self.is_repeatable,
                ErrorKind::Final => false,
            };
            match pauses.next().map(|pause| error.retry_after.unwrap_or(pause)) {
                Some(pause) if may_repeat && pause <= LONGEST_WAIT => std::thread::sleep(pause),
                _ => return Err(error),
            }
        }
    }

    async fn follow(&self, client: &Client, first: &Url) -> Result<Response, Error> {
        let mut url = first.clone();
        for _ in 0..=MAX_REDIRECTS {
            let response = self.exchange(client, &url, url.origin() == first.origin()).await?;
            if (200..300).contains(&response.status) {
                return Ok(response);
            }
            let target = response.header("location").and_then(|location| url.join(location).ok());
            let may_follow = |target: &Url| match response.status {
                301..=308 if self.method == Method::GET => target.scheme() == "https" || url.scheme() == "http",
                307 | 308 => target.origin() == first.origin(),
                _ => false,
            };
            match target.filter(may_follow) {
                Some(target) => url = target,
                None => return Err(response.into_error()),
            }
        }
        Err(failure(first, ErrorKind::Final, "too many redirects".to_owned()))
    }

    async fn exchange(&self, client: &Client, url: &Url, with_credentials: bool) -> Result<Response, Error> {
        let mut request = client.request(self.method.clone(), url.clone()).timeout(self.timeout);
        for (name, value) in &self.headers {
            request = request.header(*name, value);
        }
        for (name, secret) in self.credentials.iter().filter(|_| with_credentials) {
            let unusable = |_| failure(url, ErrorKind::Final, "the token holds a control character".to_owned());
            let mut value = HeaderValue::from_str(secret.expose_secret()).map_err(unusable)?;
            value.set_sensitive(true);
            request = request.header(*name, value);
        }
        if let Some(body) = &self.body {
            request = request.json(body);
        }
        let mut answer = request.send().await.map_err(|error| transport_failure(url, error))?;
        let is_success = answer.status().is_success();
        let mut body = Vec::new();
        while let Some(chunk) = answer.chunk().await.map_err(|error| transport_failure(url, error))? {
            body.extend_from_slice(&chunk);
            if !is_success && body.len() > MAX_ERROR_BYTES {
                break;
            } else if is_success && !self.keeps_tail && body.len() > self.max_bytes {
                return Err(failure(url, ErrorKind::Final, format!("its answer exceeds {} bytes", self.max_bytes)));
            } else if is_success && body.len() / 2 > self.max_bytes {
                body.drain(..body.len() - self.max_bytes);
            }
        }
        if is_success {
            body.drain(..body.len().saturating_sub(self.max_bytes));
        }
        Ok(Response { status: answer.status().as_u16(), body, headers: answer.headers().clone(), url: url.clone() })
    }
}

fn failure(url: &Url, kind: ErrorKind, message: String) -> Error {
    Error { host: url.host_str().unwrap_or("the address").to_owned(), status: None, message, kind, retry_after: None }
}

fn transport_failure(url: &Url, error: reqwest::Error) -> Error {
    let kind = match (error.is_builder(), error.is_connect()) {
        (true, _) => ErrorKind::Final,
        (_, true) => ErrorKind::Unreachable,
        _ => ErrorKind::Uncertain,
    };
    let error = anyhow::Error::new(error.without_url());
    failure(url, kind, error.root_cause().to_string())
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
