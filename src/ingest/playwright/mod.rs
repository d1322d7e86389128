//! Playwright's own formats. Each reader fills a [`Recording`].

pub mod blob;
pub mod errors;
pub mod html;
pub mod json;
mod recording;
mod wire;
