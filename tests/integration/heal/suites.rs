//! Suites with more to them than independent tests: setup projects, serial groups, shards and workspaces.

use super::site::{Site, issue_of};
use crate::support::binary::Finish;

fn with_projects(site: &Site, projects: &str) {
    let config = site.read("playwright.config.ts");
    site.write(
        "playwright.config.ts",
        config.replace("  webServer:", &format!("  projects: [{projects}],\n  webServer:")),
    );
}

fn click(page: &str, id: &str) -> String {
    format!("await page.goto('/{page}');\n  await page.locator('#{id}').click();")
}

#[test]
fn tests_behind_a_broken_setup_or_in_a_serial_group_get_their_turn() {
    let site = Site::deployed();
    with_projects(
        &site,
        "{ name: 'setup', testMatch: 'login.spec.ts' }, { name: 'main', testIgnore: 'login.spec.ts', dependencies: ['setup'] }",
    );
    site.spec("login", "", &[("signs in", &click("login", "enter"))]);
    let total = "await page.goto('/sum');\n  await expect(page.locator('#sum')).toHaveText('40');";
    site.spec("shop", "", &[("adds up", total), ("is for later", "test.skip();")]);
    let elsewhere = "if (process.env.PATIENCE_MS === undefined) throw new Error('ENOSPC: no space left on device');";
    site.spec("disk", "", &[("needs room", elsewhere)]);
    let serial = "test.describe.configure({ mode: 'serial' });";
    site.spec("steps", serial, &[("begins", &click("steps", "first")), ("ends", &click("steps", "last"))]);
    let steps = |first: &str, last: &str| format!("<button id={first}>Begin</button><button id={last}>End</button>");
    site.page("login", "<button id=enter>Sign in</button>").page("sum", "<p id=sum>40</p>");
    site.page("steps", &steps("first", "last")).learn();
    site.page("login", "<button>Sign in</button>").page("sum", "<p id=sum>45</p>");
    site.page("steps", &steps("one", "two")).break_down(&[]);

    let (finished, result) = site.fix(&["--state", "../state"]);
    assert_eq!(
        site.added_lines(),
        ["Sign in", "Begin", "End"]
            .map(|name| format!("await page.getByRole('button', {{ name: '{name}' }}).click();"))
    );
    assert_eq!(issue_of(&result, "adds up")["status"], "application_bug");
    assert_eq!(issue_of(&result, "ends")["status"], "verified");
    assert!(finished.stdout.contains("6 tests: 4 failed, 1 skipped, 1 did not run ·"), "{}", finished.stdout);
    assert_eq!(finished.code, 1);
}

#[test]
fn one_broken_definition_is_one_issue_whatever_is_chained_to_it() {
    let site = Site::deployed();
    let open = |name: &str| {
        format!("await page.goto('/list');\n  await rows(page).getByRole('link', {{ name: '{name}' }}).click();")
    };
    let count = "await page.goto('/list');\n  await expect(rows(page)).toHaveCount(2);";
    let tests = [("opens one", &*open("Fern")), ("opens another", &open("Ivy")), ("counts", count)];
    site.spec("list", "const rows = page => page.getByTestId('row');", &tests);
    let list = |id: &str| {
        ["Fern", "Ivy"].map(|name| format!("<li data-testid={id}><a href=#{name}>{name}</a> in stock</li>")).concat()
    };
    site.page("list", &list("row")).learn().page("list", &list("plant")).break_down(&[]);
    let (_, result) = site.fix(&["--state", "../state"]);
    let [issue] = &result["issues"].as_array().unwrap()[..] else { panic!("{result:#}") };
    assert_eq!([&issue["status"], &issue["locator"]], ["verified", "getByTestId('row')"]);
    assert_eq!(site.added_lines(), ["const rows = page => page.getByTestId('plant');"]);

    // A person's no holds for the edit, whichever test asks for it next.
    site.git(&["checkout", "."]);
    let id = result["fixes"][0]["id"].as_str().unwrap();
    site.testmend(&["review", "reject", id, "--state", "../state"]).finish().expect_code(0);
    let is_ivy = result["fixes"][0]["old_locator"].to_string().contains("Ivy");
    let (_, result) =
        site.break_down(&["--grep", if is_ivy { "opens one" } else { "opens another" }]).fix(&["--state", "../state"]);
    assert_eq!(result["issues"][0]["reason"], "A person rejected this fix.");
}

