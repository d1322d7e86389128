//! Finds the words that a diff's lines differ in.

use serde::Serialize;

/// A line of a diff. `start`, `changed` and `end` make up its text.
#[derive(Serialize)]
pub struct DiffLine<'a> {
    /// `-`, `+`, or anything else for a heading.
    pub sign: char,
    pub start: &'a str,
    pub changed: &'a str,
    pub end: &'a str,
}

pub fn diff_lines(diff: &str) -> Vec<DiffLine<'_>> {
    let lines: Vec<_> = diff.lines().collect();
    let sign_at = |index: Option<usize>| lines.get(index?)?.chars().next();
    let line = |(index, text): (usize, &&str)| {
        let [far_back, back, sign, next, far_next] =
            [-2, -1, 0, 1, 2].map(|step| sign_at(index.checked_add_signed(step)));
        // Only one line replaced by one line has a partner to be compared with.
        let partner = match (back, sign, next) {
            (_, Some('-'), Some('+')) if back != Some('-') && far_next != Some('+') => Some(lines[index + 1]),
            (Some('-'), Some('+'), _) if far_back != Some('-') && next != Some('+') => Some(lines[index - 1]),
            _ => None,
        };
        let (from, to) = partner.map_or((text.len(), text.len()), |other| changed_words(text, other));
        let text = lines[index];
        DiffLine { sign: sign.unwrap_or(' '), start: &text[..from], changed: &text[from..to], end: &text[to..] }
    };
    lines.iter().enumerate().map(line).collect()
}

/// Where `text` starts and stops differing from `other`, signs apart, widened to whole words.
fn changed_words(text: &str, other: &str) -> (usize, usize) {
    let shared = |ours: &mut dyn Iterator<Item = char>, theirs: &mut dyn Iterator<Item = char>| -> usize {
        ours.zip(theirs).take_while(|(one, other)| one == other).map(|(letter, _)| letter.len_utf8()).sum()
    };
    let from = 1 + shared(&mut text[1..].chars(), &mut other[1..].chars());
    let to = text.len() - shared(&mut text[from..].chars().rev(), &mut other[from..].chars().rev());
    let from = text[..from].trim_end_matches(char::is_alphanumeric).len();
    (from, text.len() - text[to..].trim_start_matches(char::is_alphanumeric).len())
}
