//! A screenshot or snapshot differs from the stored one, or none is stored.

use crate::diagnose::case::Case;
use crate::diagnose::verdict::{Cause, Verdict, excerpt};
use crate::model::Category;

pub fn judge(case: &Case) -> Option<Verdict> {
    let headline = &case.symptom.headline;
    if headline.contains("snapshot doesn't exist") {
        let title = "No stored snapshot to compare with".to_owned();
        let reason = "Record the snapshots on this platform with `--update-snapshots`, and commit them.";
        let verdict = Verdict::unfixed(Cause::Setup, title.clone(), title, (Category::Miscellaneous, 90), reason);
        return Some(verdict.because([excerpt(headline)]));
    }
    let is_matcher =
        case.symptom.call.as_deref().is_some_and(|call| call.ends_with("Screenshot") || call.ends_with("Snapshot"));
    if !is_matcher && !headline.contains("Screenshot comparison failed") {
        return None;
    }
    let lines = case.error.into_iter().flat_map(|error| error.message.lines().chain(error.details.lines()));
    let measure =
        lines.map(str::trim).find(|line| line.ends_with("are different.") || line.starts_with("Expected an image"));
    // Pixels cannot tell a redesign from a broken layout, and calling it a redesign could hide a bug.
    let advice = "Only a person can tell whether the difference is meant. If it is, update the snapshot.";
    let title = format!("The snapshot of \"{}\" differs", excerpt(&case.test.title));
    Some(Verdict::bug(Cause::Value, case.site(), title, 55).because(measure.map(excerpt)).because([advice]))
}
