//! Whether this run may write to the remote at all.

use itertools::Itertools;

use super::{Remote, Session, message};
use crate::ci::{Platform, Trigger};
use crate::config::PublishMode;
use crate::git::{Checkout, CommitId, References, is_valid_branch_name};
use crate::model::Findings;

/// Why nothing is published, as a clause.
pub type Refusal = String;

/// The branch under test, as the remote has it now.
pub struct Base {
    pub branch: String,
    pub head: CommitId,
    /// The commit that the tests ran on, where that is known. Bitbucket may abbreviate it.
    pub tested: Option<String>,
}

impl Base {
    pub fn is_at_tested_commit(&self) -> bool {
        self.tested.as_ref().is_some_and(|tested| self.head.to_string().starts_with(tested))
    }
}

/// The branch under test, if what can be known without the remote lets this run publish.
pub fn branch_under_test(
    session: &Session,
    findings: &Findings,
    checkout: Option<&Checkout>,
) -> Result<String, Refusal> {
    let (ci, settings) = (session.ci, &session.settings.publishing);
    if !findings.run.is_complete() {
        return Err("the run is incomplete".into());
    }
    if let Some(filter) = &findings.run.filter {
        return Err(format!("the run was filtered with `{filter}`"));
    }
    if ci.from_fork {
        return Err("the code may come from a fork".into());
    }
    match ci.trigger {
        Trigger::Tag => return Err("the run is for a tag".into()),
        Trigger::MergeQueue => return Err("the run is for a merge queue".into()),
        Trigger::Branch | Trigger::Request => {}
    }
    let checked_out = || checkout.filter(|_| matches!(ci.platform, Platform::Local | Platform::Other))?.branch();
    let branch = ci.branch.clone().or_else(checked_out).filter(|branch| is_valid_branch_name(branch));
    let branch = branch.ok_or("the run is on no branch")?;
    if settings.is_heal_branch(&branch) {
        return Err("the run is on a heal branch".into());
    }
    if !is_valid_branch_name(&format!("{}0", settings.branch_prefix)) {
        return Err(format!("`branch-prefix` is `{}`, which no branch's name can start with", settings.branch_prefix));
    }
    check_listed(session, &branch, ci.default_branch.as_deref())?;
    Ok(branch)
}

/// The branch's head, if the guards that need the remote's refs let this run publish.
pub fn head_of(session: &Session, branch: &str, references: &References) -> Result<CommitId, Refusal> {
    let default = session.ci.default_branch.as_ref().or(references.default_branch.as_ref());
    check_listed(session, branch, Some(default.map_or("", String::as_str)))?;
    references.branch(branch).ok_or_else(|| format!("the remote has no branch `{branch}`"))
}

/// While the default branch is not known, any branch might be it.
fn check_listed(session: &Session, branch: &str, default: Option<&str>) -> Result<(), Refusal> {
    let settings = &session.settings.publishing;
    if !settings.branches.is_empty() {
        if !settings.lists_branch(branch) {
            return Err(format!("`{branch}` is not among `branches`"));
        }
    } else if settings.publish != PublishMode::Commit && default.is_some_and(|default| default != branch) {
        return Err(format!("`{branch}` is not the default branch; list it in `branches` to allow it"));
    }
    Ok(())
}

/// Outside CI the tests may have run on work that the remote has never seen, and a fix for that would break its tests.
pub fn check_tree(
    session: &Session,
    findings: &Findings,
    checkout: Option<&Checkout>,
    base: &Base,
) -> Result<(), Refusal> {
    let Some(checkout) = checkout.filter(|_| !session.ci.is_ci()) else { return Ok(()) };
    if checkout.head() != Some(base.head.to_string()) && !checkout.is_pushed_to(&base.branch) {
        return Err(format!("HEAD is not on the remote's `{}`; push it first", base.branch));
    }
    let changes = checkout.diff_since("HEAD").map_err(|error| format!("{error:#}"))?;
    let is_own_edit = |path: &String| findings.fixes.iter().flat_map(|fix| &fix.edits).any(|edit| edit.file == *path);
    match changes.into_iter().map(|file| file.path).filter(|path| !is_own_edit(path)).take(3).join("`, `") {
        paths if paths.is_empty() => Ok(()),
        paths => Err(format!("the tests ran on uncommitted changes to `{paths}`; commit and push them first")),
    }
}

pub fn check_author(
    session: &Session,
    remote: &Remote,
    checkout: Option<&Checkout>,
    base: &Base,
) -> Result<(), Refusal> {
    let fetched = |id: CommitId| remote.mirror.fetch_commit(id).and_then(|()| remote.mirror.info(id)).ok();
    let tested = match &base.tested {
        Some(id) if !base.is_at_tested_commit() => {
            checkout.and_then(|checkout| checkout.info(id)).or_else(|| fetched(id.parse().ok()?))
        }
        _ => fetched(base.head),
    };
    match tested.is_some_and(|commit| message::is_own(&commit, &session.settings.publishing.commit_message)) {
        true => Err("the commit under test is testmend's own, so what still fails needs a person".into()),
        false => Ok(()),
    }
}