#[test]
fn a_shard_checks_the_tests_and_projects_of_the_others() {
    let site = Site::deployed();
    with_projects(&site, "{ name: 'wide' }, { name: 'narrow', testMatch: 'photos.spec.ts' }");
    site.write("tests/pages.ts", "export const more = page => page.locator('.more');\n");
    let show = |page: &str| format!("await page.goto('/{page}');\n  await more(page).click();");
    site.spec("news", "import { more } from './pages';", &[("news", &show("news"))]);
    site.spec("photos", "import { more } from './pages';", &[("photos", &show("photos"))]);
    site.page("news", "<button class=more>More</button>").page("photos", "<button class=more>Next photo</button>");
    site.learn().page("news", "<button>More</button>").page("photos", "<button>More albums by others</button>");
    site.break_down(&["--shard=1/3"]);

    let (_, result) = site.fix(&["--state", "../state"]);
    let reason = issue_of(&result, "news")["reason"].to_string();
    assert!(reason.contains(r#"finds an unrelated element in \"photos\""#), "{reason}");
    assert_eq!(site.added_lines(), [""; 0]);
}

#[test]
fn replay_sees_the_earlier_version_of_a_workspace_package() {
    let site = Site::tracked();
    site.write("packages/ui/package.json", "{}").write("web/package.json", "{}");
    site.write("web/node_modules/@shop/.keep", "").write("web/node_modules/.vite/cache", "");
    std::os::unix::fs::symlink("../../../packages/ui", site.path("web/node_modules/@shop/ui")).unwrap();
    let start = "touch web/node_modules/.vite/$$; SITE=web/node_modules/@shop/ui node server.mjs";
    site.write("playwright.config.ts", site.read("playwright.config.ts").replace("node server.mjs", start));
    site.write("packages/ui/cart.html", "<h1>Cart</h1>\n<button id=cta>Order</button>");
    site.spec("cart", "", &[("orders", &click("cart", "cta"))]).commit("Green");
    site.write("packages/ui/cart.html", "<h1>Cart</h1>\n<button>Order</button>");

    let (_, result) = site.break_down(&[]).fix(&[]);
    assert_eq!(result["fixes"][0]["evidence"], "replay", "{result:#}");
    let cached = std::fs::read_dir(site.path("web/node_modules/.vite")).unwrap().count();
    assert_eq!(cached, 3, "the red run and the verification write there, and the replay does not");
}

#[test]
fn a_server_that_is_slow_to_let_go_is_started_again() {
    let site = Site::deployed();
    let start = "rm ../lock && exit 1; node server.mjs";
    site.write("playwright.config.ts", site.read("playwright.config.ts").replace("node server.mjs", start));
    site.page("help", "<button id=askSupport>Ask</button>").spec(
        "help",
        "",
        &[("asks", &click("help", "ask-support"))],
    );
    site.break_down(&[]).write("../lock", "");
    let (finished, result) = site.fix(&["--state", "../state"]);
    assert_eq!(issue_of(&result, "asks")["status"], "verified");
    assert_eq!(finished.code, 0);

    // The verified run has taught the new locator, so a rewording is now no guess.
    site.page("help", "<button id=askSupport>Talk to us</button>").break_down(&[]);
    let report = site.testmend(&["report", "../red", "--state", "../state"]).finish().expect_code(1);
    assert!(report.stdout.contains("When the test passed, the locator found the button \"Ask\""), "{}", report.stdout);
}
