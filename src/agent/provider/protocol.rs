//! What the two protocols have in common.

use secrecy::SecretString;
use serde_json::Value;

use crate::forge::http::Request;

/// Room for a model's reasoning and one edit. It also bounds what one reply can cost.
pub const MAX_OUTPUT_TOKENS: u64 = 16_000;

pub trait Protocol: Sync {
    fn default_base(&self) -> &'static str;
    fn key_variable(&self) -> &'static str;
    /// The first message, with a picture as its media type and Base64 data.
    fn opening(&self, text: &str, picture: Option<(&str, &str)>) -> Value;
    fn results(&self, results: &[ToolResult]) -> Vec<Value>;
    fn request(&self, base: &str, key: Option<&SecretString>, messages: &[Value]) -> Request;
    /// `None` where the body is no reply of this protocol.
    fn reply(&self, body: Value) -> Option<Reply>;
}

pub struct Reply {
    /// The assistant's turn, to be sent back as it came.
    pub message: Value,
    pub text: String,
    pub calls: Vec<ToolCall>,
    pub stop: Stop,
    /// Some compatible servers report none.
    pub usage: Option<Usage>,
}

pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// JSON, unless the model got it wrong.
    pub arguments: String,
}

pub struct ToolResult {
    pub id: String,
    pub text: String,
    pub is_error: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Finished,
    /// The reply is incomplete, so its calls must not run.
    CutOff,
    Refused,
    ContextFull,
}

/// Tokens by the rate at which they are billed. No token is counted twice.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
}

impl Usage {
    pub fn all_input(&self) -> u64 {
        self.input.saturating_add(self.cache_read).saturating_add(self.cache_write)
    }
}

pub fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
