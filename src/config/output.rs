//! Settings for what is written.

use std::path::PathBuf;

settings! {
    /// What is written.
    OutputSettings {
        /// Write the markdown summary to this file.
        summary: Option<PathBuf> = "",
        /// A MiniJinja template that replaces the built-in one for the summary and the comment.
        summary_template: Option<PathBuf> = "",
        /// Write the JSON result to this file.
        json: Option<PathBuf> = "",
        /// Write one merged JUnit report to this file.
        junit: Option<PathBuf> = "",
        /// Write a self-contained HTML report to this file.
        html: Option<PathBuf> = "",
        /// Write the fixes as a patch to this file.
        patch: Option<PathBuf> = "",
        /// Write a GitLab code-quality report to this file.
        code_quality: Option<PathBuf> = "",
        /// Write the totals, counts and addresses to this file, as a GitLab dotenv report.
        dotenv: Option<PathBuf> = "",
        /// On GitHub, add the summary to the job's page.
        job_summary: bool = "true",
        /// On GitHub, annotate the failing lines.
        annotations: bool = "true",
        /// What makes the exit code 1: any failure or an incomplete run, only bugs and an incomplete run, or nothing.
        fail_on: FailOn = "failure",
    }
}

choice! {
    /// What makes the exit code 1.
    FailOn {
        Failure = "failure",
        Bug = "bug",
        Never = "never",
    }
}
