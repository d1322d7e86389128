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
        crate::text::short_hash(match self {
            Self::PageError { message } => ["exception".into(), steady_message(message)],
            Self::ConsoleError { message } => ["console".into(), steady_message(message)],
            Self::ErrorResponse { method, url, status, .. } => {
                [format!("{method} {status}"), steady_text(url_path(url))]
            }
            Self::RequestFailed { method, url, .. } => [method.clone(), steady_text(url_path(url))],
        })
    }
}

impl std::fmt::Display for Signal {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::PageError { message } => write!(out, "The page threw {}", first_line(message)),
            Self::ConsoleError { message } => write!(out, "The page logged the error {}", first_line(message)),
            Self::ErrorResponse { method, url, status, .. } => {
                write!(out, "{method} {} answered {status}", url_path(url))
            }
            Self::RequestFailed { method, url, error, .. } => {
                write!(out, "{method} {} failed with {error}", url_path(url))
            }
        }
    }
}

/// An address without its origin, which differs between deployments, and its query, which may hold secrets.
pub fn url_path(url: &str) -> &str {
    let url = url.split(['?', '#']).next().unwrap_or(url);
    match url.split_once("://") {
        Some((_, rest)) => rest.find('/').map_or("/", |slash| &rest[slash..]),
        None => url,
    }
}

/// The text with `#` for each word that holds a digit: ids, ports, times and hashes change from run to run.
pub fn steady_text(text: &str) -> String {
    let is_separator = |letter: char| !letter.is_alphanumeric();
    let mut steady = String::with_capacity(text.len());
    for piece in text.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        let varies = word.bytes().any(|byte| byte.is_ascii_digit());
        steady.extend([if varies { "#" } else { word }, &piece[word.len()..]]);
    }
    steady
}

fn first_line(message: &str) -> &str {
    message.trim_start().lines().next().unwrap_or_default()
}

fn steady_message(message: &str) -> String {
    let words = first_line(message).split(' ').map(|word| if word.contains("://") { url_path(word) } else { word });
    steady_text(&words.collect::<Vec<_>>().join(" "))
}
