//! The `error-context` attachment.
#![no_main]

use testmend::page::Page;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(page) = Page::from_aria(text) {
        testmend_fuzz::question(&page);
    }
});
