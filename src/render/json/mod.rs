//! The versioned JSON result. Its types are a public contract, described in `docs/json.md`.

mod read;
mod schema;
mod write;

pub use read::read;
pub(super) use schema::Totals;
pub use write::{Content, masked, write};
