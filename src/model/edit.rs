//! Changes to source text, by byte range.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

/// The text of files, by path.
pub type Files = BTreeMap<String, String>;

/// Replaces a byte range of a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    pub file: String,
    /// Counted from the file's first byte, a BOM included.
    pub span: Range<usize>,
    /// What the range holds now.
    pub expected: String,
    pub replacement: String,
}

impl Edit {
    /// Whether both cannot be made. Equal edits are one edit.
    pub fn conflicts_with(&self, other: &Edit) -> bool {
        let (ours, theirs) = (&self.span, &other.span);
        let overlap = ours.start == theirs.start || (ours.start < theirs.end && theirs.start < ours.end);
        self != other && self.file == other.file && overlap
    }
}

/// The new text of every file that `edits` touch.
pub fn apply_edits<'a>(originals: &Files, edits: impl IntoIterator<Item = &'a Edit>) -> Result<Files> {
    let sorted = edits.into_iter().unique().sorted_by_key(|edit| (&edit.file, edit.span.start, edit.span.end));
    let mut edited = Files::new();
    for (file, edits) in &sorted.chunk_by(|edit| &edit.file) {
        let original = originals.get(file).with_context(|| format!("{file} was not read before it was edited"))?;
        let (mut text, mut done) = (String::with_capacity(original.len()), 0);
        for edit in edits {
            ensure!(edit.span.start >= done, "two edits overlap in {file}");
            ensure!(original.get(edit.span.clone()) == Some(&edit.expected), "{file} has changed under an edit");
            text.extend([&original[done..edit.span.start], &edit.replacement]);
            done = edit.span.end;
        }
        text.push_str(&original[done..]);
        edited.insert(file.clone(), text);
    }
    Ok(edited)
}
