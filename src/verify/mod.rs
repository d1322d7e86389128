//! Applies edits, re-runs the tests, and keeps or restores.
