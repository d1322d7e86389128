//! Whatever the chains, a rewritten source evaluates to the new one.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use testmend::locator::{Filter, Locator, Step, TextMatch};
use testmend::model::{Location, apply_edits};

use super::Code;

fn locator() -> impl Strategy<Value = Locator> {
    let words = || "[ab'\"`\\\\${} é😀\n]{1,5}";
    let text = || (words(), any::<bool>()).prop_map(|(text, exact)| TextMatch::new(text, exact));
    let finding = || {
        prop_oneof![
            "[.#][ab]".prop_map(Step::Css),
            text().prop_map(Step::Text),
            proptest::option::of(text()).prop_map(|name| Step::Role { role: "row".into(), name, options: Vec::new() }),
        ]
    };
    let refining = prop_oneof![
        (-1..3).prop_map(Step::Nth),
        words().prop_map(|text| Step::Filter(Filter::HasText(TextMatch::Contains(text)))),
        finding().prop_map(|inner| Step::Filter(Filter::Has(inner.into()))),
    ];
    let rest = proptest::collection::vec(prop_oneof![finding(), refining], 0..4);
    (finding(), rest).prop_map(|(first, rest)| Locator::new([vec![first], rest].concat()))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_rewrite_evaluates_to_its_target(old in locator(), new in locator(), quote in prop_oneof![Just('\''), Just('"'), Just('`')]) {
        let (start, end) = ("\u{feff}// é\r\nconst it = page.", ";\r\nawait it.click();\r\n");
        let code = Code::spec(&format!("{start}{}{end}", old.to_source_with(quote, "page.")));
        let stack = [Location { file: "e2e/a.spec.ts".into(), line: 3, column: 10 }];
        let sources = code.sources();
        let edits = sources.define(&stack, &old).unwrap().rewrite(&new).unwrap();
        for (file, text) in apply_edits(&code.files, &edits).unwrap() {
            let chain = text.strip_prefix(start).and_then(|rest| rest.strip_suffix(end)).unwrap();
            prop_assert_eq!(&Locator::from_source(chain).unwrap(), &new);
            prop_assert!(sources.is_locator_edit(&file, &text), "{}", text);
        }
        prop_assert_eq!(edits.is_empty(), old == new);
    }
}
