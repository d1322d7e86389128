//! Changing the text that an assertion expects.

use testmend::model::apply_edits;

use super::Code;

/// Checks that rewording replaces `before` by `after` and nothing else, and that the guards call the change out.
#[track_caller]
fn rewords(code: Code, old: &str, new: &str, before: &str, after: &str) {
    let sources = code.sources();
    let edits = sources.reword_expectation(&code.stack, old, new).unwrap_or_else(|reason| panic!("{reason}"));
    let edited = apply_edits(&code.files, &edits).unwrap();
    assert_eq!(edited, code.with_replaced(before, after));
    assert_ne!(sources.review(&edited).unwrap(), [""; 0]);
}

#[test]
fn the_text_changes_where_it_is_defined() {
    let inline = Code::body(r#"await expect(page.locator("h1")).①toHaveText("Your cart");"#);
    rewords(inline, "Your cart", "Ada's \"bag\"", r#""Your cart""#, r#""Ada's \"bag\"""#);

    let spec = "import { TEXT } from './words';\ntest('a', async ({ page }) => {
        await page.getByText(TEXT.cart).click(); await expect(page).①toHaveTitle(TEXT.cart); });";
    let map = Code::new(&[("e2e/a.spec.ts", spec), ("e2e/words.ts", "export const TEXT = { cart: 'Your cart' };")]);
    rewords(map, "Your cart", "Your bag", "'Your cart'", "'Your bag'");
}

#[test]
fn parameters_are_kept_and_a_callers_argument_changes_in_the_caller() {
    let code = |expected: &str| {
        Code::spec(&format!(
            "class Home {{ async shows(words) {{ await expect(this.page.locator('h1')).①toHaveText({expected}); }} }}
            test('a', async ({{ page }}) => {{ await new Home(page).②shows('Orders'); }});
            test('b', async ({{ page }}) => {{ await new Home(page).shows('Help'); }});"
        ))
    };
    rewords(code("words"), "Orders", "Purchases", "'Orders'", "'Purchases'");
    rewords(code("`Your ${words}`"), "Your Orders", "All my Orders", "`Your $", "`All my $");
}

#[test]
fn a_text_that_is_also_typed_stays_and_the_assertion_gets_its_own() {
    let code = Code::body("const WORD = 'Tea'; await box.fill(WORD); await expect(page).①toHaveTitle(WORD);");
    rewords(code, "Tea", "Teas", "toHaveTitle(WORD)", "toHaveTitle('Teas')");
}

#[test]
fn what_is_not_one_written_string_is_refused() {
    for expected in ["/Cart/", "['Cart']", "process.env.TITLE", "'Other'", "big ? 'Cart' : `Cart`"] {
        let code = Code::body(&format!("await expect(page.locator('h1')).①toHaveText({expected});"));
        let refusal = code.sources().reword_expectation(&code.stack, "Cart", "Bag").unwrap_err();
        assert!(refusal.to_string().contains("could not be traced"), "{expected}: {refusal}");
    }
}
