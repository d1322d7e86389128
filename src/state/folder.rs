//! State in a folder.

use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::Result;

use super::format::{self, Document, Stored};

pub fn load(folder: &Path, document: &str) -> Result<Option<Stored>> {
    format::find(document, |name| match fs_err::read(folder.join(name)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => Ok(Some(read?)),
    })
}

pub fn update<D: Document, T>(folder: &Path, mut change: impl FnMut(&mut D) -> T) -> Result<T> {
    fs_err::create_dir_all(folder)?;
    // The system releases the lock when the process ends, however it ends.
    let lock = fs_err::OpenOptions::new().create(true).append(true).open(folder.join(".lock"))?;
    lock.file().lock()?;
    let old = load(folder, D::NAME)?;
    let (answer, new) = format::revise(old.as_ref(), &mut change)?;
    let Some(new) = new else { return Ok(answer) };
    // One name under the lock, so that killed runs leave no pile of scraps.
    let draft = folder.join(".draft");
    let mut file = fs_err::File::create(&draft)?;
    file.write_all(&new.bytes)?;
    file.sync_all()?;
    fs_err::rename(draft, folder.join(format::file_name(D::NAME, new.is_compressed)))?;
    if old.is_some_and(|old| old.is_compressed != new.is_compressed) {
        fs_err::remove_file(folder.join(format::file_name(D::NAME, false)))?;
    }
    Ok(answer)
}
