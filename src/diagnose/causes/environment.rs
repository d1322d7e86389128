//! The browser, the network, the machine or the installation failed.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use crate::diagnose::case::Case;
use crate::diagnose::noise::Weight;
use crate::diagnose::verdict::{Cause, Verdict, excerpt};
use crate::model::{Category, Signal};

struct Trouble {
    title: &'static str,
    remedy: &'static str,
    phrases: &'static [&'static str],
}

const TROUBLES: &[Trouble] = &[
    Trouble {
        title: "The disk is full",
        remedy: "Free some space on the runner.",
        phrases: &["ENOSPC", "No space left on device", "Disk quota exceeded"],
    },
    Trouble {
        title: "The machine ran out of memory or handles",
        remedy: "Use fewer workers or a larger runner.",
        phrases: &[
            "ENOMEM",
            "OutOfMemoryError",
            "heap out of memory",
            "Cannot allocate memory",
            "Too many open files",
            "ERR_INSUFFICIENT_RESOURCES",
        ],
    },
    Trouble {
        title: "The browser did not start",
        remedy: "Install the browser and its libraries on the runner.",
        phrases: &[
            "browserType.launch",
            "browserType.connect",
            "Executable doesn't exist",
            "Host system is missing dependencies",
            "SessionNotCreatedException",
        ],
    },
    Trouble {
        title: "The browser or the test's process crashed",
        remedy: "Run again, and check the runner's memory and /dev/shm.",
        phrases: &[
            "Page crashed",
            "Target crashed",
            "tab crashed",
            "Browser closed.",
            "Browser has been closed",
            "worker process exited unexpectedly",
            "crashed while running",
            "Jest worker encountered",
        ],
    },
    Trouble {
        title: "A server does not answer",
        remedy: "Check that the application and its services are up before the tests start.",
        phrases: &[
            "ECONNREFUSED",
            "CONNECTION_REFUSED",
            "Connection refused",
            "Could not connect to",
            "ConnectException",
            "ECONNRESET",
            "ERR_CONNECTION_RESET",
            "Connection reset",
            "ERR_CONNECTION_CLOSED",
            "ERR_EMPTY_RESPONSE",
            "socket hang up",
            "ERR_CONNECTION_TIMED_OUT",
            "connect ETIMEDOUT",
            "from config.webServer",
        ],
    },
    Trouble {
        title: "The network is unreachable",
        remedy: "Check the address, and the runner's DNS and proxy.",
        phrases: &[
            "ERR_NAME_NOT_RESOLVED",
            "getaddrinfo",
            "UnknownHostException",
            "NS_ERROR_UNKNOWN_HOST",
            "Name or service not known",
            "failure in name resolution",
            "ERR_INTERNET_DISCONNECTED",
            "ERR_NETWORK_CHANGED",
            "ERR_ADDRESS_UNREACHABLE",
            "ENETUNREACH",
            "EHOSTUNREACH",
            "Network is unreachable",
            "ERR_PROXY_CONNECTION_FAILED",
            "ERR_TUNNEL_CONNECTION_FAILED",
        ],
    },
    Trouble {
        title: "A certificate is not trusted",
        remedy: "Renew the certificate, or make the runner trust its issuer.",
        phrases: &[
            "ERR_CERT_",
            "CERTIFICATE_VERIFY_FAILED",
            "certificate has expired",
            "self-signed certificate",
            "PKIX path",
        ],
    },
    Trouble {
        title: "A port is already in use",
        remedy: "Stop the other process, or give each job its own port.",
        phrases: &["EADDRINUSE", "Address already in use"],
    },
];

/// An NFA is built in microseconds, which a run with one failure should not exceed.
static PHRASES: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::NoncontiguousNFA));
    builder.build(TROUBLES.iter().flat_map(|trouble| trouble.phrases)).expect("a few short phrases fit")
});

pub fn judge(case: &Case) -> Option<Verdict> {
    let (trouble, fact) = in_error(case).or_else(|| in_requests(case))?;
    let (subject, title) = (trouble.title.to_owned(), trouble.title.to_owned());
    let reason = format!("The environment failed, not the test. {}", trouble.remedy);
    Some(Verdict::unfixed(Cause::Environment, subject, title, (Category::Miscellaneous, 90), &reason).because([fact]))
}

fn in_error(case: &Case) -> Option<(&'static Trouble, String)> {
    // An assertion may well be about the words "Connection refused".
    if case.is_assertion() {
        return None;
    }
    let is_cause = |line: &&str| ["Caused by", "[cause]", "Cause:"].iter().any(|start| line.starts_with(start));
    let causes = case.details().lines().map(str::trim_start).filter(is_cause);
    // What follows in a strict-mode violation is the page's text.
    let headline = case.symptom.headline.split("strict mode violation").next().unwrap_or_default();
    [headline, case.exception()]
        .into_iter()
        .chain(causes)
        .find_map(|line| Some((trouble_in(line)?, excerpt(line).into_owned())))
}

fn in_requests(case: &Case) -> Option<(&'static Trouble, String)> {
    let clue = case.clues.first().filter(|clue| clue.weight == Weight::Decisive)?;
    let Signal::RequestFailed { error, .. } = clue.signal else { return None };
    Some((trouble_in(error)?, clue.fact()))
}

fn trouble_in(line: &str) -> Option<&'static Trouble> {
    let phrase = PHRASES.find(line)?.pattern().as_usize();
    TROUBLES.iter().flat_map(|trouble| std::iter::repeat_n(trouble, trouble.phrases.len())).nth(phrase)
}
