//! Healing, through the binary, against real Playwright runs.

mod decisions;
mod evidence;
mod properties;
mod scenarios;
mod shop;
mod site;
mod suites;
mod verification;
