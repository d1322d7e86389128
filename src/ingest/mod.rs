//! Reads reports of every format and merges them into one run.

mod archive;
mod checkout;
mod find;
mod junit;
mod limits;
mod merge;
mod open;
mod paths;
mod place;
mod playwright;
mod report;
mod shards;
mod stack;

use std::path::PathBuf;

use anyhow::Result;
use rayon::prelude::*;

pub use checkout::{playwright_configs, reroot};
pub use find::find_files;
pub use junit::MERGED_NAME;
pub use open::is_own_result;

use crate::model::{Attachment, AttachmentBody, Run, Workspace};

/// Reads `reports` (files, folders or globs; with none, the usual places), expecting `shards` of them.
///
/// A report that is missing, damaged or refused is a gap in the run, so that it cannot hide the others.
pub fn read(reports: &[String], shards: Option<u32>, workspace: &Workspace) -> Result<Run> {
    read_with_results(reports, shards, workspace, Vec::new())
}

/// Also merges `results`: for each of testmend's own result files, the run that its shard saw.
pub fn read_with_results(
    reports: &[String],
    shards: Option<u32>,
    workspace: &Workspace,
    results: Vec<(PathBuf, Run)>,
) -> Result<Run> {
    let found = find::search(reports, workspace);
    let checkout = checkout::Checkout::new(workspace);
    let mut read: Vec<_> = found.places.par_iter().flat_map_iter(|place| open::reports_in(place, &checkout)).collect();
    if reports.is_empty() {
        merge::set_aside_stale(&mut read);
    }
    for (file, run) in results {
        read.extend(report::Report::all_in(&place::name_of(&file, workspace), run));
    }
    let mut run = merge::merge(read, shards);
    if run.shards.is_empty() && run.gaps.is_empty() && found.gaps.is_empty() {
        run.gaps.push(find::nothing_found(reports));
    }
    run.gaps.splice(..0, found.gaps);
    Ok(run)
}

pub fn read_attachment(attachment: &Attachment) -> Result<Vec<u8>> {
    match &attachment.body {
        AttachmentBody::File(path) => {
            limits::check_size(fs_err::metadata(path)?.len())?;
            Ok(fs_err::read(path)?)
        }
        AttachmentBody::Inline(bytes) => Ok(bytes.to_vec()),
        AttachmentBody::Packed { archive, entry } => archive.unpack(*entry),
    }
}
