//! Files that follow from the settings and from `init`. `scripts/generate` rewrites them.

use itertools::Itertools;
use serde_json::{Map, Value, json};
use testmend::config::{GROUPS, Kind, Setting, definitions};
use testmend::render::outputs;

use super::{init_output, own_file, read_own};

/// The component's output files, which must have known paths to be artifacts.
const ARTIFACTS: [(&str, &str); 7] = [
    ("summary", "testmend/summary.md"),
    ("json", "testmend/result.json"),
    ("junit", "testmend/junit.xml"),
    ("html", "testmend/report.html"),
    ("patch", "testmend/fixes.patch"),
    ("code-quality", "testmend/code-quality.json"),
    ("dotenv", "testmend/result.env"),
];

#[test]
fn generated_files_are_current() {
    let component = with_regions(
        "gitlab-component/testmend.yml",
        &[
            ("inputs", each_setting(component_input)),
            (
                "variables",
                each_setting(|setting| format!("{}: $[[ inputs.{} ]]\n", input_variable(setting), setting.name())),
            ),
            ("gives", definitions().filter(|setting| !is_for_last_job(setting)).map(give).collect()),
            ("last-gives", definitions().filter(|setting| is_for_last_job(setting)).map(give).collect()),
        ],
    );
    let action_regions = [
        (
            "inputs",
            each_setting(|setting| {
                format!("{}:\n  description: {}\n", setting.name(), json!(help_with_default(setting)))
            }),
        ),
        ("outputs", outputs::DEFINITIONS.iter().map(action_output).collect()),
        (
            "variables",
            each_setting(|setting| format!("{}: ${{{{ inputs.{} }}}}\n", input_variable(setting), setting.name())),
        ),
    ];
    let output_rows = outputs::DEFINITIONS.iter().map(|(name, help)| format!("| `{name}` | {help} |\n")).join("");
    let github_regions = [example("github", "pr"), ("outputs", format!("| Output | |\n|---|---|\n{output_rows}"))];
    let files = [
        ("action.yml", with_regions("action.yml", &action_regions)),
        ("gitlab-component/testmend.yml", component.clone()),
        ("templates/testmend.yml", component),
        ("testmend.schema.json", format!("{:#}\n", schema())),
        (
            "docs/settings.md",
            with_regions("docs/settings.md", &[("settings", GROUPS.iter().map(reference).join("\n"))]),
        ),
        ("docs/github.md", with_regions("docs/github.md", &github_regions)),
        ("docs/gitlab.md", with_regions("docs/gitlab.md", &[example("gitlab", "mr")])),
        ("docs/bitbucket.md", with_regions("docs/bitbucket.md", &[example("bitbucket", "pr")])),
    ];
    let stale = files.iter().filter(|(path, text)| std::fs::read_to_string(own_file(path)).ok().as_ref() != Some(text));
    if std::env::var_os("REWRITE_GENERATED").is_some() {
        return stale.for_each(|(path, text)| std::fs::write(own_file(path), text).unwrap());
    }
    let stale = stale.map(|(path, _)| path).collect_vec();
    assert!(stale.is_empty(), "{stale:?} are stale; run scripts/generate");
}

/// The file with new text between each `generated: NAME` line and the next `end generated` line.
fn with_regions(path: &str, regions: &[(&str, String)]) -> String {
    let old = read_own(path);
    let (mut new, mut lines) = (String::new(), old.lines());
    while let Some(line) = lines.next() {
        new.extend([line, "\n"]);
        let Some((before, name)) = line.split_once(" generated: ") else { continue };
        let (_, text) = regions.iter().find(|(known, _)| *known == name.trim_end_matches(" -->")).unwrap();
        let indent = &before[..before.len() - before.trim_start().len()];
        new.extend(text.lines().map(|line| format!("{indent}{line}\n")));
        new.extend([lines.find(|line| line.contains("end generated")).unwrap(), "\n"]);
    }
    new
}

fn each_setting(text: impl Fn(&Setting) -> String) -> String {
    definitions().map(text).collect()
}

fn input_variable(setting: &Setting) -> String {
    setting.variable().replace("TESTMEND_", "TESTMEND_INPUT_")
}

fn help_with_default(setting: &Setting) -> String {
    match setting.default {
        "" => setting.help().to_owned(),
        default => format!("{} Default: `{default}`.", setting.help()),
    }
}

fn action_output((name, help): &(&str, &str)) -> String {
    format!("{name}:\n  description: {}\n  value: ${{{{ steps.testmend.outputs.{name} }}}}\n", json!(help))
}

