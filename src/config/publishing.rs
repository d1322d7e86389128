//! Settings for publishing and state.

use std::time::Duration;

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
        /// Where baselines, history and the ledger live: a folder, or `none`. In CI, by default, a git ref on the remote.
        state: Option<String> = "",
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
