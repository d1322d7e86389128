//! Roles, names and states, and pages that are known only by those.

mod name;
mod role;
mod snapshot;
mod state;
