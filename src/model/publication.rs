//! What a run wrote to the remote.

/// What a run wrote to the remote, or why it did not.
#[derive(Clone, Debug, Default)]
pub struct Publication {
    /// One for the locator fixes, and one for the revisions.
    pub deliveries: Vec<Delivery>,
    /// Why something was not published, a sentence each.
    pub withheld: Vec<String>,
    /// Limits that held a fix back, a sentence each.
    pub reached_limits: Vec<String>,
    /// The fixes could not be sent, so testmend could not do its job.
    pub error: Option<String>,
}

/// A commit that holds fixes, and where it went.
#[derive(Clone, Debug, Default)]
pub struct Delivery {
    pub branch: String,
    pub commit: Option<String>,
    pub compare_url: Option<String>,
    pub request_url: Option<String>,
    /// The ids of the fixes in it.
    pub fixes: Vec<String>,
    /// What happened, in one sentence.
    pub summary: String,
}
