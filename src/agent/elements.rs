//! Asks of a model's locator what is asked of our own: is this another element?

use super::bench::Trial;
use crate::inspect::{Call, Inspector, open_trace, view_at};
use crate::model::{Location, Run, TestIndex, TestResult};
use crate::trace::Action;

/// Why the locator that took the failing call's place in the passing run `again` is not a fair replacement.
pub fn objection(
    inspector: &Inspector,
    run: &Run,
    test: TestIndex,
    again: &TestResult,
    trial: &Trial,
) -> Option<String> {
    let mut scene = inspector.scene(run, test)?;
    let Some(trace) = again.attempts.last().and_then(open_trace) else {
        return Some("The passing run left no trace, so nothing shows which element it used.".to_owned());
    };
    let is_alike = |action: &&Action| {
        let call = Call::from_trace(action, Vec::new());
        call.is_some_and(|call| call.need == scene.call.need && call.check.is_some() == scene.call.check.is_some())
    };
    let passes = |action: &Action, frame: &Location| {
        let lines = trial.lines_now(&frame.file, frame.line);
        action.stack.iter().any(|now| now.file.replace('\\', "/").ends_with(&frame.file) && lines.contains(&now.line))
    };
    // The calls on the test's failing line, and of those the ones in the same helpers, as far as any are.
    let mut calls: Vec<&Action> = trace.actions().iter().filter(is_alike).collect();
    for (depth, frame) in scene.call.stack.iter().rev().enumerate() {
        if depth == 0 || calls.iter().any(|action| passes(action, frame)) {
            calls.retain(|action| passes(action, frame));
        }
    }
    if calls.iter().any(|action| action.locator.as_ref() == Some(&scene.call.locator)) {
        return None;
    }
    // The last line stands for the old call; a loop runs it many times, and then any turn may be the one.
    let last = calls.last()?.stack.first().cloned();
    let (replacements, steps): (Vec<&Action>, Vec<&Action>) =
        calls.iter().partition(|it| it.stack.first() == last.as_ref());
    let was_there = |action: &Action| {
        scene
            .view
            .as_ref()
            .zip(action.locator.as_ref())
            .and_then(|(view, it)| view.find(it))
            .is_some_and(|it| !it.is_empty())
    };
    // Earlier new calls are fair only where they lead to an element that the failing page lacked.
    let suspects = if replacements.iter().any(|action| was_there(action)) { steps } else { Vec::new() };
    let mut verdicts = replacements.iter().map(|action| {
        scene.view = view_at(inspector.masker, &trace, action).map(|(view, _)| view);
        scene.objection_to(action.locator.as_ref()?)
    });
    let of_replacement = verdicts.next()?.filter(|_| verdicts.all(|verdict| verdict.is_some()));
    let recorded = inspector.scene(run, test)?;
    of_replacement.or_else(|| suspects.iter().find_map(|action| recorded.objection_to(action.locator.as_ref()?)))
}
