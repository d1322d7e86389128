//! Settings for handing failed builds to a coding agent.

settings! {
    /// Handing failed builds to a coding agent.
    HandoffSettings {
        /// The id of the Claude Code routine that fixes failed builds. Its token is TESTMEND_ROUTINE_TOKEN.
        routine: Option<String> = "",
        /// The routine's whole `/fire` address, or the root of its API. By default, Anthropic's.
        routine_url: Option<String> = "",
        /// Hand-overs for one project in 24 hours.
        max_handoffs_per_project: u32 = "2",
        /// Hand-overs for all projects in 24 hours.
        max_handoffs_per_day: u32 = "6",
        /// The Vercel projects and Render services to watch, by name or id, one a line. By default, all.
        deploy_projects: Vec<String> = "",
        /// The id or slug of the Vercel team. Its token is VERCEL_TOKEN.
        vercel_team: Option<String> = "",
        /// The root of Vercel's API.
        vercel_url: String = "https://api.vercel.com",
        /// The root of Render's API. Its key is RENDER_API_KEY.
        render_url: String = "https://api.render.com/v1",
    }
}
