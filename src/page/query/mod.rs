//! What a locator matches.

mod css;
mod css_parser;
mod role;
mod steps;
mod text;
mod xpath;
