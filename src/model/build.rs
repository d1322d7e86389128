//! A build that failed before any test ran.

/// A job that failed without writing a test report.
#[derive(Clone, Debug, Default)]
pub struct FailedBuild {
    pub name: String,
    pub url: Option<String>,
    /// The lines of its log that matter.
    pub lines: Vec<String>,
    /// The cause, where it lies outside the code.
    pub outside_cause: Option<String>,
}
