//! Keeps text from acting as markup or as a command. Mask it first: escaping hides a secret's shape.

use std::borrow::Cow;

use itertools::Itertools;

use super::clean;

/// Breaks a mention or reference without showing.
const ZERO_WIDTH_SPACE: char = '\u{200B}';

/// Text without control codes, and without the invisible characters that reorder what a reviewer reads or that a
/// runner skips when it looks for a command.
pub fn visible(text: &str) -> Cow<'_, str> {
    let is_invisible = |letter: char| matches!(letter, '\u{AD}' | '\u{200B}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{2069}' | '\u{FEFF}');
    match clean(text) {
        text if text.is_ascii() || !text.contains(is_invisible) => text,
        text => text.replace(is_invisible, "").into(),
    }
}

pub fn one_line(text: &str) -> String {
    if is_plain_line(text) { text.to_owned() } else { visible(text).split_whitespace().collect_vec().join(" ") }
}

/// Most text is, and a summary may hold thousands of lines. `›` joins the titles of a test.
fn is_plain_line(text: &str) -> bool {
    let is_printable = |part: &str| part.bytes().fold(true, |all, byte| all & (b' '..=b'~').contains(&byte));
    let has_wide_gap = text.as_bytes().windows(2).fold(false, |found, pair| found | (pair == b"  "));
    !has_wide_gap && !text.starts_with(' ') && !text.ends_with(' ') && text.split('›').all(is_printable)
}

/// A sentence's parts, each with whether it stood between backticks.
pub fn code_spans(text: &str) -> Vec<(&str, bool)> {
    let parts: Vec<_> = text.split('`').enumerate().map(|(index, part)| (part, index % 2 == 1)).collect();
    let is_paired = parts.len() % 2 == 1 && !text.contains("``");
    if is_paired { parts } else { vec![(text, false)] }
}

/// One line of markdown that reads as `text`, in a paragraph, heading, list or table. Paired backticks stay code.
pub fn markdown(text: &str) -> String {
    let text = one_line(text);
    let has_math = text.matches('$').nth(1).is_some();
    let mut out = String::with_capacity(text.len() + 8);
    for (part, is_code) in code_spans(&text) {
        // A table splits its cells before it looks for code.
        if is_code && !part.contains('|') {
            out.extend(["`", part, "`"]);
        } else {
            push_markdown(&mut out, part, has_math);
        }
    }
    out
}

fn push_markdown(out: &mut String, text: &str, has_math: bool) {
    let mut done = 0;
    for (at, byte) in text.bytes().enumerate().filter(|(_, byte)| byte.is_ascii_punctuation()) {
        out.push_str(&text[std::mem::replace(&mut done, at + 1)..at]);
        let (before, letter, after) = (&text[..at], char::from(byte), &text[at + 1..]);
        let in_word = before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
        let ends_with =
            |word: &str| before.get(at.saturating_sub(word.len())..).is_some_and(|end| end.eq_ignore_ascii_case(word));
        let numbers_a_list = || !out.is_empty() && out.bytes().all(|byte| byte.is_ascii_digit()) && !in_word;
        let needs_backslash = match letter {
            '\\' | '`' | '*' | '[' | ']' | '|' | '~' => true,
            '_' => !in_word,
            '$' => has_math,
            '#' => out.is_empty() || after.is_empty(),
            // At the start of a line, `/` is a GitLab quick action.
            '/' | '-' | '+' | '=' => out.is_empty(),
            ':' => after.starts_with("//") || out.is_empty(),
            '.' => ends_with("www") || numbers_a_list(),
            ')' => numbers_a_list(),
            // A template may put a link next.
            '!' => after.is_empty(),
            _ => false,
        };
        if needs_backslash {
            out.push('\\');
        }
        match letter {
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '&' if !after.starts_with(' ') => out.push_str("&amp;"),
            _ => out.push(letter),
        }
        // Forges find these in the rendered text, where a backslash is gone. "Fixes #1" would close an issue.
        let before_number = after.starts_with(|next: char| next.is_ascii_digit());
        let is_reference = match letter {
            '@' => !after.starts_with(' '),
            '#' | '!' | '&' => before_number,
            '-' => before_number && ends_with("gh"),
            '/' => before_number && ["/issues", "/pull", "/merge_requests"].into_iter().any(ends_with),
            _ => false,
        };
        if is_reference {
            out.push(ZERO_WIDTH_SPACE);
        }
    }
    out.push_str(&text[done..]);
}

fn backticks_around(text: &str, at_least: usize) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or_default();
    "`".repeat(at_least.max(longest + 1))
}

/// A code span. It is not safe in a table.
pub fn markdown_code(text: &str) -> String {
    let text = visible(text).lines().map(str::trim).join(" ");
    let ticks = backticks_around(&text, 1);
    let padding = if text.is_empty() || text.contains('`') { " " } else { "" };
    format!("{ticks}{padding}{text}{padding}{ticks}")
}

/// A fenced block that its content cannot close.
pub fn markdown_block(text: &str, language: &str) -> String {
    let text = visible(text);
    let fence = backticks_around(&text, 3);
    // Older GitLab versions know only three-backtick fences, so no line may look like a quick action.
    let lines = text.lines().map(|line| if line.starts_with('/') { format!(" {line}") } else { line.to_owned() });
    format!("{fence}{language}\n{}\n{fence}", lines.format("\n"))
}

/// An `http` or `https` address that cannot end a markdown link, an HTML attribute or a Slack link.
pub fn web_address(text: &str) -> Option<String> {
    use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
    const DELIMITERS: &AsciiSet =
        &CONTROLS.add(b' ').add(b'(').add(b')').add(b'<').add(b'>').add(b'"').add(b'\'').add(b'`').add(b'|').add(b'\\');
    let is_web = text.starts_with("https://") || text.starts_with("http://");
    is_web.then(|| utf8_percent_encode(text, DELIMITERS).to_string())
}

/// Lines for a job log. GitHub obeys `::command::` after any indentation and `##[command]` anywhere; Azure and
/// TeamCity obey `##name[`.
pub fn log(text: &str) -> String {
    let text = visible(text);
    let mut out = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let start = line.trim_start_matches(|letter: char| letter.is_whitespace() || !letter.is_ascii());
        let line = if start.starts_with("::") { Cow::from(line.replacen("::", ": :", 1)) } else { line.into() };
        for piece in line.split_inclusive('#') {
            if out.ends_with("##") && piece.trim_start_matches(char::is_alphabetic).starts_with('[') {
                out.push(' ');
            }
            out.push_str(piece);
        }
    }
    out
}

/// The message of a GitHub workflow command.
pub fn command_message(text: &str) -> String {
    log(text).replace('%', "%25").replace('\n', "%0A")
}

/// A property of a GitHub workflow command, such as `file` or `title`.
pub fn command_property(text: &str) -> String {
    command_message(text).replace(':', "%3A").replace(',', "%2C")
}

/// One line of a Slack message. `<!channel>` needs the brackets; Mattermost and Discord obey a bare `@`.
pub fn chat(text: &str) -> String {
    let text = one_line(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    text.replace('@', &format!("@{ZERO_WIDTH_SPACE}")).replace("](", &format!("]{ZERO_WIDTH_SPACE}("))
}
