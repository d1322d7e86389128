//! One real run for each kind of evidence, with the other kinds taken away.

use std::process::Stdio;

use serde_json::Value;

use super::site::{Site, issue_of};
use crate::support::binary::{Finish, isolated};
use crate::support::project::free_port;

const ORDER: &str = "await page.goto('/cart');\n  await page.getByTestId('cta').click();\n  await expect(page.getByRole('status')).toHaveText('Ordered');";

fn cart(attributes: &str, caption: &str) -> String {
    format!(
        "<h1>Cart</h1>\n<button {attributes} onclick='out.textContent=`Ordered`'>{caption}</button>\n<button>Keep shopping</button>\n<p id=out role=status></p>"
    )
}

fn only_fix(result: &Value) -> [&str; 2] {
    let [fix] = &result["fixes"].as_array().unwrap()[..] else { panic!("{result:#}") };
    assert_eq!(fix["verification"]["verified"], true, "{fix:#}");
    ["evidence", "new_locator"].map(|field| fix[field].as_str().unwrap())
}

#[test]
fn replay_at_the_last_green_commit() {
    let site = Site::tracked();
    site.page("cart", &cart("data-testid=\"cta\"", "Order")).spec("cart", "", &[("orders", ORDER)]).commit("Green");
    // The diff only takes the test id away, so it shows no rename.
    site.page("cart", &cart("", "Order")).break_down(&[]);
    let (finished, result) = site.fix(&[]);
    assert_eq!(only_fix(&result), ["replay", "getByRole('button', { name: 'Order' })"]);
    assert_eq!(finished.code, 0, "outside CI, a run that is wholly healed is green");
}

#[test]
fn the_applications_diff() {
    let site = Site::tracked();
    site.page("cart", &cart("data-testid=\"cta\"", "Order")).spec("cart", "", &[("orders", ORDER)]).commit("Green");
    site.page("cart", &cart("data-testid=\"finish\"", "Order")).break_down(&[]);
    let (finished, result) = site.fix(&[]);
    assert_eq!(only_fix(&result), ["application_diff", "getByTestId('finish')"]);
    assert!(!finished.stderr.contains("Replaying"), "{}", finished.stderr);
}

#[test]
fn a_replay_for_a_break_that_only_shows_once_the_first_is_healed() {
    let site = Site::tracked();
    let steps = ORDER.replace("goto('/cart');", "goto('/start');\n  await page.getByTestId('open').click();");
    site.page("start", "<a data-testid=\"open\" href=/cart>Cart</a>").spec("cart", "", &[("orders", &steps)]);
    site.page("cart", &cart("data-testid=\"cta\"", "Order")).commit("Green");
    site.page("start", "<a data-testid=\"go\" href=/cart>Cart</a>").page("cart", &cart("", "Order")).break_down(&[]);
    let (finished, result) = site.fix(&[]);
    assert_eq!([0, 1].map(|fix| &result["fixes"][fix]["evidence"]), ["application_diff", "replay"]);
    let steps = finished.stderr.lines().filter_map(|line| line.split(' ').next()).collect::<Vec<_>>();
    assert_eq!((&steps[..], finished.code), (&["Round", "Replaying", "Round"][..], 0));
}

#[test]
fn a_rename_in_a_line_that_a_formatter_broke_up() {
    let site = Site::tracked();
    let click = |page: &str| {
        format!("await page.goto('/{page}');\n  await page.getByRole('button', {{ name: 'Do it now' }}).click();")
    };
    let before = "<h1>Are you sure?</h1>\n<button onclick=\"go()\">Do it now</button>";
    site.page("reworded", before).page("replaced", &before.replace("go()", "run()").replace("Do it now", "Do it now!"));
    site.spec(
        "dialog",
        "",
        &[("reworded", &click("reworded")), ("replaced", &click("replaced").replace("now", "now!"))],
    )
    .commit("Green");
    site.page(
        "reworded",
        "<h1>Are you sure?</h1>\n<button autofocus onclick=\"go()\">\n  Proceed with the transfer\n</button>",
    );
    let others =
        ["Write to us", "Read the terms"].map(|caption| format!("<button onclick=\"run()\">\n  {caption}\n</button>"));
    site.page("replaced", &format!("<h1>Are you sure?</h1>\n{}", others.join("\n"))).break_down(&[]);
    let (_, result) = site.fix(&["--replay=false"]);
    assert_eq!(only_fix(&result), ["application_diff", "getByRole('button', { name: 'Proceed with the transfer' })"]);
    assert_eq!(issue_of(&result, "replaced")["category"], "actual_bug");
}

