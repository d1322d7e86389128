//! Tells a page's signs of trouble from its everyday noise.

use std::collections::BTreeSet;

use url::{Host, Url};

use crate::model::{ElementFinding, EvidenceSource, Observation, Signal, url_path};

/// Their absence changes how a page looks, never what it does.
const DECORATIVE_RESOURCES: &[&str] = &["image", "font", "media", "manifest", "ping", "texttrack", "prefetch"];
const DECORATIVE_EXTENSIONS: &[&str] = &[
    "avif",
    "eot",
    "gif",
    "ico",
    "jpeg",
    "jpg",
    "map",
    "mp3",
    "mp4",
    "otf",
    "png",
    "svg",
    "ttf",
    "webm",
    "webmanifest",
    "webp",
    "woff",
    "woff2",
];

/// Browsers raise these on healthy pages, or repeat in them what the network log says.
const BROWSER_CHATTER: &[&str] = &["ResizeObserver loop", "Failed to load resource", "Script error."];

/// Chromium, Firefox and WebKit on a request that the page or the test called off.
const CANCELLATIONS: &[&str] = &["ABORTED", "ERR_BLOCKED_BY_CLIENT", "cancelled", "canceled"];

/// A signal that is more than noise.
pub struct Clue<'a> {
    pub signal: &'a Signal,
    pub weight: Weight,
    /// Whether a green run is known, and did not have it.
    pub is_new: bool,
}

impl Clue<'_> {
    pub fn fact(&self) -> String {
        let signal = self.signal.to_string();
        let comparison = if self.is_new {
            "passing runs did not have this"
        } else {
            "no passing run of this step is known to compare with"
        };
        format!("{}; {comparison}.", super::verdict::excerpt(&signal))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// Explains a failure by itself.
    Decisive,
    /// Healthy applications have these too, so it counts only where nothing else explains the failure.
    Suggestive,
}

/// The signals that are more than noise: gravest first, and among equals the earliest, since the rest follow from it.
pub fn weigh<'a>(observation: &'a Observation, green_noise: Option<&BTreeSet<String>>) -> Vec<Clue<'a>> {
    if observation.signals.is_empty() {
        return Vec::new();
    }
    let page = observation.url.as_deref().and_then(|url| Url::parse(url).ok());
    // Without a baseline for the element, the passing tests may never have been on this page.
    let is_unvisited = |element: &ElementFinding| element.source >= EvidenceSource::ApplicationDiff;
    let is_new = green_noise.is_some() && !observation.element.as_ref().is_some_and(is_unvisited);
    let unheard =
        observation.signals.iter().filter(|signal| green_noise.is_none_or(|noise| !noise.contains(&signal.key())));
    let mut clues: Vec<_> = unheard
        .filter_map(|signal| Some(Clue { signal, weight: weight(signal, page.as_ref(), is_new)?, is_new }))
        .collect();
    clues.sort_by_key(|clue| clue.weight);
    clues
}

fn weight(signal: &Signal, page: Option<&Url>, is_new: bool) -> Option<Weight> {
    let decisive_if = |condition| Some(if condition { Weight::Decisive } else { Weight::Suggestive });
    match signal {
        Signal::PageError { message } | Signal::ConsoleError { message }
            if BROWSER_CHATTER.iter().any(|chatter| message.contains(chatter)) =>
        {
            None
        }
        Signal::PageError { .. } => Some(Weight::Decisive),
        Signal::ConsoleError { .. } => is_new.then_some(Weight::Suggestive),
        Signal::ErrorResponse { url, resource, .. } | Signal::RequestFailed { url, resource, .. }
            if is_decorative(url, resource) =>
        {
            None
        }
        Signal::ErrorResponse { url, status, resource, .. } if is_third_party(url, page) => {
            let is_api = matches!(resource.as_str(), "fetch" | "xhr");
            decisive_if(is_new && *status >= 500).filter(|_| is_api && (is_new || *status >= 500))
        }
        // Applications ask "am I signed in?" and get 401, and tests provoke 4xx answers on purpose.
        Signal::ErrorResponse { status, resource, .. } => {
            decisive_if(is_new || *status >= 500 || matches!(resource.as_str(), "document" | "script"))
        }
        Signal::RequestFailed { error, .. } if CANCELLATIONS.iter().any(|word| error.contains(word)) => None,
        Signal::RequestFailed { url, .. } if is_third_party(url, page) => is_new.then_some(Weight::Suggestive),
        Signal::RequestFailed { resource, .. } => decisive_if(is_new || resource == "document"),
    }
}

fn is_decorative(url: &str, resource: &str) -> bool {
    let extension = url_path(url).rsplit_once('.').map_or("", |(_, extension)| extension);
    DECORATIVE_RESOURCES.contains(&resource)
        || DECORATIVE_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension))
}

/// Whether `url` is on a public site other than the page's. In doubt it is the application's own.
fn is_third_party(url: &str, page: Option<&Url>) -> bool {
    let site = |url: &Url| match url.host()? {
        Host::Domain(name) if name.contains('.') && !name.ends_with(".localhost") => {
            Some(name.rmatch_indices('.').nth(1).map_or(name, |(dot, _)| &name[dot + 1..]).to_owned())
        }
        _ => None,
    };
    let theirs = Url::parse(url).ok().as_ref().and_then(site);
    theirs.is_some() && page.is_some_and(|page| page.has_host() && site(page) != theirs)
}
