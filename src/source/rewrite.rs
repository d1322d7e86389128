//! Turns a planned change of a chain into edits.

use std::ops::Range;

use itertools::Itertools;

use super::align::{Call, Origin, Reading, Slot};
use super::arguments::{Actual, FIRST, selector_string};
use super::define::{is_chained, place};
use super::parse::parse;
use super::plan::{Change, has_bare_selector, plan, retouched};
use super::playwright::builds_locator;
use super::purpose::locates;
use super::strings::{Carrier, Style, carriers, compose, quote_near, replace_expression, require_used};
use super::tree::{Kind, Node};
use super::{Definition, Sources, Unresolved};
use crate::locator::{Locator, Step, string_literal};
use crate::model::{Edit, Files, Location, apply_edits};

impl Sources {
    /// Passes `edits` on if their files may be edited and still parse. `site` is the place to blame.
    pub(super) fn checked(&self, edits: Vec<Edit>, site: Location) -> Result<Vec<Edit>, Unresolved> {
        let mut originals = Files::new();
        for file in edits.iter().map(|edit| &edit.file).unique() {
            if !self.may_edit(file) {
                return Err(Unresolved::NotEditable(file.clone()));
            }
            originals.insert(file.clone(), self.module(file)?.text.to_string());
        }
        let all_parse = |files: Files| files.into_iter().all(|(file, text)| parse(&file, text.into()).is_ok());
        if apply_edits(&originals, &edits).is_ok_and(all_parse) { Ok(edits) } else { Err(Unresolved::Unwritable(site)) }
    }
}

impl Definition {
    /// The smallest edit that makes the source evaluate to `new`.
    ///
    /// In a string that has to stay one, roles and texts are written as `role=` and `text=` selectors. They find the
    /// same elements, but a re-run reports them as [`Definition::spelled`] says.
    pub fn rewrite(&self, new: &Locator) -> Result<Vec<Edit>, Unresolved> {
        self.sources.checked(self.edits(new)?, place(&self.calls[0]))
    }

    fn unwritable(&self, call: usize) -> Unresolved {
        Unresolved::Unwritable(place(&self.calls[call]))
    }

    /// The locator that a run shows after `rewrite(new)`.
    pub fn spelled(&self, new: &Locator) -> Locator {
        let Ok((traced, changes)) = self.changes(new) else { return new.clone() };
        let (mut spelled, start) = (new.clone(), new.steps.len() - traced.len());
        for change in changes.into_iter().rev() {
            let Change::Retouch { call, steps, actuals } = change else { continue };
            let own = start + steps.start..start + steps.end;
            for slot in self.calls[call].slots() {
                if let (Origin::Locator(inner), Some(Actual::Locator(old)), Some(Actual::Locator(wanted))) =
                    (&slot.origin, &slot.actual, actuals.get(&slot.key))
                {
                    let inners = spelled.steps[own.clone()].iter_mut().filter_map(Step::inner_mut);
                    inners.filter(|it| *it == wanted).for_each(|it| *it = self.inner(old, inner).spelled(wanted));
                }
            }
            if let Some(Actual::Selector(steps)) = actuals.get(FIRST)
                && let Some(Ok(written)) = selector_string(steps).map(|selector| Locator::from_selector(&selector))
            {
                spelled.steps.splice(own.start..own.start + steps.len(), written.steps);
            }
        }
        spelled
    }

    /// The definition of a locator that is an argument.
    fn inner(&self, locator: &Locator, reading: &Reading) -> Self {
        Self::new(&self.sources, locator, reading.calls.clone(), self.untraced.clone())
    }

