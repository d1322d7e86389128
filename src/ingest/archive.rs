//! Zip archives that many threads read at once. Nothing is unpacked under its own name.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;
use zip::ZipArchive;

use super::limits;
use super::paths::{is_absolute, normalize};
use crate::model::{AttachmentBody, Unpack};

/// A position of one's own in a shared file.
#[derive(Clone, Debug)]
struct Cursor {
    file: Arc<Mutex<File>>,
    length: u64,
    position: u64,
}

impl Read for Cursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.position))?;
        let count = file.read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Cursor {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.length.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

/// The archive has no table of contents, which comes last.
#[derive(Debug, thiserror::Error)]
#[error("the archive is cut off or damaged")]
pub struct CutOff;

#[derive(Debug)]
pub struct Archive {
    zip: ZipArchive<Cursor>,
    entries: FxHashMap<String, usize>,
    depth: usize,
    /// Shared by an archive and those inside it.
    unpacked: Arc<AtomicU64>,
}

impl Archive {
    pub fn open(file: File, outer: Option<&Archive>) -> Result<Arc<Self>> {
        let depth = outer.map_or(1, |outer| outer.depth + 1);
        ensure!(
            depth <= limits::ARCHIVE_DEPTH,
            "archives are nested deeper than the limit of {}",
            limits::ARCHIVE_DEPTH
        );
        let cursor = Cursor { length: file.metadata()?.len(), file: Arc::new(Mutex::new(file)), position: 0 };
        let zip = ZipArchive::new(cursor).map_err(|_| CutOff)?;
        // With its own table lost, an archive would be mistaken for the last one stored inside it.
        ensure!(zip.offset() == 0, CutOff);
        ensure!(
            zip.len() <= limits::ARCHIVE_ENTRIES,
            "it has more than the limit of {} entries",
            limits::ARCHIVE_ENTRIES
        );

        let mut entries = FxHashMap::default();
        let mut size = 0;
        for index in 0..zip.len() {
            let entry = zip.by_index_data(index)?;
            let written = entry.name()?;
            let name = normalize(&written);
            if is_absolute(&name) || name.split('/').next() == Some("..") {
                bail!("its entry {written} leads out of the archive");
            }
            size += u128::from(entry.size());
            if entry.is_file() {
                entries.insert(name, index);
            }
        }
        limits::check_unpacked(size)?;
        let unpacked = outer.map(|outer| outer.unpacked.clone()).unwrap_or_default();
        limits::check_unpacked(size + u128::from(unpacked.fetch_add(size as u64, Ordering::Relaxed)))?;
        Ok(Arc::new(Self { zip, entries, depth, unpacked }))
    }

    /// The files' names, sorted.
    pub fn names(&self) -> Vec<&str> {
        let mut names: Vec<_> = self.entries.keys().map(String::as_str).collect();
        names.sort_unstable();
        names
    }

    pub fn body(self: &Arc<Self>, name: &str) -> Option<AttachmentBody> {
        Some(AttachmentBody::Packed { archive: self.clone(), entry: *self.entries.get(name)? })
    }

    /// Passes an entry's content and size to `read`.
    pub fn read<T>(&self, name: &str, read: impl FnOnce(&mut dyn Read, u64) -> Result<T>) -> Result<T> {
        self.read_at(self.position(name)?, read)
    }

    pub fn bytes(&self, name: &str) -> Result<Vec<u8>> {
        self.unpack(self.position(name)?)
    }

    fn position(&self, name: &str) -> Result<usize> {
        self.entries.get(name).copied().with_context(|| format!("{name} is missing from it"))
    }

    fn read_at<T>(&self, index: usize, read: impl FnOnce(&mut dyn Read, u64) -> Result<T>) -> Result<T> {
        let mut zip = self.zip.clone();
        let entry = zip.by_index(index)?;
        let size = entry.size();
        // The limits rest on the declared size. The spare byte lets the reader reach the end and its checksum.
        read(&mut entry.take(size + 1), size)
    }
}

impl Unpack for Archive {
    fn unpack(&self, entry: usize) -> Result<Vec<u8>> {
        self.read_at(entry, |content, size| {
            limits::check_size(size)?;
            let mut bytes = Vec::with_capacity(size as usize);
            content.read_to_end(&mut bytes)?;
            Ok(bytes)
        })
    }
}

/// What is left of the last entry whose name ends in `suffix`, in an archive without a table of contents.
pub fn salvage(mut file: File, suffix: &str) -> Option<impl Read + use<>> {
    const SEARCHED: u64 = 64 << 20;
    const HEADER: usize = 30;
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(SEARCHED))).ok()?;
    let mut end = Vec::new();
    file.read_to_end(&mut end).ok()?;
    let start = memchr::memmem::rfind_iter(&end, b"PK\x03\x04").find_map(|at| {
        let &[.., name_low, name_high, extra_low, extra_high] = end.get(at..at + HEADER)? else { return None };
        let name_end = at + HEADER + usize::from(u16::from_le_bytes([name_low, name_high]));
        let is_wanted = end.get(..name_end)?.ends_with(suffix.as_bytes());
        is_wanted.then_some(name_end + usize::from(u16::from_le_bytes([extra_low, extra_high])))
    })?;
    let packed = io::Cursor::new(end.get(start..)?.to_vec());
    Some(flate2::read::DeflateDecoder::new(packed).take(limits::DOCUMENT_BYTES))
}
