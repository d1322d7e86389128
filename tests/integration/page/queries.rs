//! What a page offers beyond Playwright's own answers.

use testmend::locator::Locator;
use testmend::page::{ElementId, Page};

use super::differential::OBSERVED;

pub fn query(page: &Page, source: &str) -> anyhow::Result<Vec<ElementId>> {
    page.query(&Locator::from_source(source).unwrap())
}

#[track_caller]
pub fn only(page: &Page, source: &str) -> ElementId {
    let found = query(page, source).unwrap();
    assert_eq!(found.len(), 1, "{source}");
    found[0]
}

#[test]
fn what_needs_a_browser_is_an_error_and_not_an_empty_result() {
    let page = &OBSERVED["queries"].page;
    for (source, reason) in [
        ("locator('button:right-of(h2)')", "`:right-of` needs the page's layout"),
        ("locator('_react=Card')", "the `_react` engine needs a browser"),
        ("locator('li:unknown')", "not a valid selector"),
        ("locator('//li[')", "not valid XPath"),
        ("getByText(/(/)", "not a regular expression"),
        ("frameLocator('iframe').locator('p')", "2 elements match where one frame must"),
    ] {
        let error = format!("{:#}", query(page, source).unwrap_err());
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn frames_and_shadow_trees_hang_below_their_hosts() {
    let page = &OBSERVED["queries"].page;
    let (frame, field) = (only(page, "locator('#pay')"), only(page, "frameLocator('#pay').getByTestId('number')"));
    assert!(page.contains(frame, field));
    assert_eq!(page.labels(field), ["Card number"]);
    let (card, deep) = (only(page, "locator('#card')"), only(page, "getByTestId('deep')"));
    assert!(page.contains(card, deep) && page.shadow_host_of(deep).is_some());
    assert_eq!(page.test_id_attribute(), "data-qa");
}

#[test]
fn the_ways_through_a_page_agree_with_each_other() {
    for page in OBSERVED.values().map(|observed| &observed.page) {
        for element in page.elements() {
            assert!(page.children(element).all(|child| page.parent(child) == Some(element)));
            let below = page.elements().filter(|&other| page.ancestors(other).any(|above| above == element));
            assert!(below.eq(page.elements().filter(|&other| other != element && page.contains(element, other))));
            assert!(page.attributes(element).all(|(name, _)| !name.starts_with("__playwright")));
        }
    }
}

#[test]
fn an_element_s_own_text_leaves_out_that_of_its_children() {
    let page = &OBSERVED["queries"].page;
    assert_eq!(page.own_text(only(page, "locator('p#terms')")), "Prices and delivery.");
}
