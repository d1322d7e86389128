//! A hook, a fixture or an import failed, so the test itself never ran or had already ended.

use crate::diagnose::case::Case;
use crate::diagnose::verdict::{Cause, Verdict, excerpt};
use crate::model::{Category, steady_text};

const PHRASES: &[&str] = &[
    // Playwright
    "\" hook",
    "while setting up \"",
    "Tearing down \"",
    "Fixture \"",
    "has unknown parameter",
    // pytest
    "failed on setup with",
    "failed on teardown with",
    "collection failure",
    "ModuleNotFoundError",
    "ImportError",
    // Jest
    "Test suite failed to run",
    "for a hook",
    "Cannot find module",
    // The JVM
    "ClassNotFoundException",
    "NoClassDefFoundError",
    "ExceptionInInitializerError",
    "Failed to load ApplicationContext",
    "ParameterResolutionException",
];

/// Frames that show that a hook was running.
const HOOK_FRAMES: &[&str] =
    &[".setUp(", ".setUpClass(", ".tearDown(", "invokeBeforeEachMethod", "invokeBeforeAllMethod", "_callCircusHook"];

pub fn judge(case: &Case) -> Option<Verdict> {
    if case.is_assertion() {
        return None;
    }
    let headline = &case.symptom.headline;
    let is_named = || PHRASES.iter().any(|phrase| headline.contains(phrase) || case.exception().contains(phrase));
    let is_in_hook = || HOOK_FRAMES.iter().any(|frame| case.details().contains(frame));
    if !is_named() && !is_in_hook() {
        return None;
    }
    let headline = excerpt(headline);
    let title = format!("Set-up or clean-up failed: {headline}");
    let reason = "The failure is in a hook, a fixture or an import, not in a step of the test.";
    let verdict = Verdict::unfixed(Cause::Setup, steady_text(&headline), title, (Category::Miscellaneous, 75), reason);
    Some(
        verdict.because(["The error comes from the code around the test, so it says nothing on what the test checks."]),
    )
}
