//! Writes the CI configuration for a repository: heal in each shard, publish once.

mod packages;
mod repository;

use anyhow::{Result, ensure};
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, UndefinedBehavior, Value};
use serde::Serialize;

use crate::config::{ForgeKind, PublishMode, Value as _};
use crate::diagnostic::with_remedy;
use crate::model::Workspace;
use repository::Repository;

/// Stands for the repository that hosts testmend. No GitHub account can have this name.
const PLACEHOLDER: &str = "YOUR_ORG/testmend";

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

    let (usual_path, template) = match forge {
        ForgeKind::GitHub => (".github/workflows/testmend.yml", include_str!("templates/github.yml.jinja")),
        ForgeKind::GitLab => (".gitlab-ci.yml", include_str!("templates/gitlab.yml.jinja")),
        ForgeKind::Bitbucket => ("bitbucket-pipelines.yml", include_str!("templates/bitbucket.yml.jinja")),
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
    let content = render(template, &facts)?;
    let is_taken = fs_err::read(workspace.root.join(usual_path)).is_ok_and(|old| old != content.as_bytes());
    let path = if forge == ForgeKind::GitLab && is_taken { ".gitlab/testmend.yml" } else { usual_path };

    let mut next_steps = Vec::new();
    if source == PLACEHOLDER {
        next_steps.push(format!("Replace {PLACEHOLDER} with the repository that hosts testmend for you."));
    }
    if path != usual_path {
        next_steps.push(format!("Add `- local: {path}` to the `include:` list of {usual_path}."));
    }
    let publish = PublishMode::parse(&choices.publish)?;
    next_steps.extend(forge_steps(forge, publish).into_iter().map(str::to_owned));
    if publish == PublishMode::None {
        next_steps.push(format!("Set `publish` to `pr` in {path} when you want the fixes as requests."));
    }
    Ok(Plan { path, content, next_steps })
}

fn forge_steps(forge: ForgeKind, publish: PublishMode) -> Vec<&'static str> {
    let mut steps = match forge {
        ForgeKind::GitHub => vec![
            "Remove any other workflow that runs the same tests.",
            "Run the workflow once by hand on the default branch, from the Actions tab; it records the first baselines.",
        ],
        ForgeKind::GitLab => vec![
            "Add TESTMEND_TOKEN (an access token with the `api` scope) as a masked variable for the environment `testmend`.",
            "Add a nightly pipeline schedule for the default branch, and run it once now; it records the baselines.",
        ],
        ForgeKind::Bitbucket => vec![
            "Add TESTMEND_TOKEN (an access token that may write to the repository and its pull requests) as a secured variable.",
            "Schedule the custom pipeline `nightly` for the default branch, and run it once now; it records the baselines.",
        ],
    };
    if forge == ForgeKind::GitHub && publish == PublishMode::Request {
        steps.push("Turn on \"Allow GitHub Actions to create and approve pull requests\" in Settings > Actions.");
    }
    steps
}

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
