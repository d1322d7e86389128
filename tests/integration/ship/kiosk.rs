//! The smallest project that needs healing: two tests, and a button that was reworded.

use crate::support::mock_forge::MockForge;
use crate::support::project::Project;

const HEALED: &str = "name: 'Place your order'";

/// Adds the suite in `folder`, green in one commit and red in the next, and answers the red one.
pub fn commit_to(project: &Project, folder: &str) -> String {
    let page = |button: &str| {
        format!("<h1>Kiosk</h1><button>Help</button><button onclick=\"document.title = 'Thanks'\">{button}</button>")
    };
    let config = "module.exports = { fullyParallel: true, workers: 1, timeout: 120_000,
        use: { actionTimeout: 3_000, launchOptions: require('./chromium.cjs') } };";
    let suite = "const { test, expect } = require('@playwright/test');
test('orders', async ({ page }) => {
  await page.goto(`file://${__dirname}/../app/index.html`);
  await page.getByRole('button', { name: 'Place order' }).click();
  await expect(page).toHaveTitle('Thanks');
});
test('adds up', () => expect(1 + 1).toBe(2));
";
    let write = |name: &str, text: &str| project.write(&format!("{folder}{name}"), text);
    write("chromium.cjs", &super::read_own("fixtures/chromium.cjs"));
    write("playwright.config.js", config);
    write("tests/kiosk.spec.js", suite);
    if !project.path(&format!("{folder}package.json")).exists() {
        write("package.json", "{}");
        write("package-lock.json", "{}");
    }
    write("app/index.html", &page("Place order")).commit("Open the kiosk");
    write("app/index.html", &page("Place your order")).commit("Reword the button")
}

#[track_caller]
pub fn assert_healed(text: &str) {
    assert!(text.contains(HEALED), "{text}");
}

/// There is one request, and its branch holds the fix.
#[track_caller]
pub fn assert_requested(forge: &MockForge, folder: &str, log: &str) {
    let [request] = &forge.requests()[..] else { panic!("expected one request:\n{log}") };
    assert!(request.branch.starts_with("testmend/heal/"), "{}", request.branch);
    assert_healed(&forge.git(&["show", &format!("{}:{folder}tests/kiosk.spec.js", request.branch)]));
}
