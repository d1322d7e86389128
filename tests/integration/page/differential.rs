//! Compares what is worked out from a trace with what Playwright says in Chromium, on the pages in `fixtures/pages`.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;
use testmend::locator::Locator;
use testmend::page::{ElementId, Page};
use testmend::trace::{Moment, Trace};

use crate::support::binary::{Finish, fixture, isolated};

pub struct Observed {
    pub page: Page,
    pub aria_snapshot: String,
    seen: Seen,
}

#[derive(Deserialize)]
struct Seen {
    elements: Vec<SeenElement>,
    locators: Vec<SeenLocator>,
}

#[derive(Debug, Deserialize)]
struct SeenElement {
    n: String,
    role: Option<String>,
    name: String,
    text: String,
    visible: bool,
    exposed: bool,
    recorded: Option<Recorded>,
}

#[derive(Debug, Deserialize)]
struct Recorded {
    selector: String,
    matches: Vec<String>,
}

#[derive(Deserialize)]
struct SeenLocator {
    source: String,
    selector: String,
    printed: String,
    matches: Vec<String>,
}

/// By the page's name. One browser run serves all tests.
pub static OBSERVED: LazyLock<HashMap<&str, Observed>> = LazyLock::new(|| {
    let names = ["roles", "queries", "styles"];
    let output = tempfile::tempdir().unwrap();
    let mut observe = isolated("node", &fixture("pages"));
    observe
        .arg("observe.cjs")
        .arg(output.path())
        .args(names.map(|name| format!("{name}.html")))
        .finish()
        .expect_code(0);
    HashMap::from(names.map(|name| {
        let read = |extension| std::fs::read(output.path().join(format!("{name}-html.{extension}"))).unwrap();
        let trace = Trace::read(read("zip")).unwrap();
        let page = trace.page(trace.actions().last().unwrap(), Moment::After).unwrap();
        let aria_snapshot = String::from_utf8(read("yaml")).unwrap();
        (name, Observed { page, aria_snapshot, seen: serde_json::from_slice(&read("json")).unwrap() })
    }))
});

fn numbers(page: &Page, locator: &Locator) -> Result<Vec<String>, String> {
    let found = page.query(locator).map_err(|error| format!("{error:#}"))?;
    Ok(found.into_iter().map(|element| page.attribute(element, "data-n").unwrap_or("none").to_owned()).collect())
}

/// Fails with every element on which the two disagree.
#[track_caller]
fn compare<T: PartialEq + std::fmt::Debug>(answers: impl Fn(&Page, ElementId, &SeenElement) -> (T, T)) {
    let mut differences = Vec::new();
    for (name, Observed { page, seen, .. }) in OBSERVED.iter() {
        assert!(seen.elements.len() > 50);
        let by_number: HashMap<_, _> =
            page.elements().map(|element| (page.attribute(element, "data-n"), element)).collect();
        for expected in &seen.elements {
            let element = by_number[&Some(expected.n.as_str())];
            let (ours, theirs) = answers(page, element, expected);
            if ours != theirs {
                let (tag, attributes) = (page.tag(element), page.attributes(element).collect::<Vec<_>>());
                differences.push(format!(
                    "{name}: <{tag} {attributes:?}>{:.30}: {ours:?}, not {theirs:?}",
                    page.text(element)
                ));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn roles_agree() {
    compare(|page, element, seen| (page.role(element).map(str::to_owned), seen.role.clone()));
}

#[test]
fn names_agree() {
    compare(|page, element, seen| (page.name(element).to_owned(), seen.name.clone()));
}

#[test]
fn texts_agree() {
    compare(|page, element, seen| (page.text(element).to_owned(), seen.text.clone()));
}

#[test]
fn visibility_agrees() {
    compare(|page, element, seen| (page.is_visible(element), seen.visible));
}

#[test]
fn the_same_elements_are_hidden_from_roles() {
    compare(|page, element, seen| (page.role(element).is_some() && !page.is_aria_hidden(element), seen.exposed));
}

#[test]
fn the_selectors_that_playwright_generates_find_the_same_elements() {
    for Observed { page, seen, .. } in OBSERVED.values() {
        for Recorded { selector, matches } in seen.elements.iter().filter_map(|element| element.recorded.as_ref()) {
            assert_eq!(numbers(page, &Locator::from_selector(selector).unwrap()).as_ref(), Ok(matches), "{selector}");
        }
    }
}

#[test]
fn locators_find_the_same_elements_in_the_same_order() {
    let mut differences = Vec::new();
    for Observed { page, seen, .. } in OBSERVED.values() {
        assert!(seen.locators.len() > 10);
        for SeenLocator { source, selector, matches, .. } in &seen.locators {
            let found = numbers(page, &Locator::from_selector(selector).unwrap());
            if found.as_ref() != Ok(matches) {
                differences.push(format!("{source}: {found:?}, not {matches:?}"));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn a_locator_reads_the_same_as_written_recorded_and_printed() {
    for seen in OBSERVED.values().flat_map(|observed| &observed.seen.locators) {
        let recorded = Locator::from_selector(&seen.selector).unwrap();
        assert_eq!(Locator::from_source(&seen.source).unwrap(), recorded, "{}", seen.source);
        assert_eq!(Locator::from_source(&recorded.to_string()).unwrap(), recorded, "{}", seen.source);
        // Playwright prints `css:light=` as a pseudo-class, and leaves out the `*` of a capture.
        if !seen.source.contains("css:light") && !seen.source.contains("*css") {
            assert_eq!(Locator::from_source(&seen.printed).unwrap(), recorded, "{}", seen.printed);
        }
    }
}
