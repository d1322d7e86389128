//! Settings for handing failed builds to a coding agent.

settings! {
    /// Handing failed builds to a coding agent.
    HandoffSettings {
        /// The id of the Claude Code routine that fixes failed builds. Its token is TESTMEND_ROUTINE_TOKEN.
        routine: Option<String> = "",
    }
}
