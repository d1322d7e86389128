//! Settings for the fix agent.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use url::Url;

use super::definition::{Kind, Value};

settings! {
    /// The fix agent.
    AgentSettings {
        /// The model for what locator healing cannot fix: `anthropic/ID` or `openai/ID`. Without it, none is contacted.
        model: Option<Model> = "",
        /// The base address of the model's API, such as `http://localhost:8080/v1`. By default, the provider's own.
        model_url: Option<Url> = "",
        /// `IN,OUT`: dollars per million tokens, for a model that is not in the built-in table.
        model_price: Option<TokenPrices> = "",
        /// The time limit for each of the model's replies.
        model_timeout: Duration = "10m",
        /// Show the model a screenshot of the failure, unless the page's text holds a secret.
        model_screenshots: bool = "true",
        /// The version of Anthropic's API to ask for.
        anthropic_version: String = "2026-10-21",
        /// Your conventions for tests, in plain words, for the model to follow.
        rules: Option<String> = "",
        /// The most that the model may cost in one run, in dollars.
        max_budget_usd: f64 = "50",
        /// The most replies that the model gives on one issue.
        max_turns_per_issue: u32 = "50",
        /// How many issues the model works on at a time.
        max_parallel_workers: u32 = "2",
        /// Stop asking the model after this many issues in a row stay unfixed. 0 never stops.
        skip_after_consecutive_unfixed: u32 = "3",
        /// The folder for the model's transcripts.
        transcripts: PathBuf = "testmend-transcripts",
    }
}

/// A model, and the protocol that its server speaks.
#[derive(Clone, Debug)]
pub struct Model {
    pub provider: Provider,
    pub id: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    Anthropic,
    OpenAi,
}

impl std::fmt::Display for Model {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}/{}", if self.provider == Provider::Anthropic { "anthropic" } else { "openai" }, self.id)
    }
}

impl Value for Model {
    const KIND: Kind = Kind::Text;
    fn parse(text: &str) -> Result<Self> {
        let (provider, id) = match text.split_once('/').filter(|(_, id)| !id.is_empty()) {
            Some(("anthropic", id)) => (Provider::Anthropic, id),
            Some(("openai", id)) => (Provider::OpenAi, id),
            _ => bail!("expected anthropic/ID, or openai/ID for any OpenAI-compatible server"),
        };
        Ok(Self { provider, id: id.to_owned() })
    }
}

/// Dollars per million tokens.
#[derive(Clone, Copy, Debug)]
pub struct TokenPrices {
    pub input: f64,
    pub output: f64,
}

impl Value for TokenPrices {
    const KIND: Kind = Kind::Text;
    fn parse(text: &str) -> Result<Self> {
        let price = |text: &str| <f64 as Value>::parse(text.trim()).ok();
        let prices = text.split_once(',').and_then(|(input, output)| price(input).zip(price(output)));
        let (input, output) =
            prices.context("expected two prices such as 3,15, or 0,0 for a model that costs nothing")?;
        Ok(Self { input, output })
    }
}

impl Value for Url {
    const KIND: Kind = Kind::Text;
    fn parse(text: &str) -> Result<Self> {
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        url.context("expected an address that starts with https:// or http://")
    }
}
