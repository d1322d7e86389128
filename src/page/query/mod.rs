//! What a locator matches.

mod css;
mod css_parser;
mod regex;
mod role;
mod steps;
mod text;
mod xpath;
