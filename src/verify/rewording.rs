//! Drafts a revision where the application's diff rewords the very text that an assertion expects.

use anyhow::Result;

use super::drafting::Stage;
use super::session::{Session, State};
use crate::heal::start_of;
use crate::inspect::Inspection;
use crate::model::{Edit, EvidenceSource, Fix, FixKind, Verification, apply_edits};

/// The diff shows the change itself, though not that it was meant.
const SCORE: u8 = 85;

impl Session<'_> {
    pub fn draft_expectation(&mut self, stage: &Stage, key: &String, inspection: &Inspection) -> Result<()> {
        let drafted = match expectation_edits(stage, inspection) {
            Ok(edits) => {
                self.read_originals(&edits)?;
                self.draft_with(edits, inspection)
            }
            Err(reason) => Err(reason),
        };
        let Some(patient) = self.patients.get_mut(key) else { return Ok(()) };
        match drafted {
            Ok(draft) => drop(patient.drafts.insert(draft)),
            Err(why) => patient.state = State::Stuck(format!("The expected text has to be changed by hand. {why}")),
        }
        Ok(())
    }

    /// The number of the draft that makes these edits, which tests that share the text also share.
    fn draft_with(&mut self, edits: Vec<Edit>, inspection: &Inspection) -> Result<usize, String> {
        if let Some(same) = self.drafts.iter().position(|draft| draft.fix.edits == edits) {
            return Ok(same);
        }
        if self.edits().any(|made| edits.iter().any(|edit| edit.conflicts_with(made))) {
            return Err("Another test needs it changed differently.".to_owned());
        }
        let revised = apply_edits(&self.originals, &edits).map_err(|error| error.to_string())?;
        let file = inspection.observation.reworded_in.as_deref().unwrap_or_default();
        let fix = Fix {
            kind: FixKind::Revision,
            location: start_of(edits.first().ok_or("The source already holds the new text.")?, &self.originals),
            locators: None,
            score: SCORE,
            source: EvidenceSource::ApplicationDiff,
            facts: vec![format!("The diff of `{file}` rewords the expected text in the same way.")],
            changed_expectations: self.healer.sources.review(&revised).map_err(|refusal| refusal.to_string())?,
            model: None,
            tests: Vec::new(),
            verification: Verification::NotRun { reason: String::new() },
            before: None,
            after: None,
            edits,
        };
        Ok(self.add_draft(fix, Vec::new()))
    }
}

fn expectation_edits(stage: &Stage, inspection: &Inspection) -> Result<Vec<Edit>, String> {
    let (Some(call), Some(old), Some(new)) =
        (&inspection.call, &inspection.observation.symptom.expected, &inspection.new_expectation)
    else {
        return Err("Its assertion is not about an element.".to_owned());
    };
    let edits = stage.sources.reword_expectation(&call.stack, old, new).map_err(|why| why.to_string())?;
    stage.to_original(&edits)
}
