//! Drafts the edits for the tests that are broken in this round.

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;

use super::session::{Draft, Session, State};
use crate::heal::{self, Request, Shift, line_at};
use crate::inspect::{Inspection, Substitution};
use crate::locator::Locator;
use crate::model::{Edit, ElementVerdict, Files, Fix, FixKind, Location, LocatorChange, Verification, apply_edits};

const ALREADY_REWRITTEN: &str =
    "Its locator was already rewritten for another test, and that replacement does not suit this one.";

impl Session<'_> {
    /// Leaves each broken patient either edited or stuck.
    pub fn draft_edits(&mut self) -> Result<()> {
        let mut repairable = Vec::new();
        for (key, patient) in &mut self.patients {
            patient.state = match std::mem::replace(&mut patient.state, State::Edited) {
                State::Broken(inspection) if inspection.call.is_some() && inspection.repair.is_some() => {
                    repairable.push((key.clone(), inspection));
                    State::Edited
                }
                State::Broken(inspection) => {
                    State::Stuck(reason_without_repair(&inspection, self.healer.inspector.min_score))
                }
                other => other,
            };
        }
        self.draft_locators(&repairable)?;
        self.strand_patients_of_withdrawn_drafts();
        Ok(())
    }

    fn draft_locators(&mut self, broken: &[(String, Box<Inspection>)]) -> Result<()> {
        let requests = broken
            .iter()
            .filter_map(|(_, one)| Some(Request { call: one.call.as_ref()?, repair: one.repair.as_ref()? }))
            .collect_vec();
        let (originals, made) = (self.originals.clone(), self.edits().cloned().collect_vec());
        let sources = self.healer.sources.with_files(&apply_edits(&originals, &made)?);
        let shift = Shift::new(&originals, &made);
        let refusal = |edits: &[Edit]| match shift.all_to_original(edits) {
            None => Some(ALREADY_REWRITTEN.to_owned()),
            Some(edits) => self.drafts.iter().find(|draft| draft.fix.edits == edits)?.withdrawn.clone(),
        };
        let plan = heal::plan(&sources, self.healer.inspector.masker, &requests, &refusal);

        for rewrite in plan.rewrites {
            let edits = shift.all_to_original(&rewrite.edits).unwrap_or_default();
            self.read_originals(&edits)?;
            let (served, substitutions): (Vec<_>, Vec<_>) = rewrite.serves.into_iter().unzip();
            let failures = served.iter().map(|request| (&*broken[*request].1, &plan.outcomes[*request])).collect_vec();
            if let Some(fix) = locator_fix(edits, &failures, &self.originals) {
                let keys = served.iter().map(|request| &broken[*request].0);
                self.add_draft(fix, substitutions.into_iter().dedup().collect(), keys);
            }
        }
        for (((key, _), request), outcome) in broken.iter().zip(&requests).zip(plan.outcomes) {
            let Some(patient) = self.patients.get_mut(key) else { continue };
            match outcome {
                Ok(locator) => patient.goals.push((locator, request.repair.identity.clone())),
                Err(reason) => patient.state = State::Stuck(reason),
            }
        }
        Ok(())
    }

    fn read_originals(&mut self, edits: &[Edit]) -> Result<()> {
        for edit in edits {
            self.originals.insert(edit.file.clone(), self.healer.sources.text(&edit.file)?.to_string());
        }
        Ok(())
    }

    fn add_draft<'k>(&mut self, fix: Fix, substitutions: Vec<Substitution>, keys: impl Iterator<Item = &'k String>) {
        for key in keys {
            if let Some(patient) = self.patients.get_mut(key) {
                patient.drafts.insert(self.drafts.len());
            }
        }
        self.drafts.push(Draft {
            users: self.healer.sources.users_of(&fix.edits),
            withdrawn: self.healer.rejected.contains(&fix.id()).then(|| "A person rejected this fix.".to_owned()),
            substitutions,
            passed: BTreeSet::new(),
            fix,
        });
    }
}

fn reason_without_repair(inspection: &Inspection, min_score: u8) -> String {
    match &inspection.observation.element {
        Some(element) if element.score < min_score => format!(
            "The best candidate scores {}, and `min-score` is {min_score}. `testmend review` can confirm it.",
            element.score
        ),
        Some(element) if element.verdict != ElementVerdict::Present => {
            "No locator finds just that element without going by position or changing what the test checks.".to_owned()
        }
        _ if inspection.observation.reworded_in.is_some() => {
            "The expected text would have to change. Edit it yourself, or set `model` for a proposal.".to_owned()
        }
        _ => "No page was recorded that shows which element is meant.".to_owned(),
    }
}

/// The fix is as sure as the least sure of the failures that it serves.
fn locator_fix(edits: Vec<Edit>, served: &[(&Inspection, &Result<Locator, String>)], originals: &Files) -> Option<Fix> {
    let mut evidence = served.iter().filter_map(|(inspection, new)| {
        Some((inspection.observation.element.as_ref()?, inspection.repair.as_ref()?, new.as_ref().ok()?))
    });
    let (element, repair, new) = evidence.clone().min_by_key(|(element, ..)| element.score)?;
    let is_revision = evidence.any(|(_, repair, _)| repair.is_revision);
    let changed = is_revision.then(|| format!("The test expected `{}`, and now expects `{new}`.", element.locator));
    Some(Fix {
        kind: if is_revision { FixKind::Revision } else { FixKind::Locator },
        location: start_of(edits.first()?, originals),
        locators: Some(LocatorChange { old: element.locator.clone(), new: new.to_string() }),
        score: element.score,
        source: element.source,
        facts: element.facts.clone(),
        changed_expectations: Vec::from_iter(changed),
        model: None,
        tests: Vec::new(),
        verification: Verification::NotRun { reason: String::new() },
        before: repair.before.clone(),
        after: repair.after.clone(),
        edits,
    })
}

fn start_of(edit: &Edit, originals: &Files) -> Location {
    Location { file: edit.file.clone(), line: line_at(&originals[&edit.file], edit.span.start), column: 0 }
}
