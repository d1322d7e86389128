//! Tests of `heal`.
