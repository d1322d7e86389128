//! The failing call, the page that it failed on, and the page as it was when the call passed.

use super::Inspector;
use super::call::Call;
use crate::identify::{CallSite, Comparison, Need, Parts, Recalled, Redactor, Sighting, View, is_about_signing_in};
use crate::ingest;
use crate::locator::Locator;
use crate::model::{
    Attempt, EvidenceSource, Location, Picture, Symptom, TestResult, Workspace, is_in_package, url_path,
};
use crate::page::Page;
use crate::text::{Masker, short_hash};
use crate::trace::{Action, Moment, Trace};

/// A baseline from another test is only trusted on a page that still shows this share of its texts.
const SAME_PAGE: f32 = 0.5;

/// A failing call with what was recorded around it.
pub struct Scene {
    pub call: Call,
    /// The page when the call gave up.
    pub view: Option<View>,
    pub memory: Option<Memory>,
    /// The locator found its element only after the call gave up.
    pub(super) came_late: bool,
    /// The view is from when the call began, and the page may not have been ready.
    pub(super) may_be_stale: bool,
    pub(super) document_status: Option<u16>,
    /// Whether the test's last step was meant to lead to a sign-in page.
    pub(super) went_to_sign_in: bool,
    pub(super) until_break_ms: Option<u32>,
    pub(super) picture: Option<Picture>,
}

/// The page on which the locator last worked.
pub struct Memory {
    pub parts: Parts,
    pub sighting: Sighting,
    pub source: EvidenceSource,
    /// Whether it is from this call site, rather than from another use of the locator.
    pub is_own: bool,
    pub(super) picture: Option<Picture>,
}

impl Memory {
    /// The node that the locator found.
    pub fn target(&self) -> usize {
        self.sighting.nodes.last().copied().unwrap_or_default()
    }
}

/// The failed attempt that recorded most, and of those the newest.
pub fn telling_attempt(test: &TestResult) -> usize {
    let failed = test.attempts.iter().enumerate().filter(|(_, attempt)| attempt.status.is_failure());
    let recorded = |attempt: &Attempt| ["trace", "error-context"].map(|name| attempt.attachment(name).is_some());
    failed.max_by_key(|(_, attempt)| recorded(attempt)).map_or(0, |(position, _)| position)
}

/// A trace that is missing or damaged is no evidence, like one that was never recorded.
pub fn open_trace(attempt: &Attempt) -> Option<Trace> {
    Trace::read(ingest::read_attachment(attempt.attachment("trace")?).ok()?).ok()
}

/// Takes out of a page what the test typed before this action.
pub(super) fn redactor_at<'a>(masker: &'a Masker, trace: &'a Trace, action: &Action) -> Redactor<'a> {
    let earlier = trace.actions()[..action.index].iter();
    Redactor::new(masker, earlier.filter_map(|other| other.typed.as_deref()))
}

/// The page as a successful call saw it: just before an action lands, or once an assertion holds.
pub fn view_at(masker: &Masker, trace: &Trace, action: &Action) -> Option<(View, bool)> {
    let waits = action.expectation.is_some() || action.method.starts_with("waitFor");
    let redactor = redactor_at(masker, trace, action);
    let view = View::new(trace.page(action, if waits { Moment::After } else { Moment::Acting })?, &redactor);
    Some((view, redactor.is_picture_private()))
}

/// The action's frames that lie in the workspace, outside installed packages.
pub(super) fn own_frames(action: &Action, test: &TestResult, workspace: &Workspace) -> Vec<Location> {
    let reroot = |frame: &Location| {
        let file = ingest::reroot(&frame.file, test.suite.playwright.as_deref()?, workspace)?;
        (!is_in_package(&file)).then_some(Location { file, ..*frame })
    };
    action.stack.iter().filter_map(reroot).collect()
}

pub(super) fn call_site(test: &TestResult, stack: &[Location], url: Option<&str>) -> CallSite {
    let (file, line) = stack.first().map_or(("", 0), |frame| (&*frame.file, frame.line));
    let files = short_hash([file, test.suite.file.as_deref().unwrap_or_default()]);
    // Record numbers differ from run to run.
    let path = url_path(url.unwrap_or_default()).replace(|letter: char| letter.is_ascii_digit(), "");
    CallSite { files, path: short_hash([path]), test: test.key(), line }
}

impl Scene {
    pub(super) fn of(
        inspector: &Inspector,
        test: &TestResult,
        attempt: usize,
        symptom: &Symptom,
        trace: Option<&Trace>,
    ) -> Option<Self> {
        test.suite.playwright.as_ref()?;
        let reported = || Self::from_report(inspector.masker, test.attempts.get(attempt)?, symptom);
        let mut scene = trace.and_then(|trace| Self::from_trace(inspector, test, symptom, trace)).or_else(reported)?;
        // The ARIA tree is taken at the very end, so it shows whether the page went on changing.
        if scene.may_be_stale
            && let Some(Self { view: Some(late), came_late, .. }) = reported()
        {
            scene.may_be_stale = false;
            if scene.view.as_ref().is_none_or(|early| !early.outline().shows_the_words_of(late.outline())) {
                (scene.view, scene.came_late) = (Some(late), came_late);
            }
        }
        scene.memory = scene.recall(inspector, test);
        Some(scene)
    }