fn artifact_path(setting: &Setting) -> Option<&'static str> {
    ARTIFACTS.iter().find(|(name, _)| *name == setting.name()).map(|(_, path)| *path)
}

fn is_for_last_job(setting: &Setting) -> bool {
    artifact_path(setting).is_some() || ["reports", "shards"].contains(&&*setting.name())
}

/// The type and default of an input that cannot be empty text.
fn typed(setting: &Setting) -> Option<(&'static str, &'static str)> {
    match setting.kind {
        Kind::Switch => Some(("boolean", if setting.default.is_empty() { "false" } else { setting.default })),
        Kind::Integer | Kind::Number => {
            Some(("number", if setting.default.is_empty() { "0" } else { setting.default }))
        }
        _ => None,
    }
}

fn component_input(setting: &Setting) -> String {
    let shape = match (typed(setting), setting.kind) {
        (Some((kind, default)), _) => format!("type: {kind}\n  default: {default}"),
        (None, Kind::Choice(words)) => {
            format!("options: [\"\", {}]\n  default: \"\"", words.iter().map(|word| json!(word)).join(", "))
        }
        (None, _) => format!("default: {}", json!(artifact_path(setting).unwrap_or_default())),
    };
    format!("{}:\n  description: {}\n  {shape}\n", setting.name(), json!(help_with_default(setting)))
}

fn give(setting: &Setting) -> String {
    let folder = if artifact_path(setting).is_some() { "$CI_PROJECT_DIR/" } else { "" };
    let default = typed(setting).map(|(_, default)| format!(" {default}")).unwrap_or_default();
    format!(
        "give {} \"{folder}${{{}:-}}\"{default}\n",
        &setting.variable()["TESTMEND_".len()..],
        input_variable(setting)
    )
}

fn reference((heading, settings): &(&str, &[Setting])) -> String {
    let row = |setting: &Setting| {
        let value = match setting.kind {
            Kind::Choice(words) => words.iter().map(|word| format!("`{word}`")).join(", "),
            Kind::Duration => "time".into(),
            kind => format!("{kind:?}").to_lowercase(),
        };
        let default = if setting.default.is_empty() { String::new() } else { format!("`{}`", setting.default) };
        format!("| `{}` | {value} | {default} | {} |\n", setting.name(), setting.help().replace('|', "\\|"))
    };
    format!("## {heading}\n\n| Setting | Value | Default | |\n|---|---|---|---|\n{}", settings.iter().map(row).join(""))
}

fn schema() -> Value {
    let property = |setting: &Setting| {
        let mut property = match setting.kind {
            Kind::Switch => json!({ "type": "boolean" }),
            Kind::Integer => json!({ "type": "integer", "minimum": 0 }),
            Kind::Number => json!({ "type": "number", "minimum": 0 }),
            Kind::Text | Kind::Path => json!({ "type": "string" }),
            Kind::Duration => json!({ "anyOf": [{ "type": "string" }, { "const": 0 }] }),
            Kind::List => json!({ "type": ["array", "string"], "items": { "type": "string" } }),
            Kind::Choice(words) => json!({ "enum": words }),
        };
        property["description"] = setting.help().into();
        if !setting.default.is_empty() {
            property["default"] =
                typed(setting).map_or(json!(setting.default), |(_, default)| default.parse().unwrap());
        }
        (setting.name(), property)
    };
    let settings: Map<_, _> = definitions().map(property).collect();
    let mut references: Map<_, _> =
        settings.keys().map(|name| (name.clone(), json!({ "$ref": format!("#/definitions/{name}") }))).collect();
    let profile = json!({ "type": ["object", "null"], "properties": references, "additionalProperties": false });
    let profiles = json!({ "description": "Named sets of settings; `profile` chooses one.", "type": "object", "additionalProperties": profile });
    references.insert("profiles".into(), profiles);
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "testmend.yaml",
        "type": ["object", "null"],
        "properties": references,
        "additionalProperties": false,
        "definitions": settings,
    })
}

fn example(forge: &str, publish: &str) -> (&'static str, String) {
    let path = match forge {
        "github" => ".github/workflows/testmend.yml",
        "gitlab" => ".gitlab-ci.yml",
        _ => "bitbucket-pipelines.yml",
    };
    (
        "example",
        format!("```yaml\n# {path}\n{}```\n", init_output(&["--forge", forge, "--shards", "2", "--publish", publish])),
    )
}
