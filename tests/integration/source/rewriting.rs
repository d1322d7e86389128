//! What a rewrite changes, and what it leaves.

use testmend::locator::Locator;

use super::Code;

#[test]
fn only_the_broken_link_changes() {
    let code =
        Code::body("await page.locator(\"form\") // the only one\n  .getByRole('button', {name:'Save'}).①click();");
    let old = "locator('form').getByRole('button', { name: 'Save' })";
    code.heals(old, "locator('form').getByRole('button', { name: \"It's saved\" })", "'Save'", r"'It\'s saved'");
    code.heals(old, "locator('form').getByRole('link', { name: 'Save' })", "button", "link");
    code.heals(old, "locator('form').getByRole('button', { name: /save/i })", "'Save'", "/save/i");
    code.heals(old, "locator('form').getByTestId('save')", "getByRole('button', {name:'Save'})", "getByTestId('save')");
    code.heals(
        old,
        "getByRole('dialog').getByRole('button', { name: 'Save' })",
        "locator(\"form\")",
        "getByRole(\"dialog\")",
    );
}

#[test]
fn steps_come_and_go_in_the_chains_own_layout() {
    let code = Code::spec("\u{feff}await page\r\n\t.locator('ul')\r\n\t.locator('li')\r\n\t.①click();\r\n");
    let old = "locator('ul').locator('li')";
    code.heals(
        old,
        "locator('ul').locator('li').filter({ hasText: 'Tea' })",
        "('li')",
        "('li')\r\n\t.filter({ hasText: 'Tea' })",
    );
    code.heals(
        old,
        "getByRole('main').locator('ul').locator('li')",
        ".locator('ul')",
        ".getByRole('main')\r\n\t.locator('ul')",
    );
    code.heals(old, "locator('li')", "\r\n\t.locator('ul')", "");
    code.heals(
        old,
        "locator('ul').getByRole('row').getByRole('cell')",
        "locator('li')",
        "getByRole('row')\r\n\t.getByRole('cell')",
    );
    let commented = Code::spec("await page.locator('ul') /* why */.first().①click();");
    commented.heals("locator('ul').first()", "locator('ul')", ".first()", "");
}

#[test]
fn options_frames_and_inner_locators() {
    let code = Code::body(
        "await page.frameLocator('#pay').locator('li', { hasText: 'Tea', has: page.getByText('Old') }).①click();",
    );
    let chain = |frame: &str, item: &str, text: &str| {
        format!("frameLocator('{frame}').locator('{item}').filter({{ hasText: 'Tea', has: getByText('{text}') }})")
    };
    let old = chain("#pay", "li", "Old");
    code.heals(&old, &chain("#card", "li", "Old"), "#pay", "#card");
    code.heals(&old, &chain("#pay", "tr", "Old"), "'li'", "'tr'");
    code.heals(&old, &chain("#pay", "li", "New"), "Old", "New");
    let code = Code::body("await page.locator('li').①click();");
    code.heals(
        "locator('li')",
        "locator('li').filter({ has: getByRole('img') })",
        "('li')",
        "('li').filter({ has: page.getByRole('img') })",
    );
    let code = Code::body("await page.frameLocator('iframe').first().getByText('Old', { exact: false }).①click();");
    code.heals(
        "frameLocator('iframe').first().getByText('Old')",
        "frameLocator('iframe').first().getByText('New')",
        "Old",
        "New",
    );
    let code = Code::body("for (const row of await page.locator('.old').all()) await row.①click();");
    code.heals("locator('.old').nth(3)", "locator('.new').nth(3)", ".old", ".new");
}

#[test]
fn a_bare_selector_stays_a_string() {
    for body in ["await page.①click('#old');", "const AT = { save: '#old' }; await page.locator(AT.save).①click();"]
    {
        let (code, old) = (Code::body(body), "locator('#old')");
        code.heals(old, "getByRole('button', { name: 'Save', exact: true })", "#old", "role=button[name=\"Save\"]");
        code.heals(old, "locator('form').getByText('Save')", "#old", "form >> text=Save");
        code.heals(old, "locator('a').filter({ hasText: 'Save' })", "#old", "a:has-text(\"Save\")");
        let spelled = code.define(old).unwrap().spelled(&Locator::from_source("getByText('Save').first()").unwrap());
        assert_eq!(spelled, Locator::from_selector("text=Save >> nth=0").unwrap());
        code.refuses(old, "getByTestId('save')", "has to stay a string");
        code.refuses(old, "locator('form').getByLabel('Save')", "has to stay a string");
    }
    Code::body("await page.①click('xpath=//a');").heals("locator('//a')", "locator('//b')", "//a", "//b");
}

#[test]
fn parameters_stay_parameters() {
    let code = Code::spec(
        "const pick = (page, kind) => page.locator(`#id_${kind}_add_link`).①click();
         test('a', ({ page }) => ②pick(page, 'groups'));",
    );
    let old = "locator('#id_groups_add_link')";
    code.heals(old, "locator('#id_groups_add')", "_add_link", "_add");
    code.heals(
        old,
        "getByRole('link', { name: 'Add groups' })",
        "locator(`#id_${kind}_add_link`)",
        "getByRole('link', { name: `Add ${kind}` })",
    );
    code.heals(old, "locator('#id_teams_add_link')", "'groups'", "'teams'");
    code.refuses(old, "locator('.add')", "the value `groups`");
    code.refuses(old, "getByText('Add subgroups')", "the value `groups`");
}

