//! Finds the very rename in the application's diff.

use itertools::Itertools;
use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::clues::Clues;
use super::words::{contradicts, numbers_differ, shared_words};
use super::{Candidate, Need, View, links};
use crate::locator::{Filter, Locator, Step, TextMatch};

/// Longer lines are minified bundles.
const MAX_LINE: usize = 1000;
const MAX_HUNK_LINES: usize = 400;

/// What the application's source lost and gained since the tests last passed.
#[derive(Default)]
pub struct ChangedLines {
    hunks: Vec<Hunk>,
}

struct Hunk {
    file: String,
    removed: Vec<String>,
    added: Vec<String>,
    context: Vec<String>,
}

/// One string that the diff turns into another.
struct Rewording<'a> {
    file: &'a str,
    old: &'a str,
    new: &'a str,
}

/// An expected text as the diff would have it.
pub struct Reworded {
    /// The application's file that makes the change.
    pub file: String,
    /// `None` where the old text has only moved, as it does when a step is put before it.
    pub text: Option<String>,
}

/// The locator as the diff would have it, and the element that it then finds.
pub struct Rename {
    pub locator: Locator,
    pub candidate: Candidate,
}

/// The strings, captions and names of a line of any language: what stands between quotes, brackets and tags.
fn fields(line: &str) -> Vec<&str> {
    line.split(['<', '>', '"', '\'', '`', '{', '}', '='])
        .flat_map(|field| field.split(": "))
        .map(str::trim)
        .filter(|field| !field.is_empty())
        .collect()
}

impl ChangedLines {
    pub fn add(&mut self, file: &str, removed: &[String], added: &[String], context: &[String]) {
        let [removed, added] = [removed, added]
            .map(|lines| lines.iter().filter(|line| line.len() <= MAX_LINE).take(MAX_HUNK_LINES).cloned().collect());
        self.hunks.push(Hunk { file: file.to_owned(), removed, added, context: context.to_vec() });
    }

    /// How the diff turns the `expected` text into the `received` one, if it does. A changed number is not wording.
    pub fn rewords(&self, expected: &str, received: &str) -> Option<Reworded> {
        if expected.is_empty() || numbers_differ(expected, received) {
            return None;
        }
        let is_part = |field: &str| field.contains(expected) || (field.len() > 3 && expected.contains(field));
        self.rewordings(is_part).find_map(|Rewording { file, old, new }| {
            let text = [expected.replace(old, new), new.to_owned()]
                .into_iter()
                .find(|text| text != expected && received.contains(text))?;
            let added = self.hunks.iter().filter(|hunk| hunk.file == file).flat_map(|hunk| &hunk.added);
            let has_moved = added.flat_map(|line| fields(line)).any(|field| field != new && field.contains(old));
            Some(Reworded { file: file.to_owned(), text: (!has_moved).then_some(text) })
        })
    }

    /// Applies the diff's renames to the locator, and answers what it then finds.
    pub fn rename(&self, view: &View, locator: &Locator, need: Need) -> Option<Rename> {
        let clues = links(locator).into_iter().map(|link| &locator.steps[link]).flat_map(|steps| {
            let compounds = match &steps[0] {
                Step::Css(selector) => super::clues::css_compounds(selector),
                _ => Vec::new(),
            };
            compounds
                .into_iter()
                .map(|(_, compound)| Clues::of(&[Step::Css(compound.into())]))
                .chain([Clues::of(steps)])
        });
        let strings =
            clues.flat_map(|clues| clues.texts.into_iter().chain(clues.values)).filter(|text| text.len() > 1).unique();
        let options = strings
            .map(|old| self.renames_of(&old).take(4).collect_vec())
            .filter(|options| !options.is_empty())
            .collect_vec();
        let singly = options.iter().flatten().map(|rename| vec![rename]);
        singly.chain([options.iter().map(|renames| &renames[0]).collect_vec()]).find_map(|renames| {
            let renamed = renames.iter().fold(locator.clone(), |locator, (_, old, new)| substituted(locator, old, new));
            // An assertion may be about a list.
            let node = *view
                .find(&renamed)
                .filter(|found| renamed != *locator && (found.len() == 1 || need == Need::Look))?
                .first()?;
            let fact = |(file, old, new): &&(&str, String, String)| {
                format!("The diff of `{file}` changes `{old}` to `{new}`.")
            };
            let candidate = Candidate { node, score: 90, facts: renames.iter().map(fact).collect() };
            (!view.outline().nodes[node].hidden && view.parts.fits(node, need))
                .then_some(Rename { locator: renamed, candidate })
        })
    }

