//! A large suite: a barrel of page objects with the same member names, which every test file imports.

use testmend::locator::Locator;
use testmend::model::apply_edits;

use super::Code;

const PAGES: usize = 100;
const SPECS: usize = 500;

#[test]
fn one_definition_among_many_alike() {
    let page = |n| {
        let class = format!(
            "export class P{n} {{ save = this.page.locator(AT.save); async submit() {{ await this.save.click(); }} }}"
        );
        (format!("e2e/pages/p{n}.ts"), format!("const AT = {{ save: '#save' }};\n{class}"))
    };
    let spec = |n| {
        let (own, mark) = (n % PAGES, if n == 7 { "①" } else { "" });
        let body = format!("const it = new P{own}(page); await it.submit(); await it.save.{mark}hover();");
        (
            format!("e2e/s{n}.spec.ts"),
            format!("import {{ P{own} }} from './pages';\ntest('a', async ({{ page }}) => {{ {body} }});"),
        )
    };
    let barrel = ("e2e/pages/index.ts".to_owned(), (0..PAGES).map(|n| format!("export * from './p{n}';\n")).collect());
    let files: Vec<(String, String)> = (0..PAGES).map(page).chain((0..SPECS).map(spec)).chain([barrel]).collect();
    let code = Code::new(&files.iter().map(|(file, text)| (file.as_str(), text.as_str())).collect::<Vec<_>>());

    let sources = code.sources();
    let [old, new] = ["#save", "#store"].map(|selector| Locator::from_selector(selector).unwrap());
    let edits = sources.define(&code.stack, &old).unwrap().rewrite(&new).unwrap();
    assert_eq!(apply_edits(&code.files, &edits).unwrap().into_keys().collect::<Vec<_>>(), ["e2e/pages/p7.ts"]);
    assert_eq!(sources.users_of(&edits).len(), SPECS / PAGES);
}

#[test]
fn generated_code_of_any_depth_is_passed_over() {
    let sum = format!("export const DATA = {}'';", "'a' + ".repeat(30_000));
    let brackets = format!("export const LIST = {}{};", "[".repeat(20_000), "]".repeat(20_000));
    let spec = "import { DATA } from './sum'; import { LIST } from './list';
        test('a', async ({ page }) => { await page.locator('#save').①click(); });";
    let code = Code::new(&[("e2e/a.spec.ts", spec), ("e2e/sum.ts", &sum), ("e2e/list.ts", &brackets)]);
    code.heals("locator('#save')", "locator('#store')", "#save", "#store");
}

#[test]
fn callbacks_inside_callbacks_are_one_test() {
    let (open, close) = ("await within('a', async () => {".repeat(60), "});".repeat(60));
    let code = Code::body(&format!("{open} await page.locator('#save').①click(); {close}"));
    let edits = code.rewrite("locator('#save')", "locator('#store')").unwrap();
    assert_eq!(code.sources().users_of(&edits).iter().map(|test| test.line).collect::<Vec<_>>(), [Some(1)]);
}
