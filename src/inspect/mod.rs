//! Gathers the evidence on each failure.