    /// The steps of `new` that the traced calls have to make, and how.
    fn changes<'n>(&self, new: &'n Locator) -> Result<(&'n [Step], Vec<Change>), Unresolved> {
        let first = self.calls.first().ok_or_else(|| self.untraced.clone())?;
        let new =
            new.steps.strip_prefix(&self.locator.steps[..first.steps.start]).ok_or_else(|| self.untraced.clone())?;
        let changes = match first.is_action() {
            true => {
                let actuals = retouched(first, new).ok_or_else(|| Unresolved::NeedsSelector(place(first)))?;
                vec![Change::Retouch { call: 0, steps: 0..new.len(), actuals }]
            }
            false => plan(&self.calls, &self.locator.steps, new),
        };
        Ok((new, changes))
    }

    fn edits(&self, new: &Locator) -> Result<Vec<Edit>, Unresolved> {
        let (new, changes) = self.changes(new)?;
        let (mut edits, mut touched) = (Vec::new(), Vec::new());
        for change in changes {
            match change {
                Change::Retouch { call, actuals, .. } => {
                    for slot in self.calls[call].slots() {
                        edits.extend(self.retouch(call, slot, actuals.get(&slot.key))?);
                    }
                    touched.push(call);
                }
                Change::Replace { calls, steps } if calls.is_empty() => {
                    let follows_change = calls.start.checked_sub(1).is_some_and(|before| touched.contains(&before));
                    let (call, edit) = self.insert(calls.start, follows_change, &new[steps])?;
                    edits.push(edit);
                    touched.push(call);
                }
                Change::Replace { calls, steps } => {
                    touched.extend(calls.clone());
                    edits.extend(self.replace(calls, &new[steps])?);
                }
            }
        }
        if let (Some(&first), Some(&last)) = (touched.first(), touched.last())
            && !self.calls[first..=last].iter().tuple_windows().all(|(call, next)| is_chained(call, next))
        {
            return Err(Unresolved::SpansLinks(place(&self.calls[first]), place(&self.calls[last])));
        }
        Ok(edits)
    }

    fn retouch(&self, call: usize, slot: &Slot, wanted: Option<&Actual>) -> Result<Vec<Edit>, Unresolved> {
        let Some(wanted) = wanted.filter(|wanted| slot.actual.as_ref() != Some(wanted)) else { return Ok(Vec::new()) };
        let (expression, sources) = (&slot.expression, &self.sources);
        let source = match (&slot.origin, wanted, &slot.actual) {
            (Origin::Text(text), Actual::String(new), _) => {
                return sources.rewrite_string(expression, text, new, &locates);
            }
            (Origin::Text(text), Actual::Selector(steps), _) => {
                let mut new = selector_string(steps).ok_or_else(|| Unresolved::NeedsSelector(text.node.location()))?;
                let engine = ["css=", "xpath="].into_iter().find(|engine| text.value().starts_with(engine));
                if let (Some(engine @ "css="), [Step::Css(body)]) | (Some(engine @ "xpath="), [Step::XPath(body)]) =
                    (engine, &steps[..])
                {
                    new = format!("{engine}{body}");
                }
                return sources.rewrite_string(expression, text, &new, &locates);
            }
            (Origin::Locator(inner), Actual::Locator(new), Some(Actual::Locator(old))) => {
                return self.inner(old, inner).edits(new);
            }
            (Origin::Literal(node), Actual::Literal(new), _)
                if sources.require_own(expression, node, &locates).is_ok() =>
            {
                return Ok(vec![node.replaced_by(new.clone())]);
            }
            _ if slot.varies => return Err(Carrier::whole(expression, shown(slot), true).lost()),
            (_, Actual::Literal(new), _) => new.clone(),
            (_, Actual::String(new), _) => string_literal(new, quote_near(&self.calls[call].node)),
            _ => return Err(self.unwritable(call)),
        };
        Ok(vec![replace_expression(expression, &source)])
    }

    /// Adds calls before the one at `at`, and answers the call beside which they are written.
    fn insert(&self, at: usize, follows_change: bool, steps: &[Step]) -> Result<(usize, Edit), Unresolved> {
        let appends = follows_change || at == self.calls.len();
        let beside = at - usize::from(appends);
        let call = &self.calls[beside];
        // A constant that named the element must not come to name its container.
        if follows_change
            && has_bare_selector(call)
            && !steps.iter().all(|it| matches!(it, Step::Filter(_) | Step::Nth(_)))
        {
            return Err(Unresolved::NeedsSelector(place(call)));
        }
        let name =
            call.node.callee_name().filter(|name| name.word() != "all").ok_or_else(|| self.unwritable(beside))?;
        let (source, _) = self.generate(beside, steps, &[])?;
        let (dot, end) = (separator(&call.node), call.node.span().end);
        let edit = match appends {
            true => name.module.edit(end - 1..end, format!("){dot}{source}")),
            false => name.replaced_by(format!("{source}{dot}{}", name.source())),
        };
        Ok((beside, edit))
    }

    fn replace(&self, range: Range<usize>, steps: &[Step]) -> Result<Vec<Edit>, Unresolved> {
        let calls = &self.calls[range.clone()];
        let mut carried = Vec::new();
        for (index, call) in range.clone().zip(calls) {
            if has_bare_selector(call) && !steps.is_empty() {
                return Err(Unresolved::NeedsSelector(place(call)));
            }
            carried
                .extend(call_carriers(call).filter(|_| call.method() != "all").ok_or_else(|| self.unwritable(index))?);
        }
        let mut edits = Vec::new();
        if steps.is_empty() {
            require_used(&carried, &[])?;
            // What would be left of the first link is the page, not a locator.
            let is_continued =
                self.calls.get(range.end).is_some_and(|next| is_chained(&self.calls[range.end - 1], next));
            if calls[0].steps.start == 0 && !is_continued {
                let next = self.calls.get(range.end).ok_or_else(|| self.unwritable(0))?;
                return Err(Unresolved::SpansLinks(place(&calls[0]), place(next)));
            }
        } else {
            let (source, used) = self.generate(range.start, steps, &carried)?;
            require_used(&carried, &used)?;
            let name = calls[0].node.callee_name().ok_or_else(|| self.unwritable(range.start))?;
            edits.push(name.module.edit(name.span().start..calls[0].node.span().end, source));
        }
        edits.extend(calls.iter().skip(edits.len()).filter_map(|call| removal(&call.node)));
        Ok(edits)
    }

    /// Source for `steps` in the manner of the call at `beside`, and the carriers that it uses.
    fn generate(&self, beside: usize, steps: &[Step], carried: &[Carrier]) -> Result<(String, Vec<Node>), Unresolved> {
        const RECEIVER: &str = "it.";
        let node = &self.calls[beside].node;
        let quote = quote_near(node);
        let plain = format!("{RECEIVER}{}", Locator::new(steps).to_source_with(quote, &format!("{}.", page_at(node))));
        let draft = parse("draft.ts", plain.as_str().into()).map_err(|_| self.unwritable(beside))?;
        let (mut edits, mut used) = (vec![draft.edit(0..RECEIVER.len(), String::new())], Vec::new());
        for part in draft.nodes() {
            let is_role = part.passed_to().is_some_and(|(call, _)| call.method() == "getByRole");
            let same = || carried.iter().find(|carrier| carrier.value == part.word());
            let (source, carriers) = match part.kind() {
                Kind::String if !is_role => compose(part.word(), carried, quote, Style::Template),
                Kind::String | Kind::Number | Kind::Regex => match same().filter(|it| !is_role || it.is_required) {
                    Some(carrier) => (carrier.expression.source().to_owned(), vec![carrier.expression.clone()]),
                    None => continue,
                },
                Kind::Call if part.head().span().start == 0 => {
                    let Some(receiver) = part.receiver().filter(|receiver| receiver.is(Kind::Call)) else { continue };
                    edits.push(draft.edit(receiver.span().end..receiver.span().end + 1, separator(node)));
                    continue;
                }
                _ => continue,
            };
            let shorthand = part.parent_if(Kind::Property).filter(|property| property.key() == Some(&source));
            edits.push(shorthand.unwrap_or(part).replaced_by(source));
            used.extend(carriers);
        }
        let written = apply_edits(&Files::from([(draft.file.clone(), plain)]), &edits).ok();
        Ok((written.and_then(|files| files.into_values().next()).ok_or_else(|| self.unwritable(beside))?, used))
    }
}

