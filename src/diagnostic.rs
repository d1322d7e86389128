//! How the library speaks to the user without printing.

/// Receives what a run is doing. The command line masks, escapes and prints it.
pub trait Progress: Sync {
    /// A long step has begun.
    fn step(&self, message: &str);
}

/// A cause with its remedy. It reads as one sentence, so it can stand in a note; the terminal sets the remedy apart.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}; {remedy}")]
pub struct Remediable {
    pub cause: String,
    pub remedy: String,
}

/// An error that names its cause and its remedy.
pub fn with_remedy(cause: impl std::fmt::Display, remedy: impl std::fmt::Display) -> anyhow::Error {
    Remediable { cause: cause.to_string(), remedy: remedy.to_string() }.into()
}
