//! Carries out one claimed batch, and writes down how far it got.

use anyhow::{Result, anyhow};
use jiff::Timestamp;

use super::claim::Job;
use super::ledger::{Batch, BatchState, Ledger, RequestLink, Route};
use super::push::{Pushed, Pusher};
use super::{Remote, Session, message, request};
use crate::config::PublishMode;
use crate::forge::{ChangeRequest, Draft, Forge, NewRequest, compare_url};
use crate::git::{CommitId, MissingPermission};
use crate::model::{Delivery, Findings, FixKind};
use crate::render::markdown::request_body;
use crate::text::{Masker, count, shorten};

/// How far a batch got.
#[derive(Default)]
pub struct Outcome {
    pushed: Option<Pushed>,
    request: Option<ChangeRequest>,
    is_request_new: bool,
    /// Troubles that leave the request usable, a sentence each.
    pub notes: Vec<String>,
    pub error: Option<anyhow::Error>,
}

pub struct Courier<'a> {
    pub session: &'a Session<'a>,
    pub remote: &'a Remote,
    pub findings: &'a Findings,
    pub base_head: CommitId,
}

impl Courier<'_> {
    pub fn deliver(&self, job: &Job) -> Outcome {
        let mut outcome = Outcome::default();
        outcome.error = self.advance(job, &mut outcome).err();
        outcome
    }

    fn advance(&self, job: &Job, outcome: &mut Outcome) -> Result<()> {
        let batch = &job.batch;
        if batch.route != Route::Commit {
            // The forge remembers a closed request even where the ledger was lost.
            let requests = self.remote.requests_from(&batch.name)?.unwrap_or_default();
            outcome.request =
                request::deciding(&requests).filter(|found| request::state_of(found) != BatchState::Withdrawn).cloned();
            if outcome.ending().is_some() {
                return Ok(());
            }
        }
        let pusher = Pusher { session: self.session, remote: self.remote, job, originals: &self.findings.originals };
        let pushed = outcome.pushed.insert(pusher.push(self.base_head)?);
        let may_open = batch.route == Route::Request && self.session.settings.publishing.publish != PublishMode::Branch;
        // The description lists this run's fixes, so it is only right for a branch that holds just those.
        if pushed.commit().is_none() || !(may_open || outcome.request.is_some()) {
            return Ok(());
        }
        let forge = self.remote.forge.as_deref().ok_or_else(|| self.lack_of_forge())?;
        let body = request::with_footer(&request_body(self.findings, &job.fixes, self.session.render_options())?);
        let found = match &outcome.request {
            Some(found) => request::describe(forge, found, &body).map(|()| found.clone())?,
            None => self.open(forge, job, &body).inspect(|_| outcome.is_request_new = true)?,
        };
        if may_open && batch.request.is_none() {
            outcome.notes = self.decorate(forge, found.number);
        }
        outcome.request = Some(found);
        Ok(())
    }

    fn open(&self, forge: &dyn Forge, job: &Job, body: &str) -> Result<ChangeRequest> {
        let settings = &self.session.settings.publishing;
        let draft = match (job.fixes.iter().all(|fix| fix.is_verified()), settings.draft) {
            (false, _) => Draft::Required,
            (true, true) => Draft::Preferred,
            (true, false) => Draft::No,
        };
        let title = message::subject(job.batch.kind, &settings.commit_message);
        request::open(forge, &NewRequest { branch: &job.batch.name, base: &job.batch.base, title: &title, body, draft })
    }

    fn decorate(&self, forge: &dyn Forge, number: u64) -> Vec<String> {
        let settings = &self.session.settings.publishing;
        let reviewers: Vec<String> =
            settings.reviewers.iter().map(|name| name.trim_start_matches('@').into()).collect();
        let labelled = (!settings.labels.is_empty()).then(|| forge.add_labels(number, &settings.labels));
        let asked = (!reviewers.is_empty()).then(|| forge.add_reviewers(number, &reviewers));
        let errors = [labelled, asked].into_iter().flatten().filter_map(Result::err);
        errors.map(|error| format!("Request {number} is open, but: {error:#}.")).collect()
    }

    fn lack_of_forge(&self) -> anyhow::Error {
        match self.remote.mirror.hosting().forge {
            Some(_) => MissingPermission {
                cause: "cannot open a request without a token".into(),
                remedy: "set TESTMEND_TOKEN",
            }
            .into(),
            None => anyhow!("cannot open a request on an unknown host; set `forge`, or `publish` to `branch`"),
        }
    }

    /// What the summary says of a batch: a delivery, or else why there is none.
    pub fn report(&self, job: &Job, outcome: &Outcome) -> Option<Result<Delivery, String>> {
        let (batch, fixes) = (&job.batch, describe_fixes(job));
        let link = outcome.request.as_ref().map(RequestLink::from);
        let place = Batch { request: link.clone(), ..batch.clone() }.place();
        if let Some(state) = outcome.ending() {
            let how = if state == BatchState::Merged { "merged" } else { "closed" };
            return Some(Err(format!("Not offered again: {fixes}, because {place} was {how}.")));
        }
        let summary = match outcome.pushed.as_ref()? {
            Pushed::Drifted => {
                return Some(Err(format!("Not published: {fixes}, because `{}` changed meanwhile.", batch.base)));
            }
            Pushed::HasHumanCommits => format!("A person has committed to {place}, so it was left as it is."),
            _ if outcome.is_request_new => format!("Opened {place} with {fixes}."),
            Pushed::Created(_) if batch.route == Route::Commit => {
                format!("Committed {fixes} to `{}`: auto-fixed · needs review.", batch.base)
            }
            Pushed::Created(_) => format!("Pushed {fixes} to {place}."),
            Pushed::Updated(_) => format!("Updated {place}, which now holds {fixes}."),
            Pushed::UpToDate(_) | Pushed::HoldsOthers => {
                format!("Nothing new to publish: {place} already holds {fixes}.")
            }
        };
        let compared =
            (batch.route != Route::Commit).then(|| compare_url(self.remote.mirror.hosting(), &batch.base, &batch.name));
        Some(Ok(Delivery {
            branch: batch.branch().to_owned(),
            commit: outcome.pushed.as_ref().and_then(Pushed::commit).cloned(),
            compare_url: compared.flatten(),
            request_url: link.map(|link| link.url),
            fixes: job.fixes.iter().map(|fix| fix.id()).collect(),
            summary,
        }))
    }
}

