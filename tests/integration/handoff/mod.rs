//! Tests of `handoff`.
