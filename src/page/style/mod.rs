//! As much of CSS as decides what is visible and what an element is called. There is no layout.

mod cache;
mod cascade;
mod computed;
mod conditions;
mod extent;
mod matching;
mod parser;
mod selector;
mod sheet;
mod slots;

pub(super) use cascade::TreeSheets;
pub(super) use computed::Styles;
pub use conditions::Device;
pub(super) use matching::Matcher;
pub(super) use selector::{Pseudo, Selectors, parse_selectors};
pub use sheet::Stylesheet;