#[test]
fn a_text_that_the_diff_rewords_is_only_proposed() {
    let site = Site::tracked();
    let expect = |id: &str, text: &str| {
        format!("await page.goto('/{id}');\n  await expect(page.locator('#{id}')).toHaveText({text});")
    };
    let show = |pages: [(&str, &str); 3]| {
        for (id, text) in pages {
            site.page(id, &format!("<p id=\"{id}\">{text}</p>"));
        }
    };
    site.spec(
        "messages",
        "const SAVED = 'Profile updated';",
        &[
            ("saves", &expect("saved", "SAVED")),
            ("pays", &expect("paid", "'Payment accepted'")),
            ("adds", &expect("sum", "'Total 40'")),
        ],
    );
    show([("saved", "Profile updated"), ("paid", "Payment accepted"), ("sum", "Total 40")]);
    site.commit("Green");
    show([("saved", "Your profile was saved"), ("paid", "Payment failed"), ("sum", "Total 45")]);
    let (finished, result) = site.break_down(&[]).fix(&["--patch", "../patch"]);
    assert_eq!(
        ["saves", "pays", "adds"].map(|title| &issue_of(&result, title)["status"]),
        ["proposed", "application_bug", "application_bug"]
    );
    assert_eq!([&result["fixes"][0]["kind"], &result["fixes"][1]], [&Value::from("revision"), &Value::Null]);
    assert_eq!(result["fixes"][0]["verification"]["verified"], true);
    assert!(site.read("../patch").contains("+const SAVED = 'Your profile was saved';"));
    assert_eq!((site.added_lines().len(), finished.code), (0, 1));
}

#[test]
fn error_context_or_else_one_traced_rerun() {
    let site = Site::deployed();
    let by_name = ORDER.replace("getByTestId('cta')", "getByRole('button', { name: 'Place order' })");
    let by_id = "await page.goto('/help');\n  await page.locator('#ask-support').click();";
    let late = "await page.goto('/late');\n  await page.locator('#banner').click();";
    site.page("cart", &cart("", "Place your order"))
        .page("help", "<button id=askSupport>?</button>")
        .page("late", "<p>Loading</p>");
    site.spec("cart", "", &[("orders", &by_name), ("asks", by_id), ("waits", late)]).break_down(&["--trace=off"]);
    site.page("late", "<button id=banner>Hello</button>");
    let (finished, result) = site.fix(&[]);
    assert_eq!(
        site.added_lines(),
        [
            "await page.getByRole('button', { name: 'Place your order' }).click();",
            "await page.getByRole('button', { name: '?', exact: true }).click();"
        ]
    );
    assert!(
        finished.stderr.contains("Running 2 tests again with tracing on"),
        "the ARIA tree is enough for the first: {}",
        finished.stderr
    );
    assert_eq!(issue_of(&result, "waits")["category"], "unstable");
}

/// What `npm init playwright` writes, without its comments.
const SCAFFOLD: &str = "import { defineConfig, devices } from '@playwright/test';
export default defineConfig({
  testDir: './tests',
  fullyParallel: true,
  forbidOnly: !!process.env.CI,
  retries: process.env.CI ? 2 : 0,
  workers: process.env.CI ? 1 : undefined,
  reporter: 'html',
  use: { trace: 'on-first-retry' },
  projects: [
    { name: 'chromium', use: { ...devices['Desktop Chrome'] } },
    { name: 'firefox', use: { ...devices['Desktop Firefox'] } },
    { name: 'webkit', use: { ...devices['Desktop Safari'] } },
  ],
});
";

