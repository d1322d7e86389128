//! Sends a request: retries, redirects, and the limits on time and size.

use std::sync::LazyLock;
use std::time::Duration;

use anyhow::Context;
use backon::{BackoffBuilder, ExponentialBuilder};
use reqwest::header::HeaderValue;
use reqwest::{Certificate, Client, Method, redirect};
use secrecy::ExposeSecret;
use tokio::runtime::Runtime;
use url::Url;

use super::{Error, ErrorKind, Request, Response};
use crate::ci::network;

const MAX_REDIRECTS: usize = 5;
/// A server that asks for a longer pause gets its error reported instead.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const MAX_ERROR_BYTES: usize = 64 << 10;

/// Made at the first request, so that a run that needs no network pays nothing for it.
static SHARED: LazyLock<Result<(Runtime, Client), String>> =
    LazyLock::new(|| start().map_err(|error| format!("{error:#}")));

fn start() -> anyhow::Result<(Runtime, Client)> {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let mut client = Client::builder()
        .user_agent(concat!("testmend/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(network::connect_timeout())
        // A POST on a connection that the server has dropped fails in a way that cannot be repeated.
        .pool_idle_timeout(Duration::from_secs(4))
        // reqwest would pass `PRIVATE-TOKEN` and `x-api-key` on to another host.
        .redirect(redirect::Policy::none());
    for file in network::extra_ca_files() {
        let bundle = Certificate::from_pem_bundle(&fs_err::read(&file)?);
        client = client.tls_certs_merge(bundle.with_context(|| format!("{} is no PEM file", file.display()))?);
    }
    Ok((runtime, client.build()?))
}

impl Request {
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
        let (runtime, client) = SHARED.as_ref().map_err(|error| Error::new(&url, ErrorKind::Final, error))?;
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
                ErrorKind::Silent | ErrorKind::Final => false,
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
            let server = url.origin().ascii_serialization();
            if network::is_silent(&server) {
                return Err(Error::new(&url, ErrorKind::Silent, network::NO_ANSWER));
            }
            let response = self.exchange(client, &url, url.origin() == first.origin()).await.inspect_err(|error| {
                if error.kind == ErrorKind::Silent {
                    network::note_silence(&server);
                }
            })?;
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
        Err(Error::new(first, ErrorKind::Final, "too many redirects"))
    }

    async fn exchange(&self, client: &Client, url: &Url, with_credentials: bool) -> Result<Response, Error> {
        let mut request = client.request(self.method.clone(), url.clone()).timeout(self.timeout);
        for (name, value) in &self.headers {
            request = request.header(*name, value);
        }
        for (name, secret) in self.credentials.iter().filter(|_| with_credentials) {
            let unusable = |_| Error::new(url, ErrorKind::Final, "the token holds a control character");
            let mut value = HeaderValue::from_str(secret.expose_secret()).map_err(unusable)?;
            value.set_sensitive(true);
            request = request.header(*name, value);
        }
        if let Some(body) = &self.body {
            request = request.json(body);
        }
        // After a POST that timed out, its caller has to be able to ask what became of it.
        let failed = |error, on_time_out| Error::in_transport(url, error, self.is_repeatable.then_some(on_time_out));
        let mut answer = request.send().await.map_err(|error| failed(error, ErrorKind::Silent))?;
        let is_success = answer.status().is_success();
        let mut body = Vec::new();
        // A body that is slow, such as a huge log, says nothing against the server's other answers.
        while let Some(chunk) = answer.chunk().await.map_err(|error| failed(error, ErrorKind::Final))? {
            body.extend_from_slice(&chunk);
            if !is_success && body.len() > MAX_ERROR_BYTES {
                break;
            } else if is_success && !self.keeps_tail && body.len() > self.max_bytes {
                return Err(Error::new(url, ErrorKind::Final, format!("its answer exceeds {} bytes", self.max_bytes)));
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
