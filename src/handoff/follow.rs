//! Follows each hand-over's request, and tells the webhook what became of it.

use anyhow::{Context, Result};
use itertools::Itertools;
use jiff::Timestamp;

use super::Handoff;
use super::ledger::{FixRequest, Handover, Handovers};
use crate::diagnostic::with_remedy;
use crate::forge::{self, Forge, RequestState};
use crate::git::Hosting;

/// A request that is not open by then is not looked for any longer.
const FOLLOW_HOURS: i64 = 14 * 24;

impl Handoff<'_> {
    /// Brings every hand-over up to date, and prints them. One that cannot be followed does not stop the others.
    pub fn sync(&self) -> Result<()> {
        self.require_ledger()?;
        let mut ledger: Handovers = self.store.read()?;
        let problems = self.follow(&mut ledger, |_| true)?;
        let lines = ledger.describe();
        (self.print)(&if lines.is_empty() { "Nothing has been handed over.".to_owned() } else { lines.join("\n") });
        self.announce_news()?;
        problems.into_iter().next().map_or(Ok(()), |problem| Err(problem.into_error()))
    }

    /// Looks up the requests of the `wanted` entries, and notes them in `ledger` and in the state.
    pub(super) fn follow(&self, ledger: &mut Handovers, wanted: impl Fn(&Handover) -> bool) -> Result<Vec<Unfollowed>> {
        let hosting = Hosting::locate(self.ci, self.workspace, self.settings.publishing.forge);
        let (mut changes, mut problems) = (Vec::new(), Vec::new());
        for entry in ledger.entries.iter().filter(|entry| is_unsettled(entry) && wanted(entry)) {
            let Some(forge) = hosting.as_ref().and_then(|hosting| forge_of(entry, hosting)) else {
                problems.push(Unfollowed::NoForge(entry.fix_branch.clone()));
                continue;
            };
            match look_up(&*forge, entry) {
                Ok(Some(found)) if entry.request.as_ref() != Some(&found) => changes.push((entry.claim.clone(), found)),
                Ok(_) => {}
                Err(error) => problems.push(Unfollowed::Failed(error)),
            }
        }
        let apply = |ledger: &mut Handovers| changes.iter().for_each(|(claim, request)| note(ledger, claim, request));
        apply(ledger);
        if !changes.is_empty() && !self.is_dry_run() {
            self.store.update(apply)?;
        }
        Ok(problems)
    }

    /// Each announcement is taken out of the ledger first, so that racing runs do not both make it.
    pub(super) fn announce_news(&self) -> Result<()> {
        if self.is_dry_run() {
            return Ok(());
        }
        let take = |entry: &mut Handover| Some((entry.claim.clone(), entry.announcement.take()?));
        let news: Vec<_> =
            self.store.update(|ledger: &mut Handovers| ledger.entries.iter_mut().filter_map(take).collect())?;
        if news.is_empty() {
            return Ok(());
        }
        let Err(error) = (self.announce)(&news.iter().map(|(_, text)| text).join("\n")) else { return Ok(()) };
        self.store.update(|ledger: &mut Handovers| {
            for (claim, text) in &news {
                if let Some(entry) = ledger.claimed(claim) {
                    entry.announcement = Some(text.clone());
                }
            }
        })?;
        Err(error)
    }
}

/// Why an entry's request is not known.
pub(super) enum Unfollowed {
    /// There is no token for the forge of this fix branch, so the ledger alone decides.
    NoForge(String),
    Failed(anyhow::Error),
}

impl Unfollowed {
    fn into_error(self) -> anyhow::Error {
        match self {
            Self::Failed(error) => error,
            Self::NoForge(branch) => with_remedy(
                format!("cannot look for the request from {branch}"),
                "run this in a checkout from the same host, with TESTMEND_TOKEN set to a token that may read its requests",
            ),
        }
    }
}

fn is_unsettled(entry: &Handover) -> bool {
    let is_recent = entry.was_sent() && entry.is_younger_than(FOLLOW_HOURS, Timestamp::now());
    entry.request_in(RequestState::Open).is_some() || (is_recent && entry.request_in(RequestState::Merged).is_none())
}

/// The token goes to its own host only, whatever repository the ledger names.
fn forge_of(entry: &Handover, hosting: &Hosting) -> Option<Box<dyn Forge>> {
    let path = match entry.repository.as_deref() {
        None => &hosting.repository,
        Some(page) if page.contains("://") => page.strip_prefix(hosting.web_url.strip_suffix(&hosting.repository)?)?,
        Some(path) => path,
    };
    forge::connect(&hosting.sibling(path.trim_end_matches(".git"))?)
}

fn look_up(forge: &dyn Forge, entry: &Handover) -> Result<Option<FixRequest>> {
    let found = forge.find_request(&entry.fix_branch).with_context(|| format!("cannot follow {}", entry.fix_branch))?;
    Ok(found.map(|found| FixRequest {
        number: found.number,
        state: found.state,
        url: found.url,
        merged_commit: found.merged_commit,
    }))
}

fn note(ledger: &mut Handovers, claim: &str, request: &FixRequest) {
    // A merge is final, and a racing run may have noted it first.
    let Some(entry) = ledger.claimed(claim).filter(|entry| entry.request_in(RequestState::Merged).is_none()) else {
        return;
    };
    if request.state == RequestState::Merged {
        entry.announcement =
            Some(format!("The fix for the failed build of {} was merged: {}", entry.project, request.url));
    }
    entry.request = Some(request.clone());
}
