//! Counts, times and long text, as a reader wants them.

use std::borrow::Cow;

/// `1 test`, `2 tests`, `3 fixes`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with(['x', 's']) || noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

/// `850ms`, `4.2s`, `3m 07s`, `1h 02m`.
pub fn duration(milliseconds: u64) -> String {
    let seconds = milliseconds / 1000;
    match seconds {
        0 => format!("{milliseconds}ms"),
        1..60 => format!("{seconds}.{}s", milliseconds % 1000 / 100),
        60..3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        _ => format!("{}h {:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

/// At most `bytes` bytes, ending in `…` where text was cut. Mask first: half a secret is not recognised.
pub fn shorten(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text.into();
    }
    format!("{}…", &text[..text.floor_char_boundary(bytes.saturating_sub('…'.len_utf8()))]).into()
}

/// The first `lines` lines that are not blank, each shortened to `width` bytes.
pub fn excerpt(text: &str, lines: usize, width: usize) -> String {
    let mut all = text.lines().map(str::trim_end).filter(|line| !line.is_empty());
    let mut kept: Vec<_> = all.by_ref().take(lines).map(|line| shorten(line, width)).collect();
    kept.extend(all.next().map(|_| "…".into()));
    kept.join("\n")
}
