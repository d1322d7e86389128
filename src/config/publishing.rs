//! Settings for publishing and state.

use std::time::Duration;

use globset::Glob;

settings! {
    /// Publishing and state.
    PublishingSettings {
        /// Where fixes go: nowhere, onto the branch under test, to a heal branch, or into a pull or merge request.
        publish: PublishMode = "none",
        /// Write nothing remote.
        dry_run: bool = "false",
        /// Branches whose runs may publish, one a line. By default the default branch; for `commit`, the one under test.
        branches: Vec<String> = "",
        /// Open requests as drafts.
        draft: bool = "true",
        /// Labels for each new request, one a line.
        labels: Vec<String> = "",
        /// Reviewers for each new request, one a line: user names, GitHub teams as `org/team`, or Bitbucket UUIDs.
        reviewers: Vec<String> = "",
        /// Keep one comment with the summary on the pull or merge request under test.
        comment: bool = "true",
        /// On GitHub, make commits through the API, which signs those of an app or of the Actions token.
        signed_commits: bool = "false",
        /// What the host of `origin` runs, where neither CI nor its name says.
        forge: Option<ForgeKind> = "",
        /// How many heal requests may be open at once.
        max_open_prs: u32 = "3",
        /// The start of each heal branch's name.
        branch_prefix: String = "testmend/heal/",
        /// The subject of each heal commit.
        commit_message: String = "test: heal broken locators",
        /// Publications per repository in 24 hours. A batch of fixes is one.
        max_fixes_per_day: u32 = "5",
        /// The wait before the same call site is published again.
        target_cooldown: Duration = "1h",
        /// Where baselines, history and the ledger live: a folder, `remote` (a git ref; the default in CI) or `none`.
        state: Option<String> = "",
        /// How long to wait for an answer from the git server, the forge's API or a deploy platform.
        network_timeout: Duration = "1m",
    }
}

choice! {
    /// Where fixes go.
    PublishMode {
        None = "none",
        Commit = "commit",
        Branch = "branch",
        Request = "pr" | "mr",
    }
}

choice! {
    /// A kind of forge.
    ForgeKind {
        GitHub = "github",
        GitLab = "gitlab",
        Bitbucket = "bitbucket",
    }
}

impl PublishingSettings {
    /// Whether `branches` names this branch, literally or by a glob.
    pub fn lists_branch(&self, branch: &str) -> bool {
        let matches = |pattern: &str| Glob::new(pattern).is_ok_and(|glob| glob.compile_matcher().is_match(branch));
        self.branches.iter().any(|pattern| pattern == branch || matches(pattern))
    }

    pub fn is_heal_branch(&self, branch: &str) -> bool {
        branch.starts_with(&self.branch_prefix)
    }
}
