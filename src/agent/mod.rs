//! Hands unfixed issues to a model, behind guards.
