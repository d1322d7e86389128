//! Settings for healing and verification.

use std::time::Duration;

use anyhow::Context;

use super::definition::{Kind, Value};

settings! {
    /// Healing and verification.
    HealingSettings {
        /// Heal broken tests. `false` stops after diagnosis.
        autofix: bool = "true",
        /// Prove each fix by re-running the tests that use it.
        verify: bool = "true",
        /// The shell command that runs the tests. By default, the project's Playwright.
        verify_command: Option<String> = "",
        /// The time limit for all re-runs together. What is proven by then is kept.
        verify_timeout: Duration = "20m",
        /// With no baseline, run the broken tests at the last green commit to see what they meant.
        replay: bool = "true",
        /// The confidence, 0 to 100, that a fix needs.
        min_score: Score = "80",
        /// Globs of the files that may be edited, one a line. By default, test files and their page objects and helpers.
        paths: Vec<String> = "",
    }
}

/// A confidence from 0 to 100.
#[derive(Clone, Copy, Debug)]
pub struct Score(pub u8);

impl Value for Score {
    const KIND: Kind = Kind::Integer;
    fn parse(text: &str) -> anyhow::Result<Self> {
        text.parse().ok().filter(|score| *score <= 100).map(Self).context("expected a whole number from 0 to 100")
    }
}
