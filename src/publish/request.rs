//! Opens, updates and withdraws the request of a heal branch.

use anyhow::Result;
use backon::BlockingRetryable;
use itertools::Itertools;

use super::ledger::BatchState;
use crate::forge::{ChangeRequest, Forge, NewRequest, RequestState, http};

/// Tells testmend's description from one that a person wrote or took over.
const FOOTER: &str =
    "Opened by testmend. Close this request to reject its fixes, or commit to its branch to take it over.";
/// Tells a request that testmend closed from one that a person did, even if the run dies before the ledger knows.
const WITHDRAWN: &str = "**Closed by testmend:**";

pub fn with_footer(body: &str) -> String {
    format!("{}\n\n---\n{FOOTER}", body.trim_end())
}

/// The request that speaks for a branch: the first open one, else the newest that a person ended, else the newest.
pub fn deciding(requests: &[ChangeRequest]) -> Option<&ChangeRequest> {
    let open =
        requests.iter().filter(|request| request.state == RequestState::Open).min_by_key(|request| request.number);
    open.or_else(|| requests.iter().min_by_key(|request| state_of(request) == BatchState::Withdrawn))
}

pub fn state_of(request: &ChangeRequest) -> BatchState {
    match request.state {
        RequestState::Open => BatchState::Open,
        RequestState::Merged => BatchState::Merged,
        RequestState::Closed if request.body.starts_with(WITHDRAWN) => BatchState::Withdrawn,
        RequestState::Closed => BatchState::Closed,
    }
}

/// Opens the request, or finds the one that a racing run, or an attempt whose answer was lost, has opened.
pub fn open(forge: &dyn Forge, new: &NewRequest) -> Result<ChangeRequest> {
    let open_ones = || -> Result<Vec<ChangeRequest>> {
        let all = forge.requests_from(new.branch)?.into_iter();
        Ok(all.filter(|request| request.state == RequestState::Open).sorted_by_key(|request| request.number).collect())
    };
    let attempt = || match (forge.open_request(new), open_ones()) {
        (_, Ok(open)) if !open.is_empty() => {
            // A forge's own check for duplicates is not proof against a race.
            for twin in open[1..].iter().filter(|twin| twin.body.contains(FOOTER)) {
                let _ = withdraw(forge, twin.number, &format!("it repeats request {}.", open[0].number));
            }
            Ok(open[0].clone())
        }
        // Without the list, nothing shows that another POST is safe.
        (Err(error), Err(_)) => Err((error, false)),
        (opened, _) => opened.map_err(|error| (error, true)),
    };
    let is_safe = |(error, is_absent): &(anyhow::Error, bool)| *is_absent && http::Error::is_uncertain(error);
    attempt.retry(http::two_more_tries()).when(is_safe).call().map_err(|(error, _)| error)
}

pub fn describe(forge: &dyn Forge, request: &ChangeRequest, body: &str) -> Result<()> {
    let is_outdated = request.body.contains(FOOTER) && request.body.trim().lines().ne(body.lines());
    if is_outdated { forge.describe_request(request.number, body) } else { Ok(()) }
}

pub fn withdraw(forge: &dyn Forge, number: u64, reason: &str) -> Result<()> {
    forge.close_request(number, &format!("{WITHDRAWN} {reason}\n\n---\n{FOOTER}"))
}
