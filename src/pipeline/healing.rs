//! Gets the evidence that takes a test run, heals, and leaves the proven fixes in the working tree.

use std::time::Instant;

use anyhow::Result;
use itertools::Itertools;

use super::evidence::{Evidence, sources_of};
use super::{Context, Depth, baselines, publishing, revising};
use crate::diagnose;
use crate::git::Checkout;
use crate::inspect::Inspection;
use crate::model::{
    ElementFinding, ElementVerdict, EvidenceSource, Files, Findings, Fix, FixKind, LocatorState, Outcome, Run, Symptom,
    TestResult, apply_edits,
};
use crate::runner::Interrupted;
use crate::text::count;
use crate::verify::{self, Healer, Rerun, Verifier, selection_of};

/// Diagnoses the run and heals what can be healed.
pub fn heal(context: &Context, evidence: &mut Evidence, findings: &mut Findings) -> Result<()> {
    findings.issues = evidence.diagnose(&findings.run);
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
    // The new traces are read until the end.
    let mut _traced = None;
    if let Some(verifier) = &verifier {
        noting(
            "Nothing was learnt from the last green commit",
            replay(context, verifier, evidence, &findings.run),
            &mut findings.notes,
        )?;
        _traced = noting(
            "The failures without a trace could not be run again",
            trace(context, verifier, evidence, &mut findings.run),
            &mut findings.notes,
        )?;
        findings.issues = evidence.diagnose(&findings.run);
    }

    let sources = sources_of(context, &findings.run)?;
    let rejected = publishing::rejected_fixes(context);
    let healer = Healer {
        inspector: evidence.inspector(context),
        sources: &sources,
        verifier,
        learns: baselines::are_kept(context),
        rejected: &rejected,
    };
    let byproducts = healer.heal(findings, &evidence.inspections)?;
    evidence.later_passwords.extend(byproducts.passwords);
    evidence.learnt = evidence.learnt.merged_with(&byproducts.baselines.without_noise());
    revising::revise_with(context, evidence, &sources, verifier.as_ref(), findings)?;

    if context.depth == Depth::Fix { write_fixes(context, findings) } else { Ok(()) }
}

/// Leaves the locator fixes in the working tree: the proven ones, or all where verification is off.
fn write_fixes(context: &Context, findings: &mut Findings) -> Result<()> {
    let is_kept = |fix: &&Fix| fix.kind == FixKind::Locator && (fix.is_verified() || !context.settings.healing.verify);
    let (kept, proposed): (Vec<_>, Vec<_>) = findings.fixes.iter().partition(is_kept);
    let edited = apply_edits(&findings.originals, kept.iter().flat_map(|fix| &fix.edits))?;
    if !edited.is_empty()
        && let Err(error) = verify::write_files(&context.workspace, &findings.originals, &edited)
    {
        findings.publication.error =
            Some(format!("The fixes were not written, and `--patch FILE` has them: {error:#}"));
        return Ok(());
    }
    if findings.run.never_ran > 0 && !edited.is_empty() {
        let waiting = count(findings.run.never_ran, "test");
        findings.notes.push(format!("{waiting} never ran, because a test before them failed. Run the suite again."));
    }
    if !context.ci.is_ci() {
        let written = format!("Edited {}. Review with `git diff`.", count(edited.len(), "file"));
        let left = format!(
            "{} left out of the working tree; `--patch FILE` writes every fix.",
            count(proposed.len(), "proposed fix")
        );
        findings
            .notes
            .extend((!edited.is_empty()).then_some(written).into_iter().chain((!proposed.is_empty()).then_some(left)));
    }
    Ok(())
}

/// Evidence that cannot be had is a note; only an interruption ends the run.
fn noting<T>(what: &str, result: Result<T>, notes: &mut Vec<String>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is::<Interrupted>() => Err(error),
        result => Ok(result.map_err(|error| notes.push(format!("{what}: {error:#}"))).ok()),
    }
}

/// The failed tests whose locator did not lead to a usable element.
fn with_broken_locator<'a>(
    evidence: &'a Evidence,
    run: &'a Run,
) -> impl Iterator<Item = (usize, &'a Inspection, &'a TestResult)> {
    let all = evidence
        .inspections
        .iter()
        .enumerate()
        .map(|(position, inspection)| (position, inspection, &run.tests[inspection.observation.test]));
    all.filter(|(_, inspection, test)| {
        let state = inspection.observation.symptom.locator_state;
        let verdict = inspection.observation.element.as_ref().map(|element| element.verdict);
        let is_settled = matches!(
            verdict,
            Some(ElementVerdict::AbsenceCheck | ElementVerdict::CameLate | ElementVerdict::UnexpectedPage)
        );
        let is_broken = matches!(state, LocatorState::NotFound | LocatorState::Ambiguous | LocatorState::WrongKind);
        test.outcome == Outcome::Failed && inspection.call.is_some() && is_broken && !is_settled
    })
}

