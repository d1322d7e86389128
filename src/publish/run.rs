//! One run's publishing, from the guards to the ledger's last entry.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use itertools::Itertools;
use jiff::Timestamp;

use super::claim::{Claim, Job, Plan};
use super::deliver::{Courier, describe_fixes};
use super::guards::{self, Base, Refusal};
use super::ledger::{Batch, BatchState, Ledger, Route};
use super::rebase::Head;
use super::records::{Evidence, Passing, member};
use super::screen::{Candidate, Hold, Screen};
use super::settle::News;
use super::{Remote, Session};
use crate::config::PublishMode;
use crate::git::{Checkout, FileDiff, MissingPermission, branch_ref};
use crate::model::{Delivery, Findings, Publication, Status};
use crate::text::count;

/// Publishes the fixes as the settings say, and notes in `findings` what happened.
pub fn publish(session: &Session, findings: &mut Findings) {
    if session.settings.publishing.publish == PublishMode::None {
        return;
    }
    let mut report = Report::default();
    let has_fixes = !findings.fixes.is_empty();
    match attempt(session, findings, &mut report) {
        Err(Stop::Refused(reason)) if has_fixes => {
            report.publication.withheld.push(format!("Nothing was published: {reason}."))
        }
        Err(Stop::Failed(error)) if has_fixes => report.fail(&error.context("nothing was published")),
        Err(Stop::Failed(error)) => report.notes.push(format!("Earlier heal requests were not checked: {error:#}.")),
        Err(Stop::Refused(_)) | Ok(()) => {}
    }
    for issue in &mut findings.issues {
        if let Some((_, reason)) = report.limited.iter().find(|(id, _)| issue.fixes.contains(id)) {
            issue.status = Status::Held { reason: reason.clone() };
        }
    }
    findings.publication = report.publication;
    findings.notes.extend(report.notes);
}

enum Stop {
    Refused(Refusal),
    Failed(anyhow::Error),
}

impl From<Refusal> for Stop {
    fn from(reason: Refusal) -> Self {
        Self::Refused(reason)
    }
}

impl From<anyhow::Error> for Stop {
    fn from(error: anyhow::Error) -> Self {
        Self::Failed(error)
    }
}

#[derive(Default)]
struct Report {
    publication: Publication,
    notes: Vec<String>,
    /// The id of each fix that a limit held, with the reason.
    limited: Vec<(String, String)>,
}

impl Report {
    /// A token that may not write is a normal way to run, so it is named but is no failure.
    fn fail(&mut self, error: &anyhow::Error) {
        if MissingPermission::caused(error) {
            self.publication.withheld.push(format!("A permission is missing: {error:#}."));
        } else {
            let earlier = self.publication.error.take().into_iter();
            self.publication.error = Some(earlier.chain([format!("{error:#}")]).join("; "));
        }
    }

    fn hold(&mut self, holds: &[Hold]) {
        for (reason, holds) in &holds.iter().sorted_by_key(|hold| &hold.reason).chunk_by(|hold| &hold.reason) {
            let holds = holds.collect_vec();
            let which = match holds[..] {
                [only] => format!("The fix at `{}` was", only.fix.location),
                _ => format!("{} were", count(holds.len(), "fix")),
            };
            if holds[0].is_limit {
                self.publication.reached_limits.push(format!("{which} held: {reason}."));
                self.limited.extend(holds.iter().map(|hold| (hold.fix.id(), reason.clone())));
            } else {
                let link = if holds.len() == 1 { ":" } else { ", each because" };
                self.publication.withheld.push(format!("{which} not published{link} {reason}."));
            }
        }
    }
}

