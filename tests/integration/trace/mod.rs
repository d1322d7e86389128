//! Reading traces.

mod damaged;
mod mutations;
mod versions;
