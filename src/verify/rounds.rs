//! Heals in rounds: edit, re-run, and heal again where a test got further and broke again.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;

use super::rerun::{Rerun, SLACK_MS, Selections, Verifier, action_limit, selection_of};
use crate::heal::{self, Request, Shift, line_at};
use crate::identify::Baselines;
use crate::inspect::{Identity, Inspection, Inspector, Substitution};
use crate::locator::Locator;
use crate::model::{
    Category, Edit, Files, Findings, Fix, FixKind, Issue, Location, LocatorChange, LocatorState, Outcome, Run,
    TestIndex, TestResult, Verification, apply_edits,
};
use crate::runner::Interrupted;
use crate::source::{Sources, TestUse};
use crate::text::count;

/// A journey with more breaks in a row than this is finished by the next run.
const MAX_ROUNDS: usize = 15;

pub struct Healer<'a> {
    pub inspector: Inspector<'a>,
    pub sources: &'a Sources,
    /// `None` where verification is off.
    pub verifier: Option<Verifier<'a>>,
    /// Whether baselines are kept.
    pub learns: bool,
    /// The ids of fixes that a person has rejected.
    pub rejected: &'a BTreeSet<String>,
}

/// What the re-runs showed besides their verdicts.
#[derive(Default)]
pub struct Byproducts {
    /// What they typed into password fields.
    pub passwords: Vec<String>,
    /// The elements of the healed tests, so that a new locator has a baseline from its first day.
    pub baselines: Baselines,
}

/// An edit that is not proven yet.
pub(super) struct Draft {
    pub fix: Fix,
    pub substitutions: Vec<Substitution>,
    pub users: Vec<TestUse>,
    /// Why it was taken back.
    pub withdrawn: Option<String>,
    /// The keys of the tests that passed with it.
    pub passed: BTreeSet<String>,
}

/// A failed test that is being healed. Its copies in several matrix legs are one patient.
pub(super) struct Patient {
    pub tests: Vec<TestIndex>,
    pub state: State,
    /// The drafts that it relies on.
    pub drafts: BTreeSet<usize>,
    /// Each new locator, and the element that it must reach.
    pub goals: Vec<(Locator, Identity)>,
    pub until_break_ms: Option<u32>,
    pub passing_ms: Option<u32>,
}

pub(super) enum State {
    Broken(Box<Inspection>),
    Edited,
    Green,
    /// It passes with its old locator too.
    Unstable,
    /// With the diagnosis of the later failure, where the test got further.
    Stuck(String, Option<Box<Issue>>),
}

pub(super) struct Session<'a> {
    pub healer: &'a Healer<'a>,
    pub run: &'a Run,
    /// The categories of the failed tests, by key.
    pub categories: BTreeMap<String, Category>,
    pub patients: BTreeMap<String, Patient>,
    pub drafts: Vec<Draft>,
    pub originals: Files,
    /// Why no fix could be verified.
    pub unverified: Option<String>,
    pub byproducts: Byproducts,
}

impl Healer<'_> {
    /// Adds the fixes to `findings` and sets the status of their issues. The working tree ends as it began.
    pub fn heal(&self, findings: &mut Findings, inspections: &[Inspection]) -> Result<Byproducts> {
        let mut session = Session::new(self, &findings.run, &findings.issues, inspections);
        for round in 1..=MAX_ROUNDS {
            let first_new = session.drafts.len();
            session.plan()?;
            if !session.patients.values().any(|patient| matches!(patient.state, State::Edited)) {
                break;
            }
            let Some(verifier) = &self.verifier else {
                session.unverified = Some("Verification is off.".to_owned());
                break;
            };
            match session.verify(verifier, round, first_new) {
                Ok(()) => {}
                Err(error) if error.is::<Interrupted>() => return Err(error),
                Err(error) => {
                    session.give_up(round, &format!("The tests could not be run again: {error:#}"));
                    break;
                }
            }
        }
        let byproducts = std::mem::take(&mut session.byproducts);
        let settlement = session.settle();
        settlement.apply(findings);
        Ok(byproducts)
    }
}

pub(super) fn is_healable(category: Category) -> bool {
    matches!(category, Category::TestOutdated | Category::UiChange)
}

