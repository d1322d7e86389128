//! Child processes with deadlines.

mod playwright;
mod process;
mod signals;

pub use playwright::{Playwright, Selection};
pub use process::{Ending, Finished, run, shell};
pub use signals::{Interrupted, Shield};
