//! Regular expressions in locators mean what they mean in JavaScript, and cannot hang a run.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use testmend::locator::{Locator, Step, TextMatch};
use testmend::page::{Builder, DocumentInfo, Page};

use super::queries::query;
use crate::support::binary::{Finish, isolated};

/// A paragraph for each text.
fn page_of(texts: &[&str]) -> Page {
    let mut builder = Builder::new("data-testid", &|_| None);
    builder.open_document(DocumentInfo::default()).unwrap();
    for text in texts {
        builder.open_element("p", [("title", *text)]).unwrap();
        builder.text(text).unwrap();
        builder.close();
    }
    builder.finish()
}

#[test]
fn nested_repeats_do_not_hang() {
    let page = page_of(&[&format!("{}!", "a".repeat(5000)), "aaa"]);
    assert_eq!(query(&page, "getByText(/(a+)+$/)").unwrap(), [page.element(1).unwrap()]);
}

#[test]
fn too_much_backtracking_is_an_error_and_not_an_empty_result() {
    let page = page_of(&[&format!("{}!", "a".repeat(60))]);
    for source in [r"getByTitle(/^(a|aa)+\1$/)", r"locator('p').filter({ hasNotText: /^(a|aa)+\1$/ })"] {
        let error = format!("{:#}", query(&page, source).unwrap_err());
        assert!(error.contains("cannot evaluate") && error.contains("too many steps"), "{error}");
    }
    assert!(query(&page, &format!("getByText(/{}/)", "(".repeat(50_000))).is_err());
}

#[test]
fn matches_agree_with_node() {
    #[rustfmt::skip]
    let texts = [
        "", "Save", "save all", "a\nb", "a\r\nb", "été 12", "٣", "a\u{a0}b", "\u{feff}", "😀", "x😀", "aa", "b", "[a]",
        "a{", "a&b-c", "#1 €4.50", "\u{8}", "pL",
    ];
    #[rustfmt::skip]
    let written = [
        "/^save$/i", r"/\d/", r"/^\w+ /", r"/\bt\b/", r"/\Bav/", r"/a\sb/", r"/^\s$/", r"/^[^\S\n]/", "/a.b/", "/a.b/s",
        "/a.+b/", "/^b/m", "/a$/m", "/b/y", "/^.$/", "/^.$/u", "/^😀?$/", "/^😀?$/u", "/[😀]/", r"/[\u0080-\uffff]/",
        r"/\u{1F600}/u", r"/\p{Sc}/u", r"/\p{Script=Arabic}/u", r"/\pL/", "/[]/", "/^[^]+$/", "/[[]a]/", "/a{/",
        "/[a&&b]/", r"/[\w--[a-z]]/v", r"/[\b]/", r"/\cJ/", r"/^(a)?\1b/", r"/(?<x>a)\k<x>/", r"/(?<=€\d+)\./",
        "/^(?!.*all).*save/i", r"/\#\d \€/", "/a|/", "/(?:)/", "/ÉTÉ/i",
    ];
    let atoms = vec!["a", "b", "S", " ", ".", r"\w", r"\W", r"\d", r"\s", r"\S", "[a-e]", "[^a]", "(a|b)", "(?:av|é)"];
    let repeats = vec!["", "", "*", "+", "?", "{2}", "+?"];
    let assertions = vec!["", "", "", "^", "$", r"\b", r"\B", "(?=a)", "(?!b)", "(?<=a)", "(?<! )", "|"];
    let term = [assertions, atoms, repeats].map(prop::sample::select).prop_map(|parts| parts.concat());
    let pattern = (prop::collection::vec(term, 1..4), prop::sample::select(vec!["", "i", "s", "u"]));
    let mut runner = TestRunner::deterministic();
    let generated = std::iter::repeat_with(|| pattern.new_tree(&mut runner).unwrap().current());
    let written = written.iter().filter_map(|literal| literal[1..].rsplit_once('/'));
    let patterns: Vec<(String, &str)> = (written.map(|(source, flags)| (source.to_owned(), flags)))
        .chain(generated.take(200).map(|(terms, flags)| (terms.concat(), flags)))
        .collect();

    let script = "const [patterns, texts] = JSON.parse(process.argv[1]);
        console.log(JSON.stringify(patterns.map(it => texts.filter(text => new RegExp(...it).test(text)))));";
    let input = serde_json::json!([patterns, texts]).to_string();
    let node = isolated("node", &std::env::temp_dir()).args(["-e", script, &input]).finish().expect_code(0);
    let expected: Vec<Vec<String>> = serde_json::from_str(&node.stdout).unwrap();
    let page = page_of(&texts);
    for ((source, flags), expected) in patterns.iter().zip(expected) {
        let found = page.query(&Locator::from(Step::Title(TextMatch::regex(source, flags)))).unwrap();
        let found: Vec<_> = found.into_iter().map(|element| texts[element.index()]).collect();
        assert_eq!(found, expected, "/{source}/{flags}");
    }
}
