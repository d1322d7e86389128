//! The message of a heal commit, by which testmend knows its own commits again.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::git::{CommitId, CommitInfo};
use crate::model::{Fix, FixKind};
use crate::text::{Masker, escape};

const FIXES_TRAILER: &str = "Testmend-Fixes: ";
/// Amending a commit keeps its message and author, but not its tree.
const TREE_TRAILER: &str = "Testmend-Tree: ";
const MAX_LISTED: usize = 50;

/// The subject of the commit and the title of its request.
pub fn subject(kind: FixKind, setting: &str) -> String {
    match kind {
        FixKind::Locator => escape::one_line(setting.lines().next().unwrap_or_default()),
        FixKind::Revision => "test: revise outdated tests".to_owned(),
    }
}

/// It quotes no locator: forges act on a `#1`, `@name` or `[skip ci]` in a commit message.
pub fn write(setting: &str, kind: FixKind, fixes: &[&Fix], tree: CommitId, masker: &Masker) -> String {
    let line = |fix: &&Fix| {
        let place = masker
            .mask(&fix.location.to_string())
            .replace(|letter: char| letter.is_control() || "#@[!".contains(letter), "?");
        format!("- {place}: score {}, {}", fix.score, if fix.is_verified() { "verified" } else { "unverified" })
    };
    let (opening, mark) = match kind {
        FixKind::Locator => (setting.to_owned(), "auto-fixed · needs review"),
        FixKind::Revision => (subject(kind, setting), "changes what the tests mean · needs approval"),
    };
    let lines = fixes.iter().take(MAX_LISTED).map(line).join("\n");
    let ids = fixes.iter().map(|fix| fix.id()).sorted().dedup().join(" ");
    format!("{opening}\n\n{mark}\n\n{lines}\n\n{FIXES_TRAILER}{ids}\n{TREE_TRAILER}{tree}\n")
}

/// The fixes in a commit that is exactly as testmend made it.
pub fn fixes_in(commit: &CommitInfo) -> Option<BTreeSet<String>> {
    let ids =
        trailer(commit, FIXES_TRAILER).filter(|_| trailer(commit, TREE_TRAILER) == Some(&commit.tree.to_string()))?;
    Some(ids.split_whitespace().map(str::to_owned).collect())
}

/// Also true after a rebase or squash of testmend's commit alone, but not of a feature that took it in.
pub fn is_own(commit: &CommitInfo, setting: &str) -> bool {
    let has_subject = |kind| commit.message.starts_with(&subject(kind, setting));
    let kinds = [FixKind::Locator, FixKind::Revision];
    trailer(commit, FIXES_TRAILER).is_some() && kinds.into_iter().any(has_subject)
}

fn trailer<'a>(commit: &'a CommitInfo, name: &str) -> Option<&'a str> {
    commit.message.lines().rev().find_map(|line| line.strip_prefix(name)).map(str::trim)
}
