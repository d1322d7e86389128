//! The test threw or ran out of time, and nothing more telling is known.

use crate::diagnose::case::Case;
use crate::diagnose::verdict::{Cause, Verdict, excerpt};
use crate::model::{Category, steady_text};

pub fn judge(case: &Case) -> Verdict {
    let headline = excerpt(&case.symptom.headline);
    let title = match (case.exception(), &*headline) {
        ("", "") => "The test failed without a message".to_owned(),
        (exception, "") => excerpt(exception).into_owned(),
        (exception, _) if headline.contains(exception) || case.is_playwright() => headline.to_string(),
        (exception, _) => format!("{}: {headline}", excerpt(exception)),
    };
    let subject = format!("{}\n{}", steady_text(&title), case.frame().map(ToString::to_string).unwrap_or_default());
    let lower = title.to_ascii_lowercase();
    let fact = if case.timed_out() {
        "The test ran out of time, and the report does not show why."
    } else if ["enoent", "filenotfound", "nosuchfile"].iter().any(|word| lower.contains(word)) {
        "A file is missing, and the cause may be the checkout as well as the code."
    } else if headline.is_empty() && case.exception().is_empty() {
        "The report holds no error for it."
    } else if case.is_playwright() || case.symptom.call.is_some() {
        // A browser test's process runs none of the application's code.
        "The error comes from the test's own process, and the page gave no sign of trouble that explains it."
    } else {
        let fact = "The code under test threw before the test reached its assertion.";
        return Verdict::bug(Cause::Error, subject, title, 60).because([fact]);
    };
    let reason = "The evidence does not say whether the test or the application is wrong.";
    Verdict::unfixed(Cause::Error, subject, title, (Category::Miscellaneous, 40), reason).because([fact])
}
