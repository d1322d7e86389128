//! The fix agent, against scripted model servers.

mod browser;
mod failures;
mod guards;
mod guards_of_other_languages;
mod junit;
mod limits;
mod model;
mod publishing;
mod suite;
mod tools;
