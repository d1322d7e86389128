//! What testmend remembers between runs: baselines, history and the ledger. `docs/state.md` gives the format.

mod folder;
mod format;
mod remote;
mod store;

pub use format::Document;
pub use store::Store;
