//! Locators as selectors and as source. `page::differential` also reads the forms that Playwright itself writes.

use proptest::prelude::*;
use testmend::locator::{Filter, Locator, Step, TextMatch, string_from_source, string_literal};

fn source(text: &str) -> Locator {
    Locator::from_source(text).unwrap()
}

#[test]
fn a_selector_and_its_source_give_the_same_steps() {
    let selector = r#"form >> internal:has-text="Tea"i >> internal:role=button[level=2][include-hidden=true][name="It's \"x\""s] >> nth=-1 >> internal:describe="Last""#;
    let options = vec![("includeHidden".into(), "true".into()), ("level".into(), "2".into())];
    let steps = vec![
        Step::Css("form".into()),
        Step::Filter(Filter::HasText(TextMatch::Contains("Tea".into()))),
        Step::Role { role: "button".into(), name: Some(TextMatch::Exact("It's \"x\"".into())), options },
        Step::Nth(-1),
    ];
    assert_eq!(Locator::from_selector(selector).unwrap().steps, steps);
    let written = r#"this.page.locator("form", {hasText: `Tea`})
        .getByRole('button', { level: 2, exact: true, 'name': 'It\'s "\x78"', includeHidden: true, })
        .last()"#;
    assert_eq!(source(written).steps, steps);
}

#[test]
fn spellings_of_one_locator_are_written_one_way() {
    for (given, written) in [
        ("locator('css=a >> xpath=//b')", "locator('a').locator('//b')"),
        ("locator('xpath=/html/body')", "locator('xpath=/html/body')"),
        ("locator('\"Save\"')", "locator('text=\"Save\"')"),
        ("locator('text=it\\'s >> b')", "locator('text=it\\'s').locator('b')"),
        ("locator('[title=\"a >> b\"]')", "locator('[title=\"a >> b\"]')"),
        ("locator('iframe').contentFrame().getByText('a')", "frameLocator('iframe').getByText('a')"),
        ("frameLocator('iframe').nth(1).locator('a')", "locator('iframe').nth(1).contentFrame().locator('a')"),
        ("locator('a >> visible=true').nth(0)", "locator('a').filter({ visible: true }).first()"),
        (r"getByText(/a\/[/]\'b/mi)", r"getByText(/a\/[/]'b/im)"),
        (r"getByText('\ud83d\udc4d \u{1F44D}')", "getByText('👍 👍')"),
    ] {
        assert_eq!(source(given).to_string(), written);
    }
}

#[test]
fn code_names_the_page_before_inner_locators() {
    let locator = source("locator('li').filter({ has: getByText('a') })");
    assert_eq!(locator.to_source_with('"', "page."), r#"locator("li").filter({ has: page.getByText("a") })"#);
}

#[test]
fn page_text_cannot_leave_its_literal() {
    assert_eq!(string_literal("`${x}`\n\u{202e}\\", '`'), r"`\`\${x}\`\n\u202e\\`");
}

#[test]
fn what_is_not_a_literal_locator_is_refused() {
    let nested = format!("{}locator('a'){}", "locator('a').and(".repeat(10_000), ")".repeat(10_000));
    for text in
        ["", "getByText(name)", "getByText(`${a}`)", "getByText('a'", "locator('a').click()", "locator('')", &nested]
    {
        assert!(Locator::from_source(text).is_err(), "{text:.40}");
    }
}

fn text_match() -> impl Strategy<Value = TextMatch> {
    prop_oneof![
        (any::<String>(), any::<bool>()).prop_map(|(text, exact)| TextMatch::new(text, exact)),
        ("[a-z'\"`> ]{1,8}", "i?").prop_map(|(source, flags)| TextMatch::regex(&source, &flags)),
    ]
}

fn locator() -> impl Strategy<Value = Locator> {
    let search = prop_oneof![
        text_match().prop_map(Step::Text),
        text_match().prop_map(Step::Label),
        text_match().prop_map(Step::Placeholder),
        proptest::option::of(text_match()).prop_map(|name| Step::Role { role: "link".into(), name, options: vec![] }),
        any::<String>().prop_map(|id| Step::TestId(TextMatch::Exact(id))),
        "[.#]?[a-z]{1,5}".prop_map(Step::Css),
        "(/|//|\\.\\./)[a-z]{1,5}".prop_map(Step::XPath),
        (-3..3).prop_map(Step::Nth),
    ];
    proptest::collection::vec(search, 1..4).prop_map(Locator::new).prop_recursive(3, 12, 2, |inner| {
        let wrap: [fn(Locator) -> Step; 4] = [Step::And, Step::Or, Step::Within, |has| Step::Filter(Filter::Has(has))];
        (inner.clone(), inner, 0..4_usize).prop_map(move |(mut outer, inner, kind)| {
            outer.push(wrap[kind](inner));
            outer
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn written_locators_read_back(locator in locator(), quote in prop_oneof![Just('\''), Just('"'), Just('`')]) {
        prop_assert_eq!(source(&locator.to_source_with(quote, "page.")), locator);
    }

    #[test]
    fn written_strings_read_back(text in "(?s).*", quote in prop_oneof![Just('\''), Just('"'), Just('`')]) {
        let literal = string_literal(&text, quote);
        prop_assert_eq!(string_from_source(&literal).unwrap(), (text, ""));
    }
}
