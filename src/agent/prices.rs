//! What models cost. No response says so itself.

use super::provider::Usage;
use crate::config::{Model, TokenPrices};

/// Dollars per million tokens.
#[derive(Clone, Copy, Debug)]
pub struct Price {
    input: f64,
    output: f64,
    cache_read: f64,
}

/// Writing to the cache costs a quarter more than plain input.
const CACHE_WRITE_FACTOR: f64 = 1.25;

/// List prices for input, output and cache reads. A model whose price rises within a conversation's reach, as
/// Haiku 5.5's does at 100,000 tokens, stands at the higher one.
const TABLE: [(&str, f64, f64, f64); 16] = [
    ("anthropic/claude-fable-5-1", 10.0, 50.0, 0.25),
    ("anthropic/claude-fable-5-2", 8.0, 40.0, 0.2),
    ("anthropic/claude-haiku-4-5", 1.0, 5.0, 0.1),
    ("anthropic/claude-haiku-5-5", 0.5, 2.5, 0.05),
    ("anthropic/claude-opus-5", 5.0, 25.0, 0.5),
    ("anthropic/claude-opus-5-5", 4.0, 20.0, 0.2),
    ("anthropic/claude-sonnet-4-6", 3.0, 15.0, 0.3),
    ("anthropic/claude-sonnet-5", 2.0, 10.0, 0.2),
    ("anthropic/claude-sonnet-5-5", 2.0, 10.0, 0.2),
    ("openai/gpt-5.4", 2.5, 15.0, 0.25),
    ("openai/gpt-5.4-mini", 0.75, 4.5, 0.075),
    ("openai/gpt-5.5", 5.0, 30.0, 0.5),
    ("openai/gpt-6-astra", 10.0, 50.0, 1.0),
    ("openai/gpt-6-luna", 0.1, 0.5, 0.01),
    ("openai/gpt-6-sol", 2.0, 10.0, 0.2),
    ("openai/gpt-6.1-sol", 2.0, 10.0, 0.1),
];

impl Price {
    /// `given` is the `model-price` setting, which knows of no discount for the cache.
    pub fn of(model: &Model, given: Option<TokenPrices>) -> Option<Self> {
        let name = model.to_string();
        // A dated snapshot costs what its model does.
        let is_date =
            |rest: &str| rest.starts_with("-20") && rest.bytes().all(|byte| byte == b'-' || byte.is_ascii_digit());
        let listed = TABLE
            .iter()
            .find(|(known, ..)| name.strip_prefix(known).is_some_and(|rest| rest.is_empty() || is_date(rest)));
        let given = given.map(|TokenPrices { input, output }| Self { input, output, cache_read: input });
        given.or(listed.map(|&(_, input, output, cache_read)| Self { input, output, cache_read }))
    }

    pub fn dollars(&self, usage: Usage) -> f64 {
        let input = (usage.input as f64 + usage.cache_write as f64 * CACHE_WRITE_FACTOR) * self.input;
        (input + usage.cache_read as f64 * self.cache_read + usage.output as f64 * self.output) / 1e6
    }
}
