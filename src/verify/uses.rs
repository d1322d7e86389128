//! What the trace of a re-run shows of each call that an edit changed.

use itertools::Itertools;

use super::session::Session;
use crate::identify::View;
use crate::inspect::{Call, Identity, open_trace, view_at};
use crate::locator::Locator;
use crate::model::{Picture, TestResult};

/// One call with an edited locator.
pub struct Use {
    pub draft: usize,
    pub locator: Locator,
    pub reached: Option<Identity>,
    pub old_finds: OldFinds,
    /// The call asserts wording that the edit changed.
    pub asserts_new_wording: bool,
    pub has_failed: bool,
    pub picture: Option<Picture>,
}

/// What the locator would have found without the edit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OldFinds {
    /// Nothing that a test can use: no element, several, or a hidden one.
    Nothing,
    TheSame,
    Another,
}

impl Session<'_> {
    pub fn uses_in(&self, test: &TestResult) -> Vec<Use> {
        let Some(trace) = test.attempts.last().and_then(open_trace) else { return Vec::new() };
        let inspector = &self.healer.inspector;
        let (mut drafts, others): (Vec<_>, Vec<_>) =
            self.live_drafts().partition(|(_, draft)| draft.reaches_file(test.suite.file.as_ref()));
        // A dependency project's tests run without being selected, and may use any edit.
        if drafts.is_empty() {
            drafts = others;
        }
        let mut uses = Vec::new();
        for action in trace.actions() {
            let Some(call) = Call::from_trace(action, Vec::new()) else { continue };
            let undone = drafts.iter().filter_map(|(number, draft)| {
                Some((*number, draft.substitutions.iter().find_map(|one| one.undo(&call.locator))?))
            });
            let undone = undone.collect_vec();
            if undone.is_empty() {
                continue;
            }
            let view = view_at(inspector.masker, &trace, action).map(|(view, _)| view);
            let reached = view.as_ref().and_then(|view| reached(view, &call.locator));
            for (draft, old) in undone {
                let old_call = Call { locator: old, ..call.clone() };
                uses.push(Use {
                    draft,
                    locator: call.locator.clone(),
                    reached: view.as_ref().zip(reached).map(|(view, node)| Identity::of(view, node)),
                    old_finds: view.as_ref().map_or(OldFinds::Nothing, |view| finds(view, &old_call.locator, reached)),
                    asserts_new_wording: old_call.asserts_its_wording() && old_call.wording() != call.wording(),
                    has_failed: action.error.is_some() || action.was_cut_off,
                    picture: inspector.wants_pictures.then(|| trace.screenshot(action)).flatten(),
                });
            }
        }
        uses
    }
}

/// The element that Playwright marked as the call's target, or else the one that the locator finds.
fn reached(view: &View, locator: &Locator) -> Option<usize> {
    let marked = view.page.targets().first().and_then(|element| view.outline().node_of(&view.page, *element));
    marked.or_else(|| view.find(locator)?.first().copied())
}

fn finds(view: &View, old: &Locator, reached: Option<usize>) -> OldFinds {
    match view.find(old).as_deref() {
        Some(&[one]) if view.outline().nodes[one].hidden => OldFinds::Nothing,
        Some(&[one]) if reached.is_some_and(|node| view.parts.are_one_part(node, one)) => OldFinds::TheSame,
        Some(&[_]) => OldFinds::Another,
        _ => OldFinds::Nothing,
    }
}
