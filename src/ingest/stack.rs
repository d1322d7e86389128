//! Finds the frames in a stack trace.

use crate::model::Location;

const MOST_FRAMES: usize = 32;

/// The frames that `locate` places in the workspace, innermost first.
pub fn frames(trace: &str, locate: impl Fn(&str) -> Option<String>) -> Vec<Location> {
    let mut frames: Vec<_> = (trace.lines().filter_map(frame))
        .filter_map(|(path, line, column)| Some(Location { file: locate(path)?, line, column }))
        .collect();
    // Python, and pytest after it, print the innermost frame last.
    if frames.first().is_some_and(|frame| frame.file.ends_with(".py")) {
        frames.reverse();
    }
    frames.dedup();
    frames.truncate(MOST_FRAMES);
    frames
}

/// The path, line and column in one line of a trace.
pub fn frame(line: &str) -> Option<(&str, u32, u32)> {
    let line = line.trim();
    if let Some((path, rest)) = line.strip_prefix("File \"").and_then(|rest| rest.split_once("\", line ")) {
        return Some((path, leading_number(rest)?, 0));
    }
    let place = match line.strip_prefix("at ") {
        Some(call) => match (call.rsplit_once(":line "), call.trim_end_matches(" {").strip_suffix(')')) {
            // .NET: `at Method() in C:\file.cs:line 9`.
            (Some((before, number)), _) => return Some((before.split_once(" in ")?.1, leading_number(number)?, 0)),
            // JavaScript has a space before the bracket, and the JVM has none.
            (None, Some(call)) => call.split_once(" (").or_else(|| call.rsplit_once('('))?.1,
            (None, None) => call.trim_start_matches("async "),
        },
        // Vitest's `❯ name file:1:2`; others begin the line with `file:1`.
        None => match line.strip_prefix("❯ ") {
            Some(call) => call.rsplit(' ').next()?,
            None => line.split(' ').next()?,
        },
    };
    let colon = place.match_indices(':').map(|(at, _)| at).find(|at| leading_number(&place[at + 1..]).is_some())?;
    let (path, mut numbers) = (&place[..colon], place[colon + 1..].split(':').map(leading_number));
    let is_file = has_extension(path) && (!path.contains("://") || path.starts_with("file://"));
    is_file.then_some((path, numbers.next()??, numbers.next().flatten().unwrap_or(0)))
}

fn has_extension(path: &str) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, end)| (1..=6).contains(&end.len()) && end.bytes().all(|byte| byte.is_ascii_lowercase()))
}

fn leading_number(text: &str) -> Option<u32> {
    text[..text.bytes().take_while(u8::is_ascii_digit).count()].parse().ok()
}
