//! A model server that follows a script, and rejects what the real APIs reject.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

pub const KEY: &str = "sk-key-for-the-scripted-model";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Anthropic,
    OpenAi,
}

/// One reply. Each reports 1,000 input tokens, 500 more from the cache and 100 output tokens.
#[derive(Clone)]
pub enum Turn {
    /// Tools by name, with their arguments as text.
    Calls(Vec<(&'static str, String)>),
    Text(&'static str),
    /// Ends for this reason, in Anthropic's word and in OpenAI's, after a call that must not run.
    Stop(&'static str, &'static str),
    Status(u16),
    Body(&'static str),
    Late(Duration, Box<Turn>),
}

pub fn call(name: &'static str, arguments: Value) -> Turn {
    Turn::Calls(vec![(name, arguments.to_string())])
}

pub fn edit(path: &str, old: &str, new: &str) -> Turn {
    call("propose_edit", json!({ "path": path, "old_text": old, "new_text": new }))
}

pub fn cited_edit(path: &str, old: &str, new: &str, (file, line): (&str, &str)) -> Turn {
    call(
        "propose_edit",
        json!({ "path": path, "old_text": old, "new_text": new, "cited_file": file, "cited_line": line }),
    )
}

pub fn conclude(verdict: &str) -> Turn {
    call("conclude", json!({ "verdict": verdict, "explanation": "So the evidence says." }))
}

/// Turns for the conversation whose diagnosis or test title holds a text.
pub type Script = (&'static str, Vec<Turn>);

pub struct ScriptedModel {
    protocol: Protocol,
    server: MockServer,
    requests: Arc<Mutex<Vec<Value>>>,
    _runtime: tokio::runtime::Runtime,
}

impl ScriptedModel {
    pub fn new(protocol: Protocol, turns: Vec<Turn>) -> Self {
        Self::with_scripts(protocol, vec![("", turns)])
    }

    /// A script's last turn repeats.
    pub fn with_scripts(protocol: Protocol, scripts: Vec<Script>) -> Self {
        let (requests, scripts) = (Arc::new(Mutex::new(Vec::new())), Mutex::new(scripts));
        let log = requests.clone();
        let respond = move |request: &Request| {
            let body: Value = request.body_json().unwrap();
            log.lock().unwrap().push(body.clone());
            if let Err(fault) = check(protocol, request, &body) {
                return ResponseTemplate::new(400).set_body_json(json!({ "error": { "message": fault } }));
            }
            let (mut scripts, opening) = (scripts.lock().unwrap(), opening(&body));
            let heading = opening.split("name=\\\"error").next().unwrap();
            let (_, turns) = scripts.iter_mut().find(|(about, _)| heading.contains(about)).unwrap();
            response(protocol, if turns.len() > 1 { turns.remove(0) } else { turns[0].clone() })
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let server = runtime.block_on(async {
            let server = MockServer::builder().start().await;
            Mock::given(wiremock::matchers::method("POST")).respond_with(respond).mount(&server).await;
            server
        });
        Self { protocol, server, requests, _runtime: runtime }
    }

    /// The variables that point testmend at this server.
    pub fn env(&self) -> [(&'static str, String); 3] {
        let (model, key, path) = match self.protocol {
            Protocol::Anthropic => ("anthropic/claude-sonnet-5", "ANTHROPIC_API_KEY", ""),
            Protocol::OpenAi => ("openai/gpt-6-sol", "OPENAI_API_KEY", "/v1"),
        };
        [("TESTMEND_MODEL", model.into()), ("TESTMEND_MODEL_URL", self.server.uri() + path), (key, KEY.into())]
    }

    pub fn requests(&self) -> Vec<Value> {
        self.requests.lock().unwrap().clone()
    }

    /// The tools' results in the last request, in order.
    pub fn results(&self) -> Vec<String> {
        let last = self.requests().pop().unwrap();
        let parts =
            last["messages"].as_array().unwrap().iter().flat_map(|message| match message["content"].as_array() {
                Some(blocks) => blocks.clone(),
                None => vec![message.clone()],
            });
        let results = parts.filter(|part| part["role"] == "tool" || part["type"] == "tool_result");
        results.map(|result| result["content"].as_str().unwrap().to_owned()).collect()
    }
}

/// The first user message, as JSON text.
pub fn opening(request: &Value) -> String {
    request["messages"].as_array().unwrap().iter().find(|message| message["role"] == "user").unwrap().to_string()
}

fn check(protocol: Protocol, request: &Request, body: &Value) -> Result<(), &'static str> {
    let header = |name: &str| request.headers.get(name).map(|value| value.to_str().unwrap().to_owned());
    let require = |holds: bool, fault| if holds { Ok(()) } else { Err(fault) };
    let messages = body["messages"].as_array().ok_or("no messages")?;
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    require(
        ["temperature", "top_p", "top_k", "tool_choice", "thinking"].iter().all(|it| body.get(it).is_none()),
        "option",
    )?;
    require(messages.last().is_some_and(|last| last["role"] != "assistant"), "prefilled reply")?;
    let (calls, results): (Vec<Value>, Vec<Value>) = match protocol {
        Protocol::Anthropic => {
            require(request.url.path() == "/v1/messages" && header("x-api-key") == Some(KEY.into()), "path or key")?;
            require(header("anthropic-version").is_some() && body["max_tokens"].is_u64(), "version or max_tokens")?;
            require(body["system"].is_string() && body["tools"][0]["input_schema"].is_object(), "system or tools")?;
            let mut replies = messages.iter().filter(|message| message["role"] == "assistant");
            require(replies.all(|reply| reply["content"][0] == thinking()), "changed thinking block")?;
            let blocks = || messages.iter().flat_map(|message| list(&message["content"]));
            let ids = |kind: &str, field: &str| {
                blocks().filter(|it| it["type"] == kind).map(|it| it[field].clone()).collect()
            };
            (ids("tool_use", "id"), ids("tool_result", "tool_use_id"))
        }
        Protocol::OpenAi => {
            require(request.url.path() == "/v1/chat/completions", "path")?;
            require(header("authorization") == Some(format!("Bearer {KEY}")), "key")?;
            require(body["max_completion_tokens"].is_u64() && body.get("max_tokens").is_none(), "output cap")?;
            require(
                messages[0]["role"] == "system" && body["tools"][0]["function"]["parameters"].is_object(),
                "tools",
            )?;
            let calls = messages.iter().flat_map(|message| list(&message["tool_calls"])).map(|it| it["id"].clone());
            (calls.collect(), messages.iter().filter_map(|message| message.get("tool_call_id").cloned()).collect())
        }
    };
    require(calls == results, "a call without its result")
}

fn thinking() -> Value {
    json!({ "type": "thinking", "thinking": "Let me look.", "signature": "c2lnbmVk" })
}

fn response(protocol: Protocol, turn: Turn) -> ResponseTemplate {
    let fixed = vec![("conclude", json!({ "verdict": "application_bug", "explanation": "Unfinished." }).to_string())];
    let (text, calls, stop) = match turn {
        Turn::Calls(calls) => ("", calls, ("tool_use", "tool_calls")),
        Turn::Text(text) => (text, Vec::new(), ("end_turn", "stop")),
        Turn::Stop(anthropic, openai) => ("", fixed, (anthropic, openai)),
        Turn::Body(body) => return ResponseTemplate::new(200).set_body_string(body),
        Turn::Late(delay, turn) => return response(protocol, *turn).set_delay(delay),
        Turn::Status(status) => {
            let error = json!({ "type": "error", "error": { "type": "api_error", "message": "Not now" } });
            return ResponseTemplate::new(status).insert_header("retry-after", "0").set_body_json(error);
        }
    };
    let calls = calls.into_iter().map(|(name, arguments)| (format!("call_{}", fastrand::u32(..)), name, arguments));
    ResponseTemplate::new(200).set_body_json(match protocol {
        Protocol::Anthropic => {
            let uses = calls.map(|(id, name, arguments)| {
                json!({ "type": "tool_use", "id": id, "name": name, "input": serde_json::from_str::<Value>(&arguments).unwrap() })
            });
            let text = (!text.is_empty()).then(|| json!({ "type": "text", "text": text }));
            let content: Vec<Value> = [thinking()].into_iter().chain(text).chain(uses).collect();
            json!({
                "type": "message", "role": "assistant", "stop_reason": stop.0,
                "content": content,
                "usage": { "input_tokens": 1000, "cache_read_input_tokens": 500, "cache_creation_input_tokens": 0, "output_tokens": 100 },
            })
        }
        Protocol::OpenAi => {
            let calls = calls.map(|(id, name, it)| json!({ "id": id, "type": "function", "function": { "name": name, "arguments": it } }));
            let message = json!({ "role": "assistant", "content": text, "refusal": null, "tool_calls": calls.collect::<Vec<_>>() });
            json!({
                "choices": [{ "index": 0, "message": message, "finish_reason": stop.1 }],
                "usage": { "prompt_tokens": 1500, "completion_tokens": 100, "prompt_tokens_details": { "cached_tokens": 500 } },
            })
        }
    })
}
