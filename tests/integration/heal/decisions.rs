//! Which edit each change to a page leads to, with and without a baseline.

use itertools::Itertools;

use super::scenarios::{LAYOUT, SCENARIOS, Scenario};
use super::site::{Site, issue_of};
use crate::support::project::Project;
use crate::support::shop::{copy, recorded_once};

fn record() -> Project {
    let site = Site::deployed();
    let deploy = |markup: fn(&Scenario) -> &str| {
        for (number, scenario) in SCENARIOS.iter().enumerate() {
            site.page(&format!("page-{number}"), &LAYOUT.join(markup(scenario)));
        }
    };
    site.page(
        "login",
        "<h1>Sign in</h1><input type=password aria-label=Password><button id=save-login>Submit</button>",
    );
    site.page("500", "<h1>Something went wrong</h1><a href=/ id=goHome>Start over</a>");
    let body = |(number, scenario): (usize, &Scenario)| {
        format!("await page.goto('/page-{number}');\n  await {};", scenario.statement)
    };
    let bodies = SCENARIOS.iter().enumerate().map(body).collect_vec();
    site.spec(
        "all",
        "",
        &SCENARIOS.iter().zip(&bodies).map(|(scenario, body)| (scenario.title, body.as_str())).collect_vec(),
    );
    deploy(|scenario| scenario.before);
    site.learn();
    deploy(|scenario| scenario.after);
    site.break_down(&["--workers=4"]);
    site.0
}

pub fn recorded() -> Site {
    let project = Project::new();
    std::fs::remove_dir_all(&project.root).unwrap();
    let recipe = SCENARIOS
        .iter()
        .flat_map(|scenario| [scenario.title, scenario.before, scenario.after, scenario.statement])
        .join("\n");
    copy(&recorded_once("site", recipe.as_bytes(), record), &project.path("../"));
    project.git(&["reset", "-q", "--hard", "HEAD~"]);
    std::fs::remove_dir_all(project.path("../state")).unwrap();
    crate::support::binary::Finish::finish(&mut project.testmend(&["report", "../green", "--state", "../state"]))
        .expect_code(0);
    project.git(&["reset", "-q", "--hard", "HEAD@{1}"]);
    Site(project)
}

/// Each scenario whose statement is not the wanted one.
fn wrong_edits(site: &Site, wanted: impl Fn(&Scenario) -> Option<&str>) -> Vec<String> {
    let spec = site.read("tests/all.spec.ts");
    let statements = spec.split("await page.goto(").skip(1).map(|body| body.lines().nth(1).unwrap().trim());
    let differs = |(scenario, found): (&Scenario, &str)| {
        (found != format!("await {};", wanted(scenario).unwrap_or(scenario.statement)))
            .then(|| format!("{}: {found}", scenario.title))
    };
    SCENARIOS.iter().zip_eq(statements).filter_map(differs).collect()
}

#[test]
fn a_baseline_heals_redesigns_and_leaves_bugs() {
    let site = recorded();
    let (_, result) = site.fix(&["--no-verify", "--state", "../state"]);
    let miscalled = SCENARIOS.iter().map(|scenario| (scenario, issue_of(&result, scenario.title)));
    let miscalled = miscalled.filter(|(scenario, issue)| issue["category"] != scenario.category);
    let miscalled =
        miscalled.map(|(scenario, issue)| format!("{}: {} {}", scenario.title, issue["category"], issue["facts"]));
    let wrong = wrong_edits(&site, |scenario| scenario.healed).into_iter().chain(miscalled).collect_vec();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));

    let reworded = issue_of(&result, "asserted text with a word added");
    let revision = result["fixes"].as_array().unwrap().iter().find(|fix| fix["id"] == reworded["fixes"][0]).unwrap();
    assert_eq!(
        (&revision["kind"], &revision["new_locator"]),
        (&"revision".into(), &"getByText('Order is now confirmed')".into())
    );
}

#[test]
fn the_locators_own_words_heal_some_and_never_a_bug() {
    let site = recorded();
    let (_, result) = site.fix(&["--no-verify"]);
    let wrong = wrong_edits(&site, |scenario| scenario.healed.filter(|_| scenario.heals_cold));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    for bug in SCENARIOS.iter().filter(|scenario| scenario.category == "actual_bug") {
        let category = &issue_of(&result, bug.title)["category"];
        assert!(category == "actual_bug" || category == "miscellaneous", "{}: {category}", bug.title);
    }
}

#[test]
fn min_score_holds_a_fix_back_and_names_the_candidates() {
    let site = recorded();
    let (_, result) = site.fix(&["--no-verify", "--state", "../state", "--min-score", "100"]);
    assert_eq!(site.added_lines(), [""; 0]);
    let issue = issue_of(&result, "a synonym");
    assert!(issue["reason"].as_str().unwrap().contains("`min-score` is 100"), "{issue}");
    assert_eq!(issue["candidates"][0]["locator"], "getByRole('button', { name: 'Add to basket' })");
}

#[test]
fn the_state_holds_nothing_that_was_typed() {
    let site = Site::deployed();
    site.page("form", "<input aria-label=Name oninput='out.textContent=`Hello ${value}`'><textarea aria-label=Note></textarea><p id=out></p><a href='/x?token=0123456789abcdef0123'>Go</a>");
    let steps = "await page.goto('/form');\n  await page.getByLabel('Name').fill('Quillfeather');\n  await page.getByLabel('Note').fill('Marmalade');\n  await expect(page.locator('#out')).toContainText('Hello');";
    site.spec("form", "", &[("greets", steps)]).learn();
    let state = site.read("../state/baselines.json");
    assert!(state.contains("Hello"), "{state}");
    for private in ["Quillfeather", "Marmalade", "0123456789abcdef0123"] {
        assert!(!state.contains(private), "{private} is in {state}");
    }
}