impl<'a> Session<'a> {
    fn new(healer: &'a Healer<'a>, run: &'a Run, issues: &[Issue], inspections: &[Inspection]) -> Self {
        let mut categories: BTreeMap<String, Category> = BTreeMap::new();
        for (issue, test) in
            issues.iter().flat_map(|issue| issue.tests.iter().map(move |test| (issue, &run.tests[*test])))
        {
            // Where legs disagree, the gravest verdict holds.
            let category = categories.entry(test.key()).or_insert(issue.category);
            *category = issue.category.min(*category);
        }
        let mut patients: BTreeMap<String, Patient> = BTreeMap::new();
        for inspection in inspections {
            let index = inspection.observation.test;
            let key = run.tests[index].key();
            if run.tests[index].outcome == Outcome::Failed && categories.get(&key).copied().is_some_and(is_healable) {
                let (until_break_ms, passing_ms) = (inspection.until_break_ms, inspection.passing_ms);
                let state = State::Broken(inspection.clone().into());
                let new = Patient {
                    tests: Vec::new(),
                    state,
                    drafts: BTreeSet::new(),
                    goals: Vec::new(),
                    until_break_ms,
                    passing_ms,
                };
                patients.entry(key).or_insert(new).tests.push(index);
            }
        }
        Self {
            healer,
            run,
            categories,
            patients,
            drafts: Vec::new(),
            originals: Files::new(),
            unverified: None,
            byproducts: Byproducts::default(),
        }
    }

    pub(super) fn live_drafts(&self) -> impl Iterator<Item = (usize, &Draft)> {
        self.drafts.iter().enumerate().filter(|(_, draft)| draft.withdrawn.is_none())
    }

    fn edits(&self) -> impl Iterator<Item = &Edit> {
        self.live_drafts().flat_map(|(_, draft)| &draft.fix.edits)
    }

    /// Drafts edits for the broken patients.
    fn plan(&mut self) -> Result<()> {
        let mut broken = Vec::new();
        for (key, patient) in &mut self.patients {
            match std::mem::replace(&mut patient.state, State::Edited) {
                State::Broken(inspection) if inspection.call.is_some() && inspection.repair.is_some() => {
                    broken.push((key.clone(), inspection))
                }
                State::Broken(inspection) => {
                    patient.state = State::Stuck(self.healer.reason_without_repair(&inspection), None)
                }
                other => patient.state = other,
            }
        }
        let requests = broken
            .iter()
            .filter_map(|(_, one)| Some(Request { call: one.call.as_ref()?, repair: one.repair.as_ref()? }))
            .collect_vec();
        let sources = self.healer.sources.with_files(&apply_edits(&self.originals, self.edits())?);
        let made = self.edits().cloned().collect_vec();
        let originals = self.originals.clone();
        let shift = Shift::new(&originals, &made);
        let is_refused =
            |edits: &[Edit]| match edits.iter().map(|edit| shift.to_original(edit)).collect::<Option<Vec<_>>>() {
                None => Some(
                    "Its locator was already rewritten for another test, and that replacement does not suit this one."
                        .to_owned(),
                ),
                Some(edits) => self.drafts.iter().find(|draft| draft.fix.edits == edits)?.withdrawn.clone(),
            };
        let plan = heal::plan(&sources, self.healer.inspector.masker, &requests, &is_refused);

        for rewrite in plan.rewrites {
            let edits = rewrite.edits.iter().filter_map(|edit| shift.to_original(edit)).collect_vec();
            for edit in &edits {
                self.originals.insert(edit.file.clone(), self.healer.sources.text(&edit.file)?.to_string());
            }
            let served = rewrite
                .serves
                .iter()
                .map(|(request, _)| (&*broken[*request].1, &plan.outcomes[*request]))
                .collect_vec();
            let Some(fix) = draft_fix(edits, &served, &self.originals) else { continue };
            for (request, _) in &rewrite.serves {
                if let Some(patient) = self.patients.get_mut(&broken[*request].0) {
                    patient.drafts.insert(self.drafts.len());
                }
            }
            self.drafts.push(Draft {
                users: self.healer.sources.users_of(&fix.edits),
                withdrawn: self.healer.rejected.contains(&fix.id()).then(|| "A person rejected this fix.".to_owned()),
                substitutions: rewrite.serves.into_iter().map(|(_, substitution)| substitution).dedup().collect(),
                passed: BTreeSet::new(),
                fix,
            });
        }
        for (((key, _), request), outcome) in broken.iter().zip(&requests).zip(plan.outcomes) {
            let Some(patient) = self.patients.get_mut(key) else { continue };
            match outcome {
                Ok(locator) => patient.goals.push((locator, request.repair.identity.clone())),
                Err(reason) => patient.state = State::Stuck(reason, None),
            }
        }
        self.strand_patients_of_withdrawn_drafts();
        Ok(())
    }

