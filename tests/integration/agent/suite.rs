//! A small suite for Node's own test runner, which is quick enough to run in every scenario.

use serde_json::Value;

use super::model::{ScriptedModel, Turn, cited_edit};
use crate::support::binary::{Finish, isolated};
use crate::support::project::Project;

/// Each is a function that the second commit rewords, with a test that expects the old words.
pub const NAMES: [&str; 3] = ["greeting", "farewell", "apology"];
pub const COMMAND: &str = "node --test --test-reporter=junit --test-reporter-destination=\"$TESTMEND_REPORT\" tests/";

pub struct Suite(pub Project);

fn definition(name: &str, age: &str) -> String {
    format!("exports.{name} = () => '{age} {name}';\n")
}

impl Suite {
    /// With the first `broken` functions reworded, and the run's report at `../junit.xml`.
    pub fn new(broken: usize) -> Self {
        let project = Project::new();
        for name in &NAMES[..broken] {
            let test = format!(
                "const assert = require('node:assert');\r\nconst {{ test }} = require('node:test');\r\n\
                 const {{ {name} }} = require('../src/{name}');\r\n\r\n\
                 test('has its {name}', () => {{\r\n  assert.equal({name}(), 'old {name}');\r\n}});\r\n"
            );
            project
                .write(&format!("tests/{name}.test.js"), test)
                .write(&format!("src/{name}.js"), definition(name, "old"));
        }
        project
            .write(".env", "DATABASE=only-in-the-env-file\n")
            .write("docs/notes.md", "token: ghp_0123456789abcdefghijABCDEFGHIJ012345\n");
        std::os::unix::fs::symlink(".env", project.path("settings.txt")).unwrap();
        project.commit("Start");
        for name in &NAMES[..broken] {
            project.write(&format!("src/{name}.js"), definition(name, "new"));
        }
        project.commit("Reword");
        isolated("sh", &project.root)
            .args(["-c", COMMAND])
            .env("TESTMEND_REPORT", "../junit.xml")
            .finish()
            .expect_code(1);
        Self(project)
    }

    /// Runs `fix` and answers its JSON result. A revision never stays in the working tree.
    pub fn fix(&self, model: &ScriptedModel, settings: &[(&str, &str)]) -> Value {
        let mut command =
            self.0.testmend(&["fix", "../junit.xml", "--json", "../result.json", "--summary", "../summary.md"]);
        command.env("TESTMEND_VERIFY_COMMAND", COMMAND).envs(model.env()).envs(settings.iter().copied());
        command.finish().expect_code(1);
        assert_eq!(self.0.git(&["status", "--porcelain"]), "");
        self.0.json("../result.json")
    }
}

/// The right edit for one of the [`NAMES`].
pub fn rewording(name: &str) -> Turn {
    let (test, source) = (format!("tests/{name}.test.js"), format!("src/{name}.js"));
    cited_edit(
        &test,
        &format!("'old {name}');\n}}"),
        &format!("'new {name}');\n}}"),
        (&source, &definition(name, "new")),
    )
}

#[track_caller]
pub fn assert_holds(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}
