//! Applies edits, re-runs the tests, and keeps only what is proven.

mod judging;
mod replay;
mod rerun;
mod rounds;
mod settling;
mod tree;

pub use judging::outage_of;
pub use replay::replay;
pub use rerun::{Rerun, Verifier, action_limit, selection_of};
pub use rounds::Healer;
pub use tree::{Overlay, recover, write_files};
