//! Test source: where a locator is defined, and how to rewrite it.
