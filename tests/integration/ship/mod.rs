//! Tests of `ship`.
