//! Signs of trouble that a page gave while a test ran.

/// A sign of trouble that a page gave while a test ran.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Signal {
    /// An uncaught exception.
    PageError {
        message: String,
    },
    ConsoleError {
        message: String,
    },
    /// A status of 400 or more. `resource` is `document`, `fetch`, `script`, `image` and so on, where known.
    ErrorResponse {
        method: String,
        url: String,
        status: u16,
        resource: String,
    },
    /// A request that got no response.
    RequestFailed {
        method: String,
        url: String,
        error: String,
        resource: String,
    },
}

impl Signal {
    /// Equal for the same noise in two runs. It is stored, so it holds no text of the page's.
    pub fn key(&self) -> String {
        crate::text::short_hash([format!("{self:?}")])
    }
}