/// Where only a locator's own words speak, and the repository starts its own application, the last green commit can
/// show what the locator meant.
fn replay(context: &Context, verifier: &Verifier, evidence: &mut Evidence, run: &Run) -> Result<()> {
    let starts_application = |test: &TestResult| {
        let config =
            test.suite.playwright.as_ref().and_then(|setup| context.workspace.existing(setup.config_file.as_ref()?));
        config
            .and_then(|config| std::fs::read_to_string(config).ok())
            .is_some_and(|config| config.contains("webServer"))
    };
    let lacks_evidence = |inspection: &Inspection| {
        inspection.observation.element.as_ref().is_none_or(|element| element.source == EvidenceSource::LocatorWords)
    };
    let unknown = with_broken_locator(evidence, run)
        .filter(|(_, inspection, test)| lacks_evidence(inspection) && starts_application(test))
        .collect_vec();
    let Some(commit) =
        evidence.green_commit.as_ref().filter(|_| context.settings.healing.replay && !unknown.is_empty())
    else {
        return Ok(());
    };
    let tests = unknown.iter().map(|(.., test)| *test).collect_vec();
    let checkout = Checkout::open(&context.workspace)?;
    checkout.fetch_commit_with(&context.ci, commit);
    evidence.knowledge.replayed = verify::replay(verifier, &context.masker, &checkout, commit, &tests)?;
    evidence.inspections = evidence.inspector(context).inspect_all(run);
    Ok(())
}

/// Runs again, unedited and with tracing, the failures that recorded too little to be healed.
fn trace(context: &Context, verifier: &Verifier, evidence: &mut Evidence, run: &mut Run) -> Result<Option<Rerun>> {
    let is_known_bug = |element: &ElementFinding| {
        element.source <= EvidenceSource::Replay
            && matches!(element.verdict, ElementVerdict::Gone | ElementVerdict::ValueChanged)
    };
    let lacks_page = |inspection: &Inspection| {
        !inspection.has_dom
            && inspection.repair.is_none()
            && !inspection.observation.element.as_ref().is_some_and(is_known_bug)
    };
    let blind = with_broken_locator(evidence, run)
        .filter(|(_, inspection, _)| lacks_page(inspection))
        .map(|(position, ..)| position)
        .collect_vec();
    if blind.is_empty() {
        return Ok(None);
    }
    let tests = blind.iter().map(|position| &run.tests[evidence.inspections[*position].observation.test]);
    verifier.progress.step(&format!("Running {} again with tracing on", count(blind.len(), "test")));
    let limit = verify::action_limit(
        tests.clone(),
        blind.iter().filter_map(|position| evidence.inspections[*position].passing_ms),
    );
    let mut selections = selection_of(tests, |_, line| Some(line));
    selections.values_mut().for_each(|selection| selection.timeout_ms = limit);
    let rerun = verifier.run(&Files::new(), &Files::new(), &selections)?;
    if let Some(outage) = verify::outage_of(&rerun.run) {
        anyhow::bail!(outage);
    }
    for position in blind {
        let index = evidence.inspections[position].observation.test;
        let key = run.tests[index].key();
        match rerun.run.tests.iter().find(|again| again.key() == key) {
            Some(again) if again.outcome == Outcome::Passed => mark_passing(&mut evidence.inspections[position]),
            // The shorter limit may have stopped it at an earlier, slow step.
            Some(again)
                if again.failed_attempts().next().is_some_and(|failed| {
                    Symptom::of(failed).locator == evidence.inspections[position].observation.symptom.locator
                }) =>
            {
                let (test, attempt) = (&mut run.tests[index], evidence.inspections[position].observation.attempt);
                test.attempts[attempt].attachments =
                    again.failed_attempts().flat_map(|traced| traced.attachments.clone()).collect();
                evidence.inspections[position] = evidence.inspector(context).inspect(run, index);
            }
            _ => {}
        }
    }
    Ok(Some(rerun))
}

fn mark_passing(inspection: &mut Inspection) {
    inspection.observation.element = inspection.call.as_ref().map(|call| ElementFinding {
        locator: call.locator.to_string(),
        definition: call.stack.first().cloned(),
        verdict: ElementVerdict::CameLate,
        score: 90,
        source: EvidenceSource::LocatorWords,
        facts: vec!["The test passes unedited now.".to_owned()],
        alternatives: Vec::new(),
    });
}
