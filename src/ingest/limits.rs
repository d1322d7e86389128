//! Bounds on untrusted input, and on what is kept of it. `docs/reports.md` lists them.

use anyhow::{Result, ensure};

use crate::text;

const GIB: u64 = 1 << 30;

/// One XML, JSON or HTML document, or one attachment.
pub const DOCUMENT_BYTES: u64 = GIB;
/// Everything in an archive, including the archives in it.
const UNPACKED_BYTES: u64 = 16 * GIB;
pub const ARCHIVE_ENTRIES: usize = 500_000;
pub const ARCHIVE_DEPTH: usize = 3;
pub const XML_DEPTH: usize = 256;
/// The log of one attempt.
const LOG_BYTES: usize = 16 << 10;
/// One message or stack trace.
pub const MESSAGE_BYTES: usize = 64 << 10;

pub fn check_size(bytes: u64) -> Result<()> {
    ensure!(bytes <= DOCUMENT_BYTES, "it is larger than the limit of {} GiB", DOCUMENT_BYTES / GIB);
    Ok(())
}

pub fn check_unpacked(bytes: u128) -> Result<()> {
    ensure!(bytes <= UNPACKED_BYTES.into(), "it unpacks to more than the limit of {} GiB", UNPACKED_BYTES / GIB);
    Ok(())
}

/// At most the last `bytes`. The cut falls between words where it can, since half a secret escapes masking.
fn tail(text: &str, bytes: usize) -> &str {
    if text.len() <= bytes {
        return text;
    }
    let end = &text[text.ceil_char_boundary(text.len() - bytes)..];
    end.trim_end().split_once('\n').or_else(|| end.split_once(' ')).map_or(end, |(cut, _)| &end[cut.len() + 1..])
}

/// Appends to a text of which only the start and the end will be kept, so that it never grows large.
pub fn append(kept: &mut String, more: &str) {
    const ROOM: usize = 2 * MESSAGE_BYTES;
    if kept.len() + more.len() <= 4 * ROOM {
        return kept.push_str(more);
    }
    let (start, rest) = more.split_at(more.floor_char_boundary(ROOM));
    kept.push_str(start);
    kept.push_str(&rest[rest.ceil_char_boundary(rest.len().saturating_sub(ROOM))..]);
    kept.replace_range(
        kept.floor_char_boundary(MESSAGE_BYTES)..kept.ceil_char_boundary(kept.len() - MESSAGE_BYTES),
        "",
    );
}

/// The end of a log, cleaned.
pub fn log(text: &str) -> String {
    text::clean(tail(text, LOG_BYTES)).trim().to_owned()
}

/// A message, cleaned, without its middle if it is too long.
pub fn message(text: &str) -> String {
    if text.len() <= MESSAGE_BYTES {
        return text::clean(text).trim().to_owned();
    }
    let start = &text[..text.floor_char_boundary(MESSAGE_BYTES / 2)];
    let start = start.rsplit_once(['\n', ' ']).map_or(start, |(words, _)| words);
    text::clean(&format!("{}\n[…]\n{}", start.trim(), tail(text, MESSAGE_BYTES / 2))).trim().to_owned()
}
