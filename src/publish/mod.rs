//! Commits, heal branches and requests, and the ledger that keeps them within their limits.
//!
//! A run first [`settle`]s what earlier runs published, then `screen`s its own fixes, claims room for them in the
//! ledger and only then writes. Every step after the claim can be repeated, so whichever run comes next, or races
//! this one, finishes the same work instead of starting it again.

pub mod allowance;
pub mod comment;
pub mod ledger;
pub mod overview;
pub mod records;
pub mod settle;

mod claim;
mod deliver;
mod guards;
mod message;
mod push;
mod rebase;
mod request;
mod run;
mod screen;
mod session;

pub use rebase::carry;
pub use run::publish;
pub use session::{Remote, Session};