fn attempt(session: &Session, findings: &Findings, report: &mut Report) -> Result<(), Stop> {
    let checkout = Checkout::open(session.workspace).ok();
    let branch = guards::branch_under_test(session, findings, checkout.as_ref())?;
    let hosting = session.hosting().context("there is no remote to publish to; add `origin`")?;
    let ledger: Ledger = session.store.read()?;
    let awaits_proof = |batch: &Batch| {
        batch.state == BatchState::Merged
            && batch.base == branch
            && batch.members.iter().any(|member| !member.is_proven)
    };
    if findings.fixes.is_empty() && !ledger.batches.iter().any(|batch| batch.is_live() || awaits_proof(batch)) {
        return Ok(());
    }
    let remote = Remote::new(hosting)?;
    // Only a fix needs the branch's files.
    let base_ref = branch_ref(&branch);
    let references = remote.mirror.list_and_fetch(|references| {
        let is_needed = !findings.fixes.is_empty() && guards::head_of(session, &branch, references).is_ok();
        is_needed.then_some(base_ref.as_str())
    })?;
    let head = guards::head_of(session, &branch, &references)?;
    let tested = session.ci.commit.clone().or(findings.commit.clone()).or_else(|| checkout.as_ref()?.head());
    let base = Base { branch, head, tested };
    guards::check_tree(session, findings, checkout.as_ref(), &base)?;

    // Green tests on an older commit say nothing of what the branch needs now.
    let passing = if base.is_at_tested_commit() { Passing::in_run(&findings.run) } else { Passing::default() };
    let mut publisher = Publisher { session, findings, remote: &remote, base: &base, passing: &passing, report };
    let mut news = News::gather(&remote, &ledger, &references);
    publisher.withdraw_unneeded(&mut news, &ledger, checkout.as_ref());
    let author = if findings.fixes.is_empty() {
        Ok(())
    } else {
        guards::check_author(session, &remote, checkout.as_ref(), &base)
    };
    let plan = publisher.claim(ledger, &news, author.is_ok())?;
    publisher.carry_out(&plan);
    Ok(author?)
}

struct Publisher<'a, 'r> {
    session: &'a Session<'a>,
    findings: &'a Findings,
    remote: &'a Remote,
    base: &'a Base,
    passing: &'a Passing,
    report: &'r mut Report,
}

