//! Why a revision is refused.

use crate::model::Location;
use crate::source::tree::Node;
use crate::text::{escape::one_line, shorten};

/// A rule that every revision keeps. It displays as what a revision may not do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum Guard {
    #[error("edit a file outside `paths`")]
    Paths,
    #[error("leave a file that does not parse")]
    Syntax,
    #[error("skip a test, focus on one or expect one to fail")]
    Skip,
    #[error("remove or rename a test")]
    RemovedTest,
    #[error("remove an assertion")]
    RemovedAssertion,
    #[error("weaken an assertion")]
    WeakerAssertion,
    #[error("swallow an error")]
    SwallowedError,
    #[error("add a condition, a loop or an early return")]
    Branch,
    #[error("force an action")]
    Force,
    #[error("sleep")]
    Sleep,
    #[error("change time-outs, retries or the configuration")]
    Timeout,
    #[error("mock a request or a function")]
    Mock,
    #[error("reach for processes, files, the network or packages")]
    System,
    #[error("run scripts in the page, or hide what it calls")]
    Script,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("A revision may not {guard} ({location}: {detail}).")]
pub struct Refusal {
    pub guard: Guard,
    pub location: Location,
    pub detail: String,
}

impl Refusal {
    pub(super) fn in_file(guard: Guard, file: &str, detail: impl ToString) -> Self {
        Self { guard, location: Location { file: file.to_owned(), ..Location::default() }, detail: detail.to_string() }
    }

    pub(super) fn at(guard: Guard, node: &Node) -> Self {
        Self { guard, location: node.location(), detail: quoted(node.source()) }
    }
}

/// Source as it stands in a sentence.
pub(super) fn quoted(source: &str) -> String {
    format!("`{}`", shorten(&one_line(source).replace('`', "'"), 300))
}
