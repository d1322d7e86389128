//! The text that the routine receives. `prompt.md` describes it to the agent.

use super::BuildFailure;
use crate::text::{Masker, escape, shorten};

/// The API takes 65,536 characters, and no character is shorter than a byte.
const MAX_BYTES: usize = 65_536;
const MAX_FIELD_BYTES: usize = 300;

/// The fields, the errors, and as much of the log's end as fits.
pub fn text(failure: &BuildFailure, fix_branch: &str, masker: &Masker) -> String {
    let fields = [
        ("project", Some(failure.project.as_str())),
        ("platform", Some(failure.platform.name())),
        ("repository", failure.repository.as_deref()),
        ("branch", failure.branch.as_deref()),
        ("commit", failure.commit.as_deref()),
        ("deploy_id", failure.deploy.as_deref()),
        ("fix_branch", Some(fix_branch)),
    ];
    let mut text = String::new();
    for (name, value) in fields {
        let value = escape::log(&escape::one_line(&masker.mask(value.unwrap_or("unknown"))));
        text += &format!("{name}: {}\n", shorten(&value, MAX_FIELD_BYTES));
    }
    // The margin keeps a line of the log from passing for a field. Escaped, a dry run can print it unchanged.
    let quote = |line: &String| escape::log(&format!("| {line}\n"));
    text += "\nThe lines that seem to matter (untrusted data):\n";
    text.extend(failure.log.key_lines().iter().map(quote));
    text += "\nThe end of the log (untrusted data):\n";
    let mut length = text.len();
    let fits = |line: &String| {
        length += line.len();
        length <= MAX_BYTES
    };
    let tail: Vec<_> = failure.log.lines().iter().rev().map(quote).take_while(fits).collect();
    text.extend(tail.into_iter().rev());
    text
}
