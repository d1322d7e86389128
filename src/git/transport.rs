//! Listing, fetching and pushing, with credentials, proxies and retries.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use backon::{BackoffBuilder, BlockingRetryable, ExponentialBuilder};
use git2::{
    AutotagOption, Cred, Direction, ErrorClass, ErrorCode, FetchOptions, Oid, ProxyOptions, PushOptions, PushUpdate,
    RemoteCallbacks, RemoteHead, Repository,
};
use itertools::Itertools;
use secrecy::ExposeSecret;

use super::{Hosting, MissingPermission};
use crate::ci::network;
use crate::diagnostic::with_remedy;

/// The remote's refs at one moment.
#[derive(Clone, Debug, Default)]
pub struct References {
    pub by_name: BTreeMap<String, Oid>,
    pub default_branch: Option<String>,
}

impl References {
    fn of(heads: &[RemoteHead<'_>]) -> Self {
        let default = heads.iter().find(|head| head.name() == "HEAD").and_then(|head| head.symref_target());
        Self {
            by_name: heads.iter().map(|head| (head.name().to_owned(), head.oid())).collect(),
            default_branch: default.and_then(|target| target.strip_prefix("refs/heads/")).map(str::to_owned),
        }
    }

    pub fn branch(&self, name: &str) -> Option<Oid> {
        self.by_name.get(&super::branch_ref(name)).copied()
    }
}

/// Why a ref was not moved.
#[derive(Debug, thiserror::Error)]
pub enum PushError {
    #[error("the remote ref was moved by someone else")]
    Stale,
    /// The credential may not push at all.
    #[error("the remote refused the push")]
    Denied(#[source] MissingPermission),
    /// A hook or a branch rule said no.
    #[error("the remote rejected the push: {0}")]
    Rejected(String),
    /// The server took the push and fell silent.
    #[error(transparent)]
    Unanswered(anyhow::Error),
    #[error("the push failed")]
    Failed(#[source] anyhow::Error),
}

/// Lists the remote's refs and then, over the same connection, fetches the newest `depth` commits of the refspec that
/// `pick` answers for them.
pub(super) fn list_and_fetch(
    repository: &Repository,
    hosting: &Hosting,
    depth: i32,
    pick: impl Fn(&References) -> Option<String>,
) -> Result<References> {
    let attempt = || {
        let mut remote = repository.remote_anonymous(&hosting.git_url)?;
        let mut connection = remote.connect_auth(Direction::Fetch, Some(callbacks(hosting)), Some(proxy()))?;
        let references = References::of(connection.list()?);
        if let Some(refspec) = pick(&references) {
            let mut options = FetchOptions::new();
            options.remote_callbacks(callbacks(hosting)).proxy_options(proxy());
            options.download_tags(AutotagOption::None).update_fetchhead(false);
            // libgit2 makes no shallow fetch from a path.
            options.depth(if hosting.git_url.starts_with("http") { depth } else { 0 });
            connection.remote().fetch(&[refspec], Some(&mut options), None)?;
        }
        Ok(references)
    };
    if network::is_silent(&hosting.git_url) {
        return Err(unanswered("read", hosting));
    }
    (|| marking_time_outs(attempt)).retry(backoff()).when(is_transient).call().map_err(|error| {
        if is_time_out(&error) {
            network::note_silence(&hosting.git_url);
        }
        unreadable(hosting, &error)
    })
}

/// Moves `name` from `lease` to `new`, where `None` is no ref. The server checks the lease under its own lock.
pub(super) fn push(
    repository: &Repository,
    hosting: &Hosting,
    name: &str,
    lease: Option<Oid>,
    new: Option<Oid>,
) -> Result<(), PushError> {
    if network::is_silent(&hosting.git_url) {
        return Err(PushError::Unanswered(unanswered("push to", hosting)));
    }
    let mut pauses = backoff().build();
    loop {
        let error = match push_once(repository, hosting, name, lease, new) {
            Err(error @ (PushError::Rejected(_) | PushError::Unanswered(_) | PushError::Failed(_))) => error,
            settled => return settled,
        };
        // The answer may have been lost after the ref moved, and a lost race looks like any other rejection.
        let Ok(references) = list_and_fetch(repository, hosting, 1, |_| None) else { return Err(error) };
        match references.by_name.get(name).copied() {
            now if now == new => return Ok(()),
            now if now != lease => return Err(PushError::Stale),
            _ => {}
        }
        match (&error, pauses.next()) {
            (PushError::Failed(_), Some(pause)) => std::thread::sleep(pause),
            (PushError::Unanswered(_), _) => {
                network::note_silence(&hosting.git_url);
                return Err(error);
            }
            _ => return Err(error),
        }
    }
}

fn push_once(
    repository: &Repository,
    hosting: &Hosting,
    name: &str,
    lease: Option<Oid>,
    new: Option<Oid>,
) -> Result<(), PushError> {
    let (is_stale, rejection, remarks) = (Cell::new(false), RefCell::new(None), RefCell::new(Vec::new()));
    let mut callbacks = callbacks(hosting);
    callbacks.push_negotiation(|updates| {
        let is_leased = |update: &PushUpdate<'_>| Some(update.src()).filter(|id| !id.is_zero()) == lease;
        is_stale.set(!updates.iter().all(is_leased));
        if is_stale.get() { Err(git2::Error::from_str("stale")) } else { Ok(()) }
    });
    // `push` answers `Ok` when a hook says no; only this callback hears of it.
    callbacks.push_update_reference(|_, status| {
        rejection.replace(status.map(str::to_owned));
        Ok(())
    });
    callbacks.sideband_progress(|bytes| {
        remarks.borrow_mut().extend_from_slice(bytes);
        true
    });
    let mut options = PushOptions::new();
    options.remote_callbacks(callbacks).proxy_options(proxy());
    let refspec = new.map_or(format!(":{name}"), |id| format!("+{id}:{name}"));
    let remote = repository.remote_anonymous(&hosting.git_url);
    let pushed = remote.and_then(|mut remote| marking_time_outs(|| remote.push(&[refspec], Some(&mut options))));
    match (pushed, rejection.take()) {
        (Err(_), _) if is_stale.get() => Err(PushError::Stale),
        (Err(error), _) if is_denial(&error) => Err(PushError::Denied(MissingPermission {
            cause: error.message().to_owned(),
            remedy: hosting.push_permission(),
        })),
        (Err(error), _) if is_time_out(&error) => Err(PushError::Unanswered(unanswered("push to", hosting))),
        (Err(error), _) => Err(PushError::Failed(anyhow!("{}", error.message()))),
        (Ok(()), None) => Ok(()),
        (Ok(()), Some(reason)) => {
            let remarks = String::from_utf8_lossy(&remarks.take()).into_owned();
            let words = reason.split_whitespace().chain(remarks.split_whitespace()).take(200).join(" ");
            // Another push holds the ref's lock; whether it moves the ref is not yet known.
            let is_locked = words.contains("cannot lock ref") && words.contains(".lock");
            Err(if is_locked { PushError::Failed(anyhow!(words)) } else { PushError::Rejected(words) })
        }
    }
}

fn callbacks<'a>(hosting: &'a Hosting) -> RemoteCallbacks<'a> {
    let mut callbacks = RemoteCallbacks::new();
    let mut was_asked = false;
    callbacks.credentials(move |url, user, _| {
        let denial = |message| git2::Error::new(ErrorCode::Auth, ErrorClass::Http, message);
        // libgit2 would replay a bad token 15 times and then blame redirects.
        if std::mem::replace(&mut was_asked, true) {
            return Err(denial("the token was not accepted"));
        }
        let origin = |address| url::Url::parse(address).ok().map(|url| url.origin());
        match &hosting.token {
            Some(token) if origin(url) == origin(&hosting.git_url) => {
                Cred::userpass_plaintext(&token.user, token.secret.expose_secret())
            }
            // Only the user's own configuration may name a helper to run, never the checkout's.
            _ => git2::Config::open_default()
                .and_then(|config| Cred::credential_helper(&config, url, user))
                .map_err(|_| denial("it asks for a token")),
        }
    });
    callbacks
}

fn proxy() -> ProxyOptions<'static> {
    let mut options = ProxyOptions::new();
    let configured = git2::Config::open_default().and_then(|config| config.get_string("http.proxy"));
    if !configured.is_ok_and(|url| !url.is_empty() && options.url(&url).is_ok()) {
        options.auto();
    }
    options
}

