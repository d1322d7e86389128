//! A locator as source and as a selector, written back and run on a page.
#![no_main]

use std::hint::black_box;
use std::sync::LazyLock;

use testmend::locator::{Locator, string_from_source, string_literal};
use testmend::page::Page;

static PAGE: LazyLock<Page> = LazyLock::new(testmend_fuzz::recorded_page);

libfuzzer_sys::fuzz_target!(|text: &str| {
    for quote in ['\'', '"', '`'] {
        let literal = string_literal(text, quote);
        assert_eq!(string_from_source(&literal).ok(), Some((text.to_owned(), "")));
    }
    for locator in [Locator::from_source(text), Locator::from_selector(text)].into_iter().flatten() {
        black_box((Locator::from_source(&locator.to_string()).ok(), PAGE.query(&locator).ok()));
    }
});
