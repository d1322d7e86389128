//! All use of git2.
