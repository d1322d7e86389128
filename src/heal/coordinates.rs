//! Translates places between a file as it was and the file with edits made.

use itertools::Itertools;

use crate::model::{Edit, Files, Location};

/// The edits that have been made, against the original texts.
pub struct Shift<'a> {
    originals: &'a Files,
    made: Vec<&'a Edit>,
}

impl<'a> Shift<'a> {
    pub fn new(originals: &'a Files, made: impl IntoIterator<Item = &'a Edit>) -> Self {
        Self { originals, made: made.into_iter().unique().sorted_by_key(|edit| edit.span.start).collect() }
    }

    /// An edit of the edited text as an edit of the original; `None` where it touches what was already replaced.
    pub fn to_original(&self, edit: &Edit) -> Option<Edit> {
        let mut span = edit.span.clone();
        for made in self.made.iter().filter(|made| made.file == edit.file) {
            let replaced = made.span.start..made.span.start + made.replacement.len();
            if span.start >= replaced.end {
                span = span.start - replaced.end + made.span.end..span.end - replaced.end + made.span.end;
            } else if span.end > replaced.start {
                return None;
            }
        }
        Some(Edit { span, ..edit.clone() })
    }

    /// Where a line of the original now is.
    pub fn line_now(&self, file: &str, line: u32) -> u32 {
        let breaks = |text: &str| text.matches('\n').count() as u32;
        let above =
            self.made.iter().filter(|made| made.file == file && line_at(&self.originals[file], made.span.end) < line);
        above.fold(line, |line, made| line + breaks(&made.replacement) - breaks(&made.expected))
    }
}

/// The line on which an edit of one of the `originals` begins.
pub fn start_of(edit: &Edit, originals: &Files) -> Location {
    Location { file: edit.file.clone(), line: line_at(&originals[&edit.file], edit.span.start), column: 0 }
}

/// The line, counted from 1, that holds a byte.
fn line_at(text: &str, offset: usize) -> u32 {
    1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..offset.min(text.len())]).count() as u32
}
