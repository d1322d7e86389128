//! A failed build whose log is given as a file.

use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::diagnostic::with_remedy;
use crate::handoff::failure::is_commit_id;
use crate::handoff::{BuildFailure, BuildLog, Handoff, Platform};

const MAX_FILE_BYTES: u64 = 256 << 20;

/// A log, and what the user says of its build. CI fills in the rest.
pub struct GivenLog {
    /// `-` is standard input.
    pub path: PathBuf,
    pub project: String,
    pub commit: Option<String>,
    pub repository: Option<String>,
    pub branch: Option<String>,
}

impl GivenLog {
    pub(super) fn read(&self, handoff: &Handoff) -> Result<BuildFailure> {
        let ci = handoff.ci;
        let commit = self.commit.clone().or_else(|| ci.commit.clone()).filter(|commit| is_commit_id(commit));
        let commit = commit.ok_or_else(|| {
            with_remedy("the failed commit is not known", "give --commit its id: 7 or more hexadecimal digits")
        })?;
        if !self.project.contains(char::is_alphanumeric) {
            return Err(with_remedy("the project has no name", "give --project a name, such as web"));
        }
        let bytes = self.bytes().context("cannot read the log")?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(with_remedy(
                format!("the log is larger than {} MiB", MAX_FILE_BYTES >> 20),
                "give its end, as `tail` prints it",
            ));
        }
        let log = BuildLog::new(&encoding_rs::UTF_8.decode(&bytes).0, handoff.masker);
        if log.is_empty() {
            return Err(with_remedy(
                "the log is empty",
                "save both of the build's outputs, as in `build >build.log 2>&1`",
            ));
        }
        Ok(BuildFailure {
            repository: self.repository.clone().or_else(|| ci.repository_url.clone()),
            branch: self.branch.clone().or_else(|| ci.branch.clone()),
            commit: Some(commit),
            url: ci.run_url.clone(),
            ..BuildFailure::new(&self.project, Platform::Log, log)
        })
    }

    fn bytes(&self) -> std::io::Result<Vec<u8>> {
        let input: Box<dyn Read> = if self.path.as_os_str() == "-" {
            Box::new(std::io::stdin())
        } else {
            Box::new(fs_err::File::open(&self.path)?)
        };
        let mut bytes = Vec::new();
        input.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}
