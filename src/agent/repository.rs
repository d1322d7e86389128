//! The files that the model may read.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;

use crate::model::Workspace;
use crate::source::Sources;
use crate::text::{Masker, shorten};

const MAX_FILE_BYTES: u64 = 1 << 20;
const LINES_PER_READ: usize = 400;
const MAX_MATCHES: usize = 60;
const MAX_MATCH_BYTES: usize = 240;

/// Tracked files, without those that hold secrets and without links, which could lead to one.
pub struct Repository {
    files: BTreeSet<String>,
}

impl Repository {
    pub fn new(workspace: &Workspace, tracked: &[String]) -> Self {
        let is_plain = |file: &str| {
            let real = workspace.existing(file).filter(|real| *real == workspace.root.join(file));
            real.and_then(|real| real.metadata().ok()).is_some_and(|it| it.is_file() && it.len() <= MAX_FILE_BYTES)
        };
        Self { files: tracked.iter().filter(|file| !is_secrets_file(file) && is_plain(file)).cloned().collect() }
    }

    pub fn text(&self, sources: &Sources, file: &str) -> Result<Arc<str>, String> {
        let text = self.files.contains(file).then(|| sources.text(file).ok()).flatten();
        text.ok_or_else(|| {
            format!("{file} cannot be read: only tracked text files of up to 1 MiB that hold no secrets can.")
        })
    }

    pub fn read(&self, sources: &Sources, masker: &Masker, file: &str, start_line: usize) -> Result<String, String> {
        // A secret may span lines, so the whole file is masked before a part is taken.
        let text = masker.mask(&self.text(sources, file)?).into_owned();
        let (skipped, total) = (start_line.saturating_sub(1), text.lines().count());
        let shown = text.lines().skip(skipped).take(LINES_PER_READ).join("\n");
        Ok(match skipped.saturating_add(LINES_PER_READ) {
            next if next < total => format!("{shown}\n[{total} lines in all; go on with start_line {}]", next + 1),
            _ => shown,
        })
    }

    /// Searches masked text, so that a secret cannot be guessed letter by letter.
    pub fn search(&self, sources: &Sources, masker: &Masker, wanted: &str, folder: &str) -> String {
        let (wanted, folder) = (wanted.to_lowercase(), folder.trim_start_matches("./").trim_matches('/'));
        let holds = |text: &str| text.to_lowercase().contains(&wanted);
        let files = self.files.iter().filter(|file| folder == "." || file.starts_with(folder));
        let texts = files.filter_map(|file| Some((file, sources.text(file).ok().filter(|text| holds(text))?)));
        let matches = texts.flat_map(|(file, text)| {
            let text = masker.mask(&text);
            let lines = (1..).zip(text.lines()).filter(|(_, line)| holds(line));
            lines
                .map(|(number, line)| format!("{file}:{number}: {}", shorten(line.trim(), MAX_MATCH_BYTES)))
                .collect_vec()
        });
        let mut lines = matches.take(MAX_MATCHES + 1).collect_vec();
        if let Some(last) = lines.get_mut(MAX_MATCHES) {
            *last = "[there are more; search for a longer text or in a folder]".to_owned();
        }
        if lines.is_empty() { "No line holds it.".to_owned() } else { lines.join("\n") }
    }
}

/// Whether a file's name says that it holds credentials.
pub fn is_secrets_file(file: &str) -> bool {
    let file = file.to_lowercase();
    let name = file.rsplit('/').next().unwrap_or(&file);
    let folders = [".git", ".auth", ".ssh", ".aws", ".gnupg", ".kube", ".docker", "secrets", ".secrets"];
    let prefixes = [".env", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "service-account", "serviceaccount"];
    let suffixes = ".env .pem .key .p8 .p12 .pfx .jks .keystore .kdbx .gpg .tfvars .tfstate .har .npmrc .netrc .pypirc \
                    .yarnrc.yml .htpasswd .pgpass .dev.vars .env.json auth.json";
    file.split('/').any(|folder| folders.contains(&folder))
        || prefixes.iter().any(|prefix| name.starts_with(prefix))
        || suffixes.split_whitespace().any(|suffix| name.ends_with(suffix))
        || ["secret", "credential", "storagestate", "storage-state", "storage_state"]
            .iter()
            .any(|word| name.contains(word))
}
