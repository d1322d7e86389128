//! Chat Completions, as OpenAI and compatible servers speak it: <https://platform.openai.com/docs/api-reference/chat>.

use itertools::Itertools;
use secrecy::SecretString;
use serde_json::{Value, json};

use super::protocol::{MAX_OUTPUT_TOKENS, Protocol, Reply, Stop, ToolCall, ToolResult, Usage, string};
use crate::agent::prompt::INSTRUCTIONS;
use crate::agent::tools::definitions;
use crate::forge::http::Request;

pub struct OpenAi {
    pub model: String,
}

impl Protocol for OpenAi {
    fn default_base(&self) -> &'static str {
        "https://api.openai.com/v1"
    }

    fn key_variable(&self) -> &'static str {
        "OPENAI_API_KEY"
    }

    fn opening(&self, text: &str, picture: Option<(&str, &str)>) -> Value {
        let content = picture.map_or(json!(text), |(media_type, data)| {
            let url = format!("data:{media_type};base64,{data}");
            json!([{ "type": "text", "text": text }, { "type": "image_url", "image_url": { "url": url } }])
        });
        json!({ "role": "user", "content": content })
    }

    fn results(&self, results: &[ToolResult]) -> Vec<Value> {
        results.iter().map(|it| json!({ "role": "tool", "tool_call_id": it.id, "content": it.text })).collect()
    }

    fn request(&self, base: &str, key: Option<&SecretString>, messages: &[Value]) -> Request {
        let tools = definitions().map(|it| {
            json!({ "type": "function", "function": { "name": it.name, "description": it.description, "parameters": it.schema } })
        });
        let system = json!({ "role": "system", "content": INSTRUCTIONS });
        let messages = [&system].into_iter().chain(messages).collect_vec();
        let body = json!({ "model": self.model, "max_completion_tokens": MAX_OUTPUT_TOKENS, "tools": tools, "messages": messages });
        key.into_iter().fold(Request::post(format!("{base}/chat/completions")).json(body), Request::bearer)
    }

    fn reply(&self, body: Value) -> Option<Reply> {
        let (choice, usage) = (&body["choices"][0], &body["usage"]);
        let message = Some(&choice["message"]).filter(|message| message.is_object())?;
        let call = |it: &Value| {
            let (function, arguments) = (&it["function"], &it["function"]["arguments"]);
            let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
            ToolCall { id: string(&it["id"]), name: string(&function["name"]), arguments }
        };
        let cached = usage["prompt_tokens_details"]["cached_tokens"].as_u64().unwrap_or(0);
        Some(Reply {
            message: message.clone(),
            text: string(&message["content"]) + &string(&message["refusal"]),
            calls: message["tool_calls"].as_array().into_iter().flatten().map(call).collect(),
            stop: match choice["finish_reason"].as_str() {
                _ if !string(&message["refusal"]).is_empty() => Stop::Refused,
                Some("content_filter") => Stop::Refused,
                Some("length") => Stop::CutOff,
                _ => Stop::Finished,
            },
            usage: usage["prompt_tokens"].as_u64().zip(usage["completion_tokens"].as_u64()).map(|(prompt, output)| {
                Usage { input: prompt.saturating_sub(cached), cache_read: cached.min(prompt), cache_write: 0, output }
            }),
        })
    }
}
