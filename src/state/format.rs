//! How a document becomes a file: versioned JSON, compressed once it is large.

use std::io::{Read, Write};

use anyhow::{Result, ensure};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::diagnostic::with_remedy;

const COMPRESS_ABOVE_BYTES: usize = 64 << 10;
const MAX_JSON_BYTES: usize = 256 << 20;

/// One file of the state.
pub trait Document: Serialize + DeserializeOwned + Default {
    /// The file's name without an extension.
    const NAME: &'static str;
    /// Raised when an older testmend would misread the document, or lose part of it by rewriting it.
    const VERSION: u32 = 1;
}

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    version: u32,
    data: T,
}

/// A document's file.
pub(super) struct Stored {
    pub bytes: Vec<u8>,
    pub is_compressed: bool,
}

pub(super) fn file_name(document: &str, is_compressed: bool) -> String {
    format!("{document}.json{}", if is_compressed { ".gz" } else { "" })
}

/// Finds a document's file. A writer adds the compressed file before it removes the plain one, and never goes
/// back, so a reader that looks in this order needs no lock.
pub(super) fn find(document: &str, read: impl Fn(&str) -> Result<Option<Vec<u8>>>) -> Result<Option<Stored>> {
    for is_compressed in [false, true] {
        if let Some(bytes) = read(&file_name(document, is_compressed))? {
            return Ok(Some(Stored { bytes, is_compressed }));
        }
    }
    Ok(None)
}

pub(super) fn decode<D: Document>(stored: Option<&Stored>) -> Result<D> {
    let Some(stored) = stored else { return Ok(D::default()) };
    let name = file_name(D::NAME, stored.is_compressed);
    let damaged = |cause: &dyn std::fmt::Display| {
        with_remedy(
            format!("{name} is damaged ({cause}) and was left untouched"),
            "restore it, or delete it to start anew",
        )
    };
    let mut unpacked = Vec::new();
    if stored.is_compressed {
        let mut decoder = GzDecoder::new(&stored.bytes[..]).take(MAX_JSON_BYTES as u64);
        decoder.read_to_end(&mut unpacked).map_err(|error| damaged(&error))?;
    }
    let json = if stored.is_compressed { &unpacked } else { &stored.bytes };
    let envelope: Envelope<&RawValue> = serde_json::from_slice(json).map_err(|error| damaged(&error))?;
    if envelope.version > D::VERSION {
        let cause = format!("{name} has version {}, from a newer testmend, and was left untouched", envelope.version);
        return Err(with_remedy(cause, "upgrade testmend"));
    }
    serde_json::from_str(envelope.data.get()).map_err(|error| damaged(&error))
}

/// Applies a change, and answers the new file unless the document stayed the same.
pub(super) fn revise<D: Document, T>(
    stored: Option<&Stored>,
    change: &mut impl FnMut(&mut D) -> T,
) -> Result<(T, Option<Stored>)> {
    let to_json = |data: &D| serde_json::to_vec(&Envelope { version: D::VERSION, data });
    let mut document = decode::<D>(stored)?;
    let before = to_json(&document)?;
    let answer = change(&mut document);
    let json = to_json(&document)?;
    if json == before {
        return Ok((answer, None));
    }
    ensure!(json.len() <= MAX_JSON_BYTES, "{} would exceed {} MiB", D::NAME, MAX_JSON_BYTES >> 20);
    if json.len() <= COMPRESS_ABOVE_BYTES && !stored.is_some_and(|stored| stored.is_compressed) {
        return Ok((answer, Some(Stored { bytes: json, is_compressed: false })));
    }
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(&json)?;
    Ok((answer, Some(Stored { bytes: encoder.finish()?, is_compressed: true })))
}
