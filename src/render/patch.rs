//! The fixes as unified diffs.

use anyhow::Result;
use similar::TextDiff;

use crate::model::{Files, Findings, Fix, apply_edits};
use crate::text::Masker;

/// Every fix, for `git apply` at the repository's root. A masked patch would not apply, so a fix that brings in a
/// secret is left out instead.
pub fn all(findings: &Findings, masker: &Masker) -> Result<String> {
    let fixes = findings.fixes.iter().filter(|fix| !adds_secret(fix, &findings.originals, masker));
    let mut patch = String::new();
    for (file, edited) in apply_edits(&findings.originals, fixes.flat_map(|fix| &fix.edits))? {
        let hunks = hunks(&findings.originals[&file], &edited, 3);
        if !hunks.is_empty() {
            let (old, new) = (quoted("a", &file), quoted("b", &file));
            patch += &format!("diff --git {old} {new}\n--- {old}\n+++ {new}\n{hunks}");
        }
    }
    Ok(patch)
}

/// Whether the fix writes a secret that its file does not hold yet.
pub fn adds_secret(fix: &Fix, originals: &Files, masker: &Masker) -> bool {
    let original = |file| originals.get(file).map_or("", String::as_str);
    fix.edits.iter().any(|edit| masker.adds_secret(&edit.replacement, original(&edit.file)))
}

/// The lines that one fix changes, for reading. It is not masked yet.
pub(super) fn changed_lines(fix: &Fix, originals: &Files) -> String {
    let Ok(edited) = apply_edits(originals, &fix.edits) else {
        let signed = |sign, text: &str| text.lines().map(|line| format!("{sign} {line}\n")).collect::<String>();
        return fix.edits.iter().map(|edit| signed('-', &edit.expected) + &signed('+', &edit.replacement)).collect();
    };
    let mut shown = String::new();
    for (file, text) in &edited {
        let hunks = hunks(&originals[file], text, 0);
        let changed = || hunks.lines().filter(|line| line.starts_with(['-', '+']));
        let indent_of = |line: &str| line[1..].len() - line[1..].trim_start_matches([' ', '\t']).len();
        let indent = changed().filter(|line| !line[1..].trim().is_empty()).map(indent_of).min().unwrap_or_default();
        if edited.len() > 1 {
            shown += &format!("@@ {file} @@\n");
        }
        shown.extend(changed().map(|line| format!("{} {}\n", &line[..1], line.get(1 + indent..).unwrap_or_default())));
    }
    shown
}

/// Git ends a line only at `\n`, where `similar` would also end one at a lone `\r`.
fn hunks(old: &str, new: &str, context: usize) -> String {
    let (old, new): (Vec<_>, Vec<_>) = (old.split_inclusive('\n').collect(), new.split_inclusive('\n').collect());
    let diff = TextDiff::from_slices(&old, &new);
    let mut text = String::new();
    for hunk in diff.unified_diff().context_radius(context).iter_hunks() {
        text += &format!("{}\n", hunk.header());
        for change in hunk.iter_changes() {
            let ending = if change.value().ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            text += &format!("{}{}{ending}", change.tag(), change.value());
        }
    }
    text
}

/// A path as git's headers spell it.
fn quoted(side: &str, file: &str) -> String {
    if !file.contains(|letter: char| letter.is_control() || matches!(letter, ' ' | '"' | '\\')) {
        return format!("{side}/{file}");
    }
    let escape = |letter: char| match letter {
        '"' | '\\' => format!("\\{letter}"),
        _ if letter.is_ascii_control() => format!("\\{:03o}", letter as u32),
        _ => letter.to_string(),
    };
    format!("\"{side}/{}\"", file.chars().map(escape).collect::<String>())
}
