//! The project's package manager and its version of Playwright.

use std::path::Path;

use regex::Regex;
use serde::Serialize;

use super::repository::relative;
use crate::model::Workspace;

/// For a project that names no version.
const TESTED_PLAYWRIGHT: &str = "1.66.1";
const LOCK_FILES: [&str; 6] =
    ["pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb", "package-lock.json", "npm-shrinkwrap.json"];

#[derive(Serialize)]
pub struct Packages {
    /// Where the lock file is.
    folder: String,
    install: Vec<&'static str>,
    /// The command that starts Playwright.
    playwright: &'static str,
    /// The image whose browsers match the project's Playwright.
    image: String,
}

impl Packages {
    pub fn read(workspace: &Workspace, package: &Path) -> Self {
        let folders = package.ancestors().take_while(|folder| folder.starts_with(&workspace.root));
        let lock = folders
            .flat_map(|folder| LOCK_FILES.map(|name| (folder, name)))
            .find(|(folder, name)| folder.join(name).is_file());
        let (folder, name) = lock.unwrap_or((package, ""));
        let locked = fs_err::read_to_string(folder.join(name)).unwrap_or_default();
        // Node 25 and later come without Corepack.
        let corepack = "npm install --global --force corepack && corepack enable";
        let (install, playwright) = match name {
            "pnpm-lock.yaml" => (vec![corepack, "pnpm install --frozen-lockfile"], "pnpm exec playwright"),
            "yarn.lock" if locked.contains("__metadata:") => {
                (vec![corepack, "yarn install --immutable"], "yarn playwright")
            }
            "yarn.lock" => (vec![corepack, "yarn install --frozen-lockfile"], "yarn playwright"),
            "bun.lock" | "bun.lockb" => {
                (vec!["npm install --global bun", "bun install --frozen-lockfile"], "bunx playwright")
            }
            "" => (vec!["npm install"], "npx playwright"),
            _ => (vec!["npm ci"], "npx playwright"),
        };
        let declared = fs_err::read_to_string(package.join("package.json")).unwrap_or_default();
        let version =
            playwright_version(&locked).or_else(|| playwright_version(&declared)).unwrap_or(TESTED_PLAYWRIGHT);
        let image = format!("mcr.microsoft.com/playwright:v{version}");
        Self { folder: relative(workspace, folder), install, playwright, image }
    }
}

/// The exact version in any lock file, or else the lowest that a `package.json` allows.
fn playwright_version(text: &str) -> Option<&str> {
    let patterns = [r#"playwright-core(?:@(?:npm:)?|":\s*\{\s*"version":\s*")"#, r#""@playwright/test":\s*"[~^]?"#];
    let find =
        |start: &str| Some(Regex::new(&format!(r"{start}(\d+\.\d+\.\d+)")).ok()?.captures(text)?.get(1)?.as_str());
    patterns.into_iter().find_map(find)
}