/// Such as `2 fixes` or `1 revision (1 unverified)`.
pub fn describe_fixes(job: &Job) -> String {
    let total = count(job.fixes.len(), if job.batch.kind == FixKind::Revision { "revision" } else { "fix" });
    match job.fixes.iter().filter(|fix| !fix.is_verified()).count() {
        0 => total,
        unverified => format!("{total} ({unverified} unverified)"),
    }
}

impl Outcome {
    /// How a person had already ended the batch's request.
    fn ending(&self) -> Option<BatchState> {
        self.request.as_ref().map(request::state_of).filter(|state| *state != BatchState::Open)
    }

    pub fn record(&self, job: &Job, ledger: &mut Ledger, masker: &Masker) {
        let (name, now) = (&job.batch.name, Timestamp::now());
        let commit = self.pushed.as_ref().and_then(Pushed::commit);
        if commit.is_some() && ledger.batch_mut(name).is_none() {
            // A racing run failed and gave the room back.
            ledger.batches.push(job.batch.clone());
        }
        let Some(batch) = ledger.batch_mut(name).filter(|batch| batch.is_live()) else { return };
        let is_untouched = *batch == job.batch;
        batch.error = self.error.as_ref().map(|error| shorten(&masker.mask(&format!("{error:#}")), 500).into_owned());
        batch.request = self.request.as_ref().map(RequestLink::from).or(batch.request.take());
        if let Some(state) = self.ending() {
            batch.published_at.retain(|at| !job.claimed_at(*at));
            return ledger.end_batch(name, state, now);
        }
        match &self.pushed {
            _ if commit.is_some() => {
                batch.members.retain(|member| !job.superseded.contains(&member.id));
                (batch.commit, batch.state) = (commit.cloned(), BatchState::Open);
                if batch.route == Route::Commit {
                    ledger.end_batch(name, BatchState::Merged, now);
                }
            }
            Some(Pushed::HoldsOthers) => {}
            Some(Pushed::HasHumanCommits) => (batch.has_human_commits, batch.state) = (true, BatchState::Open),
            // Nothing went out, so the room is given back, unless another run has built on the claim.
            _ if is_untouched => match &job.previous {
                Some(previous) => *batch = previous.clone(),
                None => ledger.batches.retain(|batch| batch.name != *name),
            },
            _ => {}
        }
    }
}

impl Job<'_> {
    fn claimed_at(&self, time: Timestamp) -> bool {
        self.batch.published_at.contains(&time) && self.previous.iter().all(|batch| !batch.published_at.contains(&time))
    }
}
