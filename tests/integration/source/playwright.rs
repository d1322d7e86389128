//! Real stacks from Playwright lead to edits after which its tests pass.

use testmend::locator::Locator;
use testmend::model::{Files, Location, Workspace, apply_edits};
use testmend::source::Sources;

use crate::support::project::Project;

const CONFIG: &str = "module.exports = { use: { launchOptions: require('./chromium.cjs') } };";

const PAGES: &str = "import type { Page } from '@playwright/test';
export const AT = { save: '#save', help: '#help', tea: '#tea' };
export class Menu {
  constructor(private readonly page: Page) {}
  async open(name: string) {
    /* 😀 */ await this.page.getByRole('link', { name }).click();
  }
}
";

const SPEC: &str = "import { test, expect } from '@playwright/test';
import { AT, Menu } from './pages';
test.beforeEach(async ({ page }) => {
  page.setDefaultTimeout(Number(process.env.WAIT));
  await page.setContent('<a href=\"#\">Preferences</a><button>Save \"all\" now</button><p>Get help</p><li>Tea<li>Milk', { timeout: 0 });
});
test('menu', async ({ page }) => { await new Menu(page).open('Settings'); });
test('role', async ({ page }) => { await page.click(AT.save); });
test('text', async ({ page }) => { await page.locator(AT.help).click(); });
test('filter', async ({ page }) => {
  await expect(
    page.locator(AT.tea),
  ).toHaveText('Tea', { timeout: Number(process.env.WAIT) });
});
";

#[test]
fn rewritten_tests_pass() {
    let project = Project::with_playwright();
    project.write("playwright.config.js", CONFIG).write("e2e/pages.ts", PAGES).write("e2e/a.spec.ts", SPEC);
    let run =
        |wait: &str| project.playwright().args(["--reporter=json", "--timeout=0"]).env("WAIT", wait).output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&run("50").stdout).unwrap();
    let workspace = Workspace::containing(&project.root).unwrap();
    let sources = Sources::new(&workspace, &[], []).unwrap();
    let frame = regex::Regex::new(r"repo/(e2e/[\w.]+):(\d+):(\d+)").unwrap();
    let changes = [
        ("getByRole('link', { name: 'Settings' })", "getByRole('link', { name: 'Preferences' })"),
        ("locator('#save')", "getByRole('button', { name: 'save \"all\"' })"),
        ("locator('#help')", "getByText('get help')"),
        ("locator('#tea')", "locator('li').filter({ hasText: 'tea' })"),
    ];
    let mut edits = Vec::new();
    for (index, (old, new)) in changes.into_iter().enumerate() {
        let error = &report["suites"][0]["specs"][index]["tests"][0]["results"][0]["error"];
        let place = |at: regex::Captures| Location {
            file: at[1].into(),
            line: at[2].parse().unwrap(),
            column: at[3].parse().unwrap(),
        };
        let stack: Vec<Location> = frame.captures_iter(error["stack"].as_str().unwrap()).map(place).collect();
        let definition = sources.define(&stack, &Locator::from_source(old).unwrap()).unwrap();
        edits.extend(definition.rewrite(&Locator::from_source(new).unwrap()).unwrap());
    }
    let originals: Files = ["e2e/pages.ts", "e2e/a.spec.ts"].map(|file| (file.to_owned(), project.read(file))).into();
    for (file, text) in apply_edits(&originals, &edits).unwrap() {
        project.write(&file, text);
    }
    let again = run("60000");
    assert!(again.status.success(), "{}", String::from_utf8_lossy(&again.stdout));
}
