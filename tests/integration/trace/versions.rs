//! The same tests, recorded by several versions of Playwright with `fixtures/traces/record.sh`.

use testmend::model::Signal;
use testmend::trace::{Action, Moment, Trace};

use crate::support::binary::fixture;

const VERSIONS: [&str; 7] = ["1.40.1", "1.45.3", "1.50.1", "1.55.1", "1.60.0", "1.64.1", "1.66.1"];

#[expect(clippy::print_stdout)]
fn in_each_version(test: &str, check: impl Fn(&Trace)) {
    for version in VERSIONS {
        // Shown if the check fails.
        println!("Playwright {version}");
        check(&Trace::read(std::fs::read(fixture(&format!("traces/{version}/{test}.zip"))).unwrap()).unwrap());
    }
}

fn locator(action: &Action) -> String {
    action.locator.as_ref().map(ToString::to_string).unwrap_or_default()
}

fn find<'a>(trace: &'a Trace, words: &str) -> &'a Action {
    trace.actions().iter().find(|action| locator(action).contains(words)).unwrap()
}

#[test]
fn calls_are_read_in_order() {
    in_each_version("journey", |trace| {
        let calls = trace.actions().iter().filter(|action| action.locator.is_some());
        let calls: Vec<_> = calls.map(|action| format!("{} {}", action.method, locator(action))).collect();
        assert_eq!(
            calls,
            [
                "fill getByLabel('User')",
                "fill getByTestId('key')",
                "click getByRole('button', { name: 'Save' })",
                "expect getByRole('status')",
                "expect getByText('Deleted')",
                "waitForSelector getByText('Deleted')",
                "click frameLocator('iframe').getByRole('button')",
                "click locator('#host button')",
                "expect getByRole('heading')",
                "hover getByText('Account')",
                "click getByRole('link', { name: 'Orders' })",
                "expect getByRole('heading')",
            ]
        );
        assert!(trace.failed_actions().is_empty() && trace.actions().iter().all(|action| action.error.is_none()));
        assert_eq!(find(trace, "User").typed.as_deref(), Some("reader"));
        let absence = find(trace, "Deleted");
        assert!(
            absence.expectation.as_ref().is_some_and(|wanted| wanted.negated && wanted.expression == "to.be.visible")
        );
        assert_eq!(trace.actions()[absence.index + 1].wait_state.as_deref(), Some("hidden"));
        assert_eq!(trace.page(absence, Moment::After).unwrap().test_id_attribute(), "data-qa");
    });
}

#[test]
fn a_call_in_a_helper_has_its_whole_stack() {
    let suite = std::fs::read_to_string(fixture("traces/suite.spec.cjs")).unwrap();
    in_each_version("journey", |trace| {
        let stack = &find(trace, "Save").stack;
        let lines: Vec<_> =
            stack.iter().map(|place| suite.lines().nth(place.line as usize - 1).unwrap().trim()).collect();
        assert_eq!(lines, ["await page.getByRole('button', { name: 'Save' }).click();", "await save(page);"]);
        assert!(stack[0].file.ends_with("/suite.spec.cjs"));
    });
}

/// The page has a hidden twin, a frame, a shadow tree, and a link that shows only under the pointer.
#[test]
fn each_locator_finds_the_element_that_was_acted_on() {
    in_each_version("journey", |trace| {
        for action in trace.actions().iter().filter(|action| matches!(&*action.method, "fill" | "click" | "hover")) {
            let page = trace.page(action, Moment::Acting).unwrap();
            let found = page.query(action.locator.as_ref().unwrap()).unwrap();
            assert_eq!((found.len(), &found), (1, &page.targets()), "{}", locator(action));
            assert!(page.is_visible(found[0]));
        }
    });
}

#[test]
fn each_moment_has_its_own_page() {
    in_each_version("journey", |trace| {
        let save = find(trace, "Save");
        let shows_saved = |moment| {
            let page = trace.page(save, moment).unwrap();
            page.elements().any(|element| page.role(element) == Some("status"))
        };
        assert_eq!([Moment::Before, Moment::Acting, Moment::After].map(shows_saved), [false, false, true]);
        assert!(trace.page(save, Moment::Before).unwrap().targets().is_empty());
        assert_eq!(trace.url(save), Some("http://shop.test/"));
        assert_eq!(trace.final_page(save).unwrap().url(), Some("http://shop.test/missing"));
        assert_eq!(trace.final_page(find(trace, "heading")).unwrap().url(), Some("http://shop.test/other"));
    });
}

