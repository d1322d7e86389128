//! Whether a revision could be published, asked before money is spent on making one.

use anyhow::Result;
use jiff::Timestamp;

use super::Session;
use super::claim::{cooldown, daily_limit, open_limit};
use super::ledger::Ledger;
use super::records::test_keys;
use super::screen::closed_revision;
use super::settle::refresh;
use crate::config::{PublishMode, PublishingSettings};
use crate::model::{FixKind, Issue, Run};

/// The room that the limits leave.
pub struct Allowance {
    ledger: Ledger,
    settings: PublishingSettings,
}

impl Allowance {
    /// Fails where the ledger cannot be read, and then nothing may be spent.
    pub fn read(session: &Session) -> Result<Self> {
        let mut ledger = session.store.read()?;
        // Where the remote cannot be asked, batches count as still open, which errs on the side of not spending.
        refresh(session, &ledger).apply(&mut ledger);
        Ok(Self { ledger, settings: session.settings.publishing.clone() })
    }

    /// Why no revision should be made for this issue, as a clause.
    pub fn objection(&self, issue: &Issue, run: &Run) -> Option<String> {
        let (ledger, settings, now) = (&self.ledger, &self.settings, Timestamp::now());
        let keys = test_keys(run, &issue.tests);
        let mut revisions = ledger.batches.iter().filter(|batch| batch.kind == FixKind::Revision && batch.is_live());
        let waiting = revisions.find(|batch| batch.members.iter().any(|member| member.shares_test(&keys)));
        let opens_request = matches!(settings.publish, PublishMode::Commit | PublishMode::Request);
        waiting
            .map(|batch| format!("a revision of the test awaits review in {}", batch.place()))
            .or_else(|| closed_revision(ledger, &keys))
            .or_else(|| daily_limit(ledger, settings, now))
            .or_else(|| open_limit(ledger, settings).filter(|_| opens_request))
            .or_else(|| cooldown(ledger, settings, now, |member| member.shares_test(&keys)))
    }
}
