//! Reads reports of every format and merges them into one run.

use anyhow::Result;

use crate::model::{Attachment, AttachmentBody, Run, Workspace};

/// Reads `reports` (files, folders or globs; with none, the usual places), expecting `shards` of them.
pub fn read(_reports: &[String], _shards: Option<u32>, _workspace: &Workspace) -> Result<Run> {
    anyhow::bail!("no report format is readable yet")
}

pub fn read_attachment(attachment: &Attachment) -> Result<Vec<u8>> {
    match &attachment.body {
        AttachmentBody::File(path) => Ok(fs_err::read(path)?),
        AttachmentBody::Inline(bytes) => Ok(bytes.to_vec()),
    }
}
