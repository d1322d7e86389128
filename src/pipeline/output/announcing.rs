//! Calls the webhook, once for each message.

use std::time::Duration;

use anyhow::Result;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};

use crate::diagnostic::with_remedy;
use crate::forge::http::Request;
use crate::model::Findings;
use crate::pipeline::{Context, Depth};
use crate::render::{Options, webhook};
use crate::state::Document;
use crate::text::short_hash;

const WEBHOOK_VARIABLE: &str = "TESTMEND_WEBHOOK_URL";

/// Hashes of the latest messages, so that a repeated job does not repeat its message.
#[derive(Default, Serialize, Deserialize)]
struct Announcements {
    sent: Vec<String>,
}

impl Document for Announcements {
    const NAME: &'static str = "announcements";
}

impl Announcements {
    const KEPT: usize = 200;
}

pub fn announce_findings(context: &Context, findings: &Findings, options: Options) -> Result<()> {
    // The job that joins the shards speaks for them.
    let is_one_shard = context.depth == Depth::Fix && !findings.run.absent_shards.is_empty();
    if is_one_shard || webhook_url(context).is_none() {
        return Ok(());
    }
    let Some(message) = webhook::message(findings, options) else { return Ok(()) };
    let key = short_hash(findings.commit.iter().chain([&message]));
    // Where the state cannot be used, a second message does less harm than none.
    if context.store.read().is_ok_and(|known: Announcements| known.sent.contains(&key)) {
        return Ok(());
    }
    announce(context, &message)?;
    let _ = context.store.update(|known: &mut Announcements| {
        known.sent.insert(0, key.clone());
        known.sent.truncate(Announcements::KEPT);
    });
    Ok(())
}

/// Sends a message to the webhook, if there is one. It is masked and escaped here.
pub fn announce(context: &Context, message: &str) -> Result<()> {
    let Some(url) = webhook_url(context) else { return Ok(()) };
    let request = Request::post(url.expose_secret()).json(webhook::payload(message, &context.masker));
    match request.timeout(Duration::from_secs(20)).attempts(3).send() {
        Ok(_) => Ok(()),
        Err(error) => {
            Err(with_remedy(format!("cannot call the webhook: {error}"), format!("check {WEBHOOK_VARIABLE}")))
        }
    }
}

fn webhook_url(context: &Context) -> Option<SecretString> {
    crate::ci::secret(WEBHOOK_VARIABLE).filter(|_| !context.settings.publishing.dry_run)
}
