//! Recorded pages: roles, names, visibility and queries.

mod aria_snapshot;
mod differential;
mod queries;
mod regex;
mod stylesheets;
