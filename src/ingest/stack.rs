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
    // Older Playwright prints the innermost place twice, once without its column.
    frames.dedup_by(|next, kept| {
        let is_same =
            (&next.file, next.line) == (&kept.file, kept.line) && (kept.column == 0 || kept.column == next.column);
        if is_same {
            kept.column = next.column;
        }
        is_same
    });
    frames.truncate(MOST_FRAMES);
    frames
}

/// The path, line and column in one line of a trace.
pub fn frame(line: &str) -> Option<(&str, u32, u32)> {
    let line = line.trim_ascii();
    if let Some((path, rest)) = line.strip_prefix("File \"").and_then(|rest| rest.split_once("\", line ")) {
        return Some((path, leading_number(rest)?.0, 0));
    }
    let place = match line.strip_prefix("at ") {
        Some(call) => match call.strip_suffix(" {").unwrap_or(call).strip_suffix(')') {
            Some(call) => &call[memchr::memchr(b'(', call.as_bytes())? + 1..],
            None => match call.rsplit_once(":line ") {
                // .NET: `at Method() in C:\file.cs:line 9`.
                Some((before, number)) => return Some((before.split_once(" in ")?.1, leading_number(number)?.0, 0)),
                None => call.strip_prefix("async ").unwrap_or(call),
            },
        },
        // Vitest's `❯ name file:1:2`; others begin the line with `file:1`.
        None => match line.strip_prefix("❯ ") {
            Some(call) => call.rsplit(' ').next()?,
            None => line.split(' ').next()?,
        },
    };
    let colon = place.as_bytes().windows(2).position(|pair| pair[0] == b':' && pair[1].is_ascii_digit())?;
    let (path, (line, rest)) = (&place[..colon], leading_number(&place[colon + 1..])?);
    let column = rest.strip_prefix(':').and_then(leading_number).map_or(0, |(column, _)| column);
    let is_served = ["http:", "https:"].iter().any(|scheme| path.starts_with(scheme));
    (has_extension(path) && !is_served).then_some((path, line, column))
}

fn has_extension(path: &str) -> bool {
    let letters = path.bytes().rev().take_while(u8::is_ascii_lowercase).count();
    (1..=6).contains(&letters) && path[..path.len() - letters].ends_with('.')
}

/// The number that `text` begins with, and the rest.
fn leading_number(text: &str) -> Option<(u32, &str)> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    Some((digits.parse().ok()?, rest))
}
