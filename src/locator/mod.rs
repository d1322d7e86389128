//! Playwright locators as data: parsed from traces and error messages, and written as source.

mod attribute_selector;
mod cursor;
mod selector;
mod source;
mod steps;
mod write;

pub use attribute_selector::{AttributeSelector, AttributeTest, AttributeValue};
pub use selector::test_id_attribute_of;
pub use source::{regex_from_source, string_from_source};
pub use steps::*;
pub use write::{escape_regex, string_literal};