    /// Runs the edited patients, and every test that uses an edit from `first_new` on.
    fn verify(&mut self, verifier: &Verifier, round: usize, first_new: usize) -> Result<()> {
        let edited = apply_edits(&self.originals, self.edits())?;
        let waiting = self.patients.values().filter(|patient| matches!(patient.state, State::Edited)).collect_vec();
        let new_drafts = self.live_drafts().filter(|(number, _)| *number >= first_new).map(|(_, draft)| draft);
        let users = new_drafts.flat_map(|draft| &draft.users).collect_vec();
        let mut selections = self.selections(waiting.iter().map(|patient| patient.tests[0]), &users);
        let limit = self.shorter_limit(&waiting, &users);
        selections.values_mut().for_each(|selection| selection.timeout_ms = limit);
        verifier.progress.step(&format!("Round {round}: verifying the fixes for {}", count(waiting.len(), "test")));
        let rerun = verifier.run(&self.originals, &edited, &selections)?;
        if let Some(outage) = self.outage_in(&rerun.run) {
            anyhow::bail!(outage);
        }
        let unsure = self.judge(&rerun.run, |test, inspection| limit.is_some() && needs_full_time(test, inspection));
        if !unsure.is_empty() && !rerun.is_cut_short {
            verifier.progress.step(&format!("Round {round}: giving {} their full time", count(unsure.len(), "test")));
            let again = selection_of(unsure.iter().map(|test| &rerun.run.tests[*test]), |_, line| Some(line));
            self.judge(&verifier.run(&self.originals, &edited, &again)?.run, |_, _| false);
        }
        if rerun.is_cut_short {
            self.withdraw_unchecked(&rerun.run, first_new);
        }
        self.end_round(&rerun, round);
        Ok(())
    }

    /// The tests at their present lines. Users that another shard ran are run in every project that the run chose.
    pub(super) fn selections(&self, tests: impl Iterator<Item = TestIndex>, users: &[&TestUse]) -> Selections {
        let shift = Shift::new(&self.originals, self.edits());
        let tests = tests.map(|test| &self.run.tests[test]).chain(self.known_users(users)).collect_vec();
        let mut selections = selection_of(tests.iter().copied(), |file, line| Some(shift.line_now(file, line)));
        for TestUse { file, line } in users {
            let shared_start = |config: &Option<String>| {
                file.bytes().zip(config.as_deref().unwrap_or_default().bytes()).take_while(|(a, b)| a == b).count()
            };
            if let Some((setup, selection)) =
                selections.iter_mut().max_by_key(|(setup, _)| shared_start(&setup.config_file))
            {
                selection.places.insert((file.clone(), line.map(|line| shift.line_now(file, line))));
                if let Some(projects) = setup.chosen_projects.as_ref().filter(|_| !self.run.absent_shards.is_empty()) {
                    selection.projects = projects.iter().cloned().collect();
                }
            }
        }
        selections
    }

