//! Carries edits from the files that were tested over to the branch's real head.

use anyhow::Result;
use itertools::Itertools;
use similar::{Algorithm, DiffOp, capture_diff_slices};

use crate::git::{CommitId, Mirror};
use crate::model::{Edit, Files, Fix, apply_edits};

const NEIGHBOURS: usize = 2;

/// The files that fixes edit, as one commit has them.
pub struct Head<'a> {
    originals: &'a Files,
    files: Files,
}

impl<'a> Head<'a> {
    pub fn read(mirror: &Mirror, commit: CommitId, originals: &'a Files) -> Result<Self> {
        let mut files = Files::new();
        for path in originals.keys() {
            let text = mirror.read(commit, path)?.and_then(|bytes| String::from_utf8(bytes).ok());
            files.extend(text.map(|text| (path.clone(), text)));
        }
        Ok(Self { originals, files })
    }

    /// `None` where any line that the fix edits is not there as it was tested.
    pub fn edits_of(&self, fix: &Fix) -> Option<Vec<Edit>> {
        let carried = |edit: &Edit| carry(edit, self.originals.get(&edit.file)?, self.files.get(&edit.file)?);
        fix.edits.iter().map(carried).collect()
    }

    /// The new text of the files that `fixes` edit, or `None` where one of them has drifted.
    pub fn with(&self, fixes: &[&Fix]) -> Result<Option<Files>> {
        let edits: Option<Vec<_>> = fixes.iter().map(|fix| self.edits_of(fix)).collect();
        edits.map(|edits| apply_edits(&self.files, edits.iter().flatten())).transpose()
    }
}

/// A file's lines without their ends, which a checkout may have converted, and where each starts.
struct Lines<'a> {
    texts: Vec<&'a str>,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    fn of(text: &'a str) -> Self {
        let starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { texts: text.split('\n').map(|line| line.strip_suffix('\r').unwrap_or(line)).collect(), starts }
    }

    /// The line and column of a byte.
    fn position(&self, offset: usize) -> (usize, usize) {
        let line = self.starts.partition_point(|start| *start <= offset) - 1;
        (line, (offset - self.starts[line]).min(self.texts[line].len()))
    }

    /// Where these lines are, if they are there just once.
    fn only_place_of(&self, lines: &[&str]) -> Option<usize> {
        self.texts.windows(lines.len()).positions(|window| window == lines).exactly_one().ok()
    }

    /// Where the lines `first..=last` are in `new`.
    fn follow(&self, first: usize, last: usize, new: &Lines) -> Option<usize> {
        let lines = &self.texts[first..=last];
        if let Some(place) = self.only_place_of(lines).and(new.only_place_of(lines)) {
            return Some(place);
        }
        // They have a twin in another test, which a diff would happily pair them with, so they must keep their
        // neighbours too.
        let (from, to) = (first.saturating_sub(NEIGHBOURS), (last + NEIGHBOURS).min(self.texts.len() - 1));
        capture_diff_slices(Algorithm::Patience, &self.texts, &new.texts).into_iter().find_map(|op| match op {
            DiffOp::Equal { old_index, new_index, len } if old_index <= from && to < old_index + len => {
                Some(new_index + first - old_index)
            }
            _ => None,
        })
    }
}

/// The same edit against `head`, where its lines are there as they were in `tested`.
pub fn carry(edit: &Edit, tested: &str, head: &str) -> Option<Edit> {
    tested.get(edit.span.clone()).filter(|found| *found == edit.expected)?;
    if tested == head {
        return Some(edit.clone());
    }
    let (old, new) = (Lines::of(tested), Lines::of(head));
    let ((first, start_column), (last, end_column)) = (old.position(edit.span.start), old.position(edit.span.end));
    let new_first = old.follow(first, last, &new)?;
    let span = new.starts[new_first] + start_column..new.starts[new_first + last - first] + end_column;
    let line_end = head[span.start..].find('\n').map(|at| span.start + at).or_else(|| head.rfind('\n'));
    let ending = if line_end.is_some_and(|at| head[..at].ends_with('\r')) { "\r\n" } else { "\n" };
    Some(Edit {
        file: edit.file.clone(),
        expected: head.get(span.clone())?.to_owned(),
        replacement: edit.replacement.replace("\r\n", "\n").replace('\n', ending),
        span,
    })
}