#[test]
fn trouble_and_statuses_are_read() {
    in_each_version("journey", |trace| {
        let mut signals: Vec<String> = (trace.signals().into_iter())
            .map(|signal| match signal {
                Signal::PageError { message } => format!("threw {message}"),
                Signal::ConsoleError { message } => format!("logged {message}"),
                Signal::ErrorResponse { url, status, resource, .. } => {
                    format!("{status} {url} {}", resource == "document")
                }
                Signal::RequestFailed { url, error, .. } => format!("{error:.27} {url}"),
            })
            .collect();
        signals.sort();
        assert_eq!(
            signals,
            [
                "404 http://shop.test/missing true",
                "500 http://shop.test/api/broken false",
                "500 http://shop.test/other true",
                "logged Could not sync",
                "net::ERR_CONNECTION_REFUSED http://shop.test/api/refused",
                "threw Handler broke",
            ]
        );
        let last = trace.actions().iter().rfind(|action| action.locator.is_some()).unwrap();
        let statuses = [find(trace, "Save"), find(trace, "heading"), last].map(|action| trace.document_status(action));
        assert_eq!(statuses, [Some(200), Some(500), Some(404)]);
    });
}

#[test]
fn a_screenshot_outlines_the_target() {
    in_each_version("journey", |trace| {
        let picture = trace.screenshot(find(trace, "Save")).unwrap();
        let [left, top, width, height] = picture.outline.unwrap();
        assert_eq!(picture.content_type, "image/jpeg");
        assert!(width > 0.05 && height > 0.05 && left + width <= 1.0 && top + height <= 1.0);
    });
}

#[test]
fn passwords_are_found_by_field_and_by_locator() {
    in_each_version("journey", |trace| assert_eq!(trace.passwords(), ["correct horse"]));
    in_each_version("soft", |trace| assert_eq!(trace.passwords(), ["never typed"]));
}

#[test]
fn caught_and_retried_calls_did_not_fail_the_test() {
    in_each_version("caught", |trace| {
        assert_eq!(trace.actions().iter().filter(|action| action.error.is_some()).count(), 3);
        assert_eq!(trace.failed_action().map(locator), None);
    });
}

#[test]
fn soft_assertions_fail_it_but_do_not_stop_it() {
    in_each_version("soft", |trace| {
        let failed: Vec<_> = trace.failed_actions().into_iter().map(locator).collect();
        assert_eq!(failed, ["getByRole('heading')", "getByText('Offers')", "getByLabel('Password')"]);
        assert_eq!(trace.failed_action().map(locator).unwrap(), "getByLabel('Password')");
    });
}

#[test]
fn a_strict_mode_violation_shows_both_elements() {
    in_each_version("strict", |trace| {
        let failed = trace.failed_action().unwrap();
        assert!(failed.error.as_ref().unwrap().contains("strict mode violation") && !failed.was_cut_off);
        let page = trace.page(failed, Moment::After).unwrap();
        let found = page.query(failed.locator.as_ref().unwrap()).unwrap();
        assert_eq!(found.into_iter().map(|element| page.is_visible(element)).collect::<Vec<_>>(), [false, true]);
    });
}

#[test]
fn the_last_attempt_of_a_retried_block_failed_it() {
    in_each_version("retried", |trace| {
        let last = trace.actions().iter().rfind(|action| action.locator.is_some()).unwrap();
        assert_eq!(trace.failed_actions().iter().map(|action| action.index).collect::<Vec<_>>(), [last.index]);
    });
}

#[test]
fn a_call_cut_off_by_the_test_s_time_out_failed_it() {
    in_each_version("timeout", |trace| {
        let failed = trace.failed_action().unwrap();
        assert_eq!((locator(failed).as_str(), failed.was_cut_off), ("getByRole('button', { name: 'Checkout' })", true));
        let page = trace.page(failed, Moment::After).unwrap();
        assert!(page.elements().any(|element| page.tag(element) == "title" && page.own_text(element) == "Shop"));
    });
}
