//! The ways in which suites define locators.

use testmend::locator::Locator;

use super::Code;

#[track_caller]
fn renames(code: &Code) {
    code.heals("locator('#old')", "locator('#new')", "#old", "#new");
}

#[test]
fn within_a_test() {
    for body in [
        "await page.locator('#old').①click();",
        "await page.①click('#old');",
        "await page.①fill('#old', 'text');",
        "await page.①dragAndDrop('#from', '#old');",
        "await page.locator('#from').①dragTo(page.locator('#old'));",
        "await expect(page.locator('#old')).not.①toHaveText('x');",
        "await ①expect.soft(page.locator('#old'), 'why').toBeVisible();",
        "expect(await page.locator('#old').①textContent()).toBe('x');",
        "const a = page.locator('#old').describe('the button'); const b = a; await b!.①click();",
        "const target = wide ? page.locator('#other') : page.locator('#old'); await target.①click();",
        "let a = page.locator('#other'); a = page.locator('#old'); await a.①click();",
        "for (const selector of ['#other', '#old']) await page.①click(selector);",
        "for (const { at } of [{ at: '#other' }, { at: '#old' }]) await page.locator(at).①click();",
        "['#other', '#old'].forEach((at) => page.locator(at).①click());",
        "const [, b] = [page.locator('#other'), page.locator('#old')]; await b.①click();",
        "const map = { a: '#other', b: '#old' } as const; await page.①click(map[key]);",
        "const ui = { get b() { return page.locator(this.at); }, at: '#old' }; await ui.b.①click();",
        "enum At { Save = '#old' } await page.①click(At.Save);",
        "const find = (at = '#old') => page.locator(at); await find().①click();",
        "const é = '😀😀'; await page.locator('#other').click(); await page.locator('#old').①click();",
    ] {
        renames(&Code::body(body));
    }
}

#[test]
fn through_hooks_and_parameters() {
    renames(&Code::spec(
        "let save; test.beforeEach(({ page }) => { save = page.locator('#old'); });
         test('a', async () => { await save.①click(); });",
    ));
    renames(&Code::spec(
        "async function press(target) { await test.step('press', async () => { await target.①click(); }); }
         async function submit(page, at) { await ②press(page.locator(at)); }
         test('a', async ({ page }) => { await ③submit(page, '#old'); });",
    ));
}

#[test]
fn through_page_objects() {
    let spec = "import { Form } from './form'; test('a', async ({ page }) => { await new Form(page).save.①click(); });";
    for form in [
        "export class Form { constructor(page) { this.save = page.locator('#old'); } }",
        "export class Form { save = this.page.locator('#old'); constructor(private page: Page) {} }",
        "export class Form { #at = '#old'; get save() { return this.page.locator(this.#at); } }",
        "export class Form { static AT = '#old'; @memo get save() { return this.page.locator(Form.AT); } }",
        "class Base { constructor(page, at) { this.save = page.locator(at); } }
         export class Form extends Base { constructor(page) { super(page, '#old'); } }",
        "abstract class Base { abstract at: string; get save() { return this.page.locator(this.at); } }
         export class Form extends Base { at = '#old'; }",
        "class Base { find(at) { return this.page.locator(at); } }
         export class Form extends Base { get save() { return super.find('#old'); } }",
        "export function Form(page) { this.save = page.locator('#old'); }",
    ] {
        renames(&Code::new(&[("e2e/a.spec.ts", spec), ("e2e/form.ts", form)]));
    }
}

