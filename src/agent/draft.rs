//! One worker's edits. They exist only in memory, except while its tests run.

use std::ops::Range;

use itertools::Itertools;
use similar::{DiffTag, TextDiff};

use super::tools::Proposal;
use crate::git::FileDiff;
use crate::model::{Edit, Files};
use crate::source::Sources;

/// What the model has changed so far. The guards have passed all of it.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Draft {
    pub files: Files,
    /// Against the sources that the model began with.
    pub edits: Vec<Edit>,
    pub changed_expectations: Vec<String>,
}

impl Draft {
    /// This draft with one more replacement, or the reason against it for the model.
    pub fn with(&self, sources: &Sources, present: &str, proposal: &Proposal) -> Result<Self, String> {
        // The model sees and writes plain line ends.
        let as_in_file = |text: &str| match present.contains("\r\n") {
            true => text.replace("\r\n", "\n").replace('\n', "\r\n"),
            false => text.to_owned(),
        };
        let (old, new) = (as_in_file(&proposal.old_text), as_in_file(&proposal.new_text));
        let count = present.matches(&old).count();
        if count != 1 {
            return Err(format!("`old_text` must occur once in {}, but occurs {count} times.", proposal.path));
        }
        let mut files = self.files.clone();
        files.insert(proposal.path.clone(), present.replacen(&old, &new, 1));
        files.retain(|file, text| !sources.text(file).is_ok_and(|before| *before == **text));
        let changed_expectations = sources.review(&files).map_err(|refusal| refusal.to_string())?;
        let edits =
            files.iter().flat_map(|(file, text)| edits_between(file, &sources.text(file).unwrap_or_default(), text));
        Ok(Self { edits: edits.collect(), files, changed_expectations })
    }
}

/// One edit for each run of changed lines, without the words that stay the same at its ends.
fn edits_between(file: &str, before: &str, after: &str) -> Vec<Edit> {
    let diff = TextDiff::from_lines(before, after);
    let bytes = |text: &str, lines: Range<usize>| {
        let offset = |line: usize| {
            similar::DiffableStr::tokenize_lines(text).iter().take(line).map(|it| it.len()).sum::<usize>()
        };
        offset(lines.start)..offset(lines.end)
    };
    let changes = diff.ops().iter().filter(|change| change.tag() != DiffTag::Equal);
    let edit = |change: &similar::DiffOp| {
        let (span, new) = (bytes(before, change.old_range()), &after[bytes(after, change.new_range())]);
        let words = |text| str::split_inclusive(text, |letter: char| !letter.is_alphanumeric());
        let same = |(old, new): (&str, &str)| (old == new).then_some(old.len());
        let start: usize = words(&before[span.clone()]).zip(words(new)).map_while(same).sum();
        let (old, new) = (&before[span.start + start..span.end], &new[start..]);
        let end: usize = words(old).rev().zip(words(new).rev()).map_while(same).sum();
        let (expected, replacement) = (old[..old.len() - end].to_owned(), new[..new.len() - end].to_owned());
        Edit { file: file.to_owned(), span: span.start + start..span.end - end, expected, replacement }
    };
    changes.map(edit).collect()
}

/// The lines of `after` that a line of `before` became, counted from 1.
pub fn lines_now(before: &str, after: &str, line: u32) -> Range<u32> {
    let (diff, index) = (TextDiff::from_lines(before, after), line.saturating_sub(1) as usize);
    let now = diff.ops().iter().find(|change| change.old_range().contains(&index)).map_or(0..0, |change| {
        let same = change.new_range().start + index - change.old_range().start;
        if change.tag() == DiffTag::Equal { same..same + 1 } else { change.new_range() }
    });
    now.start as u32 + 1..now.end as u32 + 1
}

/// Checks that a proposal quotes a changed line of the application which has to do with the edit, and says so.
pub fn citation(proposal: &Proposal, diff: &[FileDiff]) -> Result<String, String> {
    let refuse = |why: &str| format!("This issue is diagnosed as an actual bug, so the test stays as it is: {why}.");
    let cited = proposal.cited_file.as_deref().zip(proposal.cited_line.as_deref());
    let (file, line) = cited.ok_or_else(|| refuse("the edit cites no change that was made on purpose"))?;
    let hunks = diff.iter().filter(|changed| changed.path == file).flat_map(|changed| &changed.hunks);
    let is_quoted =
        |changed: &&String| [line.trim(), line.trim_start_matches(['+', '-']).trim()].contains(&changed.trim());
    let line = hunks.flat_map(|hunk| hunk.added.iter().chain(&hunk.removed)).find(is_quoted);
    let line = line.ok_or_else(|| refuse("the application's diff neither adds nor removes the cited line"))?;
    let words = |text: &str| {
        let is_telling = |word: &&str| word.len() > 2 || word.starts_with(char::is_numeric);
        text.split(|letter: char| !letter.is_alphanumeric()).filter(is_telling).map(str::to_lowercase).collect_vec()
    };
    let (old, new) = (words(&proposal.old_text), words(&proposal.new_text));
    if !words(line).iter().any(|word| old.contains(word) != new.contains(word)) {
        return Err(refuse("the cited line shares no word with what the edit changes"));
    }
    let line = line.trim().replace('`', "'");
    Ok(format!(
        "The model disputes the diagnosis of an actual bug: it holds that `{line}` in {file} changed this on purpose."
    ))
}
