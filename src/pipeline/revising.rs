//! Asks the model to revise what is still unfixed.

use anyhow::Result;
use itertools::Itertools;

use super::evidence::{Evidence, GreenCommit};
use super::{Context, Depth, publishing};
use crate::agent::{Agent, Means};
use crate::git::Checkout;
use crate::inspect::Inspector;
use crate::model::{Findings, Issue, Status};
use crate::source::Sources;
use crate::verify::Verifier;

/// Asks the model to revise what is still unfixed. The only error is an interruption.
pub(super) fn revise_with(
    context: &Context,
    evidence: &Evidence,
    sources: &Sources,
    verifier: Option<&Verifier>,
    findings: &mut Findings,
) -> Result<()> {
    let settings = &context.settings.agent;
    let is_open = |issue: &Issue| matches!(issue.status, Status::NoFix { .. } | Status::ApplicationBug);
    let Some(model) = settings.model.as_ref().filter(|_| findings.issues.iter().any(is_open)) else { return Ok(()) };
    let prepared = Agent::new(model, settings).and_then(|agent| {
        let verifier = verifier.ok_or("`verify` is off, and only verified revisions are proposed")?;
        let tracked = Checkout::open(&context.workspace).and_then(|checkout| checkout.tracked_files());
        let tracked = tracked.map_err(|error| format!("{error:#}"))?;
        let allowance = (context.depth == Depth::Publish).then(|| publishing::allowance(context)).transpose();
        let allowance = allowance.map_err(|error| format!("the limits cannot be checked: {error:#}"))?;
        Ok((agent, *verifier, tracked, allowance))
    });
    let (agent, verifier, tracked, allowance) = match prepared {
        Ok(prepared) => prepared,
        Err(why) => {
            findings.notes.push(not_asked("", &why));
            return Ok(());
        }
    };

    let mut chosen = Vec::new();
    for (position, issue) in findings.issues.iter_mut().enumerate().filter(|(_, issue)| is_open(issue)) {
        let is_playwright = issue.tests.iter().all(|test| findings.run.tests[*test].suite.playwright.is_some());
        if !is_playwright && verifier.verify_command.is_none() {
            findings.notes.push(not_asked(" about tests that Playwright does not run", "`verify-command` is not set"));
        } else if let Some(reason) = allowance.as_ref().and_then(|it| it.objection(issue, &findings.run)) {
            match issue.status {
                Status::ApplicationBug => issue.facts.push(not_asked("", &reason)),
                _ => issue.status = Status::Held { reason },
            }
        } else {
            chosen.push(position);
        }
    }
    findings.notes = std::mem::take(&mut findings.notes).into_iter().unique().collect();
    if chosen.is_empty() {
        return Ok(());
    }

    let mut masker = context.masker.clone();
    evidence.passwords().for_each(|password| masker.add(password));
    // No commit is looked up beforehand for tests that Playwright does not run.
    let guessed = evidence.green.is_none().then(|| GreenCommit::find(context, sources, None)).flatten();
    let diff = evidence.green.as_deref().or(guessed.as_ref()).map(|green| green.diff.clone()).unwrap_or_default();
    let inspector = Inspector { masker: &masker, wants_pictures: false, ..evidence.inspector(context) };
    agent.revise(Means { settings, inspector, sources, verifier, tracked, diff }, &chosen, findings)
}

fn not_asked(about: &str, why: &str) -> String {
    format!("The model was not asked{about}, because {why}.")
}
