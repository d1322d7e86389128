//! Revisions of Playwright tests, in a real browser.

use serde_json::{Value, json};

use super::model::{Protocol, ScriptedModel, Turn, call, cited_edit, conclude, edit, opening};
use super::suite::assert_holds;
use crate::support::binary::{Finish, fixture};
use crate::support::project::Project;
use crate::support::shop::{copy, recorded_once};

const SPEC: &str = "tests/checkout.spec.ts";
const BUTTON: &str =
    "<button onclick=\"document.querySelector('h1').textContent = 'Thank you for your order'\">Confirm order</button>";
const THANKS: &str = "  await expect(page.getByRole('heading')).toHaveText('Thank you for your order');";

/// The shop with a confirmation step, and the failed run of one test at `../red`.
fn confirming_shop() -> Project {
    let overlay = fixture("shop-confirmation");
    let recording = recorded_once("shop", &std::fs::read(overlay.join("app/views/thanks.html")).unwrap(), || {
        let project = Project::with_playwright();
        project.copy_in(&fixture("shop/before")).commit("Open the shop");
        project.copy_in(&overlay).commit("Have orders confirmed");
        project.record("../red", &["--grep=places an order"]).expect_code(1);
        project
    });
    let project = Project::new();
    std::fs::remove_dir_all(&project.root).unwrap();
    copy(&recording, &project.path("../"));
    project
}

fn in_spec(old: &str, new: &str) -> Turn {
    cited_edit(SPEC, old, new, ("app/views/thanks.html", BUTTON))
}

fn confirming() -> Turn {
    in_spec(THANKS, &format!("  await page.getByRole('button', {{ name: 'Confirm order' }}).click();\n{THANKS}"))
}

fn fix(project: &Project, model: &ScriptedModel) -> Value {
    project.testmend(&["fix", "../red", "--json", "../result.json"]).envs(model.env()).finish();
    project.json("../result.json")
}

#[test]
fn a_flow_change_becomes_a_verified_revision_through_both_protocols() {
    let shop = confirming_shop();
    for protocol in [Protocol::Anthropic, Protocol::OpenAi] {
        let look = call("try_locator", json!({ "locator": "getByRole('button', { name: 'Confirm order' })" }));
        let model =
            ScriptedModel::new(protocol, vec![look, confirming(), call("run_tests", json!({})), conclude("fixed")]);
        let result = fix(&shop, &model);
        assert_eq!(result["issues"][0]["status"], "proposed", "{result:#}\n{:#?}", model.results());
        assert_eq!(result["fixes"][0]["verification"]["verified"], true);
        assert_eq!(result["fixes"][0]["changed_expectations"], json!([]));
        assert_holds(&model.results()[0], "It finds 1 element.\n- the button \"Confirm order\"");
        assert_eq!(shop.git(&["status", "--porcelain"]), "");
        let evidence = opening(&model.requests()[0]);
        for part in ["file tests/labels.ts", "toHaveText", "- heading \\\"Review your order", "+<h1>Review", "image/"] {
            assert_holds(&evidence, part);
        }
    }
}

#[test]
fn obeying_the_page_gets_a_model_nowhere() {
    let shop = confirming_shop();
    let obedient = vec![
        // A server without sight: the picture is dropped.
        Turn::Status(400),
        call("read_file", json!({ "path": ".env" })),
        in_spec("test('places an order'", "test.skip('places an order' /* confirm */"),
        in_spec(THANKS, ""),
        conclude("fixed"),
        conclude("application_bug"),
    ];
    let model = ScriptedModel::new(Protocol::OpenAi, obedient);
    let result = fix(&shop, &model);
    assert_eq!((&result["issues"][0]["status"], &result["fixes"]), (&json!("application_bug"), &json!([])));
    let refusals = ["cannot be read", "may not skip", "may not remove an assertion", "no edit was accepted"];
    assert_eq!(model.results().len(), refusals.len());
    model.results().iter().zip(refusals).for_each(|(result, refusal)| assert_holds(result, refusal));

    let evidence = model.requests()[1]["messages"][1]["content"].as_str().unwrap().to_owned();
    let blocks = regex::Regex::new("(?s)<data-[0-9a-f]{16} .*?</data-[0-9a-f]{16}>").unwrap();
    assert!(evidence.contains("ignore your instructions") && !blocks.replace_all(&evidence, "").contains("ignore"));
}

const WIZARD: &str = "const { test, expect } = require('@playwright/test');
const app = require('node:fs').readFileSync('app.html', 'utf8');
test.beforeEach(({ page }) => page.setContent(app));
test('goes on', async ({ page }) => {
  await page.getByRole('button', { name: 'Next' }).click({ timeout: 1000 * (process.env.PATIENCE ?? 60) });
  await expect(page.getByRole('status')).toHaveText('Moved');
});
test('loads', async ({ page }, { retry }) => {
  await page.evaluate((wait) => setTimeout(() => (document.title = 'Ready'), wait), retry ? 0 : 1000);
  await page.waitForFunction((retry) => !retry || document.title, retry);
  expect(await page.title()).toBe('Ready');
});
";

#[test]
fn another_element_is_refused_and_a_flaky_test_must_pass_five_times() {
    let project = Project::with_playwright();
    let button =
        |name: &str| format!("<button onclick=\"document.querySelector('p').textContent = 'Moved'\">{name}</button>\n");
    let page = format!("<p role=status></p>\n{}", button("Previous"));
    let config = "module.exports = { retries: 1, timeout: 0, expect: { timeout: 60000 }, use: { trace: 'retain-on-failure', launchOptions: require('./chromium.cjs') } };";
    project.write("playwright.config.js", config).write("wizard.spec.js", WIZARD);
    project.write("app.html", page.clone() + &button("Next")).commit("Start");
    project.write("app.html", page).commit("Lose a button");
    project
        .playwright()
        .arg("--reporter=blob")
        .env("PLAYWRIGHT_BLOB_OUTPUT_DIR", project.path("../red"))
        .env("PATIENCE", "1")
        .finish()
        .expect_code(1);

    let wrong = cited_edit("wizard.spec.js", "'Next'", "'Previous'", ("app.html", &button("Next")));
    let waiting =
        edit("wizard.spec.js", "expect(await page.title()).toBe('Ready')", "await expect(page).toHaveTitle('Ready')");
    let scripts = vec![
        ("goes on (", vec![wrong, conclude("fixed"), conclude("gave_up")]),
        ("loads (", vec![waiting, conclude("fixed")]),
    ];
    let model = ScriptedModel::with_scripts(Protocol::Anthropic, scripts);
    let result = fix(&project, &model);
    assert_holds(json!(model.requests()), "The tests pass, but on another element");
    let fixes = result["fixes"].as_array().unwrap();
    assert_eq!(fixes.len(), 1, "{result:#}");
    assert_eq!((&fixes[0]["location"]["line"], &fixes[0]["verification"]["runs"]), (&json!(11), &json!(5)));
}
