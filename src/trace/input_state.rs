//! Works out where the pointer and the focus were. Menus open on both, and snapshots record neither.

use super::snapshot::Snapshot;
use super::{Action, Trace};
use crate::page::{ElementId, Page};

/// How many levels of menus are followed.
const MAX_INPUTS: usize = 3;

fn moves_pointer(action: &Action) -> bool {
    matches!(&*action.method, "click" | "dblclick" | "hover" | "check" | "uncheck" | "dragAndDrop")
        || action.method.starts_with("mouse")
}

fn moves_focus(action: &Action) -> bool {
    matches!(&*action.method, "click" | "dblclick" | "check" | "uncheck" | "tap" | "fill" | "type" | "press" | "focus")
}

impl Trace {
    /// `page` was built from `snapshot`, and its targets are those of `action`.
    pub(super) fn restore_input_state(&self, page: &mut Page, snapshot: &Snapshot, action: &Action) {
        if !page.reacts_to_input() {
            return;
        }
        let inputs = |moves: fn(&Action) -> bool| {
            let on_page =
                self.actions.iter().rev().filter(|input| input.recording.page_id.as_ref() == Some(&snapshot.page_id));
            let done = on_page
                .filter(|input| input.error.is_none() && input.end_ms.is_some_and(|end| end <= snapshot.time_ms));
            let on_document = done
                .take_while(|input| input.method != "goto" && self.url(input).is_none_or(|url| url == snapshot.url));
            on_document.filter(move |input| moves(input))
        };
        let pointing: Vec<_> = inputs(moves_pointer).take(MAX_INPUTS).collect();
        let hovered = hover(page, &pointing, action);
        page.set_input_state(hovered, None);
        let focused = inputs(moves_focus).next().and_then(|input| target(page, input, action));
        page.set_input_state(hovered, focused);
    }
}

/// The target of the latest input, which comes first. It may show only under the pointer that the one before it left.
fn hover(page: &mut Page, inputs: &[&Action], action: &Action) -> Option<ElementId> {
    let (latest, earlier) = inputs.split_first()?;
    target(page, latest, action).or_else(|| {
        let opener = hover(page, earlier, action)?;
        page.set_input_state(Some(opener), None);
        target(page, latest, action)
    })
}

fn target(page: &Page, input: &Action, action: &Action) -> Option<ElementId> {
    let found = if input.index == action.index { page.targets() } else { page.query(input.locator.as_ref()?).ok()? };
    found.first().copied().filter(|_| found.len() == 1)
}
