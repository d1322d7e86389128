//! The action, the component, the image and `init`, under the real tools that run them.

mod action;
mod bitbucket;
mod generated;
mod github;
mod gitlab;
mod image;
mod init;
mod kiosk;
mod managers;

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::support::binary::Finish;
use crate::support::project::Project;

fn own_file(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

fn read_own(relative: &str) -> String {
    std::fs::read_to_string(own_file(relative)).unwrap()
}

/// What `init` writes for an npm project with its config at the root.
fn init_output(arguments: &[&str]) -> String {
    let project = Project::new();
    project.write("playwright.config.ts", "").write("package.json", "{}").write("package-lock.json", "{}");
    project.testmend(&["init", "--dry-run"]).args(arguments).finish().expect_code(0).stdout
}

/// A program that `scripts/test-setup/ship` installs.
fn tool(relative: &str) -> PathBuf {
    let path = own_file("target/tools/ship").join(relative);
    assert!(path.exists(), "{relative} is not installed; run scripts/test-setup/ship");
    path
}

/// The YAML examples of a page, each with the comment that it opens with.
fn examples(page: &str) -> Vec<(String, String)> {
    let text = read_own(page);
    let blocks =
        text.split("```yaml\n# ").skip(1).map(|block| block.split_once("```").unwrap().0.split_once('\n').unwrap());
    blocks.map(|(title, yaml)| (title.to_owned(), yaml.to_owned())).collect()
}

fn example(page: &str, title: &str) -> String {
    examples(page).into_iter().find(|(own, _)| own == title).unwrap_or_else(|| panic!("{page} lacks {title}")).1
}

fn write_script(project: &Project, path: &str, script: &str) {
    project.write(path, format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(project.path(path), std::fs::Permissions::from_mode(0o755)).unwrap();
}

/// A PATH on which installing packages links the installed ones, and nothing is downloaded or compiled.
fn offline_path(project: &Project) -> String {
    let modules = own_file("fixtures/node_modules");
    write_script(project, "../bin/npm", &format!("[ \"$1\" = ci ] && ln -s '{}' node_modules", modules.display()));
    write_script(project, "../bin/npx", r#"[ "$2" = install ] || { shift; exec node_modules/.bin/playwright "$@"; }"#);
    write_script(project, "../bin/cargo", "echo 'cargo was not expected to run' >&2; exit 1");
    path_with(&project.path("../bin"))
}

fn path_with(folder: &Path) -> String {
    format!("{}:{}", folder.display(), std::env::var("PATH").unwrap())
}