#[test]
fn through_every_kind_of_import() {
    let named = "export const AT = { save: '#old' };";
    for (import, file, export) in [
        ("import { AT } from './at.js';", "e2e/at.ts", named),
        ("import { AT } from '@e2e/at';", "e2e/at.ts", named),
        ("import * as all from './at'; const { AT } = all;", "e2e/at.ts", named),
        ("import { AT } from './barrel';", "e2e/at.ts", named),
        ("import { Renamed as AT } from './barrel';", "e2e/at.ts", named),
        ("import { space } from './barrel'; const AT = space.AT;", "e2e/at.ts", named),
        ("import AT from './at';", "e2e/at.ts", "export default Object.freeze({ save: '#old' });"),
        ("import { AT } from './at';", "e2e/at.ts", "const own = { save: '#old' }; export { own as AT };"),
        ("const { AT } = require('./at');", "e2e/at.js", "const AT = { save: '#old' }; module.exports = { AT };"),
        ("const { AT } = require('./at');", "e2e/at.js", "exports.AT = { ...{ save: '#old' } };"),
        ("import AT from './at';", "e2e/at.js", "module.exports = { save: '#old' };"),
        ("import AT from './at.json';", "e2e/at.json", r##"{ "save": "#old" }"##),
        ("const AT = require('./at.json');", "e2e/at.json", r##"{ "save": "#old" }"##),
    ] {
        renames(&Code::new(&[
            ("tsconfig.json", r#"{ /* paths */ "compilerOptions": { "paths": { "@e2e/*": ["./e2e/*"] } }, }"#),
            (
                "e2e/barrel/index.ts",
                "export * from '../at'; export { AT as Renamed } from '../at'; export * as space from '../at';",
            ),
            (
                "e2e/a.spec.ts",
                &format!("{import}\ntest('a', async ({{ page }}) => {{ await page.①click(AT.save); }});"),
            ),
            (file, export),
        ]));
    }
}

const TWINS: &str =
    "export class Cart { save = this.page.locator('#old'); async submit() { await this.save.click(); } }
export class Login { save = this.page.locator(\"#old\"); }";

#[test]
fn a_fixture_tells_identical_definitions_apart() {
    let code = Code::new(&[
        ("e2e/pages.ts", TWINS),
        (
            "e2e/fixtures.ts",
            "import { Cart, Login } from './pages';
             export const test = base.extend({
               cart: async ({ page }, use) => { await use(new Cart(page)); },
               login: [async ({ page }, provide) => { const it = new Login(page); await provide(it); }, { box: true }],
             });",
        ),
        (
            "e2e/a.spec.ts",
            "import { test } from './fixtures'; test('a', async ({ login: it }) => { await it.save.①click(); });",
        ),
    ]);
    code.heals("locator('#old')", "locator('#new')", "\"#old\"", "\"#new\"");
}

#[test]
fn an_unknown_receiver_needs_a_single_candidate() {
    let spec = |subject: &str| format!("import './pages'; test('a', async () => {{ await {subject}.①click(); }});");
    let one = "export class Cart { save = this.page.locator('#old'); }";
    for subject in ["world.current.save", "registry.get('save')"] {
        renames(&Code::new(&[("e2e/pages.ts", one), ("e2e/a.spec.ts", &spec(subject))]));
        let code = Code::new(&[("e2e/pages.ts", TWINS), ("e2e/a.spec.ts", &spec(subject))]);
        code.refuses("locator('#old')", "locator('#new')", "could come from e2e/pages.ts:1 or e2e/pages.ts:2");
    }
}

#[test]
fn an_untraced_start_of_the_chain_stays() {
    let code = Code::body("await somewhere().getByText('Old').①click();");
    code.heals("locator('form').getByText('Old')", "locator('form').getByText('New')", "Old", "New");
    code.refuses("locator('form').getByText('Old')", "locator('main').getByText('Old')", "could not be traced");
}

#[test]
fn source_that_says_something_else_is_not_edited() {
    let code = Code::body("const other = page.locator('#old');\nawait page.locator('#changed').①click();");
    code.refuses("locator('#old')", "locator('#new')", "could not be traced");
    Code::body("await page.locator('#old').①click(;").refuses("locator('#old')", "locator('#new')", "cannot be read");
    Code::body("await page.click('#old');").refuses("locator('#old')", "locator('#new')", "which line");
}

#[test]
fn a_frame_without_a_column_is_enough() {
    let mut code = Code::body("await page.locator('#other').click(); await page\n.locator('#old')\n.①click();");
    code.stack[0].column = 0;
    renames(&code);
    code.stack[0].line -= 2;
    assert!(code.define("locator('#other')").is_ok());
}

#[test]
fn circular_source_ends() {
    let code = Code::new(&[
        ("e2e/b.ts", "export * from './b'; export class A extends B {} export class B extends A {}"),
        (
            "e2e/a.spec.ts",
            "import { A, missing } from './b'; const f = (x) => (x ? f(f(x)) : f(x).first());
             test('a', async () => { await (f(new A().b) || missing).①click(); });",
        ),
    ]);
    code.refuses("locator('#old')", "locator('#new')", "could not be traced");
}

#[test]
fn links_name_their_places_and_parameters() {
    let code = Code::spec(
        "const row = (page, name) => page.locator('tr').filter({ hasText: name });
         test('a', async ({ page }) => {
           await row(page, 'Tea').getByRole('button').nth(index).①click();
         });",
    );
    let definition = code.define("locator('tr').filter({ hasText: 'Tea' }).getByRole('button').nth(2)").unwrap();
    let links: Vec<_> =
        definition.links().iter().map(|it| (it.steps.clone(), it.location.line, it.parameters.join(","))).collect();
    assert_eq!(links, [(0..2, 1, "Tea".to_owned()), (2..4, 3, "2".to_owned())]);
}

#[test]
fn later_rounds_see_earlier_edits() {
    let code = Code::body("await page.locator('#old').①click();");
    let edited = code.files.iter().map(|(file, text)| (file.clone(), text.replace("#old", "#new"))).collect();
    let (sources, new) = (code.sources(), Locator::from_selector("#new").unwrap());
    assert!(sources.with_files(&edited).define(&code.stack, &new).is_ok());
    assert!(sources.define(&code.stack, &new).is_err());
}

#[test]
fn caught_calls_are_guarded() {
    for (body, is_guarded) in [
        ("try { await page.①click('a'); } catch {}", true),
        ("await page.①click('a').catch(() => {});", true),
        ("const go = () => page.①click('a'); try { await ②go(); } catch {}", true),
        ("try { await page.①click('a'); } finally { done(); }", false),
        ("try { go(); } catch { await page.①click('a'); }", false),
        ("await go().catch(() => page.①click('a'));", false),
    ] {
        let code = Code::body(body);
        assert_eq!(code.sources().is_guarded(&code.stack), is_guarded, "{body}");
    }
}
