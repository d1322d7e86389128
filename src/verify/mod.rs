//! Applies edits, re-runs the tests, and keeps only what is proven.

mod borrowing;
mod drafting;
mod judging;
mod replay;
mod rerun;
mod resuming;
mod rewording;
mod rounds;
mod selection;
mod session;
mod settling;
mod time_limits;
mod tree;
mod uses;

pub use replay::Replayer;
pub use rerun::{Rerun, Verifier};
pub use rounds::Healer;
pub use selection::{selection_of, selection_with_users};
pub use time_limits::action_limit;
pub use tree::{recover, write_files};
