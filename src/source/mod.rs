//! Test source: where a locator is defined, how to rewrite it, and which tests an edit reaches.
//!
//! Nothing here runs the source. [`evaluate`] follows values backwards from a failing call to their literals, and
//! [`flow`] follows them forwards from a literal to everything that reads it.

mod align;
mod arguments;
mod bindings;
mod define;
mod evaluate;
mod files;
mod flow;
mod frames;
mod guards;
mod locator_edit;
mod members;
mod parse;
mod plan;
mod playwright;
mod purpose;
mod reword;
mod rewrite;
mod strings;
mod suite;
mod text;
mod tree;
mod unresolved;
mod users;
mod value;

pub use define::{Definition, Link};
pub use files::Sources;
pub use guards::{Guard, Refusal};
pub use unresolved::Unresolved;
pub use users::TestUse;
