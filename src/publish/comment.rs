//! The one comment on the request under test.

use anyhow::Result;
use backon::BlockingRetryable;

use super::Session;
use crate::config::ForgeKind;
use crate::forge::{self, Forge, http};
use crate::git::Hosting;
use crate::model::Findings;
use crate::render::markdown;
use crate::text::short_hash;

/// Posts the summary, or updates it in place. A run with nothing to say starts no comment.
pub fn post(session: &Session, findings: &Findings) -> Result<()> {
    let (ci, settings) = (session.ci, &session.settings.publishing);
    // In a fork's own run the token is read-only by design.
    let may_post = settings.comment && !settings.dry_run && (!ci.from_fork || ci.untrusted_code);
    let is_for_request = ci.request.is_some() || ci.request_owner.is_some();
    if !(may_post && is_for_request && Hosting::has_token(ci)) {
        return Ok(());
    }
    let Some(hosting) = session.hosting() else { return Ok(()) };
    let Some(forge) = forge::connect(&hosting) else { return Ok(()) };
    let number = match (ci.request, &ci.request_owner, &ci.branch, &ci.commit) {
        (None, Some(owner), Some(branch), Some(commit)) => forge.request_at(owner, branch, commit)?,
        (known, ..) => known,
    };
    let Some(number) = number else { return Ok(()) };
    let marker = marker(session, hosting.forge);
    let body = format!("{marker}\n\n{}", markdown::comment(findings, session.render_options())?.trim_end());
    let has_news = !findings.issues.is_empty() || !findings.run.is_complete() || !findings.failed_builds.is_empty();
    // Each attempt looks first, so a comment whose answer was lost is found rather than posted again.
    let attempt = || keep_one(&*forge, number, &marker, &body, has_news);
    attempt.retry(http::two_more_tries()).when(http::Error::is_uncertain).call()
}

fn keep_one(forge: &dyn Forge, number: u64, marker: &str, body: &str, may_start: bool) -> Result<()> {
    let mut comments = forge.own_comments(number, marker)?;
    if comments.is_empty() && may_start {
        forge.add_comment(number, body)?;
        comments = forge.own_comments(number, marker)?;
    }
    let Some((first, twins)) = comments.split_first() else { return Ok(()) };
    if first.body.trim().lines().ne(body.lines()) {
        forge.edit_comment(number, first.id, body)?;
    }
    for twin in twins {
        // Racing runs all keep the oldest, and one of them may have deleted this one already.
        let _ = forge.delete_comment(number, twin.id);
    }
    Ok(())
}

/// Suites in other folders or profiles keep comments of their own, rather than overwrite each other's.
fn marker(session: &Session, forge: Option<ForgeKind>) -> String {
    let folder = session.workspace.relative(&session.workspace.directory).unwrap_or_default();
    let suite = match session.settings.input.profile.as_deref() {
        None if folder.is_empty() => String::new(),
        profile => format!(" {}", short_hash([&folder, profile.unwrap_or_default()])),
    };
    // Bitbucket shows an HTML comment as text.
    if forge == Some(ForgeKind::Bitbucket) {
        format!("**testmend summary{suite}**")
    } else {
        format!("<!-- testmend summary{suite} -->")
    }
}
