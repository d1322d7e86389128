//! A run's traces repeat the same few style sheets, so each is read and parsed once.

use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use super::sheet::Stylesheet;

/// The cache is emptied when it takes more memory than this.
const MAX_WEIGHT: usize = 128 << 20;

/// Filled outside the cache's lock, so that threads can parse different sheets at once.
type Slot = Arc<OnceLock<Arc<Stylesheet>>>;
type Slots = FxHashMap<Box<str>, Slot>;

#[derive(Default)]
struct Cache {
    by_key: Slots,
    by_text: Slots,
    weight: usize,
}

impl Stylesheet {
    /// `key` must identify the text that `read` gives.
    pub fn cached(key: &str, read: impl FnOnce() -> String) -> Arc<Self> {
        get_or_parse(|cache| &mut cache.by_key, key, || Self::parse(&read()))
    }

    pub(in crate::page) fn inline(css: &str) -> Arc<Self> {
        get_or_parse(|cache| &mut cache.by_text, css, || Self::parse(css))
    }
}

fn cache() -> MutexGuard<'static, Cache> {
    static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);
    CACHE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn get_or_parse(slots: fn(&mut Cache) -> &mut Slots, key: &str, parse: impl FnOnce() -> Stylesheet) -> Arc<Stylesheet> {
    let known = slots(&mut cache()).get(key).cloned();
    let slot = known.unwrap_or_else(|| {
        let mut cache = cache();
        if cache.weight > MAX_WEIGHT {
            *cache = Cache::default();
        }
        slots(&mut cache).entry(key.into()).or_default().clone()
    });
    let weighed = || {
        let sheet = parse();
        cache().weight += key.len() + sheet.weight;
        Arc::new(sheet)
    };
    slot.get_or_init(weighed).clone()
}
