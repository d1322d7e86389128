//! Writes the CI configuration for a repository.
