//! The one HTTP client. Calls block, and any thread may make them.

mod client;
mod error;
mod request;
mod response;

use std::time::Duration;

use backon::ExponentialBuilder;

pub use self::error::{Error, ErrorKind};
pub use self::request::Request;
pub use self::response::Response;

/// The pauses for a caller that itself repeats a request whose effect is [uncertain](ErrorKind::Uncertain).
pub fn two_more_tries() -> ExponentialBuilder {
    ExponentialBuilder::new().with_min_delay(Duration::from_millis(500)).with_max_times(2)
}
