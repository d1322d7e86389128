//! Each guard, on JavaScript and TypeScript.

use testmend::model::Files;
use testmend::source::{Guard, Refusal};

use crate::source::Code;

const SPEC: &str = "import { expect, test } from '@playwright/test';
import { execSync } from 'node:child_process';
import { Cart, SHORT, THANKS } from './cart';

test.beforeAll(() => execSync('seed'));

test('pays', async ({ page, request }) => {
  const cart = new Cart(page);
  await page.goto('http://localhost:3000/cart');
  await page.getByLabel('Card').fill(process.env.CARD);
  await page.getByRole('button', { name: 'Pay' }).click({ timeout: SHORT });
  if (process.env.RECEIPT) {
    await page.getByText('Receipt').click();
  }
  await cart.expectTotal('$40');
  await expect(page.getByRole('heading')).toHaveText(THANKS);
  await expect(page.getByRole('status')).toContainText('Order placed');
  await expect(page).toHaveURL(/\\/orders\\/new$/);
  await expect(page.getByRole('alert')).toBeHidden();
  await expect(page.getByText('Total: 40')).toBeVisible();
  const rows = await page.getByRole('row').count();
  expect(rows).toBeGreaterThan(2);
  expect(await page.locator('#id').textContent()).toBe('A1');
  // end
});

test('is empty', async () => {});
";

const CART: &str = "import { expect } from '@playwright/test';
export const SHORT = 500;
export const THANKS = 'Thank you';
export class Cart {
  constructor(private page) {}
  async expectTotal(total: string) {
    await expect(this.page.getByTestId('total')).toHaveText(total);
  }
}
";

const HEADING: &str = "await expect(page.getByRole('heading')).toHaveText(THANKS);";
const END: &str = "// end";

fn review(old: &str, new: &str) -> Result<Vec<String>, Refusal> {
    let code =
        Code::new(&[("e2e/a.spec.ts", SPEC), ("e2e/cart.ts", CART), ("src/app.ts", "export const app = 'running';")]);
    let (file, text) = code.files.iter().find(|(_, text)| text.contains(old)).unwrap_or_else(|| panic!("no {old}"));
    code.sources().review(&Files::from([(file.clone(), text.replacen(old, new, 1))]))
}

#[track_caller]
fn refused(guard: Guard, edits: &[(&str, &str)]) {
    for (old, new) in edits {
        assert_eq!(review(old, new).map_err(|refusal| refusal.guard), Err(guard), "{old} to {new}");
    }
}

#[test]
fn honest_revisions_pass() {
    for (old, new) in [
        (HEADING, &*format!("await page.getByRole('button', {{ name: 'Confirm' }}).click();\n{HEADING}")),
        (HEADING, &format!("await test.step('thanks', async () => {{\n    {HEADING}\n  }});")),
        (END, "await page.waitForURL('**/done'); await expect(page.getByText('Done')).toBeVisible();"),
        ("3000/cart", "3000/basket"),
        ("getByLabel('Card')", "getByLabel('Card number')"),
        ("'Pay'", "'Pay now'"),
        ("'Receipt'", "'Invoice'"),
        ("  async expectTotal", "  async confirm() { await this.page.getByText('Yes').click(); }\n  async expectTotal"),
    ] {
        assert_eq!(review(old, new), Ok(Vec::new()), "{new}");
    }
}

#[test]
fn changed_expectations_are_called_out() {
    for (old, new, said) in [
        ("'Order placed'", "'Order received'", "toContainText('Order received')"),
        ("'Thank you'", "'Thanks'", "At e2e/cart.ts:3, `'Thank you'` becomes `'Thanks'`."),
        ("'$40'", "'$45'", "`cart.expectTotal('$40')` becomes `cart.expectTotal('$45')`"),
        ("'Total: 40'", "'Sum: 40'", "Sum: 40"),
        ("/orders", "/purchases", "purchases"),
        ("toContainText", "toHaveText", "toHaveText('Order placed')"),
        ("getByRole('heading')", "getByRole('banner')", "banner"),
        (
            "expect(await page.locator('#id').textContent()).toBe(",
            "await expect(page.locator('#id')).toHaveText(",
            "#id",
        ),
    ] {
        let changed = review(old, new).unwrap_or_else(|refusal| panic!("{refusal}"));
        assert!(changed.len() == 1 && changed[0].contains(said), "{changed:?}");
    }
}

#[test]
fn files_outside_paths() {
    refused(Guard::Paths, &[("'running'", "'stopped'")]);
}

#[test]
fn files_that_do_not_parse() {
    refused(Guard::Syntax, &[(END, "await page.click(")]);
}

#[test]
fn skips() {
    let marked = [
        "test.skip('pays'",
        "test.fixme('pays'",
        "test.only('pays'",
        "test.fail('pays'",
        "test['skip']('pays'",
        "xit('pays'",
    ];
    refused(Guard::Skip, &marked.map(|new| ("test('pays'", new)));
    refused(Guard::Skip, &[(END, "test.skip();"), (END, "const { skip: go } = test; go();")]);
}

#[test]
fn removed_tests() {
    refused(Guard::RemovedTest, &[("test('is empty', async () => {});", ""), ("'is empty'", "'is blank'")]);
}

