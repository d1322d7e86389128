//! Edits that must not pass for locator fixes. Every heal in the other files checks those that must.

use super::Code;

const SPEC: &str = "import { execSync } from 'node:child_process';
const TOTAL = '40';
test('pays', async ({ page }) => {
  execSync('seed');
  await page.goto('/cart');
  await page.getByLabel('Card').fill('4242', { timeout: 5 });
  await page.fill('#name', 'Ada');
  await page.keyboard.press('Enter');
  await page.evaluate('ready()');
  await expect(page.getByText(TOTAL)).toHaveText(TOTAL); // the sum
  await expect(page).toHaveTitle(/Paid/);
});";

#[test]
fn anything_else_is_not_a_locator_edit() {
    let code = Code::new(&[("a.spec.ts", SPEC), ("test_a.py", "a = 1")]);
    let sources = code.sources();
    for (before, after) in [
        ("'40'", "'41'"),
        ("'pays'", "'paid'"),
        ("test(", "test.skip("),
        ("'seed'", "'other'"),
        ("node:child_process", "./other"),
        ("/cart", "/basket"),
        ("4242", "4000"),
        ("timeout: 5", "timeout: 50"),
        ("Ada", "Eve"),
        ("Enter", "Tab"),
        ("ready()", "other()"),
        ("/Paid/", "/./"),
        ("toHaveText", "toContainText"),
        ("await expect(page).", "expect(page)."),
        ("const TOTAL", "let TOTAL"),
        ("the sum", "a sum"),
        ("'Card'", "launch()"),
        ("'Card'", "`${process.env.TOKEN}`"),
        ("'#name'", "`${launch()}`"),
        (".getByLabel('Card')", ".getByLabel('Card', { get exact() { launch(); } })"),
        ("page.getByLabel", "other.getByLabel"),
        ("});", "}"),
    ] {
        assert!(SPEC.contains(before));
        assert!(!sources.is_locator_edit("a.spec.ts", &SPEC.replacen(before, after, 1)), "{before} to {after}");
    }
    assert!(!sources.is_locator_edit("test_a.py", "a = 2"));
}

#[test]
fn a_constant_is_judged_by_its_importers() {
    let constants = "export const AT = '#total'; export const TOTAL = '40';";
    let spec = "import { AT, TOTAL } from './words'; await expect(page.locator(AT)).toHaveText(TOTAL);";
    let code = Code::new(&[("e2e/words.ts", constants), ("e2e/a.spec.ts", spec)]);
    assert!(code.sources().is_locator_edit("e2e/words.ts", &constants.replace("#total", "#sum")));
    assert!(!code.sources().is_locator_edit("e2e/words.ts", &constants.replace("40", "41")));
}
