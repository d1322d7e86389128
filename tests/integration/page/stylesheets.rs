//! Style sheets take bounded memory.

use std::sync::Arc;

use testmend::page::{Builder, DocumentInfo, Stylesheet};

/// Whether each of two paragraphs, `#first` and `#last`, is visible.
fn visibility(css: &str) -> Vec<bool> {
    let mut builder = Builder::new("data-testid", &|_| None);
    builder.open_document(DocumentInfo::default()).unwrap();
    builder.stylesheet(css, "").unwrap();
    for id in ["first", "last"] {
        builder.open_element("p", [("id", id)]).unwrap();
        builder.text(id).unwrap();
        builder.close();
    }
    let page = builder.finish();
    page.elements().map(|element| page.is_visible(element)).collect()
}

/// A few kilobytes in which each of `repeats` declarations makes a rule of each of a thousand selectors.
fn multiplying(repeats: usize) -> String {
    format!("{}a {{ {} }}", "a,".repeat(999), "top: 0; b {} ".repeat(repeats))
}

#[test]
fn rules_that_multiply_are_cut_short_and_ordinary_ones_are_not() {
    let between = |rules: String| format!("#first {{ display: none }} {rules} #last {{ display: none }}");
    assert_eq!(visibility(&between(multiplying(20_000))), [false, true]);
    let utilities = (0..50_000).map(|n| format!(".w-{n},.md\\:w-{n}{{width:{n}px}}")).collect();
    assert_eq!(visibility(&between(utilities)), [false, false]);
}

#[test]
fn the_cache_counts_what_sheets_weigh_once_parsed() {
    let first = Arc::downgrade(&Stylesheet::cached("weighed first", String::new));
    let declarations: String = (0..500).map(|n| format!("--v{n}: 0;")).collect();
    // Each is some 5 KB of text, and 16 MiB of index.
    for number in 0..10 {
        Stylesheet::cached(&format!("weighed {number}"), || format!("{}a {{ {declarations} }}", "a,".repeat(999)));
    }
    assert!(first.upgrade().is_none());
}
