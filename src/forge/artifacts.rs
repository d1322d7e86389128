//! Brings a past run's artifacts into a folder.

use std::io::{Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use zip::ZipArchive;

use super::{Forge, MAX_ARTIFACT_BYTES};
use crate::diagnostic::{Progress, with_remedy};

const MAX_UNPACKED_BYTES: u64 = 8 << 30;
const MAX_FILES: usize = 200_000;

/// Unpacks each artifact into a folder of its own, so that shards with equal file names do not overwrite each other.
pub fn download_artifacts(forge: &dyn Forge, run_id: &str, folder: &Path, progress: &dyn Progress) -> Result<()> {
    let artifacts = forge.artifacts(run_id)?;
    if artifacts.is_empty() {
        let remedy = "upload the reports as artifacts even when tests fail; artifacts also expire";
        return Err(with_remedy(format!("run {run_id} has no artifacts"), remedy));
    }
    let mut room = MAX_UNPACKED_BYTES;
    for artifact in artifacts {
        let name = &artifact.name;
        ensure!(
            artifact.bytes <= MAX_ARTIFACT_BYTES as u64,
            "the artifact `{name}` exceeds 1 GiB; download the reports yourself"
        );
        progress.step(&format!("Downloading {name}"));
        let plain = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
        let target = folder.join(format!("{}-{}", &plain[..plain.len().min(100)], artifact.id));
        unpack(&forge.download(&artifact)?, &target, &mut room)
            .with_context(|| format!("cannot unpack the artifact `{name}`"))?;
    }
    Ok(())
}

/// Writes only regular files, and only below `target`.
fn unpack(zip: &[u8], target: &Path, room: &mut u64) -> Result<()> {
    let mut archive = ZipArchive::new(Cursor::new(zip))?;
    ensure!(archive.len() <= MAX_FILES, "it holds more than {MAX_FILES} files");
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        let Some(path) = entry.enclosed_name().filter(|_| entry.is_file()).map(|name| target.join(name)) else {
            continue;
        };
        fs_err::create_dir_all(path.parent().unwrap_or(target))?;
        *room -= std::io::copy(&mut entry.take(*room), &mut fs_err::File::create(path)?)?;
        ensure!(*room > 0, "the run's artifacts unpack to more than {} GiB", MAX_UNPACKED_BYTES >> 30);
    }
    Ok(())
}
