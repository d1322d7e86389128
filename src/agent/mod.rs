//! Hands unfixed issues to a model, behind guards.

mod bench;
mod briefing;
mod budget;
mod crew;
mod draft;
mod elements;
mod prices;
mod prompt;
mod provider;
mod recording;
mod repository;
mod session;
mod tools;
mod transcript;

pub use crew::{Agent, Means};