#[test]
fn the_scaffolded_configuration_with_no_arguments() {
    let site = Site::deployed();
    let port = free_port().to_string();
    let steps = format!(
        "await page.goto('http://127.0.0.1:{port}/cart');\n  await page.getByRole('link', {{ name: 'Log in' }}).click();\n  await page.getByRole('button', {{ name: 'Place order' }}).click();"
    );
    site.write("playwright.config.ts", SCAFFOLD);
    site.spec("cart", "", &[("orders", &steps)]);
    site.page("cart", &(cart("", "Place your order") + "<a href=#in>Sign in</a>")).commit("Scaffold");
    // The scaffold names no browser, so Chromium is put where Playwright looks for its own.
    let browsers = site.path("../browsers");
    let link = "const fs = require('fs'), path = require('path'), { chromium } = require('@playwright/test');
        const own = require('./chromium.cjs').executablePath;
        chromium.launch().then(browser => browser.close(), error => {
          const wanted = error.message.match(/exist at (\\S+)/)[1];
          fs.mkdirSync(path.dirname(wanted), { recursive: true });
          fs.symlinkSync(own, wanted);
        });";
    let has_own =
        isolated("node", &site.root).args(["-p", "require('./chromium.cjs').executablePath"]).finish().stdout.trim()
            != "undefined";
    let environment = Vec::from_iter(has_own.then_some(("PLAYWRIGHT_BROWSERS_PATH", &browsers)));
    isolated("node", &site.root).args(["-e", link]).envs(environment.clone()).finish().expect_code(0);
    let mut server =
        isolated("node", &site.root).arg("server.mjs").env("PORT", &port).stdout(Stdio::piped()).spawn().unwrap();
    std::io::Read::read(server.stdout.as_mut().unwrap(), &mut [0]).unwrap();

    let red = site.playwright().args(["--project=chromium", "--timeout=20000"]).envs(environment.clone()).finish();
    let fix = site.testmend(&["fix"]).envs(environment).finish();
    server.kill().unwrap();
    server.wait().unwrap();
    red.expect_code(1);
    fix.expect_code(0);
    assert_eq!(
        site.added_lines(),
        [
            "await page.getByRole('link', { name: 'Sign in' }).click();",
            "await page.getByRole('button', { name: 'Place your order' }).click();"
        ]
    );
    assert!(site.path("playwright-report/index.html").exists(), "the user's own report is left alone");
}

#[test]
fn css_scopes_on_a_late_page_with_no_action_time_out() {
    let site = Site::deployed();
    let config = site.read("playwright.config.ts").replace("    actionTimeout: patience,\n", "");
    site.write("playwright.config.ts", config.replace("120_000", "Number(process.env.PATIENCE_MS ?? 30_000) + 10_000"));
    let late = |class: &str, caption: &str| {
        let cards = ["Fern", "Monstera"]
            .map(|name| format!("<li class={class}><h2>{name}</h2><p>$12</p><button>{caption}</button></li>"));
        format!(
            "<p>Loading</p><script>setTimeout(() => document.body.innerHTML = '<ul>{}</ul>', 1500)</script>",
            cards.concat()
        )
    };
    let buy = |page: &str| {
        format!(
            "await page.goto('/{page}');\n  await page.locator('.card').filter({{ hasText: 'Fern' }}).getByRole('button', {{ name: 'Add to cart' }}).click();"
        )
    };
    site.page("reworded", &late("card", "Add to cart")).page("restyled", &late("card", "Add to cart"));
    site.spec("shop", "", &[("reworded", &buy("reworded")), ("restyled", &buy("restyled"))]).learn();
    site.page("reworded", &late("card", "Add to basket"))
        .page("restyled", &late("tile", "Add to cart"))
        .break_down(&[]);
    let (finished, _) = site.fix(&["--state", "../state"]);
    assert_eq!(
        site.added_lines(),
        [
            "await page.locator('.card').filter({ hasText: 'Fern' }).getByRole('button', { name: 'Add to basket' }).click();",
            "await page.getByRole('listitem').filter({ hasText: 'Fern' }).getByRole('button', { name: 'Add to cart' }).click();",
        ]
    );
    assert!(finished.stderr.contains("Running 1 test again"), "{}", finished.stderr);
}
