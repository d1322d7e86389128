//! A recorded page: its elements, their roles and names, and what a locator matches on it.
//!
//! The aim is to answer as Playwright would have, even where that differs from the specifications.

mod aria;
mod builder;
mod dom;
mod forms;
mod query;
mod style;
mod text;

pub use builder::{Builder, DocumentInfo};
pub use dom::{ElementId, Page};
pub use style::{Device, Stylesheet};
pub use text::normalize_whitespace;
