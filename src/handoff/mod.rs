//! Hands failed builds to a coding agent.
