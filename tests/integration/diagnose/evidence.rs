//! How the page's signals and the finding on the element weigh against each other.

use std::collections::BTreeSet;
use std::sync::Arc;

use testmend::diagnose::diagnose;
use testmend::model::*;

fn failed(title: &str) -> TestResult {
    let message =
        "TimeoutError: locator.click: Timeout 500ms exceeded.\nCall log:\n  - waiting for getByTestId('login')";
    let errors = vec![TestError { message: message.to_owned(), ..TestError::default() }];
    let attempts = [Attempt { status: AttemptStatus::Failed, errors, ..Attempt::default() }].into();
    let suite = Arc::new(Suite { playwright: Some(Arc::default()), ..Suite::default() });
    TestResult {
        suite,
        title: title.into(),
        line: 1,
        repeat: 0,
        outcome: Outcome::Failed,
        is_held_back: false,
        duration_ms: 1,
        attempts,
    }
}

fn observe(run: &Run, test: usize, verdict: ElementVerdict, signals: Vec<Signal>) -> Observation {
    let symptom = Symptom::of(&run.tests[test].attempts[0]);
    let (locator, source) = (symptom.locator.clone().unwrap(), EvidenceSource::Baseline);
    let element = ElementFinding {
        locator,
        definition: None,
        verdict,
        score: 95,
        source,
        facts: Vec::new(),
        alternatives: Vec::new(),
    };
    let url = Some("https://www.shop.example/cart".to_owned());
    Observation { test, attempt: 0, symptom, signals, url, element: Some(element), reworded_in: None }
}

fn category(verdict: ElementVerdict, signal: Option<&Signal>, green: Option<&[Signal]>) -> Category {
    let run = Run { tests: vec![failed("pays")], ..Run::default() };
    let noise: Option<BTreeSet<_>> = green.map(|signals| signals.iter().map(Signal::key).collect());
    diagnose(&run, &[observe(&run, 0, verdict, Vec::from_iter(signal.cloned()))], noise.as_ref())[0].category
}

fn response(url: &str, status: u16, resource: &str) -> Signal {
    Signal::ErrorResponse { method: "GET".to_owned(), url: url.to_owned(), status, resource: resource.to_owned() }
}

fn exception(message: &str) -> Signal {
    Signal::PageError { message: message.to_owned() }
}

#[test]
fn each_finding_has_its_category() {
    let categories = [
        (ElementVerdict::Restructured, Category::TestOutdated),
        (ElementVerdict::Redesigned, Category::UiChange),
        (ElementVerdict::AssertedTextReworded, Category::UiChange),
        (ElementVerdict::Gone, Category::ActualBug),
        (ElementVerdict::ValueChanged, Category::ActualBug),
        (ElementVerdict::UnexpectedPage, Category::ActualBug),
        (ElementVerdict::CameLate, Category::Unstable),
        (ElementVerdict::Undecided, Category::Miscellaneous),
    ];
    for (verdict, expected) in categories {
        assert_eq!(category(verdict, None, None), expected, "{verdict:?}");
    }
}

#[test]
fn trouble_overrules_a_found_element_unless_it_was_always_there() {
    let pairs = [
        (
            response("https://api.shop.example/orders/17?t=1", 500, "fetch"),
            response("http://localhost:80/orders/9?t=2", 500, "fetch"),
        ),
        (exception("TypeError: no row 17\n at a.js:1"), exception("TypeError: no row 9\n at b.js:2")),
        (
            response("https://www.shop.example/app.4f2a.js", 404, "script"),
            response("https://www.shop.example/app.9c1d.js", 404, "script"),
        ),
    ];
    for (now, earlier) in pairs {
        let judged = |green| category(ElementVerdict::Restructured, Some(&now), green);
        let earlier = [earlier];
        assert_eq!(
            [None, Some(&[][..]), Some(&earlier)].map(judged),
            [Category::ActualBug, Category::ActualBug, Category::TestOutdated],
            "{now}"
        );
    }
}

#[test]
fn an_everyday_refusal_counts_only_when_it_is_new() {
    let signal = response("https://www.shop.example/api/me", 401, "fetch");
    let judged = |green| category(ElementVerdict::Restructured, Some(&signal), green);
    assert_eq!([None, Some(&[][..])].map(judged), [Category::TestOutdated, Category::ActualBug]);
}

