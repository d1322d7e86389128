//! Playwright traces: actions, DOM snapshots, console and network.
//!
//! Reads format versions 6 (Playwright 1.40) to 10.

mod action;
mod archive;
mod events;
mod failure;
mod input_state;
mod json;
mod network;
mod pages;
mod passwords;
mod reader;
mod screenshot;
mod snapshot;

pub use action::{Action, Expectation, Moment};
pub use reader::Trace;
