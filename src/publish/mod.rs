//! Commits, heal branches and requests.
