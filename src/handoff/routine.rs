//! Starts a Claude Code routine: <https://platform.claude.com/docs/en/api/claude-code/routines-fire>.

use anyhow::Result;
use secrecy::SecretString;
use serde_json::{Value, json};
use url::Url;

use crate::config::HandoffSettings;
use crate::diagnostic::with_remedy;
use crate::forge::http::{self, Request};

const TOKEN_VARIABLE: &str = "TESTMEND_ROUTINE_TOKEN";

/// A routine that can be fired.
pub struct Routine {
    url: String,
    token: SecretString,
}

impl Routine {
    /// The error says what is missing. A mistake must show here: once an attempt is recorded, it is not made again.
    pub fn configured(settings: &HandoffSettings) -> Result<Self> {
        let root = settings.routine_url.as_deref().unwrap_or("https://api.anthropic.com").trim_end_matches('/');
        let is_id = |id: &str| id.chars().all(|letter| letter.is_ascii_alphanumeric() || matches!(letter, '_' | '-'));
        let url = match settings.routine.as_deref() {
            _ if root.ends_with("/fire") => root.to_owned(),
            Some(id) if is_id(id) => format!("{}/v1/claude_code/routines/{id}/fire", root.trim_end_matches("/v1")),
            Some(_) => return Err(with_remedy("`routine` is not an id", "give the id, which begins with trig_")),
            None => return Err(with_remedy("no routine is set", "set `routine` to its id, which begins with trig_")),
        };
        if !Url::parse(&url).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
            return Err(with_remedy("`routine-url` is not a web address", "give one that begins with https://"));
        }
        let missing =
            || with_remedy("the routine has no token", format!("set {TOKEN_VARIABLE} to the token of its API trigger"));
        Ok(Self { url, token: crate::ci::secret(TOKEN_VARIABLE).ok_or_else(missing)? })
    }

    /// Answers the address of the session. It is sent once: the API has no idempotency key.
    pub fn fire(&self, text: &str) -> Result<Option<String>, http::Error> {
        let request = Request::post(&self.url)
            .bearer(&self.token)
            .header("anthropic-version", "2023-06-01")
            .header("anthropic-beta", "experimental-cc-routine-2026-04-01");
        // The routine has started, whatever the body of a successful answer says.
        let answer: Value = request.json(json!({ "text": text })).attempts(1).send()?.json().unwrap_or_default();
        Ok(answer["claude_code_session_url"].as_str().map(str::to_owned))
    }
}
