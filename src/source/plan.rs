//! Decides which calls of a chain stay, change their arguments, or make way for new ones.

use std::ops::Range;

use super::align::{Call, MAX_CALL_STEPS, Origin};
use super::arguments::{Actual, Actuals, FIRST, actuals, selector_string};
use crate::locator::Step;

#[derive(Clone)]
pub enum Change {
    /// The call stays and gets these arguments, which make these new steps.
    Retouch { call: usize, steps: Range<usize>, actuals: Actuals },
    /// These calls, if any, make way for these new steps, if any.
    Replace { calls: Range<usize>, steps: Range<usize> },
}

/// Keeping a call beats changing its arguments, which beats replacing it.
const KEPT: usize = 1000;
const RETOUCHED: usize = 20;

/// The changes that turn `calls`, which make the end of `old`, into calls that make `new`.
pub fn plan(calls: &[Call], old: &[Step], new: &[Step]) -> Vec<Change> {
    // `best[call][step]`: the score of the rest from there, and how many steps that call then takes.
    let mut best = vec![vec![(0, Move::Insert); new.len() + 1]; calls.len() + 1];
    for (index, call) in calls.iter().enumerate().rev() {
        for start in (0..=new.len()).rev() {
            let mut moves = vec![(best[index + 1][start].0, Move::Drop)];
            moves.extend(best[index].get(start + 1).map(|(score, _)| (*score, Move::Insert)));
            for end in start..=new.len().min(start + MAX_CALL_STEPS) {
                let rest = best[index + 1][end].0;
                if old[call.steps.clone()] == new[start..end] {
                    moves.push((rest + KEPT, Move::Keep(end)));
                } else if retouched(call, &new[start..end]).is_some() {
                    moves.push((rest + RETOUCHED + end - start, Move::Retouch(end)));
                }
            }
            best[index][start] = moves.into_iter().max_by_key(|(score, _)| *score).unwrap_or((0, Move::Drop));
        }
    }
    let (mut changes, mut call, mut step) = (Vec::new(), 0, 0);
    while call < calls.len() || step < new.len() {
        let (from, chosen) = ((call, step), best[call][step].1);
        (call, step) = match chosen {
            Move::Keep(end) | Move::Retouch(end) => (call + 1, end),
            Move::Drop => (call + 1, step),
            Move::Insert => (call, step + 1),
        };
        match (chosen, changes.last_mut()) {
            (Move::Keep(_), _) => {}
            (Move::Retouch(_), _) => {
                let actuals = retouched(&calls[from.0], &new[from.1..step]).unwrap_or_default();
                changes.push(Change::Retouch { call: from.0, steps: from.1..step, actuals });
            }
            (_, Some(Change::Replace { calls, steps })) if (calls.end, steps.end) == from => {
                (calls.end, steps.end) = (call, step);
            }
            _ => changes.push(Change::Replace { calls: from.0..call, steps: from.1..step }),
        }
    }
    changes
}

#[derive(Clone, Copy)]
enum Move {
    Keep(usize),
    Retouch(usize),
    Drop,
    Insert,
}

/// Whether a call's selector is a string of its own, which cannot become a `getBy` call.
pub fn has_bare_selector(call: &Call) -> bool {
    call.is_action()
        || call.slots().iter().any(|slot| match (&slot.actual, &slot.origin) {
            (Some(Actual::Selector(_)), Origin::Text(text)) => !call.node.contains(&text.node),
            _ => false,
        })
}

/// The arguments with which the same call makes `steps`.
pub fn retouched(call: &Call, steps: &[Step]) -> Option<Actuals> {
    let (slots, wanted) = (call.slots.as_ref()?, actuals(call.method(), call.filters, steps)?);
    let given = || slots.iter().filter_map(|slot| Some((&slot.key, slot.actual.as_ref()?)));
    if given().count() != wanted.len() || !given().all(|(key, _)| wanted.contains_key(key)) {
        return None;
    }
    let fits = match (given().find(|(key, _)| *key == FIRST), wanted.get(FIRST)) {
        (Some((_, Actual::Selector(_))), Some(Actual::Selector(new))) if has_bare_selector(call) => {
            selector_string(new).is_some()
        }
        // Written in place, a selector does not grow `>>` parts: calls read better.
        (Some((_, Actual::Selector(old))), Some(Actual::Selector(new))) => {
            new.len() <= old.len() && new.iter().all(|step| step.selector().is_some() || old.contains(step))
        }
        (Some((_, Actual::Selector(_))), _) | (_, Some(Actual::Selector(_))) => false,
        _ => true,
    };
    fits.then_some(wanted)
}
