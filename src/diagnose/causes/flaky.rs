//! A test that failed and passed within this run. Earlier runs never count: an application changes between them.

use crate::diagnose::case::Case;
use crate::diagnose::verdict::{Cause, Verdict, code, excerpt};
use crate::model::{Category, Outcome, steady_text};

pub fn judge(case: &Case) -> Option<Verdict> {
    // Playwright allows no two tests of one title, so a pass in the same suite is a `--repeat-each` copy.
    let copy_passed = || case.is_playwright() && case.passing.iter().any(|other| other.suite == case.test.suite);
    let fact = match case.test.outcome {
        Outcome::Flaky => "It failed and then passed within this run, with no edit.",
        _ if copy_passed() => "Another repetition of the same test passed in this run.",
        _ => return None,
    };
    let headline = excerpt(&case.symptom.headline);
    let subject = format!("{}\n{}", case.site(), steady_text(&headline));
    let title = match &case.symptom.locator {
        Some(locator) => format!("Fails now and then at {}", code(locator)),
        None if headline.is_empty() => "Fails now and then".to_owned(),
        None => format!("Fails now and then with {headline}"),
    };
    let reason =
        "The test passes some of the time, so no edit can be proven. Look for a race in the test or the application.";
    Some(Verdict::unfixed(Cause::Flaky, subject, title, (Category::Unstable, 95), reason).because([fact]))
}
