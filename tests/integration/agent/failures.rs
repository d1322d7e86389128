//! A provider's failure costs one issue at most.

use std::time::Duration;

use serde_json::json;

use super::model::{Protocol, ScriptedModel, Turn, conclude};
use super::suite::{Suite, assert_holds, rewording};

#[test]
fn the_next_issue_is_still_revised() {
    let suite = Suite::new(2);
    let late = Turn::Late(Duration::from_secs(600), Box::new(conclude("gave_up")));
    for (protocol, turn, said) in [
        (Protocol::Anthropic, Turn::Status(429), "Not now"),
        (Protocol::Anthropic, Turn::Status(529), "Not now"),
        (Protocol::Anthropic, late, "no reply"),
        (Protocol::Anthropic, Turn::Stop("refusal", ""), "refused"),
        (Protocol::Anthropic, Turn::Stop("schema_enforcement_failed", ""), "no usable tool call"),
        (Protocol::OpenAi, Turn::Stop("", "content_filter"), "refused"),
        (Protocol::OpenAi, Turn::Calls(vec![("conclude", "{\"verdict\": ".into())]), "no usable tool call"),
        (Protocol::OpenAi, Turn::Body("<html>Welcome</html>"), "check `model-url`"),
    ] {
        let timeout = if matches!(turn, Turn::Late(..)) { "3s" } else { "10m" };
        let scripts = vec![("greeting", vec![turn]), ("farewell", vec![rewording("farewell"), conclude("fixed")])];
        let result = suite.fix(&ScriptedModel::with_scripts(protocol, scripts), &[("TESTMEND_MODEL_TIMEOUT", timeout)]);
        assert_eq!(result["fixes"].as_array().unwrap().len(), 1, "{result:#}");
        assert_holds(&result["issues"], said);
    }
}

#[test]
fn a_conversation_outlives_passing_trouble() {
    let suite = Suite::new(1);
    for protocol in [Protocol::Anthropic, Protocol::OpenAi] {
        let trouble =
            vec![Turn::Status(429), Turn::Status(529), Turn::Text("Let me think."), Turn::Stop("max_tokens", "length")];
        let model = ScriptedModel::new(protocol, [trouble, vec![rewording("greeting"), conclude("fixed")]].concat());
        assert_eq!(suite.fix(&model, &[])["issues"][0]["status"], json!("proposed"));
    }
}
