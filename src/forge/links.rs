//! Pages of a forge, which need no token to name.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::ci::{Ci, Platform};
use crate::config::ForgeKind;
use crate::git::Hosting;
use crate::model::Location;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'/');

/// The name of a branch or a file as part of a URL's path.
pub(super) fn in_path(name: &str) -> String {
    utf8_percent_encode(name, RESERVED).to_string()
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

/// The page that shows a line of the pipeline's repository at `commit`.
pub fn permalink(ci: &Ci, commit: &str, Location { file, line, .. }: &Location) -> Option<String> {
    let (view, anchor) = match ci.platform {
        Platform::GitHub => ("blob", "#L"),
        Platform::GitLab => ("-/blob", "#L"),
        Platform::Bitbucket => ("src", "#lines-"),
        Platform::Local | Platform::Other => return None,
    };
    let is_inside = !file.split('/').any(|part| part.is_empty() || part == "..");
    let is_sound = is_inside && commit.bytes().all(|byte| byte.is_ascii_hexdigit());
    let anchor = if *line == 0 { String::new() } else { format!("{anchor}{line}") };
    let repository = ci.repository_url.as_ref().filter(|_| is_sound)?;
    Some(format!("{repository}/{view}/{commit}/{}{anchor}", in_path(file)))
}