fn shown(slot: &Slot) -> String {
    match (&slot.origin, &slot.actual) {
        (Origin::Text(text), _) => text.value(),
        (_, Some(Actual::Literal(source))) => source.clone(),
        _ => slot.expression.source().to_owned(),
    }
}

/// The variables of a call that a call in its place can use, unless one that varies is out of its reach.
fn call_carriers(call: &Call) -> Option<Vec<Carrier>> {
    let mut carried = Vec::new();
    for slot in call.slots.as_ref()? {
        let is_in_reach = call.node.contains(&slot.expression);
        match &slot.origin {
            _ if !is_in_reach && slot.varies => return None,
            _ if !is_in_reach => {}
            Origin::Text(text) => carried.extend(carriers(&slot.expression, text)),
            Origin::Locator(inner) if inner.calls.iter().all(|inner| call.node.contains(&inner.node)) => {
                carried.extend(inner.calls.iter().map(call_carriers).collect::<Option<Vec<_>>>()?.concat());
            }
            Origin::Literal(node) if *node == slot.expression => {}
            _ => carried.push(Carrier::whole(&slot.expression, shown(slot), slot.varies)),
        }
    }
    Some(carried)
}

/// What stands between a call's receiver and its name: a dot, after a line end and indentation in a long chain.
fn separator(call: &Node) -> String {
    let gap = gap_before(call).map_or("", |gap| &call.module.text[gap]);
    match gap.rsplit_once('\n') {
        Some((before, line)) if line.trim() == "." => {
            format!("{}\n{line}", if before.ends_with('\r') { "\r" } else { "" })
        }
        _ => ".".to_owned(),
    }
}

fn gap_before(call: &Node) -> Option<Range<usize>> {
    Some(call.receiver()?.span().end..call.callee_name()?.span().start)
}

/// Takes a call out of its chain and leaves any comment before it.
fn removal(call: &Node) -> Option<Edit> {
    let gap = gap_before(call)?;
    let text = &call.module.text[gap.clone()];
    let start = if text.contains('/') { gap.start + text.rfind('.')? } else { gap.start };
    Some(call.module.edit(start..call.span().end, String::new()))
}

/// An expression for the page at a call, from which the locator inside `has` starts.
fn page_at(call: &Node) -> String {
    let mut start = call.clone();
    while let Some(receiver) = start.receiver().filter(|_| builds_locator(start.method())) {
        start = receiver;
    }
    let in_scope = |binding: &Node| {
        binding.is(Kind::Binding)
            && binding.parent_if(Kind::Property).or(binding.parent_if(Kind::Parameter)).is_some()
            && binding.function().is_some_and(|it| it.contains(call))
    };
    let class = call.ancestors().find(|outer| outer.is(Kind::Class));
    match start.source() {
        page if page.to_lowercase().ends_with("page") => page.to_owned(),
        _ if call.module.spelling("page").iter().any(in_scope) => "page".to_owned(),
        _ if class.is_some_and(|class| class.source().contains("this.page.")) => "this.page".to_owned(),
        locator => format!("{locator}.page()"),
    }
}
