//! A style sheet, applied to a few nested elements. Its first line also serves as their classes and inline style.
#![no_main]

use testmend::page::{Builder, DocumentInfo};

libfuzzer_sys::fuzz_target!(|css: &str| {
    let first_line = css.lines().next().unwrap_or_default();
    let mut builder = Builder::new("data-testid", &|_| None);
    let built = builder.open_document(DocumentInfo::default()).and_then(|()| {
        builder.stylesheet(css, "")?;
        for tag in ["html", "div", "button", "b", "i"] {
            builder.open_element(tag, [("class", first_line), ("style", first_line)])?;
            builder.text(tag)?;
        }
        Ok(())
    });
    built.expect("the page is within the limits");
    testmend_fuzz::question(&builder.finish());
});
