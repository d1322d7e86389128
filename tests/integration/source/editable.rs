//! Which files may be edited.

use testmend::source::Sources;

use super::Code;

fn repository() -> Code {
    let spec = "import { test } from '@playwright/test'; import './words'; import './buy'; import '../pom/index'; import '../src/ids';
                import '../shared/selectors'; import '../src/store/selectors'; import '../playwright.config';";
    Code::new(&[
        ("flows/buy.spec.ts", spec),
        ("flows/buy.ts", "export const buy = () => 1;"),
        ("flows/words.ts", "export const BUY = 'Buy';"),
        ("flows/login.setup.ts", "setup('logs in', async () => {});"),
        ("flows/unrelated.ts", "export const a = 1;"),
        ("pom/index.ts", "export * from './cart';"),
        ("pom/cart.ts", "export const cart = (page) => page.getByRole('list');"),
        ("shared/selectors.ts", "export const BUY = '#buy';"),
        ("src/ids.ts", "export const BUY = 'buy';"),
        ("src/store/selectors.ts", "export const total = (state) => state.total;"),
        ("src/app.ts", "import { total } from './store/selectors';"),
        ("src/price.ts", "export const price = 1;"),
        ("src/price.test.ts", "import { price } from './price';"),
        ("api/test_cart.py", ""),
        ("api/latest.py", ""),
        ("playwright.config.ts", "import '@playwright/test';"),
        (".github/workflows/test.yml", ""),
        (".env.test", ""),
        ("package-lock.json", "{}"),
        ("node_modules/x/a.spec.js", ""),
    ])
}

fn editable(code: &Code, paths: &[&str]) -> Vec<String> {
    let paths: Vec<String> = paths.iter().map(|path| path.to_string()).collect();
    let reported = ["api/test_cart.py", "api/latest.py", "src/app.ts"].map(String::from);
    let sources = Sources::new(&code.workspace, &paths, reported).unwrap();
    code.files.keys().filter(|file| sources.may_edit(file)).cloned().collect()
}

#[test]
fn by_default_only_test_code() {
    let expected = "api/test_cart.py flows/buy.spec.ts flows/login.setup.ts flows/words.ts pom/cart.ts \
                    shared/selectors.ts src/price.test.ts";
    assert_eq!(editable(&repository(), &[]).join(" "), expected);
}

#[test]
fn the_setting_replaces_the_default_but_not_the_protection() {
    let code = repository();
    assert_eq!(editable(&code, &["./pom/", "flows/*.spec.ts"]), ["flows/buy.spec.ts", "pom/cart.ts", "pom/index.ts"]);
    assert_eq!(editable(&code, &["**"]).len(), code.files.len() - 5);
    let error = Sources::new(&code.workspace, &["e2e/[".to_owned()], []).err().unwrap().to_string();
    assert!(error.contains("`e2e/[` in `paths` is not a glob") && error.contains("write one such as"), "{error}");
}

#[test]
fn links_and_dots_lead_nowhere() {
    let (code, outside) = (repository(), Code::spec(""));
    let root = &code.workspace.root;
    std::os::unix::fs::symlink(root.join("src/app.ts"), root.join("flows/app.spec.ts")).unwrap();
    std::os::unix::fs::symlink(outside.workspace.root.join("e2e"), root.join("outside")).unwrap();
    let sources = code.sources();
    for file in ["flows/app.spec.ts", "outside/a.spec.ts", "flows/../src/price.test.ts", "flows/missing.spec.ts"] {
        assert!(!sources.may_edit(file), "{file}");
    }
    assert!(sources.text("outside/a.spec.ts").is_err());
}
