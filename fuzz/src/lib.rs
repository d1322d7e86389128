//! What the fuzz targets share.

use std::hint::black_box;

use testmend::page::Page;
use testmend::trace::{Moment, Trace};

/// A real page with a frame, a shadow tree and a style sheet.
pub fn recorded_page() -> Page {
    let trace = Trace::read(include_bytes!("../../fixtures/traces/1.66.1/strict.zip").to_vec()).expect("a real trace");
    trace.failed_action().and_then(|action| trace.page(action, Moment::After)).expect("a page")
}

/// Asks about every element, which computes all that a page leaves until it is needed.
pub fn question(page: &Page) {
    for element in page.elements() {
        black_box((page.name(element), page.is_visible(element), page.labels(element), page.own_text(element)));
        assert!(page.children(element).all(|child| page.parent(child) == Some(element)));
    }
}
