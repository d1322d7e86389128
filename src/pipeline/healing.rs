//! Heals, and leaves the proven fixes in the working tree.

use std::time::Instant;

use anyhow::Result;
use itertools::Itertools;

use super::evidence::Evidence;
use super::{Context, Depth, baselines, probing, publishing, revising};
use crate::diagnose;
use crate::model::{Findings, Fix, FixKind, apply_edits};
use crate::runner::Interrupted;
use crate::text::count;
use crate::verify::{self, Healer, Replayer, Rerun, Verifier};

/// Heals what can be healed of a diagnosed run.
pub fn heal(context: &Context, evidence: &mut Evidence, findings: &mut Findings) -> Result<()> {
    if findings.issues.is_empty() || diagnose::outage(&findings.run, &findings.issues).is_some() {
        return Ok(());
    }
    let settings = &context.settings.healing;
    let verifier = settings.verify.then(|| Verifier {
        workspace: &context.workspace,
        verify_command: settings.verify_command.as_deref(),
        deadline: Instant::now() + settings.verify_timeout,
        progress: &*context.progress,
    });
    let green = evidence.green.clone().filter(|_| settings.replay);
    let mut replayer =
        verifier.zip(green.as_ref()).map(|(verifier, green)| Replayer::new(verifier, &green.checkout, &green.commit));
    // The new traces are read until the end.
    let _traced = match &verifier {
        Some(verifier) => add_evidence(context, verifier, replayer.as_mut(), evidence, findings)?,
        None => None,
    };

    let sources = evidence.sources(context, &findings.run)?;
    let (rejected, recorded) = publishing::earlier_fixes(context);
    let healer = Healer {
        inspector: evidence.inspector(context),
        sources: &sources,
        verifier,
        learns: baselines::are_kept(context),
        rejected,
        recorded,
    };
    let byproducts = healer.heal(findings, &evidence.inspections, replayer.as_mut())?;
    findings.notes.extend(replayer.into_iter().flat_map(|replayer| replayer.notes).unique());
    evidence.later_passwords.extend(byproducts.passwords);
    evidence.learnt = evidence.learnt.merged_with(&byproducts.baselines.without_noise());
    if byproducts.has_resumed {
        // The shards' notes are joined, so this one holds no count.
        let note = "Tests that a broken one had held back were run once it was healed. The totals include them.";
        findings.notes.push(note.to_owned());
    }
    revising::revise_with(context, evidence, &sources, verifier.as_ref(), findings)?;

    if context.depth == Depth::Fix { write_fixes(context, findings) } else { Ok(()) }
}

/// Runs tests where that may settle a failure, and then diagnoses again.
fn add_evidence(
    context: &Context,
    verifier: &Verifier,
    replayer: Option<&mut Replayer>,
    evidence: &mut Evidence,
    findings: &mut Findings,
) -> Result<Option<Rerun>> {
    let is_replayed = match replayer {
        Some(replayer) => probing::replay(context, replayer, evidence, &findings.run)?,
        None => false,
    };
    let traced = match probing::trace(context, verifier, evidence, &mut findings.run) {
        Err(error) if !error.is::<Interrupted>() => {
            findings.notes.push(format!("The failures without a trace could not be run again: {error:#}"));
            None
        }
        traced => traced?,
    };
    if is_replayed || traced.is_some() {
        findings.issues = evidence.diagnose(&findings.run);
    }
    Ok(traced)
}

/// Leaves the locator fixes in the working tree: the proven ones, or all where verification is off.
fn write_fixes(context: &Context, findings: &mut Findings) -> Result<()> {
    let is_kept = |fix: &&Fix| fix.kind == FixKind::Locator && (fix.is_verified() || !context.settings.healing.verify);
    let (kept, proposed): (Vec<_>, Vec<_>) = findings.fixes.iter().partition(is_kept);
    let edited = apply_edits(&findings.originals, kept.iter().flat_map(|fix| &fix.edits))?;
    if !edited.is_empty()
        && let Err(error) = verify::write_files(&context.workspace, &findings.originals, &edited)
    {
        findings.write_error = Some(format!("The fixes were not written, and `--patch FILE` has them: {error:#}"));
        return Ok(());
    }
    if findings.run.never_ran > 0 && !edited.is_empty() {
        findings.notes.push("Some tests never ran, because a test before them failed. Run the suite again.".to_owned());
    }
    if context.ci.is_ci() {
        return Ok(());
    }
    if !edited.is_empty() {
        findings.notes.push(format!("Edited {}. Review with `git diff`.", count(edited.len(), "file")));
    }
    if !proposed.is_empty() {
        let left = count(proposed.len(), "proposed fix");
        findings.notes.push(format!("{left} left out of the working tree; `--patch FILE` writes every fix."));
    }
    Ok(())
}
