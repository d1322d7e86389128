//! Pages of a forge, which need no token to name.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::config::ForgeKind;
use crate::git::Hosting;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'/');

/// A branch name as part of a URL's path.
pub(super) fn in_path(branch: &str) -> String {
    utf8_percent_encode(branch, RESERVED).to_string()
}

/// The page that shows what `branch` changes in `base`, and offers to open a request.
pub fn compare_url(hosting: &Hosting, base: &str, branch: &str) -> Option<String> {
    let (page, base, branch) = (&hosting.web_url, in_path(base), in_path(branch));
    Some(match hosting.forge? {
        ForgeKind::GitHub => format!("{page}/compare/{base}...{branch}?expand=1"),
        ForgeKind::GitLab => format!("{page}/-/compare/{base}...{branch}"),
        ForgeKind::Bitbucket => format!("{page}/pull-requests/new?source={branch}&dest={base}"),
    })
}
