//! Playwright's error texts, across its versions and through JUnit.

use proptest::prelude::*;
use testmend::model::{Attempt, LocatorState, Symptom, TestError};

fn symptom(messages: &[&str]) -> Symptom {
    let errors = messages.iter().map(|message| TestError { message: (*message).to_owned(), ..TestError::default() });
    Symptom::of(&Attempt { errors: errors.collect(), ..Attempt::default() })
}

fn in_short(symptom: &Symptom) -> String {
    let part = |text: &Option<String>| text.clone().unwrap_or_else(|| "-".to_owned());
    let not = if symptom.negated { "not " } else { "" };
    let [locator, call, expected, received] =
        [&symptom.locator, &symptom.call, &symptom.expected, &symptom.received].map(part);
    format!("{locator} | {not}{call} | {:?} | {expected} | {received}", symptom.locator_state)
}

#[test]
fn each_version_says_the_same_in_its_own_words() {
    let cases: &[(&str, &[&str])] = &[
        (
            "getByTestId('sum') | toHaveText | NotFound | $5 | -",
            &[
                "Error: Timed out 500ms waiting for expect(locator).toHaveText(expected)\n\nLocator: getByTestId('sum')\nExpected string: \"$5\"\nReceived string: \"\"\nCall log:\n  - expect.toHaveText with timeout 500ms\n  - waiting for getByTestId('sum')\n",
                "Error: Timed out 500ms waiting for expect(locator).toHaveText(expected)\n\nLocator: getByTestId('sum')\nExpected string: \"$5\"\nReceived: <element(s) not found>\nCall log:\n  - waiting for getByTestId('sum')\n",
                "Error: the sum is shown\n\nexpect(locator).toHaveText(expected) failed\n\nLocator: getByTestId('sum')\nExpected: \"$5\"\nTimeout: 500ms\nError: element(s) not found\n\nCall log:\n  - waiting for getByTestId('sum')\n",
            ],
        ),
        (
            "locator('p') | toHaveText | Resolved | say \"hi\" | bye",
            &[
                "Error: Timed out 500ms waiting for expect(locator).toHaveText(expected)\n\nLocator: locator('p')\nExpected string: \"say \\\"hi\\\"\"\nReceived string: \"bye\"\nCall log:\n  - waiting for locator('p')\n  -   locator resolved to <p>bye</p>\n  -   unexpected value \"bye\"\n",
                "Error: expect(locator).toHaveText(expected) failed\n\nLocator:  locator('p')\nExpected: \"say \\\"hi\\\"\"\nReceived: \"bye\"\nTimeout:  500ms\n\nCall log:\n  - waiting for locator('p')\n    9 × locator resolved to <p>bye</p>\n      - unexpected value \"bye\"\n",
            ],
        ),
        (
            "getByText('a) b') | click | Hidden | - | -",
            &[
                "TimeoutError: locator.click: Timeout 500ms exceeded.\nCall log:\n  - waiting for getByText('a) b')\n  -   locator resolved to <a>a) b</a>\n  - attempting click action\n  -   waiting for element to be visible, enabled and stable\n  -   element is not visible - waiting...\n",
                "TimeoutError: page.click: Timeout 500ms exceeded.\nCall log:\n  - waiting for getByText('a) b')\n    - locator resolved to <a>a) b</a>\n    2 × waiting for element to be visible, enabled and stable\n      - element is not visible\n",
            ],
        ),
        (
            "locator('li') | toBeVisible | Ambiguous | - | -",
            &[
                "Error: expect.toBeVisible: Error: strict mode violation: locator('li') resolved to 2 elements:\n    1) <li>a</li> aka getByText('a')\n\nCall log:\n  - waiting for locator('li')\n",
            ],
        ),
        (
            "locator('#a') | waitFor | NotFound | - | -",
            &[
                "TimeoutError: locator.waitFor: Timeout 500ms exceeded.\nCall log:\n  - waiting for locator('#a') to be visible\n",
            ],
        ),
        (
            "locator('#a') | fill | WrongKind | - | -",
            &[
                "Error: locator.fill: Error: Element is not an <input>, <textarea> or [contenteditable] element\nCall log:\n  - waiting for locator('#a')\n  -   locator resolved to <div id=\"a\"></div>\n",
            ],
        ),
        (
            "getByRole('alert') | not toBeVisible | Resolved | visible | visible",
            &[
                "Error: expect(locator).not.toBeVisible() failed\n\nLocator:  getByRole('alert')\nExpected: not visible\nReceived: visible\n\nCall log:\n  - waiting for getByRole('alert')\n    5 × locator resolved to <p role=\"alert\">x</p>\n      - unexpected value \"visible\"\n",
            ],
        ),
        (
            "locator('li') | toHaveCount | NotFound | 3 | 0",
            &[
                "Error: expect(locator).toHaveCount(expected) failed\n\nLocator:  locator('li')\nExpected: 3\nReceived: 0\n\nCall log:\n  - waiting for locator('li')\n    5 × locator resolved to 0 elements\n      - unexpected value \"0\"\n",
            ],
        ),
        (
            "- | goto | Unknown | - | -",
            &[
                "Error: page.goto: net::ERR_CONNECTION_REFUSED at http://localhost/\nCall log:\n  - navigating to \"http://localhost/\", waiting until \"load\"\n",
            ],
        ),
    ];
    for (meaning, texts) in cases {
        for text in *texts {
            assert_eq!(in_short(&symptom(&[text])), *meaning, "{text}");
        }
    }
}

