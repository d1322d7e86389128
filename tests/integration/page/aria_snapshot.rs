//! Pages read from `error-context`.

use testmend::page::Page;

use super::differential::OBSERVED;
use super::queries::{only, query};
use crate::support::binary::fixture;

#[test]
fn a_real_snapshot_has_the_controls_of_its_page() {
    for observed in OBSERVED.values() {
        let aria = Page::from_aria(&observed.aria_snapshot).unwrap();
        for source in
            ["button", "link", "textbox", "checkbox", "heading", "cell"].map(|role| format!("getByRole('{role}')"))
        {
            let names = |page: &Page| {
                let mut names: Vec<_> =
                    query(page, &source).unwrap().into_iter().map(|at| page.name(at).to_owned()).collect();
                names.sort();
                names
            };
            // A snapshot stops at a hidden element, though a descendant may make itself visible again.
            let mut expected = names(&observed.page);
            expected.retain(|name| name != "Seen");
            assert_eq!(names(&aria), expected, "{source}");
        }
    }
}

#[test]
fn the_attachments_of_real_failures_are_read() {
    for version in ["1.55.1", "1.60.0", "1.64.1", "1.66.1"] {
        let markdown = std::fs::read_to_string(fixture(&format!("traces/{version}/error-context.md"))).unwrap();
        for markdown in [format!("\u{feff}{}", markdown.replace('\n', "\r\n")), markdown] {
            let page = Page::from_aria(&markdown).unwrap();
            assert!(!page.has_dom());
            assert_eq!(page.text(only(&page, "getByRole('button', { name: 'Save' })")), "Save");
            assert_eq!(page.role(only(&page, "getByLabel('User')")), Some("textbox"));
            assert!(query(&page, "getByRole('button', { name: 'Pay' })").unwrap().is_empty(), "it lies in a frame");
            assert!(query(&page, "locator('button')").is_err() && query(&page, "getByTestId('key')").is_err());
        }
    }
}

#[test]
fn quoting_states_and_properties_are_read() {
    let page = Page::from_aria(
        r#"- 'heading "Note: it''s \"due\"" [level=2] [ref=e2]'
- link [ref=e3] [cursor=pointer]:
  - /url: "/a?b=\x01"
  - img "Cover"
  - text: "Odes: 2"
- textbox "Password" [disabled]:
  - /placeholder: Your key
  - text: hunter2
- checkbox "All" [checked=mixed]"#,
    )
    .unwrap();
    assert_eq!(page.name(only(&page, "getByRole('heading', { level: 2 })")), "Note: it's \"due\"");
    let link = only(&page, "getByRole('link', { name: 'Cover Odes: 2', exact: true })");
    assert_eq!(page.attribute(link, "href"), Some("/a?b=\u{1}"));
    assert_eq!(only(&page, "getByPlaceholder('key')"), only(&page, "getByRole('textbox', { disabled: true })"));
    assert!(query(&page, "getByText('hunter2')").unwrap().is_empty());
    assert!(query(&page, "getByRole('checkbox', { checked: true })").unwrap().is_empty());
}

#[test]
fn a_snapshot_of_one_element_is_not_taken_for_the_page() {
    let context =
        |log: &str| format!("# Error details\n\n```\nCall log:\n{log}\n```\n\n```yaml\n- heading \"Shop\"\n```\n");
    assert!(Page::from_aria(&context("  - locator resolved to <h1>Shop</h1>")).is_err());
    assert!(Page::from_aria(&context("  - waiting for getByText('Store')")).is_ok());
    assert!(Page::from_aria("# Error details\n\nNo page was open.").is_err());
}
