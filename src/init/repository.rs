//! What the configuration needs to know about a repository.

use std::path::Path;

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde::Serialize;

use super::packages::Packages;
use crate::ci::Ci;
use crate::config::ForgeKind;
use crate::diagnostic::with_remedy;
use crate::git::{Checkout, Hosting};
use crate::ingest;
use crate::model::Workspace;

/// Folders are relative to the workspace root, which is `.`.
#[derive(Serialize)]
pub struct Repository {
    #[serde(skip)]
    pub forge: Option<ForgeKind>,
    default_branch: String,
    /// The package that holds the tests.
    folder: String,
    /// The config as seen from `folder`, where Playwright would not find it by itself.
    config: Option<String>,
    /// The file that names the project's version of Node.
    node_version_file: Option<String>,
    packages: Packages,
}

impl Repository {
    pub fn read(workspace: &Workspace) -> Result<Self> {
        let config = playwright_config(workspace)?;
        let above = || config.ancestors().skip(1).take_while(|folder| folder.starts_with(&workspace.root));
        let package = above().find(|folder| folder.join("package.json").is_file()).unwrap_or(&workspace.root);
        let folder = relative(workspace, package);
        let config_name = relative(workspace, &config);
        ensure!(
            !config_name.contains(['$', '\\', '\n', '*', '?', '[']),
            with_remedy(format!("CI would read `{config_name}` as a pattern or a variable"), "rename its folder")
        );
        let mut version_files = above().flat_map(|folder| [".nvmrc", ".node-version"].map(|name| folder.join(name)));
        Ok(Self {
            forge: forge(workspace),
            default_branch: default_branch(workspace),
            config: (config.parent() != Some(package))
                .then(|| config_name.strip_prefix(&format!("{folder}/")).unwrap_or(&config_name).into()),
            node_version_file: version_files.find(|file| file.is_file()).map(|file| relative(workspace, &file)),
            packages: Packages::read(workspace, package),
            folder,
        })
    }
}

pub fn relative(workspace: &Workspace, path: &Path) -> String {
    workspace.relative(path).filter(|path| !path.is_empty()).unwrap_or_else(|| ".".into())
}

/// The config in the working directory, or the only one below it.
fn playwright_config(workspace: &Workspace) -> Result<std::path::PathBuf> {
    let configs = ingest::playwright_configs(&workspace.directory);
    match &configs[..] {
        [] => Err(with_remedy(
            "there is no playwright.config file in or below this folder",
            "run `testmend init` where it is",
        )),
        [first, rest @ ..] if rest.is_empty() || first.parent() == Some(&workspace.directory) => Ok(first.clone()),
        _ => {
            let names = configs.iter().map(|config| relative(workspace, config)).join(", ");
            Err(with_remedy(
                format!("there are several Playwright projects: {names}"),
                "run `testmend init` in the folder of one",
            ))
        }
    }
}

fn forge(workspace: &Workspace) -> Option<ForgeKind> {
    let signs = [
        (ForgeKind::GitLab, "gitlab", ".gitlab-ci.yml"),
        (ForgeKind::Bitbucket, "bitbucket", "bitbucket-pipelines.yml"),
        (ForgeKind::GitHub, "github", ".github"),
    ];
    let origin =
        Hosting::locate(&Ci::default(), workspace, None).and_then(|hosting| url::Url::parse(&hosting.web_url).ok());
    let host = origin.as_ref().and_then(url::Url::host_str).unwrap_or_default();
    let by_host = signs.iter().find(|(_, word, _)| host.contains(word));
    by_host.or_else(|| signs.iter().find(|(.., file)| workspace.root.join(file).exists())).map(|(forge, ..)| *forge)
}

fn default_branch(workspace: &Workspace) -> String {
    let is_usual = |name: &String| ["master", "trunk", "develop"].contains(&name.as_str());
    let known = |checkout: Checkout| checkout.origin_default_branch().or_else(|| checkout.branch().filter(is_usual));
    Checkout::open(workspace).ok().and_then(known).unwrap_or_else(|| "main".into())
}
