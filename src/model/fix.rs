//! A repair, with its evidence and its proof.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Edit, EvidenceSource, Location, TestIndex};

/// One repair: a locator rewritten where it is defined, or one revision.
#[derive(Clone, Debug)]
pub struct Fix {
    pub kind: FixKind,
    /// Against [`Findings::originals`](super::Findings::originals). They conflict with no other fix's.
    pub edits: Vec<Edit>,
    /// Where the first edit is.
    pub location: Location,
    /// The whole locator before and after, as source without the leading `page.`.
    pub locators: Option<LocatorChange>,
    /// Confidence, 0 to 100, that this is the same element.
    pub score: u8,
    pub source: EvidenceSource,
    /// Why it is believed right, a sentence each.
    pub facts: Vec<String>,
    /// Expected values that a revision changes, a sentence each.
    pub changed_expectations: Vec<String>,
    /// The model that wrote it, if one did.
    pub model: Option<String>,
    /// The failed tests that need it.
    pub tests: Vec<TestIndex>,
    pub verification: Verification,
    /// The element in a passing run and now. Only filled for `--html`.
    pub before: Option<Picture>,
    pub after: Option<Picture>,
}

impl Fix {
    /// The same for the same change in any run, whatever line it moves to. See also [`Self::keep_recorded_id`].
    pub fn id(&self) -> String {
        let replacements = self.edits.iter().map(|edit| edit.replacement.clone());
        crate::text::short_hash([self.target()].into_iter().chain(replacements))
    }

    /// The same for every change to this call site.
    pub fn target(&self) -> String {
        let old = self.locators.iter().map(|change| &change.old);
        crate::text::short_hash(self.edits.iter().flat_map(|edit| [&edit.file, &edit.expected]).chain(old))
    }

    /// One definition serves many chains, and which of them fail differs from run to run and shard to shard. So a fix
    /// takes the locators, and with them the id, under which its edits were first `recorded`.
    pub fn keep_recorded_id(&mut self, recorded: &[(String, LocatorChange)]) {
        let own = self.locators.take();
        for (id, locators) in recorded {
            self.locators = Some(locators.clone());
            if self.id() == *id {
                return;
            }
        }
        self.locators = own;
    }

    pub fn is_verified(&self) -> bool {
        matches!(self.verification, Verification::Passed { .. })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FixKind {
    /// Changes how the same element is found.
    Locator,
    /// Changes what the test means. It is never written to the working tree and only goes out as a proposal.
    Revision,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LocatorChange {
    pub old: String,
    pub new: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verification {
    /// `tests` tests that use the edit passed `runs` times. `command` repeats that.
    Passed {
        tests: usize,
        runs: u32,
        command: String,
    },
    NotRun {
        reason: String,
    },
}

/// A screenshot from a trace.
#[derive(Clone, Debug)]
pub struct Picture {
    pub content_type: String,
    pub bytes: Arc<[u8]>,
    /// The element's left, top, width and height, as fractions of the picture.
    pub outline: Option<[f32; 4]>,
}

/// A person's word that `new` finds the element that `old` meant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConfirmedReplacement {
    /// The test file of the failure that was reviewed.
    pub file: String,
    pub locators: LocatorChange,
}
