//! Anthropic's Messages API: <https://platform.claude.com/docs/en/api/messages>.
//!
//! Current models reject sampling parameters, forced tool use and a prefilled reply, so none is sent.

use itertools::Itertools;
use secrecy::SecretString;
use serde_json::{Value, json};

use super::protocol::{MAX_OUTPUT_TOKENS, Protocol, Reply, Stop, ToolCall, ToolResult, Usage, string};
use crate::agent::prompt::INSTRUCTIONS;
use crate::agent::tools::definitions;
use crate::forge::http::Request;

pub struct Anthropic {
    pub model: String,
    pub version: String,
}

impl Protocol for Anthropic {
    fn default_base(&self) -> &'static str {
        "https://api.anthropic.com"
    }

    fn key_variable(&self) -> &'static str {
        "ANTHROPIC_API_KEY"
    }

    fn opening(&self, text: &str, picture: Option<(&str, &str)>) -> Value {
        let image = picture.map(|(media_type, data)| {
            json!({ "type": "image", "source": { "type": "base64", "media_type": media_type, "data": data } })
        });
        // Every turn repeats the evidence, and reading it from the cache costs a fraction.
        let text = json!({ "type": "text", "text": text, "cache_control": { "type": "ephemeral" } });
        json!({ "role": "user", "content": image.into_iter().chain([text]).collect_vec() })
    }

    fn results(&self, results: &[ToolResult]) -> Vec<Value> {
        let block = |ToolResult { id, text, is_error }: &ToolResult| json!({ "type": "tool_result", "tool_use_id": id, "content": text, "is_error": is_error });
        vec![json!({ "role": "user", "content": results.iter().map(block).collect_vec() })]
    }

    fn request(&self, base: &str, key: Option<&SecretString>, messages: &[Value]) -> Request {
        let tools = definitions()
            .map(|it| json!({ "name": it.name, "description": it.description, "input_schema": it.schema }));
        let body = json!({
            "model": self.model, "max_tokens": MAX_OUTPUT_TOKENS, "system": INSTRUCTIONS, "tools": tools, "messages": messages,
        });
        let request = Request::post(format!("{}/v1/messages", base.trim_end_matches("/v1")));
        let request = request.header("anthropic-version", &self.version).json(body);
        key.into_iter().fold(request, |request, key| request.credential("x-api-key", key))
    }

    fn reply(&self, body: Value) -> Option<Reply> {
        let blocks = body["content"].as_array()?;
        let of_type = |wanted: &'static str| blocks.iter().filter(move |block| block["type"] == wanted);
        let call = |it: &Value| ToolCall {
            id: string(&it["id"]),
            name: string(&it["name"]),
            arguments: it["input"].to_string(),
        };
        let tokens = |name: &str| body["usage"][name].as_u64();
        Some(Reply {
            message: json!({ "role": "assistant", "content": blocks }),
            text: of_type("text").map(|block| string(&block["text"])).join("\n"),
            calls: of_type("tool_use").map(call).collect(),
            stop: match body["stop_reason"].as_str() {
                Some("refusal") => Stop::Refused,
                Some("max_tokens" | "schema_enforcement_failed") => Stop::CutOff,
                Some("model_context_window_exceeded") => Stop::ContextFull,
                _ => Stop::Finished,
            },
            usage: tokens("input_tokens").zip(tokens("output_tokens")).map(|(input, output)| Usage {
                input,
                output,
                cache_read: tokens("cache_read_input_tokens").unwrap_or(0),
                cache_write: tokens("cache_creation_input_tokens").unwrap_or(0),
            }),
        })
    }
}
