//! What git and HTTP share: whom to trust, how long to wait, and which servers have stopped answering.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::variable;

pub const NO_ANSWER: &str = "no answer came in time";
pub const NO_ANSWER_REMEDY: &str = "run this job again when the server answers, or raise `network-timeout`";

/// How long a silent server is left alone. Otherwise each stage would wait for it in its turn.
const REST: Duration = Duration::from_secs(5 * 60);

/// libgit2 has one limit for the whole process.
static TIMEOUT: OnceLock<Duration> = OnceLock::new();

/// Only the first call counts, and it must come before any use of git.
pub fn set_timeout(timeout: Duration) {
    TIMEOUT.get_or_init(|| timeout.max(Duration::from_secs(1)));
}

pub fn timeout() -> Duration {
    TIMEOUT.get().copied().unwrap_or(Duration::from_secs(60))
}

pub fn connect_timeout() -> Duration {
    timeout().min(Duration::from_secs(20))
}

/// Files of private certificate authorities, which are trusted besides the system's.
pub fn extra_ca_files() -> Vec<PathBuf> {
    let names = ["CI_SERVER_TLS_CA_FILE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS"];
    names.into_iter().filter_map(variable).unique().map(PathBuf::from).filter(|path| path.is_file()).collect()
}

pub fn note_silence(server: &str) {
    silent_servers().insert(server.to_owned(), Instant::now());
}

/// Whether the server has lately let a request time out.
pub fn is_silent(server: &str) -> bool {
    silent_servers().get(server).is_some_and(|since| since.elapsed() < REST)
}

fn silent_servers() -> MutexGuard<'static, BTreeMap<String, Instant>> {
    static SINCE: Mutex<BTreeMap<String, Instant>> = Mutex::new(BTreeMap::new());
    SINCE.lock().unwrap_or_else(PoisonError::into_inner)
}