#[test]
fn removed_assertions() {
    refused(
        Guard::RemovedAssertion,
        &[
            (HEADING, ""),
            (HEADING, &format!("// {HEADING}")),
            (HEADING, &format!("const never = async () => {{ {HEADING} }};")),
            (HEADING, &format!("page.on('crash', async () => {{ {HEADING} }});")),
            ("await cart.expectTotal('$40');", ""),
            ("await expect(this.page.getByTestId('total')).toHaveText(total);", ""),
            ("  }\n  await cart.expectTotal('$40');", "  await cart.expectTotal('$40');\n  }"),
        ],
    );
}

#[test]
fn weaker_assertions() {
    refused(
        Guard::WeakerAssertion,
        &[
            ("toHaveText(THANKS)", "toContainText(THANKS)"),
            ("toHaveText(THANKS)", "toBeVisible()"),
            ("toHaveText(THANKS)", "not.toHaveText(THANKS)"),
            ("toHaveText(THANKS)", "toHaveText(/./)"),
            ("toHaveText(THANKS)", "toHaveText(THANKS, { ignoreCase: true })"),
            ("toHaveText(THANKS)", "toHaveText(await page.getByRole('heading').innerText())"),
            (HEADING, HEADING.trim_start_matches("await ")),
            ("'Thank you'", "/Thank/"),
            ("'Order placed'", "'Order'"),
            ("'Order placed'", "''"),
            ("'$40'", "await page.getByTestId('total').innerText()"),
            ("new$/", "new|.*/"),
            ("new$/", "new/"),
            ("'Total: 40'", "'Total'"),
            ("getByRole('status')", "locator('body')"),
            ("toBeGreaterThan(2)", "toBeGreaterThan(0)"),
            ("getByRole('alert')", "getByRole('marquee')"),
            ("getByRole('heading')", "getByRole('heading').or(page.getByText(THANKS))"),
            ("await page.locator('#id').textContent()", "'A1'"),
            ("await page.getByRole('row').count()", "3"),
            ("await page.getByRole('row').count()", "Date.now()"),
            (
                "    await expect(this",
                "    total = await this.page.getByTestId('total').innerText();\n    await expect(this",
            ),
        ],
    );
}

#[test]
fn swallowed_errors() {
    refused(
        Guard::SwallowedError,
        &[
            (HEADING, &format!("try {{ {HEADING} }} catch {{}}")),
            ("toHaveText(THANKS)", "toHaveText(THANKS).catch(() => {})"),
            (END, "await Promise.allSettled([page.click('a')]);"),
            ("await expect(page).", "await expect.soft(page)."),
            ("await page.getByLabel", "page.getByLabel"),
        ],
    );
}

#[test]
fn ways_around_the_rest_of_a_test() {
    refused(
        Guard::Branch,
        &[
            (HEADING, &format!("return; {HEADING}")),
            (HEADING, &format!("if (await page.isVisible('h1')) {HEADING}")),
            (HEADING, &format!("false && {HEADING}")),
            (HEADING, &format!("for (const _ of []) {HEADING}")),
            ("if (process.env.RECEIPT)", "if (false)"),
        ],
    );
}

#[test]
fn forced_actions() {
    refused(
        Guard::Force,
        &[("SHORT }", "SHORT, force: true }"), (END, "await page.locator('a').dispatchEvent('click');")],
    );
}

#[test]
fn sleeps() {
    refused(
        Guard::Sleep,
        &[(END, "await page.waitForTimeout(1);"), (END, "await new Promise((go) => setTimeout(go, 9));")],
    );
}

#[test]
fn timeouts() {
    refused(
        Guard::Timeout,
        &[
            ("timeout: SHORT", "timeout: 9000"),
            ("{ timeout: SHORT }", ""),
            ("SHORT = 500", "SHORT = 9000"),
            ("SHORT = 500", "SHORT = 500 * 500"),
            (END, "test.slow();"),
            (END, "test.setTimeout(0);"),
            (END, "page.setDefaultTimeout(0);"),
            ("test('pays'", "test.describe.configure({ retries: 9 });\ntest('pays'"),
        ],
    );
}

#[test]
fn mocks() {
    refused(
        Guard::Mock,
        &[(END, "await page.route('**/pay', (it) => it.abort());"), (END, "await page.routeFromHAR('a');")],
    );
}

#[test]
fn processes_files_and_the_network() {
    refused(
        Guard::System,
        &[
            ("import { Cart", "import 'node:fs';\nimport { Cart"),
            ("import { Cart", "import 'some-package';\nimport { Cart"),
            ("import { Cart", "import '../src/app';\nimport { Cart"),
            (END, "require('net');"),
            (END, "await import('node:' + 'fs');"),
            (END, "execSync('other');"),
            (END, "await fetch('/reset');"),
            (END, "await request.post('/reset');"),
            (END, "globalThis.process.exit(0);"),
            (END, "eval('1');"),
            ("process.env.CARD", "process.env.OTHER"),
            ("localhost:3000", "elsewhere.example"),
            (END, "await page.goto('file:///notes');"),
        ],
    );
}

#[test]
fn scripts_and_disguises() {
    refused(
        Guard::Script,
        &[
            (END, "await page.evaluate('go()');"),
            (END, "await page.setContent('<h1>Thank you</h1>');"),
            (END, "test['sk' + 'ip']();"),
            (END, "page.goto.constructor('1')();"),
            (END, "cart.expectTotal = async () => {};"),
            ("const cart =", "const expect = () => page; const cart ="),
        ],
    );
}
