//! Errors as Playwright prints them: the message, a source excerpt, then the stack.

use crate::ingest::{limits, stack};
use crate::model::TestError;

/// An error from its message and stack, or from the printed form given as both.
pub fn error(message: &str, details: &str, locate: impl Fn(&str) -> Option<String>) -> TestError {
    let (mut message, details) = (limits::message(message), limits::message(details));
    if message == details {
        message.truncate(message_of(&details).len());
    }
    let kind = message.split_once(": ").map(|(kind, _)| kind).filter(|kind| is_type_name(kind));
    // A message may quote anything, such as the stack of an error in the page.
    let stack = stack::frames(details.strip_prefix(&message).unwrap_or(&details), locate);
    TestError { kind: kind.map(Into::into), stack, message, details }
}

fn is_type_name(word: &str) -> bool {
    word.ends_with("Error") && word.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// The part before any source excerpt or stack.
pub fn message_of(printed: &str) -> &str {
    let mut length = 0;
    for line in printed.split_inclusive('\n') {
        let gutter = line.split_once(" |").map(|(gutter, _)| gutter.trim_start_matches(['>', ' ']));
        let is_excerpt =
            gutter.is_some_and(|number| number.parse::<u32>().is_ok()) && printed[..length].ends_with("\n\n");
        let is_frame = line.starts_with(' ') && line.trim_start().starts_with("at ");
        if length > 0 && (is_excerpt || is_frame) {
            break;
        }
        length += line.len();
    }
    printed[..length].trim_end()
}

/// The printed errors of each attempt, from the body of a JUnit failure.
pub fn printed_attempts(body: &str) -> Vec<Vec<String>> {
    let mut attempts = vec![Vec::<String>::new()];
    let (mut is_past_errors, mut is_past_stack) = (false, false);
    // The first line names the test.
    for line in body.trim_start().lines().skip(1) {
        let line = line.strip_prefix("    ").unwrap_or(line);
        if line.starts_with("Retry #") && line.ends_with('─') {
            attempts.push(Vec::new());
            is_past_errors = false;
            continue;
        }
        is_past_errors |= line.starts_with("attachment #") || line.starts_with("Error Context: ");
        let Some(errors) = attempts.last_mut().filter(|_| !is_past_errors) else { continue };
        let is_unindented = line.starts_with(|letter: char| !letter.is_whitespace() && letter != '>' && letter != '[');
        match errors.last_mut() {
            Some(error) if !(is_unindented && is_past_stack) => error.extend(["\n", line]),
            _ if line.trim().is_empty() => {}
            _ => {
                errors.push(line.to_owned());
                is_past_stack = false;
            }
        }
        // A test's time-out has no stack, and the error of the action that it cut short follows it.
        is_past_stack |= line.starts_with("    at ") || line.starts_with("Test timeout of ");
    }
    attempts
}