    fn known_users(&self, users: &[&TestUse]) -> Vec<&'a TestResult> {
        self.run.tests.iter().filter(|test| users.iter().any(|user| user.covers(test))).collect()
    }

    /// Without an action time-out, a test that breaks again waits for its whole time limit.
    fn shorter_limit(&self, waiting: &[&Patient], users: &[&TestUse]) -> Option<u32> {
        let passing = self.known_users(users).into_iter().filter(|test| test.outcome == Outcome::Passed);
        let known = waiting.iter().filter_map(|patient| patient.passing_ms.max(patient.until_break_ms));
        action_limit(
            waiting.iter().map(|patient| &self.run.tests[patient.tests[0]]),
            known.chain(passing.map(|test| test.duration_ms)),
        )
    }

    /// An edit is not proven harmless until every test that uses it has run.
    fn withdraw_unchecked(&mut self, rerun: &Run, first_new: usize) {
        let ran: BTreeSet<String> =
            rerun.tests.iter().filter(|test| test.outcome != Outcome::Skipped).map(TestResult::key).collect();
        for draft in &mut self.drafts[first_new..] {
            let mut users = self.run.tests.iter().filter(|test| draft.users.iter().any(|user| user.covers(test)));
            if users.any(|test| test.outcome != Outcome::Skipped && !ran.contains(&test.key())) {
                draft
                    .withdrawn
                    .get_or_insert("`verify-timeout` ran out before every test that uses the fix had run.".to_owned());
            }
        }
    }

    fn end_round(&mut self, rerun: &Rerun, round: usize) {
        self.strand_patients_of_withdrawn_drafts();
        let reason = match rerun.is_cut_short {
            true => "`verify-timeout` ran out before its re-run ended.",
            false => "The test did not run again, perhaps because a test that it depends on failed.",
        };
        // A test that waited for a broken setup test gets its turn once that is healed.
        let may_go_on = !rerun.is_cut_short
            && round < MAX_ROUNDS
            && self.patients.values().any(|patient| matches!(patient.state, State::Broken(_)));
        for patient in self.patients.values_mut().filter(|patient| matches!(patient.state, State::Edited) && !may_go_on)
        {
            patient.state = State::Stuck(reason.to_owned(), None);
        }
    }

    /// The fixes of the first round stand on the evidence alone, and are offered as unverified.
    fn give_up(&mut self, round: usize, reason: &str) {
        if round == 1 {
            self.unverified = Some(reason.to_owned());
            return;
        }
        for patient in self.patients.values_mut().filter(|patient| matches!(patient.state, State::Edited)) {
            patient.state = State::Stuck(reason.to_owned(), None);
        }
    }

    fn strand_patients_of_withdrawn_drafts(&mut self) {
        for patient in
            self.patients.values_mut().filter(|patient| !matches!(patient.state, State::Stuck(..) | State::Unstable))
        {
            if let Some(reason) = patient.drafts.iter().find_map(|draft| self.drafts[*draft].withdrawn.clone()) {
                patient.state = State::Stuck(reason, None);
            }
        }
    }
}

/// Whether a test that ran out of a shortened time limit might have passed in its own.
fn needs_full_time(test: &TestResult, inspection: &Inspection) -> bool {
    let is_missing = inspection.observation.symptom.locator_state == LocatorState::NotFound;
    let had_time = inspection
        .passing_ms
        .zip(inspection.until_break_ms)
        .is_some_and(|(passing, waited_from)| test.duration_ms > waited_from + passing + SLACK_MS / 2);
    let symptom = &inspection.observation.symptom;
    let timed_out = !symptom.is_matcher() && symptom.headline.to_lowercase().contains("timeout");
    timed_out && !(is_missing && (inspection.repair.is_some() || had_time))
}

impl Healer<'_> {
    fn reason_without_repair(&self, inspection: &Inspection) -> String {
        match &inspection.observation.element {
            Some(element) if element.score < self.inspector.min_score => {
                format!(
                    "The best candidate scores {}, and `min-score` is {}. `testmend review` can confirm it.",
                    element.score, self.inspector.min_score
                )
            }
            Some(element) if element.verdict != crate::model::ElementVerdict::Present => {
                "No locator finds just that element without going by position or changing what the test checks."
                    .to_owned()
            }
            _ if inspection.observation.reworded_in.is_some() => {
                "The expected text would have to change. Edit it yourself, or set `model` for a proposal.".to_owned()
            }
            _ => "No page was recorded that shows which element is meant.".to_owned(),
        }
    }
}

/// The fix is as sure as the least sure of the failures that it serves.
fn draft_fix(edits: Vec<Edit>, served: &[(&Inspection, &Result<Locator, String>)], originals: &Files) -> Option<Fix> {
    let evidence = served.iter().filter_map(|(inspection, new)| {
        Some((inspection.observation.element.as_ref()?, inspection.repair.as_ref()?, new.as_ref().ok()?))
    });
    let (element, repair, new) = evidence.clone().min_by_key(|(element, ..)| element.score)?;
    let is_revision = evidence.into_iter().any(|(_, repair, _)| repair.is_revision);
    let first = edits.first()?;
    Some(Fix {
        kind: if is_revision { FixKind::Revision } else { FixKind::Locator },
        location: Location {
            file: first.file.clone(),
            line: line_at(&originals[&first.file], first.span.start),
            column: 0,
        },
        locators: Some(LocatorChange { old: element.locator.clone(), new: new.to_string() }),
        score: element.score,
        source: element.source,
        facts: element.facts.clone(),
        changed_expectations: Vec::from_iter(
            is_revision.then(|| format!("The test expected `{}`, and now expects `{new}`.", element.locator)),
        ),
        model: None,
        tests: Vec::new(),
        verification: Verification::NotRun { reason: String::new() },
        before: repair.before.clone(),
        after: repair.after.clone(),
        edits,
    })
}
