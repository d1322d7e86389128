//! JUnit files recorded from real producers by `fixtures/reports/regenerate`.

use super::*;

#[test]
fn every_producer_gives_its_totals_title_message_and_place() {
    let project = Project::new();
    let sources = ["cart.test.js", "test_cart.py", "CartTest.php", "cart_spec.rb", "cart_test.cc", "cart_test.go"];
    for file in sources.into_iter().chain(["src/test/java/shop/CartTest.java"]) {
        project.write(file, "");
    }
    let producers = [
        ("jest", [2, 1, 1, 0], "cart › totals", "strictEqual", Some("cart.test.js:5")),
        ("vitest", [2, 1, 1, 0], "cart › totals", "2 !== 3", Some("cart.test.js:5")),
        ("mocha-junit-reporter", [2, 1, 1, 0], "cart › totals", "2 !== 3", Some("cart.test.js:5")),
        ("mocha-xunit", [2, 1, 1, 0], "cart › totals", "2 !== 3", Some("cart.test.js:5")),
        ("node-test", [2, 1, 1, 0], "cart › totals", "2 !== 3", Some("cart.test.js:5")),
        ("pytest", [1, 1, 1, 0], "test_cart.TestCart › test_totals", "assert 2 == 3", Some("test_cart.py:5")),
        ("phpunit", [1, 1, 1, 0], "CartTest › testTotals", "2 is identical to 3", Some("CartTest.php:4")),
        ("rspec", [1, 1, 1, 0], "cart_spec › cart totals", "expected: 3", Some("cart_spec.rb:3")),
        ("googletest", [1, 1, 1, 0], "Cart › Totals", "Expected equality", Some("cart_test.cc:3")),
        ("gotestsum", [1, 1, 1, 1], "shop › TestTotals", "expected 3 but was 2", Some("cart_test.go:4")),
        ("nextest", [1, 1, 0, 1], "shop › totals", "panicked", None),
        (
            "surefire",
            [1, 1, 1, 1],
            "shop.CartTest › totals",
            "<3> but was:<2>",
            Some("src/test/java/shop/CartTest.java:6"),
        ),
    ];
    for (producer, expected, title, message, place) in producers {
        let run = read(&project, &[fixture(&format!("reports/junit/{producer}.xml")).to_str().unwrap()]);
        assert_eq!((counts(&run), run.is_complete()), (expected, true), "{producer}");
        let failed = run.tests.iter().find(|test| test.outcome == testmend::model::Outcome::Failed).unwrap();
        let error = &failed.failed_attempts().next().unwrap().errors[0];
        assert_eq!(failed.full_title(), title, "{producer}");
        assert!(error.message.contains(message), "{producer}: {}", error.message);
        assert_eq!(error.stack.first().map(ToString::to_string).as_deref(), place, "{producer}");
    }
}

#[test]
fn the_runner_is_named_where_the_report_shows_it() {
    use testmend::model::Runner::*;
    let project = Project::new();
    let runners = [
        ("jest", Jest),
        ("vitest", Vitest),
        ("pytest", Pytest),
        ("surefire", Maven),
        ("gotestsum", Go),
        ("rspec", Unknown),
    ];
    for (producer, runner) in runners {
        let run = read(&project, &[fixture(&format!("reports/junit/{producer}.xml")).to_str().unwrap()]);
        assert_eq!(run.tests[0].suite.runner, runner);
    }
}

#[test]
fn the_binary_adds_up_all_producers_in_one_folder() {
    let result = report(&Project::new(), &[fixture("reports/junit").to_str().unwrap()], 1);
    assert_eq!(
        result["totals"],
        serde_json::json!({"tests": 43, "passed": 17, "failed": 12, "skipped": 11, "flaky": 3})
    );
    assert_eq!(result["complete"], true);
}
