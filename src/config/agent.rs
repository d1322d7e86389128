//! Settings for the fix agent.

settings! {
    /// The fix agent.
    AgentSettings {
        /// The model for what locator healing cannot fix: `anthropic/ID` or `openai/ID`. Without it, none is contacted.
        model: Option<String> = "",
    }
}
