//! Makes one consistent set of the shards' fixes.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::recheck::Rechecker;
use crate::model::{Category, Findings, Fix, FixKind, Issue, Status, Verification};
use crate::pipeline::Context;

/// Merges equal fixes, and drops those that are not allowed, that conflict, or that were proven only with a dropped one.
pub fn keep_sound(context: &Context, findings: &mut Findings) -> Result<()> {
    let mut rechecker = Rechecker::new(context, &findings.run)?;
    let (mut fixes, mut dropped) = (Vec::<Fix>::new(), Vec::new());
    let mut renamed = HashMap::new();
    for mut fix in std::mem::take(&mut findings.fixes) {
        if let Err(error) = rechecker.check(&mut fix).and_then(|()| check_purpose(&fix, &findings.issues)) {
            dropped.push((fix, format!("{error:#}")));
        } else if let Some(same) = fixes.iter_mut().find(|known| known.kind == fix.kind && known.edits == fix.edits) {
            let old_ids = [same.id(), fix.id()];
            absorb(same, fix);
            renamed.extend(old_ids.map(|id| (id, same.id())));
        } else {
            fixes.push(fix);
        }
    }
    drop_where(&mut fixes, &mut dropped, "another shard changed the same code differently", |fix, fixes, _| {
        let edits = fixes.iter().flat_map(|other| &other.edits);
        edits.cartesian_product(&fix.edits).any(|(other, own)| own.conflicts_with(other))
    });
    let spoilt = rechecker.files_spoilt_by(&fixes);
    drop_where(&mut fixes, &mut dropped, "the fixes in its file together change more than locators", |fix, _, _| {
        fix.edits.iter().any(|edit| spoilt.contains(&edit.file))
    });
    drop_where(&mut fixes, &mut dropped, "each of its tests also needs a fix that was dropped", |fix, _, dropped| {
        fix.tests
            .iter()
            .all(|test| dropped.iter().any(|(other, _)| other.tests.contains(test) && other.edits != fix.edits))
    });

    let is_proven = |fix: &Fix| fix.is_verified() && fix.kind == FixKind::Locator;
    let kept: HashMap<_, _> = fixes.iter().map(|fix| (fix.id(), is_proven(fix))).collect();
    for issue in &mut findings.issues {
        let had_fixes = matches!(issue.status, Status::Verified | Status::Proposed);
        let ids = issue.fixes.iter().map(|id| renamed.get(id).unwrap_or(id));
        issue.fixes = ids.filter(|id| kept.contains_key(*id)).unique().cloned().collect();
        let lost = dropped.iter().find(|(fix, _)| fix.tests.iter().any(|test| issue.tests.contains(test)));
        issue.status = match lost {
            _ if !had_fixes => continue,
            Some((_, reason)) => Status::NoFix { reason: format!("a shard's fix was dropped, because {reason}") },
            None if issue.fixes.is_empty() => Status::NoFix { reason: "the shard's fix cannot be used".to_owned() },
            None if issue.fixes.iter().any(|id| !kept[id]) => Status::Proposed,
            None => continue,
        };
    }
    let notes =
        dropped.iter().map(|(fix, reason)| format!("The fix for `{}` was dropped, because {reason}.", fix.location));
    findings.notes.extend(notes);
    fixes.sort_by(|one, other| one.location.cmp(&other.location));
    findings.originals = rechecker.into_originals(&fixes);
    findings.fixes = fixes;
    Ok(())
}

/// A fix must be one that the summary shows, and only a revision may dispute a bug.
fn check_purpose(fix: &Fix, issues: &[Issue]) -> Result<()> {
    let id = fix.id();
    let served = issues.iter().filter(|issue| issue.fixes.contains(&id)).collect_vec();
    ensure!(!served.is_empty(), "no issue needs it");
    let hides_bug = fix.kind == FixKind::Locator && served.iter().all(|issue| issue.category == Category::ActualBug);
    ensure!(!hides_bug, "its tests found a bug");
    Ok(())
}

type Dropped = Vec<(Fix, String)>;

fn drop_where(
    fixes: &mut Vec<Fix>,
    dropped: &mut Dropped,
    reason: &str,
    is_lost: impl Fn(&Fix, &[Fix], &Dropped) -> bool,
) {
    let mut verdicts = fixes.iter().map(|fix| is_lost(fix, fixes, dropped)).collect_vec().into_iter();
    dropped.extend(fixes.extract_if(.., |_| verdicts.next() == Some(true)).map(|fix| (fix, reason.to_owned())));
}

/// The best proof stands for all, and counts the tests that the other shard mended.
fn absorb(fix: &mut Fix, mut other: Fix) {
    let proof = |fix: &Fix| match fix.verification {
        Verification::Passed { tests, .. } => (Some(tests), fix.score),
        Verification::NotRun { .. } => (None, fix.score),
    };
    if proof(&other) > proof(fix) {
        std::mem::swap(fix, &mut other);
    }
    fix.tests = fix.tests.iter().copied().chain(other.tests).sorted().dedup().collect();
    if let (Verification::Passed { tests, .. }, Verification::Passed { tests: more, .. }) =
        (&mut fix.verification, other.verification)
    {
        // Both shards may have run the same passing tests, so only the mended ones are known to differ.
        *tests = tests.saturating_add(more).min(fix.tests.len()).max(*tests);
    }
    fix.before = fix.before.take().or(other.before);
    fix.after = fix.after.take().or(other.after);
}
