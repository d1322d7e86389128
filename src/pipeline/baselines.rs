//! Stores what passing tests have taught, or passes it on to a job that may.

use super::Context;
use crate::identify::Baselines;
use crate::model::Findings;
use crate::state::Document;

impl Document for Baselines {
    const NAME: &'static str = "baselines";
}

/// Whether baselines outlast this invocation.
pub fn are_kept(context: &Context) -> bool {
    context.is_shard_job() || context.store.may_learn()
}

pub fn keep(context: &Context, learnt: &Baselines, findings: &mut Findings) {
    if learnt.is_empty() || !are_kept(context) {
        return;
    }
    let mut learnt = Baselines::default().merged_with(learnt);
    // The diff that explains a failure starts at a commit where everything passed.
    learnt.commit = findings.commit.clone().filter(|_| findings.run.totals().failed == 0);
    let stored = context.store.may_learn().then(|| store(context, &learnt));
    match stored {
        Some(Ok(())) => {}
        _ if context.is_shard_job() => findings.lessons.extend(serde_json::to_value(learnt)),
        _ => findings.notes.extend(stored.and_then(Result::err)),
    }
}

/// Stores the baselines that came with the shards' results.
pub fn store_lessons(context: &Context, findings: &mut Findings) {
    let lessons = std::mem::take(&mut findings.lessons)
        .into_iter()
        .filter_map(|lesson| serde_json::from_value::<Baselines>(lesson).ok());
    let mut learnt = lessons.fold(Baselines::default(), |all, lesson| all.merged_with(&lesson));
    learnt.commit = learnt.commit.filter(|_| findings.run.totals().failed == 0);
    if !learnt.is_empty() && context.store.may_learn() {
        findings.notes.extend(store(context, &learnt).err());
    }
}

fn store(context: &Context, learnt: &Baselines) -> Result<(), String> {
    let stored = context.store.update(|known: &mut Baselines| *known = known.merged_with(learnt));
    stored.map_err(|error| format!("The baselines of this run were not stored: {error:#}"))
}
