//! What the rounds of one healing share: the tests under treatment, and the edits on trial.

use std::collections::{BTreeMap, BTreeSet};

use super::rounds::{Byproducts, Healer};
use super::selection::{Selections, selection_with_users};
use crate::heal::Shift;
use crate::inspect::{Identity, Inspection, Substitution};
use crate::locator::Locator;
use crate::model::{Category, Edit, Files, Fix, Issue, Outcome, Run, TestIndex, TestResult};
use crate::source::TestUse;

pub struct Session<'a> {
    pub healer: &'a Healer<'a>,
    pub run: &'a mut Run,
    pub issues: &'a mut Vec<Issue>,
    /// The categories of the failed tests, by key.
    pub categories: BTreeMap<String, Category>,
    /// By key.
    pub patients: BTreeMap<String, Patient>,
    pub drafts: Vec<Draft>,
    pub originals: Files,
    /// Why no fix could be verified.
    pub unverified: Option<String>,
    pub byproducts: Byproducts,
}

/// An edit that is not proven yet.
pub struct Draft {
    pub fix: Fix,
    /// What it does to locators. A new expected text has none.
    pub substitutions: Vec<Substitution>,
    pub users: Vec<TestUse>,
    /// Why it was taken back.
    pub withdrawn: Option<String>,
    /// The keys of the tests that passed with it.
    pub passed: BTreeSet<String>,
}

/// A failed test that is being healed. Its copies in several matrix legs are one patient.
pub struct Patient {
    pub tests: Vec<TestIndex>,
    pub state: State,
    /// The drafts that it relies on.
    pub drafts: BTreeSet<usize>,
    /// Each new locator, and the element that it must reach.
    pub goals: Vec<(Locator, Identity)>,
    /// How long it is known to take, whether up to a break or to its end.
    pub known_ms: Option<u32>,
    /// The diagnosis of its latest break, where it got past an earlier one.
    pub later: Option<Box<Issue>>,
}

pub enum State {
    Broken(Box<Inspection>),
    Edited,
    Green,
    /// It passes with its old locator too.
    Unstable,
    Stuck(String),
    /// With its locator healed, it got further and failed on something that no edit mends.
    FailsLater,
}

impl Draft {
    /// `harm` is what it does to the test.
    pub fn take_back(&mut self, harm: &str, test: &TestResult) {
        let reason = || format!("The fix was taken back, because it {harm} \"{}\".", test.full_title());
        self.withdrawn.get_or_insert_with(reason);
    }

    pub fn reaches_file(&self, file: Option<&String>) -> bool {
        self.users.iter().any(|user| Some(&user.file) == file)
    }
}

impl Patient {
    pub fn is_edited(&self) -> bool {
        matches!(self.state, State::Edited)
    }

    pub fn is_green(&self) -> bool {
        matches!(self.state, State::Green)
    }
}

pub fn is_healable(category: Category) -> bool {
    matches!(category, Category::TestOutdated | Category::UiChange)
}

impl<'a> Session<'a> {
    pub fn new(healer: &'a Healer<'a>, run: &'a mut Run, issues: &'a mut Vec<Issue>, seen: &[Inspection]) -> Self {
        let mut categories: BTreeMap<String, Category> = BTreeMap::new();
        for issue in issues.iter() {
            for test in &issue.tests {
                // Where legs disagree, the gravest verdict holds.
                let category = categories.entry(run.tests[*test].key()).or_insert(issue.category);
                *category = issue.category.min(*category);
            }
        }
        let mut session = Self {
            healer,
            run,
            issues,
            categories,
            patients: BTreeMap::new(),
            drafts: Vec::new(),
            originals: Files::new(),
            unverified: None,
            byproducts: Byproducts::default(),
        };
        seen.iter().for_each(|inspection| session.admit(inspection.observation.test, inspection));
        session
    }

    /// Makes a patient of a failed test, if its category allows healing.
    pub fn admit(&mut self, index: TestIndex, inspection: &Inspection) {
        let test = &self.run.tests[index];
        let key = test.key();
        if test.outcome == Outcome::Failed && self.categories.get(&key).copied().is_some_and(is_healable) {
            let new = || Patient {
                tests: Vec::new(),
                state: State::Broken(inspection.clone().into()),
                drafts: BTreeSet::new(),
                goals: Vec::new(),
                later: None,
                known_ms: inspection.passing_ms.max(inspection.until_break_ms),
            };
            self.patients.entry(key).or_insert_with(new).tests.push(index);
        }
    }

    pub fn live_drafts(&self) -> impl Iterator<Item = (usize, &Draft)> {
        self.drafts.iter().enumerate().filter(|(_, draft)| draft.withdrawn.is_none())
    }

    pub fn edits(&self) -> impl Iterator<Item = &Edit> {
        self.live_drafts().flat_map(|(_, draft)| &draft.fix.edits)
    }

    /// The tests and the users, at the lines that the edits move them to.
    pub fn selections(&self, tests: impl Iterator<Item = TestIndex>, users: &[TestUse]) -> Selections {
        let shift = Shift::new(&self.originals, self.edits());
        let tests = tests.map(|test| &self.run.tests[test]);
        selection_with_users(self.run, tests, users, |file, line| Some(shift.line_now(file, line)))
    }

    /// Ends the treatment of the patients that wait for a re-run.
    pub fn strand_edited_patients(&mut self, reason: &str) {
        for patient in self.patients.values_mut().filter(|patient| patient.is_edited()) {
            patient.state = State::Stuck(reason.to_owned());
        }
    }

    pub fn strand_patients_of_withdrawn_drafts(&mut self) {
        let is_treated =
            |patient: &&mut Patient| matches!(patient.state, State::Broken(_) | State::Edited | State::Green);
        for patient in self.patients.values_mut().filter(is_treated) {
            if let Some(reason) = patient.drafts.iter().find_map(|draft| self.drafts[*draft].withdrawn.clone()) {
                patient.state = State::Stuck(reason);
            }
        }
    }
}
