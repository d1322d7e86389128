//! Causes of a failed build that no change to the code could remove.

use std::sync::LazyLock;

use super::log::{Pattern, is_warning};

/// Trouble further from the end did not stop the build.
const LAST_LINES: usize = 80;

/// In lower case.
const CAUSES: &[(&str, &[&str])] = &[
    (
        "A secret or an environment variable is missing",
        &[
            r"(missing|invalid|undefined) (required )?(env(ironment)?[ _-]?var|secret|api[ _-]?key|credentials)",
            r"\b(env(ironment)?[ _-]?var(iable)?s?|secret)\b.*\b(not (set|found|defined|provided)|is (missing|required|empty)|does not exist)",
            r"\w_(key|token|secret|password|url|uri|dsn)\W* (is |was )?(not (set|defined|provided)|missing|required|must be set|unbound variable)",
            r"(missing|keyerror:) \W*\w+_(key|token|secret|password|url|uri|dsn)\b",
            r"input required and not supplied|unable to locate credentials|\beneedauth\b",
        ],
    ),
    (
        "A key or a token is expired or not accepted",
        &[
            r"\b(token|key|credentials?|certificate|licen[cs]e)\b.*\b(expired|revoked)\b|expired ?(api key|token)|cert_has_expired",
            r"(invalid|incorrect) (api[ _-]?key|(access|auth) token)|bad credentials|authentication (failed|required)",
            r"\be40[13]\b|fetch_40[13]\b|401 unauthori[sz]ed|403 forbidden|permission denied \(publickey",
        ],
    ),
    (
        "A quota or a limit is used up",
        &[
            r"quota (has been |was )?(exceeded|reached|hit)|exceeded .*quota|rate.limit (exceeded|reached)|too ?many ?requests|\be429\b",
            r"(out of|no more|exceeded .*) (build|pipeline|compute) minutes|spending limit|payment required",
            r"no space left on device|\benospc\b|ran out of memory|out of memory.* event",
        ],
    ),
    (
        "A service or the network is down",
        &[
            r"\b(etimedout|econnreset|eai_again|enotfound|enetunreach|esockettimedout|e50[0234])\b",
            r"50[234] (bad gateway|service (temporarily )?unavailable|gateway time-?out)",
            r"could not resolve host|failure in name resolution|tls handshake timeout|network is unreachable",
            r"runner has received a shutdown signal|job failed \(system failure\)",
        ],
    ),
];

static PATTERNS: LazyLock<Vec<Pattern>> =
    LazyLock::new(|| CAUSES.iter().map(|(_, phrases)| Pattern::new(phrases)).collect());

/// The cause, and the line that shows it.
pub fn cause(lines: &[String]) -> Option<(&'static str, &String)> {
    let last = lines[lines.len().saturating_sub(LAST_LINES)..].iter();
    last.filter(|line| !is_warning(line) && !is_quoted_source(line)).find_map(|line| {
        let lower = line.to_lowercase();
        let found =
            PATTERNS.iter().position(|pattern| pattern.is_match(&lower)).filter(|_| !lower.contains("retrying"))?;
        Some((CAUSES[found].0, line))
    })
}

/// A line such as `> 12 | throw new Error("API_KEY is not set")`.
fn is_quoted_source(line: &str) -> bool {
    line.split_once('|').is_some_and(|(margin, _)| margin.trim_matches(['>', ' ']).parse::<u32>().is_ok())
}
