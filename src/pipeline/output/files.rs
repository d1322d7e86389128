//! Writes a file whole, or says why not and leaves none.

use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::diagnostic::with_remedy;

type File = BufWriter<Box<dyn Write>>;

pub fn is_standard_output(path: &Path) -> bool {
    path == "-" || path == "/dev/stdout"
}

pub fn append(path: &Path, text: &str) -> Result<()> {
    Ok(fs_err::OpenOptions::new().create(true).append(true).open(path)?.write_all(text.as_bytes())?)
}

pub fn save_text(path: &Option<PathBuf>, setting: &str, render: impl FnOnce() -> Result<String>) -> Result<()> {
    save(path, setting, |file| Ok(file.write_all(render()?.as_bytes())?))
}

pub fn save(path: &Option<PathBuf>, setting: &str, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    let write = |target: Box<dyn Write>| {
        let mut file = BufWriter::with_capacity(1 << 16, target);
        fill(&mut file)?;
        anyhow::Ok(file.flush()?)
    };
    let (name, written) = if is_standard_output(path) {
        ("standard output".to_owned(), write(Box::new(std::io::stdout())))
    } else {
        (path.display().to_string(), create(path).and_then(|file| write(Box::new(file)).inspect_err(|_| discard(path))))
    };
    let Err(error) = written else { return Ok(()) };
    let remedy = match error.downcast_ref().map(std::io::Error::kind) {
        // A closed pipe is the reader's choice.
        Some(ErrorKind::BrokenPipe) => return Ok(()),
        Some(ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => {
            format!("free some space, or set `{setting}` to a file on another disk")
        }
        _ => format!("set `{setting}` to a file that can be written"),
    };
    Err(with_remedy(format!("cannot write {name}: {error:#}"), remedy))
}

fn create(path: &Path) -> Result<std::fs::File> {
    path.parent().map(fs_err::create_dir_all).transpose()?;
    Ok(std::fs::File::create(path)?)
}

/// Half a patch may still apply, and half a page takes the room that a smaller output needs.
fn discard(path: &Path) {
    if path.symlink_metadata().is_ok_and(|file| file.is_file()) {
        let _ = std::fs::remove_file(path);
    }
}
