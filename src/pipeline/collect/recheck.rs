//! Checks a shard's fix again, against this checkout and this job's settings.

use anyhow::{Context as _, Result, anyhow, ensure};
use itertools::Itertools;

use crate::heal::start_of;
use crate::model::{EvidenceSource, Files, Fix, FixKind, Location, Run, apply_edits};
use crate::pipeline::Context;
use crate::source::{Refusal, Sources};

pub struct Rechecker<'a> {
    context: &'a Context,
    sources: Sources,
    originals: Files,
}

impl<'a> Rechecker<'a> {
    pub fn new(context: &'a Context, run: &Run) -> Result<Self> {
        Ok(Self { context, sources: context.sources(run)?, originals: Files::new() })
    }

    /// The error completes "it was dropped, because". The fix's location becomes where its first edit really is.
    pub fn check(&mut self, fix: &mut Fix) -> Result<()> {
        let (healing, masker) = (&self.context.settings.healing, &self.context.masker);
        let first = fix.edits.first().context("its result holds no edit")?;
        ensure!(healing.autofix, "`autofix` is off");
        let is_scored = fix.kind == FixKind::Locator && fix.source != EvidenceSource::Confirmed;
        ensure!(!is_scored || fix.score >= healing.min_score.0, "its score of {} is below `min-score`", fix.score);
        for edit in &fix.edits {
            ensure!(self.sources.may_edit(&edit.file), "`{}` is not a file that may be edited", edit.file);
            let original = self.sources.text(&edit.file)?;
            ensure!(!masker.adds_secret(&edit.replacement, &original), "it would write a secret");
            self.originals.entry(edit.file.clone()).or_insert_with(|| original.to_string());
        }
        let edited = apply_edits(&self.originals, &fix.edits).ok().context("it does not match the checkout")?;
        if fix.kind == FixKind::Locator {
            let is_locator_edit = edited.iter().all(|(file, text)| self.sources.is_locator_edit(file, text));
            ensure!(is_locator_edit, "it changes more than a locator");
        } else {
            // A result could hide that a model wrote it, or what it changes, so every revision is judged afresh.
            let refused =
                |refusal: Refusal| anyhow!("a guard refuses it: {}", refusal.to_string().trim_end_matches('.'));
            let changed = self.sources.review(&edited).map_err(refused)?;
            if !changed.is_empty() {
                fix.changed_expectations = changed;
            }
        }
        fix.location = Location { column: fix.location.column, ..start_of(first, &self.originals) };
        Ok(())
    }

    /// The files in which the locator fixes, each sound alone, together change more than locators.
    pub fn files_spoilt_by(&self, fixes: &[Fix]) -> Vec<String> {
        let edits = fixes.iter().filter(|fix| fix.kind == FixKind::Locator).flat_map(|fix| &fix.edits);
        let is_sound = |(file, edits): &(&String, Vec<_>)| {
            let edited = apply_edits(&self.originals, edits.iter().copied());
            edited.is_ok_and(|edited| self.sources.is_locator_edit(file, &edited[*file]))
        };
        let by_file = edits.into_group_map_by(|edit| &edit.file).into_iter();
        by_file.filter(|entry| entry.1.len() > 1 && !is_sound(entry)).map(|(file, _)| file.clone()).collect()
    }

    /// The text of each file that `fixes` edit.
    pub fn into_originals(mut self, fixes: &[Fix]) -> Files {
        self.originals.retain(|file, _| fixes.iter().flat_map(|fix| &fix.edits).any(|edit| edit.file == *file));
        self.originals
    }
}
