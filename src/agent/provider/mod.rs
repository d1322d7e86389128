//! Talks to a model, in Anthropic's protocol or in OpenAI's.

mod anthropic;
mod client;
mod openai;
mod protocol;

pub use client::{Client, Silence};
pub use protocol::{Reply, Stop, ToolCall, ToolResult, Usage};
