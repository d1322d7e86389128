//! Merges test reports, diagnoses failures and heals stale locators.
//!
//! A module imports only from lower layers, or from those listed before it in its own; see `docs/architecture.md`.

// Layer 0: text and locators.
pub mod diagnostic;

pub mod locator;

pub mod text;

// Layer 1: what the stages talk about.
pub mod model;

pub mod page;

pub mod ci;

pub mod config;

// Layer 2: the outside world.
pub mod ingest;

pub mod trace;

pub mod source;

pub mod identify;

pub mod runner;

pub mod git;

pub mod forge;

pub mod state;

// Layer 3: decisions.
pub mod inspect;

pub mod diagnose;

pub mod heal;

pub mod verify;

pub mod agent;

pub mod render;

pub mod publish;

pub mod handoff;

pub mod init;

// Layers 4 and 5: the order of the stages, and the command line.
pub mod pipeline;

pub mod cli;
