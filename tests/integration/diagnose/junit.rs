//! Diagnosis from JUnit alone.

use serde_json::Value;

use crate::support::binary::Finish;
use crate::support::project::Project;

/// A report whose cases are a title and what its `<testcase>` holds.
pub fn junit(cases: impl IntoIterator<Item = (String, String)>) -> String {
    let case = |(title, inner)| format!(r#"<testcase classname="shop" name="{title}">{inner}</testcase>"#);
    format!("<testsuite>{}</testsuite>", cases.into_iter().map(case).collect::<String>())
}

fn report(failures: impl IntoIterator<Item = String>) -> Value {
    let project = Project::new();
    project.write(
        "junit.xml",
        junit(failures.into_iter().enumerate().map(|(number, inner)| (format!("test {number}"), inner))),
    );
    project.testmend(&["fix", "junit.xml", "--json", "../result.json"]).finish().expect_code(1);
    project.json("../result.json")
}

#[test]
fn a_test_that_broke_is_told_from_one_that_failed() {
    let cases = [
        (r#"<failure message="assert 1 == 2"/>"#, "failed", "actual_bug"),
        (
            r#"<failure type="org.opentest4j.AssertionFailedError" message="wrong: Connection refused"/>"#,
            "failed",
            "actual_bug",
        ),
        (r#"<failure message="2 is not 1"/>"#, "failed", "actual_bug"),
        (r#"<failure message="Timeout of 2000ms exceeded"/>"#, "broke", "miscellaneous"),
        (r#"<failure>Error: connect ECONNREFUSED 127.0.0.1:80</failure>"#, "broke", "miscellaneous"),
        (r#"<failure message="KeyError: 'sum'"/>"#, "broke", "actual_bug"),
        (r#"<error type="UnexpectedStateException" message="closed"/>"#, "broke", "actual_bug"),
        (r#"<error type="NoSuchElementException" message="no such element: #pay"/>"#, "broke", "miscellaneous"),
        (
            r#"<error type="DaoException" message="no rows">at a&#10;Caused by: java.net.ConnectException</error>"#,
            "broke",
            "miscellaneous",
        ),
        (
            r#"<failure type="AssertionError" message="Timed out retrying after 4000ms: Expected to find element: `#pay`"/>"#,
            "broke",
            "miscellaneous",
        ),
    ];
    for (failure, kind, category) in cases {
        let issue = &report([failure.to_owned()])["issues"][0];
        assert_eq!([&issue["kind"], &issue["category"]], [kind, category], "{failure}");
    }
}

#[test]
fn a_dead_server_is_one_issue_and_is_said_to_have_failed_the_run() {
    let refused = (0..200).map(|port| format!(r#"<error message="connect ECONNREFUSED 127.0.0.1:{port}"/>"#));
    let result = report(refused.chain([r#"<failure message="assert False"/>"#; 2].map(str::to_owned)));
    let issues = result["issues"].as_array().unwrap();
    // Two tests that assert the same words have not thereby one cause.
    assert_eq!(issues.iter().map(|issue| issue["tests"].as_array().unwrap().len()).collect::<Vec<_>>(), [1, 1, 200]);
    assert!(result["notes"].to_string().contains("A server does not answer: 200 of 202 tests"), "{}", result["notes"]);
}
