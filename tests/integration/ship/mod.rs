//! The action, the component, the image and `init`, under the real tools that run them.

mod generated;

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