/// Gives every time-out its code. Some of libgit2's layers keep only the message, and its TLS layer not even that.
fn marking_time_outs<T>(exchange: impl FnOnce() -> Result<T, git2::Error>) -> Result<T, git2::Error> {
    let start = Instant::now();
    exchange().map_err(|mut error| {
        let is_in_tls =
            matches!(error.class(), ErrorClass::Ssl | ErrorClass::Os) && start.elapsed() >= network::timeout();
        if is_in_tls || error.message().contains("timed out") {
            error.set_code(ErrorCode::Timeout);
        }
        error
    })
}

fn is_time_out(error: &git2::Error) -> bool {
    error.code() == ErrorCode::Timeout
}

fn backoff() -> ExponentialBuilder {
    ExponentialBuilder::new().with_min_delay(Duration::from_millis(200)).with_jitter().with_max_times(2)
}

/// libgit2 gives an HTTP status only in its message.
fn is_denial(error: &git2::Error) -> bool {
    error.code() == ErrorCode::Auth || ["401", "403", "404"].iter().any(|status| error.message().ends_with(status))
}

fn is_transient(error: &git2::Error) -> bool {
    !is_denial(error) && !is_time_out(error) && error.code() != ErrorCode::Certificate
}

fn unreadable(hosting: &Hosting, error: &git2::Error) -> anyhow::Error {
    let cause = format!("cannot read {}: {}", hosting.git_url, error.message());
    match error.code() {
        ErrorCode::Certificate => with_remedy(cause, "for a private CA, set GIT_SSL_CAINFO to its PEM file"),
        _ if is_denial(error) => {
            MissingPermission { cause, remedy: "set TESTMEND_TOKEN to a token that may read the repository" }.into()
        }
        _ if is_time_out(error) => unanswered("read", hosting),
        _ => anyhow!(cause),
    }
}

fn unanswered(action: &str, hosting: &Hosting) -> anyhow::Error {
    with_remedy(format!("cannot {action} {}: {}", hosting.git_url, network::NO_ANSWER), network::NO_ANSWER_REMEDY)
}
