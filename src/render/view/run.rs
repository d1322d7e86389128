//! The whole run, with its issues in sections.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use rayon::prelude::*;

use super::{BuildView, DeliveryView, IssueView, RunView, Section, Viewer};
use crate::model::{Findings, Issue};
use crate::render::verdict::{self, Group, Verdict};
use crate::text::count;

impl Viewer<'_> {
    pub fn run(&self) -> RunView {
        let Findings { run, publication, .. } = self.findings;
        let ranked = verdict::ranked(self.findings);
        let (mut shown, mut dropped) = (Vec::new(), Vec::new());
        for group in ranked.chunk_by(|(one, _), (other, _)| one == other) {
            let room = self.extent.per_group.min(self.extent.issues - shown.len()).min(group.len());
            shown.extend(&group[..room]);
            dropped.extend(&group[room..]);
        }
        let filter = run.filter.iter().map(|filter| format!("The run was filtered with `{filter}`."));
        let errors = verdict::errors(self.findings);
        let withheld = publication.withheld.iter().chain(verdict::reached_limits(self.findings)).cloned();
        let builds = self.findings.failed_builds.iter().take(self.extent.items).map(|build| BuildView {
            name: self.title(&build.name),
            url: self.address(build.url.as_ref()),
            log: self.lines(&build.lines.join("\n"), 2 * self.extent.lines.max(2)),
            outside_cause: build.outside_cause.as_ref().map(|cause| self.sentence(cause)),
        });
        let deliveries = publication.deliveries.iter().map(|delivery| DeliveryView {
            summary: self.sentence(&delivery.summary),
            url: self.address(delivery.request_url.as_ref().or(delivery.compare_url.as_ref())),
            is_request: delivery.request_url.is_some(),
        });
        let spend = self.findings.spend.as_ref().map(|spend| {
            let (input, output) = (spend.input_tokens, spend.output_tokens);
            self.sentence(&format!(
                "`{}` cost ${:.2} for {input} input and {output} output tokens.",
                spend.model, spend.usd
            ))
        });
        RunView {
            verdict: Verdict::of(self.findings),
            totals: run.totals().into(),
            run_url: self.address(self.options.ci.run_url.as_ref()),
            gaps: self.sentences(&run.gaps),
            builds: builds.collect(),
            deliveries: deliveries.collect(),
            errors: self.sentences(&errors),
            withheld: self.sentences(&errors.into_iter().chain(withheld).unique().collect_vec()),
            sections: self.sections(&ranked, &shown),
            recovered: self.test_names(&self.findings.recovered),
            notes: self
                .sentences(&self.findings.notes.iter().chain(&run.warnings).cloned().chain(filter).collect_vec()),
            spend,
            shards: if self.extent.timings { self.shards() } else { Vec::new() },
            slowest: if self.extent.timings { self.slowest() } else { Vec::new() },
            dropped: dropped_in_words(&dropped),
        }
    }

    fn sections(&self, ranked: &[(Group, &Issue)], shown: &[(Group, &Issue)]) -> Vec<Section> {
        let fixes: HashMap<_, _> = self.findings.fixes.iter().map(|fix| (fix.id(), fix)).collect();
        let mut seen = HashSet::new();
        let mut sections = Vec::new();
        for issues in shown.chunk_by(|(one, _), (other, _)| one == other) {
            let group = issues[0].0;
            let blocks = self.extent.blocks.saturating_mul(if group == Group::Fixes { 4 } else { 1 });
            let (whole, brief) = issues.split_at(blocks.min(issues.len()));
            let mut block = |issue: &Issue| {
                let needed = issue.fixes.iter().filter_map(|id| fixes.get_key_value(id));
                let (own, shared): (Vec<_>, Vec<_>) = needed.partition(|(id, _)| seen.insert(*id));
                IssueView {
                    fixes: own.iter().map(|(_, fix)| self.fix(fix)).collect(),
                    shared_fixes: shared.iter().map(|(_, fix)| self.place(&fix.location, true)).collect(),
                    ..self.issue(issue)
                }
            };
            sections.push(Section {
                group,
                heading: group.heading(),
                tests: ranked.iter().filter(|(other, _)| *other == group).map(|(_, issue)| issue.tests.len()).sum(),
                issues: whole.iter().map(|(_, issue)| block(issue)).collect(),
                brief: brief.par_iter().with_min_len(200).map(|(_, issue)| self.line(issue, false)).collect(),
            });
        }
        sections
    }
}

fn dropped_in_words(dropped: &[(Group, &Issue)]) -> Option<String> {
    let tests = dropped.iter().map(|(_, issue)| issue.tests.len()).sum();
    let bugs = match dropped.iter().filter(|(group, _)| *group == Group::Bugs).count() {
        0 => String::new(),
        bugs => format!(", including {}", count(bugs, "bug")),
    };
    (!dropped.is_empty()).then(|| format!("{} ({}){bugs}", count(dropped.len(), "more issue"), count(tests, "test")))
}
