//! Rounds, taking edits back, and the state of the working tree.

use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use super::site::{Site, issue_of};
use crate::support::binary::{Finish, isolated};
use crate::support::shop::Shop;

const PAGES: &str = "import type { Page } from '@playwright/test';\nexport const save = (page: Page) => page.locator('#save');\nexport const more = (page: Page) => page.locator('.more');\n";

#[test]
fn keeps_only_what_the_reruns_prove() {
    let site = Site::deployed();
    let steps = ["one", "two", "three", "four", "five"];
    let wizard = |id: &str| {
        steps
            .map(|step| format!("<button id={id}-{step} onclick='out.textContent+=`{step} `'>Step {step}</button>"))
            .concat()
            + "<p id=out></p>"
    };
    let journey = steps.map(|step| format!("await page.locator('#go-{step}').click();\n  ")).concat();
    site.write("tests/pages.ts", PAGES);
    site.spec(
        "all",
        "import { more, save } from './pages';",
        &[
            ("five breaks in a row", &format!("await page.goto('/wizard');\n  {journey}await expect(page.locator('#out')).toHaveText('one two three four five');")),
            ("a bug behind a stale locator", "await page.goto('/sum');\n  await page.locator('#add-up').click();\n  await expect(page.locator('#sum')).toHaveText('40');"),
            ("saves a profile", "await page.goto('/profile');\n  await save(page).click();"),
            ("saves a draft", "await page.goto('/draft');\n  await save(page).click();"),
            ("shows more news", "await page.goto('/news');\n  await more(page).click();"),
            ("shows more photos", "await page.goto('/photos');\n  await more(page).click();"),
            ("an experiment", "await page.goto('/experiment');\n  await page.locator('#variant-a').click();"),
        ],
    );
    let sum = |id: &str, total: u32| {
        format!("<button id={id} onclick='sum.textContent={total}'>Add up</button><p id=sum></p>")
    };
    site.page("wizard", &wizard("go"))
        .page("sum", &sum("add-up", 40))
        .page("experiment", "<button id=variant-a>Try it</button>");
    site.page("profile", "<button id=save>Save profile</button>")
        .page("draft", "<button id=save>Keep for now</button>");
    site.page("news", "<button class=more>More</button>")
        .page("photos", "<h2>Photos</h2><button class=more>Next photo</button><a href=#>x</a>");
    site.learn();
    site.page("wizard", &wizard("step"))
        .page("sum", &sum("total", 45))
        .page("experiment", "<button id=variant-b>Try it</button>");
    site.page("profile", "<button id=store>Save profile</button>");
    site.page("news", "<button>More</button>").page(
        "photos",
        "<h2>Photos</h2><a href=#>x</a><p>Elsewhere</p><div><button>More albums by others</button></div>",
    );
    site.break_down(&[]);
    site.page("experiment", "<button id=variant-a>Try it</button>");

    let (finished, result) = site.fix(&["--state", "../state"]);
    assert_eq!(
        site.added_lines(),
        steps.map(|step| format!("await page.getByRole('button', {{ name: 'Step {step}' }}).click();"))
    );
    assert_eq!(finished.stderr.matches("Round ").count(), 5, "{}", finished.stderr);
    let verdict = |title| {
        let issue = issue_of(&result, title);
        format!("{} {} {}", issue["category"], issue["status"], issue["reason"])
    };
    assert!(verdict("five breaks in a row").contains("verified"));
    assert!(verdict("a bug behind a stale locator").starts_with(r#""actual_bug" "application_bug""#));
    assert!(
        verdict("saves a profile").contains(r#"taken back, because it breaks \"saves a draft\""#),
        "{}",
        verdict("saves a profile")
    );
    assert!(
        verdict("shows more news").contains(r#"would hide the bug in \"shows more photos\""#),
        "{}",
        verdict("shows more news")
    );
    assert!(verdict("an experiment").starts_with(r#""unstable""#), "{}", verdict("an experiment"));
    assert_eq!(site.git(&["status", "--short"]), "M tests/all.spec.ts");
}

/// Stands in for tests that never end, and notes its process id and its environment.
const HANG: &str = "env > ../environment; echo $$ > ../pid; exec sleep 600 #";

fn hanging_fix(shop: &Shop, arguments: &[&str]) -> Child {
    let mut command =
        shop.testmend(&["fix", "../red", "--state", "../state", "--json", "../result.json", "--verify-command", HANG]);
    let child = command
        .args(arguments)
        .env("TESTMEND_TOKEN", "t0ken-for-the-forge")
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let patience = Instant::now() + Duration::from_secs(120);
    while !std::fs::read_to_string(shop.path("../pid")).is_ok_and(|pid| pid.ends_with('\n')) {
        assert!(Instant::now() < patience, "the tests were never started");
        std::thread::sleep(Duration::from_millis(20));
    }
    child
}

fn kill(shop: &Shop, signal: &str, pid: &str) -> bool {
    isolated("sh", &shop.root).args(["-c", &format!("kill -{signal} {}", pid.trim())]).finish().code == 0
}

#[test]
fn sigterm_restores_the_tree_and_ends_the_tests() {
    let shop = Shop::recorded();
    let mut fix = hanging_fix(shop.learn(), &[]);
    assert_ne!(shop.git(&["status", "--short"]), "", "the edits are in place while the tests run");
    assert!(!shop.read("../environment").contains("t0ken-for-the-forge"));
    assert!(kill(&shop, "TERM", &fix.id().to_string()));
    assert_eq!(fix.wait().unwrap().code(), Some(2));
    assert_eq!(shop.git(&["status", "--short"]), "");
    assert!(!kill(&shop, "0", &shop.read("../pid")), "the tests are still running");
}

#[test]
fn the_next_run_restores_the_tree_after_sigkill() {
    let shop = Shop::recorded();
    let mut fix = hanging_fix(shop.learn(), &[]);
    fix.kill().unwrap();
    fix.wait().unwrap();
    kill(&shop, "KILL", &shop.read("../pid"));
    assert_ne!(shop.git(&["status", "--short"]), "");
    let next = shop.testmend(&["fix", "../red", "--autofix=false"]).finish().expect_code(1);
    assert!(next.stdout.contains("was restored"), "{}", next.stdout);
    assert_eq!(shop.git(&["status", "--short"]), "");
}

#[test]
fn the_time_limit_leaves_an_unverified_proposal() {
    let shop = Shop::recorded();
    let mut command = shop.learn().testmend(&["fix", "../red", "--state", "../state", "--json", "../result.json"]);
    command.args(["--verify-command", HANG, "--verify-timeout", "1s"]).finish().expect_code(1);
    assert_eq!(shop.git(&["status", "--short"]), "");
    let verification = &shop.json("../result.json")["fixes"][0]["verification"];
    assert!(verification["reason"].as_str().unwrap().contains("`verify-timeout` ran out"), "{verification}");
}
