//! The zip file of a trace. Entries are inflated only when asked for.

use std::io::{Cursor, Read};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use zip::ZipArchive;

pub(super) struct Archive(Mutex<ZipArchive<Cursor<Vec<u8>>>>);

impl Archive {
    pub fn new(bytes: Vec<u8>) -> Result<Self> {
        Ok(Self(Mutex::new(ZipArchive::new(Cursor::new(bytes)).context("the trace is not a whole zip file")?)))
    }

    fn zip(&self) -> MutexGuard<'_, ZipArchive<Cursor<Vec<u8>>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Sorted.
    pub fn names_ending(&self, suffix: &str) -> Vec<String> {
        let zip = self.zip();
        let names = zip.file_names().flatten().filter(|name| name.ends_with(suffix) && !name.contains('/'));
        let mut names: Vec<String> = names.map(String::from).collect();
        names.sort();
        names
    }

    /// An entry's checksum and length, without inflating it.
    pub fn fingerprint(&self, name: &str) -> Option<(u32, u64)> {
        let mut zip = self.zip();
        let index = zip.index_for_name(name)?;
        zip.by_index_raw(index).ok().map(|entry| (entry.crc32(), entry.size()))
    }

    /// Takes the entry's length from `budget`, and refuses an entry that is longer.
    pub fn bytes(&self, name: &str, budget: &mut u64) -> Result<Vec<u8>> {
        let mut zip = self.zip();
        let entry = zip.by_name(name)?;
        let length = entry.size();
        ensure!(length <= *budget, "the trace is too large: {name} unpacks to {} MiB", length >> 20);
        *budget -= length;
        let mut bytes = Vec::with_capacity(length as usize + 1);
        // The extra byte lets the reader reach the end and compare the checksum.
        entry.take(length + 1).read_to_end(&mut bytes).with_context(|| format!("{name} in the trace is damaged"))?;
        ensure!(bytes.len() as u64 == length, "{name} in the trace is damaged");
        Ok(bytes)
    }

    pub fn text(&self, name: &str, budget: &mut u64) -> Result<String> {
        let bytes = self.bytes(name, budget)?;
        Ok(String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
    }
}
