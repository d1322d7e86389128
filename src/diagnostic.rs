//! How the library speaks to the user without printing.

/// Receives what a run is doing. The command line masks, escapes and prints it.
pub trait Progress: Sync {
    /// A long step has begun.
    fn step(&self, message: &str);
}

/// An error that names its cause and its remedy.
pub fn with_remedy(cause: impl std::fmt::Display, remedy: impl std::fmt::Display) -> anyhow::Error {
    anyhow::anyhow!("{cause}\nhelp: {remedy}")
}
