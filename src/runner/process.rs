//! Runs the user's tests as a child process, without testmend's credentials, and leaves nothing behind.

use std::io::{Read, Seek, SeekFrom};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::signals::Shield;
use crate::ci::SECRET_VARIABLES;

const POLL: Duration = Duration::from_millis(10);
/// How long Playwright gets to close its browsers and its web server.
#[cfg(unix)]
const GRACE: Duration = Duration::from_secs(8);
const KEPT_OUTPUT_BYTES: u64 = 16 << 10;
/// Through these files, test code could speak in testmend's name.
const STEP_FILES: &[&str] = &["GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Succeeded,
    Failed,
    /// It was stopped at the deadline.
    OutOfTime,
}

#[derive(Debug)]
pub struct Finished {
    pub ending: Ending,
    /// The end of its standard output and standard error, without colours.
    pub output: String,
}

/// A command line that the user wrote. Arguments added to the result reach it as they are, never through the shell.
pub fn shell(line: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{} \"$@\"", line.trim_end()), "sh"]);
    command
}

pub fn run(mut command: Command, deadline: Instant) -> Result<Finished> {
    let shield = Shield::raise();
    shield.check()?;
    // A file, unlike a pipe, cannot be held open by a server that outlives the tests.
    let mut log = tempfile::tempfile().context("cannot make a scratch file")?;
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
    for name in SECRET_VARIABLES.iter().chain(STEP_FILES) {
        command.env_remove(name);
    }
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut child = command.spawn().with_context(|| format!("cannot start `{}`", command.get_program().display()))?;
    let ending = loop {
        match child.try_wait()? {
            Some(status) => break if status.success() { Ending::Succeeded } else { Ending::Failed },
            None if Instant::now() >= deadline || shield.check().is_err() => break Ending::OutOfTime,
            None => std::thread::sleep(POLL),
        }
    };
    stop(&mut child, ending == Ending::OutOfTime);
    shield.check()?;

    let mut output = Vec::new();
    let length = log.metadata()?.len();
    log.seek(SeekFrom::Start(length.saturating_sub(KEPT_OUTPUT_BYTES)))?;
    log.read_to_end(&mut output)?;
    Ok(Finished { ending, output: crate::text::clean(&String::from_utf8_lossy(&output)).into_owned() })
}

/// Playwright starts its server and browsers in groups of their own, and only closes them on SIGINT.
#[cfg(unix)]
fn stop(child: &mut Child, is_running: bool) {
    use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
    let group = Pid::from_child(child);
    // Each call fails only when the group is already gone.
    if is_running && kill_process_group(group, Signal::INT).is_ok() {
        let patience = Instant::now() + GRACE;
        while Instant::now() < patience
            && (matches!(child.try_wait(), Ok(None)) || test_kill_process_group(group).is_ok())
        {
            std::thread::sleep(POLL);
        }
    }
    let _ = kill_process_group(group, Signal::KILL);
    let _ = child.wait();
}

#[cfg(windows)]
fn stop(child: &mut Child, is_running: bool) {
    if is_running {
        let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &child.id().to_string()]).output();
    }
    let _ = child.wait();
}
