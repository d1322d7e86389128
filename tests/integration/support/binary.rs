//! Runs the real binary, in an environment that says nothing of the CI system that runs these tests.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const BINARY: &str = env!("CARGO_BIN_EXE_testmend");

/// A path below `fixtures/`.
pub fn fixture(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(relative)
}

/// Any program, started in `directory` with only the variables that it needs to start.
pub fn isolated(program: impl AsRef<OsStr>, directory: &Path) -> Command {
    let kept = ["PATH", "HOME", "TMPDIR", "LANG", "CHROMIUM", "PLAYWRIGHT_BROWSERS_PATH"];
    let mut command = Command::new(program);
    command.current_dir(directory).env_clear();
    command.envs(kept.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
    command.envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1")]);
    command
}

pub fn testmend(directory: &Path) -> Command {
    isolated(BINARY, directory)
}

/// How a program ended.
#[derive(Debug)]
pub struct Finished {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub trait Finish {
    fn finish(&mut self) -> Finished;
}

impl Finish for Command {
    fn finish(&mut self) -> Finished {
        let output = self.output().unwrap();
        Finished {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl Finished {
    #[track_caller]
    pub fn expect_code(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }
}
