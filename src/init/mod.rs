//! Writes the CI configuration for a repository: heal in each shard, publish once.

mod packages;
mod repository;

use anyhow::{Result, ensure};
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, UndefinedBehavior, Value};
use serde::Serialize;

use crate::config::ForgeKind;
use crate::diagnostic::with_remedy;
use crate::model::Workspace;
use repository::Repository;

/// Stands for the repository that hosts testmend. No GitHub account can have this name.
pub const PLACEHOLDER: &str = "YOUR_ORG/testmend";

/// Where this build came from. The release workflow sets the variable.
pub const HOME: &str = match option_env!("TESTMEND_HOME_REPOSITORY") {
    Some(repository) => repository,
    None => PLACEHOLDER,
};

/// What the user chose.
pub struct Choices {
    pub forge: Option<ForgeKind>,
    pub shards: u32,
    pub publish: String,
    /// `OWNER/NAME` on GitHub, with an optional `@REF`.
    pub source: String,
}

/// A file to write, and what is left for a person to do.
pub struct Plan {
    /// Relative to the workspace root.
    pub path: &'static str,
    pub content: String,
    pub next_steps: Vec<String>,
}

#[derive(Serialize)]
struct Facts<'a> {
    #[serde(flatten)]
    repository: &'a Repository,
    shards: Vec<u32>,
    publish: &'a str,
    source: &'a str,
    reference: &'a str,
    image: String,
}

pub fn plan(workspace: &Workspace, choices: &Choices) -> Result<Plan> {
    let repository = Repository::read(workspace)?;
    let unknown =
        || with_remedy("cannot tell which CI this repository uses", "give --forge github, gitlab or bitbucket");
    let forge = choices.forge.or(repository.forge).ok_or_else(unknown)?;
    let own_release = concat!("v", env!("CARGO_PKG_VERSION"));
    let (source, reference) = choices.source.split_once('@').unwrap_or((&choices.source, own_release));
    let is_plain = |text: &str| {
        !text.is_empty() && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./".contains(letter))
    };
    ensure!(
        source.contains('/') && is_plain(source) && is_plain(reference),
        with_remedy(format!("--source cannot be `{}`", choices.source), "give OWNER/NAME or OWNER/NAME@REF")
    );

    let has = |file: &str| workspace.root.join(file).exists();
    let (path, template, next_steps) = match forge {
        ForgeKind::GitHub => {
            (".github/workflows/testmend.yml", include_str!("templates/github.yml.jinja"), GITHUB_STEPS)
        }
        ForgeKind::GitLab => (".gitlab-ci.yml", include_str!("templates/gitlab.yml.jinja"), GITLAB_STEPS),
        ForgeKind::Bitbucket => {
            ("bitbucket-pipelines.yml", include_str!("templates/bitbucket.yml.jinja"), BITBUCKET_STEPS)
        }
    };
    let image = if source == PLACEHOLDER { source.to_owned() } else { source.to_lowercase() };
    let facts = Facts {
        repository: &repository,
        shards: (1..=choices.shards).collect(),
        publish: &choices.publish,
        source,
        reference,
        image: format!("ghcr.io/{image}:{}", reference.replace('/', "-")),
    };
    let next_steps = next_steps.iter().map(ToString::to_string).collect();
    let mut plan = Plan { path, content: render(template, &facts)?, next_steps };
    let is_written = fs_err::read_to_string(workspace.root.join(path)).is_ok_and(|text| text == plan.content);
    if forge == ForgeKind::GitLab && has(path) && !is_written {
        plan.path = ".gitlab/testmend.yml";
        plan.next_steps.insert(0, format!("Add `- local: {}` to the `include:` list of {path}.", plan.path));
    }
    if source == PLACEHOLDER {
        plan.next_steps.insert(0, format!("Replace {PLACEHOLDER} with the repository that hosts testmend for you."));
    }
    if choices.publish == "none" {
        plan.next_steps.push("Set `publish` to `pr` when you want the fixes as requests.".into());
    }
    Ok(plan)
}

const GITHUB_STEPS: &[&str] = &[
    "Remove any other workflow that runs the same tests.",
    "For heal requests, turn on \"Allow GitHub Actions to create and approve pull requests\" in Settings > Actions.",
];
const GITLAB_STEPS: &[&str] = &[
    "Add TESTMEND_TOKEN (an access token with the `api` scope) as a masked variable for the environment `testmend`.",
    "Add a nightly pipeline schedule for the default branch; it records the baselines.",
];
const BITBUCKET_STEPS: &[&str] = &[
    "Add TESTMEND_TOKEN (an access token that may write to the repository and its pull requests) as a secured variable.",
    "Schedule the custom pipeline `nightly` for the default branch; it records the baselines.",
];

fn render(template: &str, facts: &Facts) -> Result<String> {
    let mut templates = Environment::new();
    templates.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.add_function("expression", |text: &str| format!("${{{{ {text} }}}}"));
    templates.add_filter("shell", |word: &str| shlex::try_quote(word).map(String::from).unwrap_or_default());
    templates.add_filter("yaml", yaml);
    Ok(templates.render_str(template, Value::from(minijinja::value::Serde(facts)))? + "\n")
}

/// A scalar that YAML reads as this text.
fn yaml(text: &str) -> String {
    let as_written = serde_saphyr::from_str::<serde_json::Value>(text).is_ok_and(|value| value == text);
    if as_written && !text.contains([',', '[', ']', '{', '}']) {
        text.to_owned()
    } else {
        serde_json::Value::from(text).to_string()
    }
}