impl<'a> Publisher<'a, '_> {
    fn is_dry(&self) -> bool {
        self.session.settings.publishing.dry_run
    }

    /// Changes the ledger, or in a dry run a copy of it. The store itself would write a folder even then.
    fn update<T>(&self, mut change: impl FnMut(&mut Ledger) -> T) -> Result<T> {
        if self.is_dry() { Ok(change(&mut self.session.store.read()?)) } else { self.session.store.update(change) }
    }

    fn withdraw_unneeded(&mut self, news: &mut News, ledger: &Ledger, checkout: Option<&Checkout>) {
        // Green tests say nothing of the branch if they ran with a fix in the working tree.
        let may_hold_a_fix = |file: &FileDiff| {
            ledger.fixes.values().any(|fix| fix.location.file == file.path)
                && !self.findings.originals.contains_key(&file.path)
        };
        let is_clean =
            |checkout: &Checkout| checkout.diff_since("HEAD").is_ok_and(|changes| !changes.iter().any(may_hold_a_fix));
        let reason = |batch: &Batch| {
            let mut wanted = batch.members.iter().filter(|member| ledger.rejection_of(&member.id).is_none()).peekable();
            if wanted.peek().is_none() {
                return Some("its fixes were rejected.");
            }
            let is_unneeded =
                batch.base == self.base.branch && wanted.all(|member| self.passing.covers(&member.test_keys));
            (is_unneeded && checkout.is_none_or(is_clean)).then_some("its tests pass without it.")
        };
        if !self.is_dry() {
            self.report.notes.extend(news.withdraw(self.remote, reason));
        }
        self.report.notes.append(&mut news.troubles);
    }

    /// Brings the ledger up to date and takes room for the fixes, in one write.
    fn claim(&mut self, mut ledger: Ledger, news: &News, offers_fixes: bool) -> Result<Plan<'a>> {
        let (session, findings, now) = (self.session, self.findings, Timestamp::now());
        news.apply(&mut ledger);
        let head = Head::read(&self.remote.mirror, self.base.head, &findings.originals)?;
        let screen = Screen { session, findings, ledger: &ledger, base: &self.base.branch, head: &head };
        let (mut candidates, mut holds) = (Vec::new(), Vec::new());
        for fix in findings.fixes.iter().filter(|_| offers_fixes) {
            let candidate = Candidate { fix, member: member(fix, &findings.run, now) };
            match screen.objection(&candidate) {
                Some(reason) => holds.push(candidate.hold(reason)),
                None => candidates.push(candidate),
            }
        }
        let ended: BTreeSet<_> =
            ledger.batches.iter().filter(|batch| !batch.is_live()).map(|batch| batch.name.clone()).collect();
        let claim = Claim {
            settings: &session.settings.publishing,
            base: &self.base.branch,
            passing: self.passing,
            now,
            ended: &ended,
        };
        let evidence = Evidence::of(session, findings);
        let plan = self.update(|ledger| {
            news.apply(ledger);
            evidence.add_to(ledger);
            self.mark_proven(ledger);
            claim.make(ledger, candidates.clone(), holds.clone())
        })?;
        self.report.hold(&plan.holds);
        if !self.is_dry() {
            news.delete_withdrawn_branches(self.remote);
        }
        Ok(plan)
    }

    fn mark_proven(&self, ledger: &mut Ledger) {
        let is_on_base = |batch: &&mut Batch| batch.state == BatchState::Merged && batch.base == self.base.branch;
        let passing = Passing::in_run(&self.findings.run);
        for member in ledger.batches.iter_mut().filter(is_on_base).flat_map(|batch| &mut batch.members) {
            member.is_proven |= passing.covers(&member.test_keys);
        }
    }

    fn carry_out(&mut self, plan: &Plan) {
        if plan.jobs.is_empty() {
            return;
        }
        if !self.session.store.is_enabled() {
            self.report.notes.push("`state` is `none`, so the limits count only this run.".to_owned());
        }
        if self.is_dry() {
            return self.report.publication.deliveries.extend(plan.jobs.iter().map(rehearsal));
        }
        let courier =
            Courier { session: self.session, remote: self.remote, findings: self.findings, base_head: self.base.head };
        let outcomes = plan.jobs.iter().map(|job| (job, courier.deliver(job))).collect_vec();
        let recorded = self.update(|ledger| {
            outcomes.iter().for_each(|(job, outcome)| outcome.record(job, ledger, self.session.masker))
        });
        for (job, outcome) in outcomes {
            match courier.report(job, &outcome) {
                Some(Ok(delivery)) => self.report.publication.deliveries.push(delivery),
                Some(Err(reason)) => self.report.publication.withheld.push(reason),
                None => {}
            }
            self.report.notes.extend(outcome.notes);
            outcome.error.iter().for_each(|error| self.report.fail(error));
        }
        if let Err(error) = recorded {
            self.report.notes.push(format!("The next run will complete the ledger: {error:#}."));
        }
    }
}

fn rehearsal(job: &Job) -> Delivery {
    let (batch, fixes) = (&job.batch, describe_fixes(job));
    let action = match batch.route {
        Route::Commit => format!("commit {fixes} to `{}`", batch.base),
        _ if job.previous.is_some() => format!("keep {} up to date with {fixes}", batch.place()),
        Route::Branch => format!("push {fixes} to `{}`", batch.name),
        Route::Request => format!("open a request from `{}` with {fixes}", batch.name),
    };
    let (branch, fixes) = (batch.branch().to_owned(), job.fixes.iter().map(|fix| fix.id()).collect());
    Delivery { branch, fixes, summary: format!("Dry run: testmend would {action}."), ..Delivery::default() }
}
