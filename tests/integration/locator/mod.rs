//! Tests of `locator`.
