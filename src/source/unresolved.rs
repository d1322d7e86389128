//! Why a locator cannot be edited.

use itertools::Itertools;

use crate::model::Location;

/// Why a locator cannot be found in the source, or rewritten there. It displays as a sentence for users.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unresolved {
    #[error("The report does not say which line of the tests failed.")]
    NoCallSite,
    #[error("{file} cannot be read as test source: {reason}.")]
    Unreadable { file: String, reason: String },
    #[error("The locator used at {0} could not be traced to the place that defines it.")]
    Untraced(Location),
    #[error("The text expected at {0} could not be traced to one string in the source.")]
    UntracedText(Location),
    #[error("The locator could come from {}, and nothing says which.", .0.iter().join(" or "))]
    Ambiguous(Vec<Location>),
    #[error("The locator is defined in {0}, which testmend may not edit; the `paths` setting can allow it.")]
    NotEditable(String),
    #[error("The locator at {location} is built from the value `{value}`, which the replacement does not contain.")]
    LosesParameter { location: Location, value: String },
    #[error("The value at {0} is also used for something other than finding an element.")]
    Shared(Location),
    #[error("The selector at {0} has to stay a string, and the replacement cannot be written as one.")]
    NeedsSelector(Location),
    #[error("The replacement would change parts of the locator that are defined apart, at {0} and {1}.")]
    SpansLinks(Location, Location),
    #[error("The replacement cannot be written at {0}.")]
    Unwritable(Location),
}
