//! Takes the failed builds in turn, and hands over the first that the rules allow.

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;

use super::follow::Unfollowed;
use super::ledger::{Handover, Handovers, Progress};
use super::routine::Routine;
use super::rules::{Ruling, rule};
use super::{BuildFailure, Source, payload};
use crate::ci::Ci;
use crate::config::Settings;
use crate::diagnostic::with_remedy;
use crate::forge::http::ErrorKind;
use crate::model::Workspace;
use crate::state::Store;
use crate::text::Masker;
use crate::text::escape::one_line;

/// What handing over needs.
pub struct Handoff<'a> {
    pub settings: &'a Settings,
    pub ci: &'a Ci,
    pub workspace: &'a Workspace,
    pub store: &'a Store,
    pub masker: &'a Masker,
    /// Shows lines to the user.
    pub print: &'a dyn Fn(&str),
    /// Shows an error that does not end the invocation.
    pub complain: &'a dyn Fn(&anyhow::Error),
    /// Calls the webhook.
    pub announce: &'a dyn Fn(&str) -> Result<()>,
}

/// How an invocation ended. Of several failures' endings, the latest in this list stands for all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    NothingToFix,
    AlreadyBeingFixed,
    CapReached,
    NoRoutine,
    Error,
    Locked,
    HandedOver,
}

/// What became of one failure.
struct Step {
    ending: Ending,
    /// Whether the invocation's one fire is used up.
    fired: bool,
}

