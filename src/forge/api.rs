//! What the forges' clients share: authentication, errors that name a permission, and paging.

use anyhow::{Context, Result, bail, ensure};
use secrecy::SecretString;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::http::{self, ErrorKind, Request, Response};
use crate::ci::network;
use crate::diagnostic::with_remedy;
use crate::git::MissingPermission;

const MAX_PAGES: usize = 60;

/// A REST API, as one token uses it for one purpose.
pub struct Api {
    pub headers: &'static [(&'static str, &'static str)],
    pub credential: (&'static str, SecretString),
    /// What to tell a user whose token is refused.
    pub permission: &'static str,
    /// The parameter that sets a page's length, and its largest value.
    pub page_size: (&'static str, usize),
}

impl Api {
    /// `action` completes "cannot".
    pub fn send(&self, action: &str, request: Request) -> Result<Response> {
        let request = self.headers.iter().fold(request, |request, (name, value)| request.header(name, *value));
        let sent = request.credential(self.credential.0, &self.credential.1).send();
        sent.map_err(|error| self.explain(error)).with_context(|| format!("cannot {action}"))
    }

    pub fn json<T: DeserializeOwned>(&self, action: &str, request: Request) -> Result<T> {
        self.send(action, request)?.json().with_context(|| format!("cannot {action}"))
    }

    /// Every item of a list, which lies at the JSON pointer `list` of each page. Pages are asked for by number
    /// rather than by the server's links, which name the wrong host behind some proxies.
    pub fn list<T: DeserializeOwned>(&self, action: &str, request: Request, list: &str) -> Result<Vec<T>> {
        let mut items = Vec::new();
        for number in 1..=MAX_PAGES {
            let paged = request.clone().query(self.page_size.0, self.page_size.1).query("page", number);
            let response = self.send(action, paged)?;
            let mut page: Value = response.json().with_context(|| format!("cannot {action}"))?;
            let values = page.pointer_mut(list).map(Value::take).unwrap_or_default();
            let values: Vec<T> = serde_json::from_value(values).with_context(|| format!("cannot {action}"))?;
            items.extend(values);
            let links_on = response.header("link").is_some_and(|links| links.contains("rel=\"next\""));
            let numbers_on = response.header("x-next-page").is_some_and(|next| !next.is_empty());
            if !(links_on || numbers_on || page.get("next").is_some_and(Value::is_string)) {
                return Ok(items);
            }
        }
        bail!("cannot {action}: the list has more than {MAX_PAGES} pages")
    }

    /// The forges hide what a token may not see behind 404.
    fn explain(&self, error: http::Error) -> anyhow::Error {
        match (error.kind, error.status) {
            (ErrorKind::Final, Some(401)) => MissingPermission {
                cause: error.to_string(),
                remedy: "the token is wrong, expired or of the wrong kind",
            }
            .into(),
            (ErrorKind::Final, Some(403 | 404)) => {
                MissingPermission { cause: error.to_string(), remedy: self.permission }.into()
            }
            (ErrorKind::Silent, _) => with_remedy(error, network::NO_ANSWER_REMEDY),
            _ => error.into(),
        }
    }
}

pub fn artifact_request(url: String) -> Request {
    Request::get(url).max_bytes(super::MAX_ARTIFACT_BYTES).timeout(std::time::Duration::from_secs(900))
}

/// A run's id becomes part of a path.
pub fn checked_run_id(run_id: &str) -> Result<&str> {
    ensure!(
        run_id.parse::<u64>().is_ok(),
        "`{run_id}` is not a run id; use the number at the end of the run's address"
    );
    Ok(run_id)
}
