//! Which tests an edit reaches.

use testmend::model::Edit;

use super::Code;

const PAGES: &str = "import { AT } from './at';
export class Cart {
  constructor(page) { this.page = page; this.total = page.locator('#total'); this.pay = page.locator(AT.pay); }
  get rows() { return this.page.locator('#rows'); }
  async checkOut() { await this.pay.click(); await this.page.click('#confirm'); }
}
export class GiftCart extends Cart {}
export class Invoice { total = this.page.locator('#sum'); }";

const FIXTURES: &str = "import { Cart } from './pages';
export const test = base.extend({
  cart: async ({ page }, use) => { await use(new Cart(page)); },
  member: async ({ page }, use) => { await page.click('#login'); await use(1); },
  admin: async ({ member }, use) => { await use(2); },
  banner: [async ({ page }, use) => { await page.click('#cookies'); await use(); }, { auto: true }],
});";

const CART: &str = "import { test } from './fixtures';
test('total', async ({ cart }) => { await cart.total.click(); await cart.page.click('#inline'); });
test('pays', async ({ cart }) => { await test.step('pay', () => cart.checkOut()); });
test.describe('as admin', () => {
  test.beforeEach(async ({ page }) => { await page.click('#hook'); });
  test('one', async ({ admin }) => {});
  for (const n of [1, 2]) test(`rows ${n}`, async ({ cart }) => { const { rows } = cart; await rows.click(); });
});";

const OTHER: &str = "import { GiftCart, Invoice } from './pages'; import { sharedTests } from './shared';
test('gift', async ({ page }) => { await new GiftCart(page).total.click(); });
test('invoice', async ({ page }) => { await new Invoice(page).total.click(); });
sharedTests();";

#[test]
fn edits_reach_the_tests_that_can_run_them() {
    let code = Code::new(&[
        ("e2e/at.ts", "export const AT = { pay: '#pay', unused: '#unused' };"),
        ("e2e/pages.ts", PAGES),
        ("e2e/fixtures.ts", FIXTURES),
        ("e2e/shared.ts", "export function sharedTests() { test('x', async ({ page }) => page.click('#shared')); }"),
        ("e2e/cart.spec.ts", CART),
        ("e2e/other.spec.ts", OTHER),
    ]);
    let sources = code.sources();
    for (selector, expected) in [
        ("#inline", "cart:2"),
        ("#total", "cart:2 other:2"),
        ("#sum", "other:3"),
        ("#pay", "cart:3"),
        ("#confirm", "cart:3"),
        ("#rows", "cart:7"),
        ("#hook", "cart:6 cart:7"),
        ("#login", "cart:6"),
        ("#cookies", "cart:2 cart:3 cart:6 cart:7"),
        ("#shared", "other"),
        ("#unused", ""),
    ] {
        let (file, at) = code.files.iter().find_map(|(file, text)| Some((file, text.find(selector)?))).unwrap();
        let edit = Edit {
            file: file.clone(),
            span: at..at + selector.len(),
            expected: selector.into(),
            replacement: "a".into(),
        };
        let name = |test: &testmend::source::TestUse| {
            let line = test.line.map(|line| format!(":{line}")).unwrap_or_default();
            format!("{}{line}", test.file.replace("e2e/", "").replace(".spec.ts", ""))
        };
        assert_eq!(sources.users_of(&[edit]).iter().map(name).collect::<Vec<_>>().join(" "), expected, "{selector}");
    }
}
