//! Child processes with deadlines.

mod playwright;
mod process;
mod signals;

pub use playwright::{Playwright, Selection, is_server_failure};
pub use process::{Ending, Finished, run, shell};
pub use signals::{Interrupted, Shield};