#[test]
fn values_that_only_the_run_knows() {
    let code = Code::body("await page.locator('tr:nth-child(' + row + ') h1 a').①click();");
    code.heals(
        "locator('tr:nth-child(1) h1 a')",
        "locator('.col-1 li:nth-child(1)')",
        "'tr:nth-child(' + row + ') h1 a'",
        "'.col-1 li:nth-child(' + row + ')'",
    );
    let code = Code::body("await page.getByText(name).①click();");
    code.heals(
        "getByText('Ada')",
        "getByRole('link', { name: 'Ada' })",
        "getByText(name)",
        "getByRole('link', { name })",
    );
    code.refuses("getByText('Ada')", "getByText('Profile')", "the value `Ada`");
    let code = Code::body("await page.getByRole('link', { name }).①click();");
    code.heals(
        "getByRole('link', { name: 'Ada' })",
        "getByRole('link', { name: 'Open Ada' })",
        "{ name }",
        "{ name: `Open ${name}` }",
    );
    let code = Code::body("await page.getByText(new RegExp(name)).nth(at).①click();");
    code.heals("getByText(/Ada/).nth(2)", "getByLabel(/Ada/).nth(2)", "getByText", "getByLabel");
    code.refuses("getByText(/Ada/).nth(2)", "getByText(/Ada/)", "the value `2`");
}

#[test]
fn a_whole_argument_changes_at_the_caller() {
    let menu = |extra: &str| {
        Code::spec(&format!(
            "class Menu {{ async open(name) {{ await this.page.getByRole('link', {{ name }}).①click(); {extra} }} }}
             test('a', async ({{ page }}) => {{ const menu = new Menu(page); await menu.②open('Settings'); }});"
        ))
    };
    let (old, new) = ("getByRole('link', { name: 'Settings' })", "getByRole('link', { name: 'Preferences' })");
    menu("").heals(old, new, "Settings", "Preferences");
    menu("await expect(this.title, `after ${name}`).toBeVisible();").heals(old, new, "Settings", "Preferences");
    menu("await expect(this.page).toHaveTitle(name);").refuses(old, new, "also used for something other");
}

#[test]
fn a_constant_that_is_also_expected_stays() {
    let code = |other: &str| {
        Code::new(&[
            ("e2e/labels.ts", "export const LABELS = { save: 'Save', quit: 'Quit' };"),
            ("e2e/a.spec.ts", "import { LABELS } from './labels'; await page.getByText(LABELS.save).①click();"),
            ("e2e/b.spec.ts", &format!("import {{ LABELS }} from './labels'; {other}; page.getByText('Save');")),
        ])
    };
    let (old, new) = ("getByText('Save')", "getByText('Store')");
    for harmless in ["page.getByLabel(`${LABELS.save} all`)", "expect(title).toBe(LABELS.quit)"] {
        code(harmless).heals(old, new, "save: 'Save'", "save: 'Store'");
    }
    for shared in
        ["expect(title).toBe(LABELS.save)", "expect(tabs).toHaveText(Object.values(LABELS))", "input.fill(LABELS.save)"]
    {
        code(shared).heals(old, new, "getByText(LABELS.save)", "getByText('Store')");
    }
}

#[test]
fn a_constant_inside_a_template() {
    let code = Code::body("const FORM = '#form'; await page.①click(`${FORM} .save`);");
    code.heals("locator('#form .save')", "locator('#form-v2 .save')", "#form", "#form-v2");
    code.heals("locator('#form .save')", "locator('#form .row .save')", "} .save", "} .row .save");
    code.heals("locator('#form .save')", "locator('button')", "`${FORM} .save`", "`button`");
}

#[test]
fn links_in_different_places_change_one_at_a_time() {
    let code = Code::body("const card = page.locator('.card');\nawait card.getByText('Old').①click();");
    let old = "locator('.card').getByText('Old')";
    code.heals(old, "getByRole('article').getByText('Old')", "locator('.card')", "getByRole('article')");
    code.heals(old, "locator('.card').locator('footer').getByText('Old')", "card.get", "card.locator('footer').get");
    for both in ["locator('.tile').getByText('New')", "getByTestId('new')", "getByText('Old')"] {
        code.refuses(old, both, "defined apart, at e2e/a.spec.ts:2 and e2e/a.spec.ts:3");
    }
}

#[test]
fn application_code_is_never_edited() {
    let code = Code::new(&[
        ("src/ids.ts", "export const SAVE = 'save';"),
        ("e2e/a.spec.ts", "import { SAVE } from '../src/ids'; await page.getByTestId(SAVE).①click();"),
    ]);
    code.refuses("getByTestId('save')", "getByTestId('store')", "src/ids.ts, which testmend may not edit");
}