impl Handoff<'_> {
    /// Reports every failed build of `source`, and fires at most once.
    pub fn dispatch(&self, source: &Source) -> Result<Ending> {
        if self.ci.from_fork {
            (self.print)("Nothing is handed over for a fork's code: its log could say anything to the agent.");
            return Ok(Ending::NothingToFix);
        }
        let found = source.failures(self)?;
        if found.is_empty() {
            (self.print)("No build has failed.");
        }
        let follows = self.ci.is_ci() || !matches!(source, Source::Log(_));
        let (mut ending, mut fired) = (Ending::NothingToFix, false);
        for failure in found {
            let step = failure.and_then(|failure| {
                self.show(&failure);
                self.consider(&failure, fired, follows)
            });
            let step = step.unwrap_or_else(|error| {
                (self.complain)(&error);
                Step { ending: Ending::Error, fired: false }
            });
            (ending, fired) = (ending.max(step.ending), fired || step.fired);
        }
        // The exit code is about the hand-over, and the next run makes the announcement again.
        if let Err(error) = self.announce_news() {
            (self.complain)(&error);
        }
        Ok(ending)
    }

    pub(super) fn is_dry_run(&self) -> bool {
        self.settings.publishing.dry_run
    }

    pub(super) fn require_ledger(&self) -> Result<()> {
        let remedy = "give `--state` a folder that lasts, or `remote` and a token that may push";
        ensure!(self.store.is_enabled(), with_remedy("there is no ledger to record hand-overs in", remedy));
        Ok(())
    }

    fn show(&self, failure: &BuildFailure) {
        let job = failure.job.as_ref().map(|job| format!(", job {job}")).unwrap_or_default();
        let commit = failure.commit.as_ref().map(|commit| format!(" at {commit:.7}")).unwrap_or_default();
        let url = failure.url.as_ref().map(|url| format!(": {url}")).unwrap_or_default();
        (self.print)(&one_line(&format!("{} ({}{job}) failed{commit}{url}", failure.project, failure.platform.name())));
        failure.log.key_lines().iter().for_each(|line| (self.print)(&format!("  | {line}")));
    }

    fn consider(&self, failure: &BuildFailure, has_fired: bool, follows: bool) -> Result<Step> {
        let new = match self.entry_for(failure) {
            Ok(new) => new,
            Err(reason) => return Ok(self.pass(Ending::NothingToFix, &format!("Not handed over: {reason}."))),
        };
        if has_fired {
            return Ok(self.pass(Ending::NothingToFix, "Left for the next run: each run hands over one failure."));
        }
        let mut ledger: Handovers = self.store.read()?;
        if follows {
            for problem in self.follow(&mut ledger, |entry| entry.project == new.project)? {
                // Its last fix may be open.
                if let Unfollowed::Failed(error) = problem {
                    return Err(error);
                }
            }
        }
        let rule = |ledger: &Handovers| rule(ledger, &new, failure.branch.as_deref(), &self.settings.handoff);
        let text = payload::text(failure, &new.fix_branch, self.masker);
        let routine = match rule(&ledger) {
            Ruling::Go if self.is_dry_run() => {
                (self.print)(&format!("A run without --dry-run would send:\n\n{}", text.trim_end()));
                return Ok(Step { ending: Ending::HandedOver, fired: true });
            }
            Ruling::Go => match Routine::configured(&self.settings.handoff) {
                Ok(routine) => routine,
                Err(error) => return Ok(self.pass(Ending::NoRoutine, &format!("Not handed over: {error}."))),
            },
            Ruling::ToAPerson(reason) => return self.leave_to_a_person(&new, &reason),
            Ruling::Refused(ending, reason) => return Ok(self.pass(ending, &reason)),
        };
        self.require_ledger()?;
        // The ruling that counts is made on the ledger that the write replaces.
        let claim = |ledger: &mut Handovers| {
            let ruling = if ledger.claimed(&new.claim).is_some() { Ruling::Go } else { rule(ledger) };
            if matches!(ruling, Ruling::Go) {
                ledger.add(new.clone());
            }
            ruling
        };
        match self.store.update(claim).context("nothing is handed over that cannot be recorded first")? {
            Ruling::Go => Ok(self.fire(&routine, &text, &new)),
            Ruling::ToAPerson(reason) => self.leave_to_a_person(&new, &reason),
            Ruling::Refused(ending, reason) => Ok(self.pass(ending, &reason)),
        }
    }

    /// The entry that would record its hand-over, or why no agent could help.
    fn entry_for(&self, failure: &BuildFailure) -> Result<Handover, String> {
        let outside = || Some(format!("the cause lies outside the code. {}", failure.log.outside_cause()?));
        let empty = || failure.log.is_empty().then(|| "its log is empty".to_owned());
        if let Some(reason) = failure.only_reported.clone().or_else(outside).or_else(empty) {
            return Err(reason);
        }
        let (fix_branch, commit) =
            failure.fix_branch().zip(failure.commit.as_ref()).ok_or("it was not built from a commit")?;
        Ok(Handover {
            time: Timestamp::now(),
            project: self.masked(&failure.project),
            platform: failure.platform,
            status: Progress::Sending,
            repository: failure.repository.as_deref().map(|repository| self.masked(repository)),
            commit: commit.to_lowercase(),
            fix_branch,
            routine_url: None,
            error: None,
            request: None,
            claim: format!("{:016x}", fastrand::u64(..)),
            signature: failure.log.signature(),
            announcement: None,
        })
    }

    fn fire(&self, routine: &Routine, text: &str, new: &Handover) -> Step {
        let answer = routine.fire(text);
        let (status, routine_url, error) = match &answer {
            Ok(url) => (Progress::HandedOver, url.as_deref().map(|url| self.masked(url)), None),
            Err(error) if error.kind == ErrorKind::RateLimited => (Progress::RateLimited, None, Some(error)),
            Err(error) => (Progress::Failed, None, Some(error)),
        };
        let error = error.map(|error| self.masked(&error.to_string()));
        let done = Handover { status, routine_url, error, ..new.clone() };
        let recorded =
            self.store.update(|ledger: &mut Handovers| ledger.claimed(&new.claim).map(|entry| *entry = done.clone()));
        if let Err(error) = recorded {
            (self.complain)(&error.context("the routine's answer is not recorded"));
        }
        let Some(error) = done.error else {
            let session = done.routine_url.map(|url| format!(" The session: {url}")).unwrap_or_default();
            (self.print)(&format!("Handed over, to be fixed on {}.{session}", new.fix_branch));
            return Step { ending: Ending::HandedOver, fired: true };
        };
        let remedy = match status {
            Progress::RateLimited => "the next run tries again",
            _ => "check the routine and its token; this failure is not sent again, since the routine may have started",
        };
        (self.complain)(&with_remedy(format!("cannot fire the routine: {error}"), remedy));
        Step { ending: Ending::Error, fired: true }
    }

    fn leave_to_a_person(&self, new: &Handover, reason: &str) -> Result<Step> {
        let reason = self.masked(reason);
        let announcement = Some(format!("The build of {} needs a person: {reason}", new.project));
        let entry =
            Handover { status: Progress::NeedsPerson, error: Some(reason.clone()), announcement, ..new.clone() };
        if !self.is_dry_run() {
            self.store.update(|ledger: &mut Handovers| {
                let is_known =
                    |known: &Handover| known.fix_branch == entry.fix_branch && known.status != Progress::RateLimited;
                if !ledger.newest_first().any(is_known) {
                    ledger.add(entry.clone());
                }
            })?;
        }
        Ok(self.pass(Ending::AlreadyBeingFixed, &format!("This needs a person: {reason}.")))
    }

    fn pass(&self, ending: Ending, reason: &str) -> Step {
        (self.print)(reason);
        Step { ending, fired: false }
    }

    fn masked(&self, text: &str) -> String {
        self.masker.mask(text).into_owned()
    }
}
