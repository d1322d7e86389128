//! The tools that the model is offered. There is no shell.

use serde::Deserialize;
use serde_json::{Value, json};

use super::provider::ToolCall;

#[derive(Deserialize)]
#[serde(tag = "name", content = "arguments", rename_all = "snake_case")]
pub enum Tool {
    ReadFile { path: String, start_line: Option<usize> },
    Search { text: String, folder: Option<String> },
    TryLocator { locator: String },
    ProposeEdit(Proposal),
    RunTests {},
    Conclude { verdict: Verdict, explanation: String },
}

#[derive(Deserialize)]
pub struct Proposal {
    pub path: String,
    pub old_text: String,
    pub new_text: String,
    pub cited_file: Option<String>,
    pub cited_line: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Fixed,
    ApplicationBug,
    NotInCode,
    GaveUp,
}

impl Tool {
    /// The error tells the model what to put right.
    pub fn read(call: &ToolCall) -> Result<Self, String> {
        let arguments = serde_json::from_str::<Value>(&call.arguments);
        let tool = arguments.and_then(|it| serde_json::from_value(json!({ "name": call.name, "arguments": it })));
        tool.map_err(|error| format!("The call is malformed: {error}."))
    }
}

pub struct Definition {
    pub name: &'static str,
    pub description: &'static str,
    pub schema: Value,
}

pub fn definitions() -> [Definition; 6] {
    let text = |description: &str| json!({ "type": "string", "description": description });
    let tool = |name, description, properties: Value, required: &[&str]| Definition {
        name,
        description,
        schema: json!({ "type": "object", "properties": properties, "required": required }),
    };
    let path = text("Relative to the repository's root.");
    [
        tool(
            "read_file",
            "Reads a tracked file, with your edits in it.",
            json!({ "path": path, "start_line": { "type": "integer", "description": "Counts from 1." } }),
            &["path"],
        ),
        tool(
            "search",
            "Finds the lines of tracked files that hold a text, in any case.",
            json!({ "text": text("Plain text, not a pattern."), "folder": text("Search only below this folder.") }),
            &["text"],
        ),
        tool(
            "try_locator",
            "Lists what a Playwright locator finds on the page as it was at the latest failure.",
            json!({ "locator": text("With literal arguments, such as getByRole('button', { name: 'Pay' }).") }),
            &["locator"],
        ),
        tool(
            "propose_edit",
            "Replaces a text in a test file. Edits add up; to undo one, replace the text back.",
            json!({
                "path": path,
                "old_text": text("Must occur exactly once in the file."),
                "new_text": text("What takes its place."),
                "cited_file": text("Only for an issue diagnosed as a bug: a file in the application's diff."),
                "cited_line": text("The whole added or removed line of that file which made the change on purpose."),
            }),
            &["path", "old_text", "new_text"],
        ),
        tool("run_tests", "Runs the failing tests, and all others that your edits reach.", json!({}), &[]),
        tool(
            "conclude",
            "Ends your work. `fixed` proposes your edits if the tests pass; any other verdict discards them.",
            json!({
                "verdict": { "type": "string", "enum": ["fixed", "application_bug", "not_in_code", "gave_up"] },
                "explanation": text("The cause and your evidence, in two or three sentences for a reviewer."),
            }),
            &["verdict", "explanation"],
        ),
    ]
}
