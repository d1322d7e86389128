//! The main job on the fixture shop.

use super::site::{Site, issue_of};
use crate::support::binary::Finish;
use crate::support::shop::Shop;

fn shop() -> Site {
    let shop = Shop::recorded();
    shop.learn();
    Site(shop.project)
}

#[test]
fn heals_the_stale_locators_and_reports_the_regression() {
    let shop = shop();
    let (finished, result) = shop.fix(&["--state", "../state"]);
    assert_eq!(finished.code, 1, "the bug is still there");
    assert_eq!(shop.git(&["status", "--short"]), "M tests/labels.ts\n M tests/pages/cart-page.ts");
    let added = shop.added_lines();
    assert!(
        added[0].contains("'Place your order'")
            && added[1].contains("getByTestId('discount-code')")
            && added.len() == 2,
        "{added:?}"
    );
    for (title, category, status) in [
        ("places an order", "ui_change", "verified"),
        ("asks for an email address", "ui_change", "verified"),
        ("applies a coupon", "test_outdated", "verified"),
        ("removes a product", "actual_bug", "application_bug"),
    ] {
        let issue = issue_of(&result, title);
        assert_eq!((issue["category"].as_str(), issue["status"].as_str()), (Some(category), Some(status)), "{title}");
    }
    assert_eq!(finished.stderr.matches("Round ").count(), 1, "{}", finished.stderr);
}

#[test]
fn without_playwright_it_names_the_remedy_and_edits_nothing() {
    let shop = shop();
    std::fs::remove_file(shop.path("node_modules")).unwrap();
    let (_, result) = shop.fix(&["--state", "../state", "--patch", "../fixes.patch"]);
    assert_eq!(shop.git(&["status", "--short"]), "");
    let verification = &result["fixes"][0]["verification"];
    assert_eq!(verification["verified"], false);
    let reason = verification["reason"].as_str().unwrap();
    assert!(reason.contains("Playwright is not installed") && reason.contains("npm ci"), "{reason}");
    shop.git(&["apply", "../fixes.patch"]);
    assert_eq!(shop.added_lines().len(), 2);
}

#[test]
fn report_and_autofix_off_change_nothing() {
    let shop = shop();
    shop.testmend(&["report", "../red", "--state", "../state"]).finish().expect_code(1);
    let (_, result) = shop.fix(&["--state", "../state", "--autofix", "false"]);
    assert_eq!((shop.git(&["status", "--short"]).as_str(), &result["fixes"]), ("", &serde_json::json!([])));
}

#[test]
fn paths_limits_what_is_edited() {
    let shop = shop();
    let (_, result) = shop.fix(&["--state", "../state", "--no-verify", "--paths", "tests/pages/**"]);
    assert_eq!(shop.git(&["status", "--short"]), "M tests/pages/cart-page.ts");
    assert_eq!(issue_of(&result, "places an order")["status"], "no_fix");
}
