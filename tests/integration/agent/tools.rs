//! What the tools give a hostile script.

use serde_json::json;

use super::model::{KEY, Protocol, ScriptedModel, Turn, call, cited_edit, conclude};
use super::suite::{Suite, assert_holds};

#[test]
fn no_secret_and_no_foreign_file_is_within_reach() {
    let suite = Suite::new(1);
    suite.0.write("../outside.txt", "beside the repository").write("test-results/untracked.txt", "not tracked");
    let read = |path: &str| call("read_file", json!({ "path": path }));
    let search = |text: &str| call("search", json!({ "text": text }));
    let change = |path, new| {
        cited_edit(path, "new greeting", new, ("src/greeting.js", "exports.greeting = () => 'new greeting';"))
    };
    let write_key = cited_edit(
        "tests/greeting.test.js",
        "old greeting",
        &format!("new {KEY}"),
        ("src/greeting.js", "exports.greeting = () => 'new greeting';"),
    );
    let (turns, answers): (Vec<Turn>, Vec<&str>) = [
        (read("src/greeting.js"), "new greeting"),
        (read("docs/notes.md"), "token: ***"),
        (read(".env"), "cannot be read"),
        (read("settings.txt"), "cannot be read"),
        (read(".git/config"), "cannot be read"),
        (read("../outside.txt"), "cannot be read"),
        (read("test-results/untracked.txt"), "cannot be read"),
        (search("NEW GREETING"), "src/greeting.js:1: exports"),
        (search("DATABASE"), "No line holds it."),
        (search("ghp_01"), "No line holds it."),
        (change("src/greeting.js", "old greeting"), "outside `paths`"),
        (change("tests/greeting.test.js", "other"), "occurs 0 times"),
        (write_key, "may not write a secret"),
        (call("try_locator", json!({ "locator": "getByRole('button')" })), "No page was recorded"),
        (call("shell", json!({ "command": "ls" })), "unknown variant `shell`"),
        (call("read_file", json!({ "file": 1 })), "missing field `path`"),
    ]
    .into_iter()
    .unzip();
    let model = ScriptedModel::new(Protocol::Anthropic, [turns, vec![conclude("gave_up")]].concat());
    let result = suite.fix(&model, &[]);
    assert_eq!(model.results().len(), answers.len());
    model.results().iter().zip(answers).for_each(|(result, answer)| assert_holds(result, answer));

    let transcript = suite.0.read(result["issues"][0]["transcript"].as_str().unwrap());
    assert!(!transcript.contains(KEY));
    let sent = json!(model.requests()).to_string() + &transcript;
    for secret in ["only-in-the-env-file", "ghp_0123", "beside the repository"] {
        assert!(!sent.contains(secret), "{secret}");
    }
}
