//! Gets the evidence that takes a test run: a replay at the last green commit, and traces that the run did not record.

use anyhow::Result;
use itertools::Itertools;

use super::Context;
use super::evidence::Evidence;
use crate::inspect::Inspection;
use crate::model::{ElementFinding, ElementVerdict, EvidenceSource, Files, Outcome, Run, Symptom};
use crate::text::count;
use crate::verify::{self, Replayer, Rerun, Verifier, selection_of};

/// The positions among the inspections of the failed tests whose locator led to no usable element.
fn with_broken_locator(evidence: &Evidence, run: &Run, is_wanted: impl Fn(&Inspection) -> bool) -> Vec<usize> {
    let has_failed = |inspection: &Inspection| run.tests[inspection.observation.test].outcome == Outcome::Failed;
    evidence.inspections.iter().positions(|it| has_failed(it) && it.has_broken_locator() && is_wanted(it)).collect()
}

/// Answers whether the last green commit taught anything.
pub fn replay(context: &Context, replayer: &mut Replayer, evidence: &mut Evidence, run: &Run) -> Result<bool> {
    let has_learnt = replayer.explain(&evidence.inspector(context), run, evidence.inspections.iter())?;
    if has_learnt {
        // The replayed tests may have passed through the locators of other failures too.
        let positions = with_broken_locator(evidence, run, |inspection| inspection.source() > EvidenceSource::Replay);
        evidence.inspect_again(context, run, &positions);
    }
    Ok(has_learnt)
}

/// Runs again, unedited and with tracing, the failures that recorded too little to be healed. The new traces last as
/// long as the answer.
pub fn trace(context: &Context, verifier: &Verifier, evidence: &mut Evidence, run: &mut Run) -> Result<Option<Rerun>> {
    let blind = with_broken_locator(evidence, run, lacks_page);
    if blind.is_empty() {
        return Ok(None);
    }
    let inspections = blind.iter().map(|position| &evidence.inspections[*position]);
    let tests = inspections.clone().map(|inspection| &run.tests[inspection.observation.test]);
    let limit = verify::action_limit(tests.clone(), inspections.filter_map(|inspection| inspection.passing_ms));
    let mut selections = selection_of(tests, |_, line| Some(line));
    selections.values_mut().for_each(|selection| selection.timeout_ms = limit);
    verifier.progress.step(&format!("Running {} again with tracing on", count(blind.len(), "test")));
    let rerun = verifier.run(&Files::new(), &Files::new(), &selections)?;
    rerun.check_environment(|_| true)?;

    let mut traced = Vec::new();
    for position in blind {
        let inspection = &mut evidence.inspections[position];
        let test = &mut run.tests[inspection.observation.test];
        let key = test.key();
        let Some(again) = rerun.run.tests.iter().find(|again| again.key() == key) else { continue };
        // The shorter limit may have stopped it at an earlier, slow step.
        let failed_alike = again
            .failed_attempts()
            .find(|attempt| Symptom::of(attempt).locator == inspection.observation.symptom.locator);
        if let Some(attempt) = failed_alike {
            test.attempts[inspection.observation.attempt].attachments = attempt.attachments.clone();
            traced.push(position);
        } else if again.outcome == Outcome::Passed {
            mark_passing(inspection);
        }
    }
    evidence.inspect_again(context, run, &traced);
    Ok(Some(rerun))
}

fn lacks_page(inspection: &Inspection) -> bool {
    let is_known_bug = |element: &ElementFinding| {
        element.source <= EvidenceSource::Replay
            && matches!(element.verdict, ElementVerdict::Gone | ElementVerdict::ValueChanged)
    };
    !inspection.has_dom
        && inspection.repair.is_none()
        && !inspection.observation.element.as_ref().is_some_and(is_known_bug)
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
