//! Sends a conversation to the model, within the budget.

use std::time::Duration;

use anyhow::Result;
use backon::BlockingRetryable;
use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::SecretString;
use serde_json::{Value, json};

use super::anthropic::Anthropic;
use super::openai::OpenAi;
use super::protocol::{MAX_OUTPUT_TOKENS, Protocol, Reply, ToolResult, Usage};
use crate::agent::budget::Budget;
use crate::agent::prompt::INSTRUCTIONS;
use crate::config::{AgentSettings, Model, Provider};
use crate::forge::http::{self, ErrorKind};
use crate::model::Picture;

/// Generous allowances for what a provider adds to a request, and for a screenshot.
const TOOL_TOKENS: u64 = 2_000;
const PICTURE_TOKENS: u64 = 5_000;
/// Code and markup average about three bytes a token, and other scripts no fewer than two.
const BYTES_PER_TOKEN: u64 = 2;

pub struct Client {
    protocol: Box<dyn Protocol>,
    base: String,
    key: Option<SecretString>,
    timeout: Duration,
}

/// Why there is no reply.
#[derive(Debug, thiserror::Error)]
pub enum Silence {
    #[error("The next request could take the model's cost past `max-budget-usd`.")]
    OverBudget,
    #[error("The model gave no reply: {0}.")]
    Failed(http::Error),
    #[error("The server's answer is not a model's reply; check `model-url` and the provider in `model`.")]
    Unintelligible,
}

/// The messages so far. They are only ever added to, because editing them invalidates a model's signed reasoning.
pub struct Conversation<'a> {
    client: &'a Client,
    messages: Vec<Value>,
    /// The opening without its picture, until the server has accepted one.
    plain_opening: Option<Value>,
    /// At least as many as the next request has.
    input_tokens: u64,
}

impl Client {
    /// The error is a sentence for users.
    pub fn new(model: &Model, settings: &AgentSettings) -> Result<Self, String> {
        let protocol: Box<dyn Protocol> = match model.provider {
            Provider::Anthropic => {
                Box::new(Anthropic { model: model.id.clone(), version: settings.anthropic_version.clone() })
            }
            Provider::OpenAi => Box::new(OpenAi { model: model.id.clone() }),
        };
        let key = crate::ci::secret(protocol.key_variable());
        if key.is_none() && settings.model_url.is_none() {
            return Err(format!("`{}` is not set", protocol.key_variable()));
        }
        let base = settings.model_url.as_ref().map_or(protocol.default_base(), |url| url.as_str());
        Ok(Self { base: base.trim_end_matches('/').to_owned(), protocol, key, timeout: settings.model_timeout })
    }

    pub fn converse(&self, text: &str, picture: Option<&Picture>) -> Conversation<'_> {
        let encoded = picture.map(|picture| (picture.content_type.as_str(), BASE64_STANDARD.encode(&picture.bytes)));
        let opening =
            self.protocol.opening(text, encoded.as_ref().map(|(media_type, data)| (*media_type, data.as_str())));
        Conversation {
            client: self,
            messages: vec![opening],
            plain_opening: picture.map(|_| self.protocol.opening(text, None)),
            input_tokens: tokens(text) + tokens(INSTRUCTIONS) + TOOL_TOKENS + picture.map_or(0, |_| PICTURE_TOKENS),
        }
    }
}

impl Conversation<'_> {
    pub fn ask(&mut self, budget: &Budget) -> Result<Reply, Silence> {
        let is_server_error = |silence: &Silence| {
            matches!(silence, Silence::Failed(http::Error { kind: ErrorKind::Uncertain, status: Some(_), .. }))
        };
        let mut reply = (|| self.send(budget)).retry(http::two_more_tries()).when(is_server_error).call();
        // Servers of models without sight answer a picture with 400, 422 or 500.
        if let Some(plain) = self.plain_opening.take()
            && matches!(&reply, Err(Silence::Failed(error)) if matches!(error.status, Some(400 | 404 | 413 | 415 | 422 | 500)))
        {
            self.messages[0] = plain;
            reply = self.send(budget);
        }
        reply
    }

    fn send(&self, budget: &Budget) -> Result<Reply, Silence> {
        let Client { protocol, base, key, timeout } = self.client;
        let most = Usage { cache_write: self.input_tokens, output: MAX_OUTPUT_TOKENS, ..Usage::default() };
        let reservation = budget.reserve(most).ok_or(Silence::OverBudget)?;
        let response = protocol.request(base, key.as_ref(), &self.messages).timeout(*timeout).attempts(3).send();
        let response = response.map_err(|error| {
            // The provider may have finished, and billed, a reply that never arrived.
            if error.kind == ErrorKind::Uncertain && error.status.is_none() {
                reservation.charge(most);
            }
            Silence::Failed(error)
        })?;
        let mut reply = response.json().ok().and_then(|body| protocol.reply(body)).ok_or(Silence::Unintelligible)?;
        let estimate =
            Usage { input: self.input_tokens, output: tokens(&reply.message.to_string()), ..Usage::default() };
        reservation.charge(*reply.usage.get_or_insert(estimate));
        Ok(reply)
    }

    /// Adds a reply and the results of its calls, or else `remark`.
    pub fn answer(&mut self, reply: Reply, results: &[ToolResult], remark: &str) {
        let answers = match results {
            [] => vec![json!({ "role": "user", "content": remark })],
            _ => self.client.protocol.results(results),
        };
        let used = reply.usage.map_or(self.input_tokens, |usage| usage.all_input().saturating_add(usage.output));
        self.input_tokens = used.saturating_add(answers.iter().map(|answer| tokens(&answer.to_string())).sum());
        // Servers reject an empty turn, and one whose calls have no results.
        if !results.is_empty() || (reply.calls.is_empty() && !reply.text.trim().is_empty()) {
            self.messages.push(reply.message);
        }
        self.messages.extend(answers);
    }
}

fn tokens(text: &str) -> u64 {
    text.len() as u64 / BYTES_PER_TOKEN
}