#[test]
fn nothing_is_new_on_a_page_that_no_passing_test_is_known_to_have_seen() {
    let run = Run { tests: vec![failed("pays")], ..Run::default() };
    let mut observation = observe(&run, 0, ElementVerdict::Redesigned, vec![response("/api/me", 401, "fetch")]);
    observation.element.as_mut().unwrap().source = EvidenceSource::LocatorWords;
    assert_eq!(diagnose(&run, &[observation], Some(&BTreeSet::new()))[0].category, Category::UiChange);
}

#[test]
fn harmless_signals_prove_nothing() {
    let failure = |url: &str, error: &str| Signal::RequestFailed {
        method: "GET".into(),
        url: url.into(),
        error: error.into(),
        resource: "script".into(),
    };
    let harmless = [
        response("https://www.shop.example/brand.woff2?v=2", 404, ""),
        response("https://www.shop.example/avatar", 500, "image"),
        response("https://www.shop.example/app.js.map", 404, "fetch"),
        response("https://ads.example/tag.js", 403, "script"),
        failure("https://ads.example/tag.js", "net::ERR_NAME_NOT_RESOLVED"),
        failure("https://www.shop.example/next.js", "net::ERR_ABORTED"),
        exception("ResizeObserver loop completed with undelivered notifications."),
        Signal::ConsoleError { message: "Warning: each child needs a key".to_owned() },
    ];
    for signal in &harmless {
        for green in [None, Some(&[][..])] {
            assert_eq!(category(ElementVerdict::Redesigned, Some(signal), green), Category::UiChange, "{signal}");
        }
    }
}

#[test]
fn two_hundred_tests_behind_one_cause_are_one_issue() {
    let run = Run { tests: (0..401).map(|number| failed(&format!("test {number}"))).collect(), ..Run::default() };
    let server_error = |test: usize| vec![response(&format!("https://www.shop.example/orders/{test}"), 500, "fetch")];
    let behind = |test| {
        observe(&run, test, ElementVerdict::Restructured, if test < 200 { Vec::new() } else { server_error(test) })
    };
    // The last test was not examined, and is on the list all the same.
    let issues = diagnose(&run, &(0..400).map(behind).collect::<Vec<_>>(), None);
    let sizes: Vec<_> = issues.iter().map(|issue| (issue.category, issue.tests.len())).collect();
    assert_eq!(sizes, [(Category::ActualBug, 200), (Category::TestOutdated, 200), (Category::Miscellaneous, 1)]);
}

#[test]
fn a_pass_elsewhere_is_a_fact_and_only_a_repeat_makes_a_test_unstable() {
    let judged = |project: Option<&str>| {
        let suite = Arc::new(Suite { project: project.map(str::to_owned), ..(*failed("").suite).clone() });
        let pass = TestResult { suite, repeat: 1, outcome: Outcome::Passed, attempts: [].into(), ..failed("pays") };
        let run = Run { tests: vec![failed("pays"), pass], ..Run::default() };
        diagnose(&run, &[observe(&run, 0, ElementVerdict::Gone, Vec::new())], None).remove(0)
    };
    assert_eq!(judged(None).category, Category::Unstable);
    let issue = judged(Some("firefox"));
    assert_eq!(
        (issue.category, issue.facts),
        (Category::ActualBug, vec!["The same test passed in firefox.".to_owned()])
    );
}

#[test]
fn a_diff_rewords_a_text_but_never_a_number() {
    let judged = |received: &str| {
        let run = Run { tests: vec![failed("pays")], ..Run::default() };
        let mut observation = observe(&run, 0, ElementVerdict::Present, Vec::new());
        observation.reworded_in = Some("cart.html".to_owned());
        observation.symptom = Symptom {
            call: Some("toHaveText".to_owned()),
            expected: Some("Sum: 5".to_owned()),
            received: Some(received.to_owned()),
            locator_state: LocatorState::Resolved,
            ..observation.symptom
        };
        diagnose(&run, &[observation], None)[0].category
    };
    assert_eq!(["Total: 5", "Sum: 6"].map(judged), [Category::UiChange, Category::ActualBug]);
}