    fn from_trace(inspector: &Inspector, test: &TestResult, symptom: &Symptom, trace: &Trace) -> Option<Self> {
        let reported = symptom.locator.as_deref().and_then(|source| Locator::from_source(source).ok());
        let is_reported = |action: &&Action| reported.is_some() && action.locator == reported;
        let action = trace.failed_actions().into_iter().find(is_reported).or_else(|| trace.failed_action())?;
        let stack = own_frames(action, test, inspector.workspace);
        let call = Call::from_trace(action, stack)?;
        // A call that the test's time-out cut off has no snapshot of its end.
        let may_be_stale = !trace.has_snapshot(action, Moment::After);
        let page = if !may_be_stale { trace.page(action, Moment::After) } else { trace.final_page(action) }?;

        let shows_it = |page: &Page| {
            page.query(&call.locator).is_ok_and(|found| matches!(found[..], [one] if page.is_visible(one)))
        };
        let shows_it_at = |page: Option<Page>| page.is_some_and(|page| shows_it(&page));
        let came_late = (shows_it(&page) || shows_it_at(trace.final_page(action)))
            && !shows_it_at(trace.page(action, Moment::Before));
        let earlier = trace.actions()[..action.index].iter();
        let last_step = earlier.rev().find(|other| other.url.is_some() || other.locator.is_some());
        Some(Self {
            view: Some(View::new(page, &redactor_at(inspector.masker, trace, action))),
            memory: None,
            came_late,
            may_be_stale,
            document_status: trace.document_status(action),
            went_to_sign_in: last_step.is_some_and(|step| step.url.as_deref().is_none_or(is_about_signing_in)),
            until_break_ms: trace.actions().first().map(|first| (action.start_ms - first.start_ms) as u32),
            picture: inspector.wants_pictures.then(|| trace.screenshot(action)).flatten(),
            call,
        })
    }

    fn from_report(masker: &Masker, attempt: &Attempt, symptom: &Symptom) -> Option<Self> {
        let error = attempt.errors.get(symptom.error)?;
        let call = Call::from_symptom(symptom, error.stack.clone(), &error.message)?;
        let context = attempt.attachment("error-context").and_then(|context| ingest::read_attachment(context).ok());
        let page = context.and_then(|bytes| Page::from_aria(&String::from_utf8_lossy(&bytes)).ok());
        let view = page.map(|page| View::new(page, &Redactor::new(masker, std::iter::empty())));
        let shows_it = |view: &View| view.find(&call.locator).is_some_and(|found| found.len() == 1);
        let came_late = view.as_ref().is_some_and(shows_it);
        Some(Self {
            call,
            view,
            memory: None,
            came_late,
            may_be_stale: false,
            document_status: None,
            went_to_sign_in: true,
            until_break_ms: None,
            picture: None,
        })
    }

    fn recall(&self, inspector: &Inspector, test: &TestResult) -> Option<Memory> {
        let site = call_site(test, &self.call.stack, self.view.as_ref().and_then(|view| view.page.url()));
        let undone = inspector.substitutions.iter().rev().scan(self.call.locator.clone(), |locator, substitution| {
            let undone = substitution.undo(locator);
            *locator = undone.clone().unwrap_or(locator.clone());
            Some(undone)
        });
        let spellings: Vec<Locator> = [self.call.locator.clone()].into_iter().chain(undone.flatten()).collect();
        let (knowledge, replayed) = (inspector.knowledge, inspector.knowledge.replayed());
        let stores = [(&knowledge.baselines, EvidenceSource::Baseline), (&*replayed, EvidenceSource::Replay)];
        let recalled = stores.into_iter().flat_map(|(store, source)| {
            spellings.iter().filter_map(|locator| store.recall(locator, &site)).map(move |recalled| (recalled, source))
        });
        let (Recalled { sighting, outline, picture, is_own }, source) =
            recalled.min_by_key(|(recalled, _)| !recalled.is_own)?;
        let memory = Memory { parts: Parts::new(outline), sighting, source, is_own, picture };
        let is_same_page = |view: &View| {
            Comparison::new(&memory.parts, &view.parts).surviving_text().is_none_or(|share| share >= SAME_PAGE)
        };
        (is_own || self.view.as_ref().is_none_or(is_same_page)).then_some(memory)
    }

    /// Why the element that `locator` finds cannot be the one that the failing call meant, if that is known.
    pub fn objection_to(&self, locator: &Locator) -> Option<String> {
        let view = self.view.as_ref()?;
        let [node] = view.find(locator)?[..] else { return None };
        let found = view.outline().phrase(node);
        let says_otherwise = |old: &String| crate::identify::contradicts(old, &view.outline().wording(node));
        if self.call.wording().iter().any(says_otherwise) {
            return Some(format!("`{locator}` finds {found}, which does not mean the same."));
        }
        if self.call.need != Need::Look && !view.parts.fits(node, self.call.need) {
            return Some(format!("`{locator}` finds {found}, which the action cannot work on."));
        }
        let memory = self.memory.as_ref()?;
        let other = Comparison::new(&memory.parts, &view.parts).former_self(node)?;
        let is_meant = memory.parts.outline.are_nested(other, memory.target());
        (!is_meant).then(|| {
            format!(
                "`{locator}` finds {found}, which was already there as another element, {}.",
                memory.parts.outline.phrase(other)
            )
        })
    }
}
