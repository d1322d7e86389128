//! All tests, in one binary that mirrors `src/`.
#![allow(clippy::unwrap_used)]

mod support;

mod agent;
mod collect;
mod config;
mod diagnose;
mod handoff;
mod heal;
mod ingest;
mod layers;
mod locator;
mod page;
mod publish;
mod render;
mod ship;
mod source;
mod state;
mod text;
mod trace;