    /// What `text`, a whole string or one word of a class list or one part of a caption, has become.
    fn renames_of(&self, text: &str) -> impl Iterator<Item = (&str, String, String)> {
        let lower = text.to_lowercase();
        let changes = self.rewordings(move |field| field.to_lowercase().contains(&lower));
        changes.flat_map(move |Rewording { file, old, new }| {
            let added = new.split_whitespace().filter(|word| !old.split_whitespace().contains(word)).exactly_one().ok();
            let as_class = added.filter(|_| old != text && old.split_whitespace().contains(&text));
            as_class.into_iter().chain([new]).map(move |new| (file, text.to_owned(), new.to_owned()))
        })
    }

    fn rewordings(&self, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = Rewording<'_>> {
        let mut found = Vec::new();
        for hunk in &self.hunks {
            let lines = hunk.removed.iter().map(|line| fields(line));
            let concerned = lines.filter(|was| was.iter().any(|field| is_wanted(field))).collect_vec();
            if concerned.is_empty() {
                continue;
            }
            let by_line = concerned.iter().cartesian_product(&hunk.added);
            let by_line = by_line.flat_map(|(was, now)| hunk.replaced_in_line(was, &fields(now)));
            let pairs = by_line
                .chain(hunk.replaced_in_reflow())
                .filter(|(old, new)| is_wanted(old) && hunk.may_reword(old, new));
            found.extend(pairs.map(|(old, new)| Rewording { file: &hunk.file, old, new }));
        }
        found.into_iter()
    }
}

impl Hunk {
    /// The fields that `now` has in place of those of `was`, where the two are one line before and after.
    fn replaced_in_line<'a>(&self, was: &[&'a str], now: &[&'a str]) -> Vec<(&'a str, &'a str)> {
        let changes = capture_diff_slices(Algorithm::Myers, was, now)
            .into_iter()
            .filter(|op| !matches!(op, DiffOp::Equal { .. }));
        let changes = changes.map(|op| (&was[op.old_range()], &now[op.new_range()])).collect_vec();
        let changed: usize = changes.iter().map(|(old, new)| old.len().max(new.len())).sum();
        // A short line is one attribute or caption of an element whose other lines may have been replaced too.
        let is_only_change = changed == 1 && (was.len() > 3 || self.removed.len() == 1);
        let is_related =
            |(old, new): &(&str, &str)| is_only_change || (shared_words(old, new) > 0 && 2 * changed <= was.len() + 1);
        let replaced = changes.into_iter().filter(|(old, new)| old.len() == new.len());
        replaced.flat_map(|(old, new)| old.iter().copied().zip(new.iter().copied())).filter(is_related).collect()
    }

    /// A formatter breaks one line into several when it grows, and joins them when it shrinks. This finds the single
    /// fields that were replaced meanwhile, between two that stayed.
    fn replaced_in_reflow(&self) -> Vec<(&str, &str)> {
        if (self.removed.len() == 1) == (self.added.len() == 1) {
            return Vec::new();
        }
        let [was, now] =
            [&self.removed, &self.added].map(|lines| lines.iter().flat_map(|line| fields(line)).collect_vec());
        let operations = capture_diff_slices(Algorithm::Myers, &was, &now);
        let is_kept = |op: &DiffOp| matches!(op, DiffOp::Equal { .. });
        let kept: usize = operations.iter().filter(|op| is_kept(op)).map(|op| op.old_range().len()).sum();
        // Were one element replaced by several, any of them might be paired with it.
        let is_one_element = 3 * kept >= was.len().max(now.len()) && now.iter().all_unique() && was.iter().all_unique();
        let replacement =
            |(before, op, after): (&DiffOp, &DiffOp, &DiffOp)| match (&was[op.old_range()], &now[op.new_range()]) {
                ([old], [new]) if is_one_element && is_kept(before) && is_kept(after) => Some((*old, *new)),
                _ => None,
            };
        operations.iter().tuple_windows().filter_map(replacement).collect()
    }

    /// A text that was there before is another element's, and an opposite is no rewording.
    fn may_reword(&self, old: &str, new: &str) -> bool {
        let stood_there = self.removed.iter().chain(&self.context).any(|line| fields(line).contains(&new));
        !stood_there && !contradicts(old, new)
    }
}

fn substituted(mut locator: Locator, old: &str, new: &str) -> Locator {
    for step in &mut locator.steps {
        match step {
            Step::Css(text) | Step::XPath(text) | Step::Engine(text) => *text = text.replace(old, new),
            Step::Role { name: Some(text), .. }
            | Step::Text(text)
            | Step::Label(text)
            | Step::Placeholder(text)
            | Step::AltText(text)
            | Step::Title(text)
            | Step::TestId(text)
            | Step::Filter(Filter::HasText(text)) => {
                if let TextMatch::Contains(text) | TextMatch::Exact(text) = text
                    && text == old
                {
                    *text = new.to_owned();
                }
            }
            _ => {}
        }
    }
    locator
}
