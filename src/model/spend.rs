//! What a model cost.

/// What a model cost in this run.
#[derive(Clone, Debug, Default)]
pub struct Spend {
    pub model: String,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub usd: f64,
    /// Limits that stopped the model, a sentence each.
    pub reached_limits: Vec<String>,
}