#[test]
fn the_call_that_a_time_out_cut_short_says_most() {
    let call = "Error: locator.click: Page closed\nCall log:\n  - waiting for getByLabel('Pay')\n";
    for timeout in
        ["Test timeout of 500ms exceeded.", "Test timeout of 500ms exceeded while running \"beforeEach\" hook."]
    {
        let found = symptom(&[timeout, call]);
        assert_eq!((found.error, in_short(&found).as_str()), (1, "getByLabel('Pay') | click | NotFound | - | -"));
    }
    // A wrong value that came first is never passed over for a locator.
    assert_eq!(symptom(&["Error: expect(received).toBe(expected)\n\nExpected: 1\nReceived: 2", call]).error, 0);
}

#[test]
fn junit_keeps_the_error_in_its_body() {
    let details = "  [chromium] › cart.spec.ts:3:5 › expect(page).toBeSold ───\n\n    Test timeout of 500ms exceeded.\n\n    Error: locator.click: Test timeout of 500ms exceeded.\n    Call log:\n      - waiting for getByLabel('Pay')\n\n      3 | await expect(page).toHaveURL('/');\n    > 4 | await pay.click();\n        at /app/cart.spec.ts:4:9\n\n    Retry #1 ───\n    Call log:\n      - locator resolved to <a>\n";
    let error =
        TestError { message: "cart.spec.ts:3:5 pays".to_owned(), details: details.to_owned(), ..TestError::default() };
    let found = Symptom::of(&Attempt { errors: vec![error], ..Attempt::default() });
    assert_eq!(in_short(&found), "getByLabel('Pay') | click | NotFound | - | -");
}

#[test]
fn the_headline_is_the_error_and_not_what_leads_up_to_it() {
    let texts = [
        "Traceback (most recent call last):\n  File \"cart.py\", line 3, in total\n    rows[0]\nIndexError: none",
        "self = <CartTests>\n\n    def test_total(self):\n>       rows[0]\nE       IndexError: none\n\ncart.py:3",
        "Shop\\CartTest::testTotal\nIndexError: none\n\nCartTest.php:3",
    ];
    for text in texts {
        assert_eq!(symptom(&[text]).headline, "IndexError: none", "{text}");
    }
}

proptest! {
    #![proptest_config(crate::text::seeded(500))]

    #[test]
    fn a_state_always_has_its_locator(text in "(Call log:|\n|waiting for |locator|resolved to |\\(|\\)|é|\\.|expect|toBe|: |\"|- Expected  - 1|\\+ |Locator:| × |3| ){0,40}") {
        let found = symptom(&[&text]);
        prop_assert!(found.locator.is_some() || found.locator_state == LocatorState::Unknown);
    }
}
