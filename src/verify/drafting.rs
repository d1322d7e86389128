//! Drafts the edits for the tests that are broken in this round.

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;

use super::session::{Draft, Session, State};
use crate::heal::{self, Request, Shift, start_of};
use crate::inspect::{Inspection, Substitution};
use crate::locator::Locator;
use crate::model::{Edit, ElementVerdict, Files, Fix, FixKind, LocatorChange, Verification, apply_edits};
use crate::source::Sources;

/// The source as the last run saw it, which is what its failures point into.
pub struct Stage {
    pub sources: Sources,
    originals: Files,
    made: Vec<Edit>,
}

impl Stage {
    /// Edits of this source as edits of the files on the disk.
    pub fn to_original(&self, edits: &[Edit]) -> Result<Vec<Edit>, String> {
        let shift = Shift::new(&self.originals, &self.made);
        edits.iter().map(|edit| shift.to_original(edit)).collect::<Option<_>>().ok_or_else(|| {
            "The same code was already rewritten for another test, and that does not suit this one.".to_owned()
        })
    }
}

impl Session<'_> {
    /// Leaves each broken patient either edited or stuck.
    pub fn draft_edits(&mut self) -> Result<()> {
        let (mut repairable, mut reworded) = (Vec::new(), Vec::new());
        for (key, patient) in &mut self.patients {
            match std::mem::replace(&mut patient.state, State::Edited) {
                State::Broken(one) if one.call.is_some() && one.repair.is_some() => repairable.push((key.clone(), one)),
                State::Broken(one) if one.new_expectation.is_some() => reworded.push((key.clone(), one)),
                State::Broken(one) => {
                    patient.state = State::Stuck(reason_without_repair(&one, self.healer.inspector.min_score));
                }
                other => patient.state = other,
            }
        }
        let stage = self.stage()?;
        self.draft_locators(&stage, &repairable)?;
        for (key, inspection) in &reworded {
            self.draft_expectation(&stage, key, inspection)?;
        }
        self.strand_patients_of_withdrawn_drafts();
        Ok(())
    }

    fn stage(&self) -> Result<Stage> {
        let (originals, made) = (self.originals.clone(), self.edits().cloned().collect_vec());
        Ok(Stage { sources: self.healer.sources.with_files(&apply_edits(&originals, &made)?), originals, made })
    }

    fn draft_locators(&mut self, stage: &Stage, broken: &[(String, Box<Inspection>)]) -> Result<()> {
        let requests = broken
            .iter()
            .filter_map(|(_, one)| Some(Request { call: one.call.as_ref()?, repair: one.repair.as_ref()? }))
            .collect_vec();
        let refusal = |edits: &[Edit]| match stage.to_original(edits) {
            Err(reason) => Some(reason),
            Ok(edits) => self.drafts.iter().find(|draft| draft.fix.edits == edits)?.withdrawn.clone(),
        };
        let plan = heal::plan(&stage.sources, self.healer.inspector.masker, &requests, &refusal);

        for rewrite in plan.rewrites {
            let edits = stage.to_original(&rewrite.edits).unwrap_or_default();
            self.read_originals(&edits)?;
            let (served, substitutions): (Vec<_>, Vec<_>) = rewrite.serves.into_iter().unzip();
            let failures = served.iter().map(|request| (&*broken[*request].1, &plan.outcomes[*request])).collect_vec();
            let Some(fix) = locator_fix(edits, &failures, &self.originals) else { continue };
            let draft = self.add_draft(fix, substitutions.into_iter().dedup().collect());
            for request in served {
                if let Some(patient) = self.patients.get_mut(&broken[request].0) {
                    patient.drafts.insert(draft);
                }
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

    pub fn read_originals(&mut self, edits: &[Edit]) -> Result<()> {
        for edit in edits {
            self.originals.insert(edit.file.clone(), self.healer.sources.text(&edit.file)?.to_string());
        }
        Ok(())
    }

    /// Answers its number.
    pub fn add_draft(&mut self, mut fix: Fix, substitutions: Vec<Substitution>) -> usize {
        fix.keep_recorded_id(&self.healer.recorded);
        self.drafts.push(Draft {
            users: self.healer.sources.users_of(&fix.edits),
            withdrawn: self.healer.rejected.contains(&fix.id()).then(|| "A person rejected this fix.".to_owned()),
            substitutions,
            passed: BTreeSet::new(),
            fix,
        });
        self.drafts.len() - 1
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
            "The expected text is still in the application, so the test may need another step. Add it yourself, or set `model` for a proposal.".to_owned()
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
