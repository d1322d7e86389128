//! Writes the findings to every destination that was asked for.

use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result};
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};

use super::{Context, Depth};
use crate::ci::Platform;
use crate::diagnostic::with_remedy;
use crate::forge::http::Request;
use crate::model::Findings;
use crate::render::{Options, annotations, html, json, junit, markdown, outputs, patch, webhook};
use crate::state::Document;
use crate::text::short_hash;

type File = BufWriter<Box<dyn Write>>;

/// The file name that stands for standard output.
const STANDARD_OUTPUT: &str = "-";

const WEBHOOK_VARIABLE: &str = "TESTMEND_WEBHOOK_URL";

/// Writes the findings to every destination that was asked for. One that fails does not stop the others, and its
/// error is among those answered.
#[must_use]
pub fn write(context: &Context, findings: &Findings) -> Vec<anyhow::Error> {
    let (settings, masker) = (&context.settings.output, &context.masker);
    let options = Options::new(&context.settings, &context.ci, masker);
    let may_be_joined = context.depth == Depth::Fix || !findings.run.absent_shards.is_empty();
    let content = if may_be_joined { json::Content::WithHandover } else { json::Content::Plain };
    let mut results = write_summaries(context, findings, options);
    results.extend([
        save(&settings.json, "json", |file| json::write(findings, masker, content, file)),
        save(&settings.junit, "junit", |file| junit::write(&findings.run, masker, file)),
        save_text(&settings.patch, "patch", || patch::all(findings, masker)),
        save_text(&settings.html, "html", || html::page(findings, options)),
        save_text(&settings.code_quality, "code-quality", || Ok(annotations::code_quality(findings, options))),
        save_text(&settings.dotenv, "dotenv", || Ok(outputs::dotenv(findings, settings, masker))),
    ]);
    if let Some(path) = github_file(context, "GITHUB_OUTPUT") {
        results
            .push(append(&path, &outputs::github(findings, settings, masker)).context("cannot set the step outputs"));
    }
    results.push(announce_findings(context, findings, options));
    results.into_iter().filter_map(Result::err).collect()
}

/// Whether an output goes to standard output, which then has no room for anything else.
pub fn takes_standard_output(context: &Context) -> bool {
    let crate::config::OutputSettings { summary, json, junit, html, patch, code_quality, dotenv, .. } =
        &context.settings.output;
    [summary, json, junit, html, patch, code_quality, dotenv].into_iter().flatten().any(|path| is_standard_output(path))
}

fn is_standard_output(path: &Path) -> bool {
    path == STANDARD_OUTPUT || path == "/dev/stdout"
}

/// Writes `--summary` and GitHub's job summary. Where the user's template fails, the built-in one stands in.
fn write_summaries(context: &Context, findings: &Findings, options: Options) -> Vec<Result<()>> {
    let settings = &context.settings.output;
    let job_summary = github_file(context, "GITHUB_STEP_SUMMARY")
        .filter(|path| settings.job_summary && settings.summary.as_ref() != Some(path));
    if settings.summary.is_none() && job_summary.is_none() {
        return Vec::new();
    }
    // The limit covers what the step has written already.
    let used = job_summary.as_ref().and_then(|path| path.metadata().ok()).map_or(0, |file| file.len() as usize + 1);
    let room = markdown::SUMMARY_BYTES.saturating_sub(used);
    let mut results = Vec::new();
    let summary = markdown::summary(findings, options, room).or_else(|error| {
        results.push(Err(error));
        markdown::summary(findings, Options { template: None, ..options }, room)
    });
    match summary {
        Ok(text) => {
            let gap = if used > 1 { "\n" } else { "" };
            results.extend(
                job_summary.map(|path| append(&path, &format!("{gap}{text}")).context("cannot write the job summary")),
            );
            results.push(save_text(&settings.summary, "summary", || Ok(text)));
        }
        Err(error) => results.push(Err(error)),
    }
    results
}

fn github_file(context: &Context, variable: &str) -> Option<PathBuf> {
    let path = std::env::var_os(variable).filter(|path| !path.is_empty() && context.ci.platform == Platform::GitHub)?;
    Some(path.into())
}

fn append(path: &Path, text: &str) -> Result<()> {
    Ok(fs_err::OpenOptions::new().create(true).append(true).open(path)?.write_all(text.as_bytes())?)
}

fn save_text(path: &Option<PathBuf>, setting: &str, render: impl FnOnce() -> Result<String>) -> Result<()> {
    save(path, setting, |file| Ok(file.write_all(render()?.as_bytes())?))
}

fn save(path: &Option<PathBuf>, setting: &str, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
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
    written.map_err(|error| {
        let remedy = match error.downcast_ref().map(std::io::Error::kind) {
            Some(ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => {
                format!("free some space, or set `{setting}` to a file on another disk")
            }
            _ => format!("set `{setting}` to a file that can be written"),
        };
        with_remedy(format!("cannot write {name}: {error:#}"), remedy)
    })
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

/// Hashes of the latest messages, so that a repeated job does not repeat its message.
#[derive(Default, Serialize, Deserialize)]
struct Announcements {
    sent: Vec<String>,
}

impl Document for Announcements {
    const NAME: &'static str = "announcements";
}

impl Announcements {
    const KEPT: usize = 200;
}

fn announce_findings(context: &Context, findings: &Findings, options: Options) -> Result<()> {
    // The job that joins the shards speaks for them.
    let is_one_shard = context.depth == Depth::Fix && !findings.run.absent_shards.is_empty();
    if is_one_shard || webhook_url(context).is_none() {
        return Ok(());
    }
    let Some(message) = webhook::message(findings, options) else { return Ok(()) };
    let key = short_hash(findings.commit.iter().chain([&message]));
    // Where the state cannot be used, a second message does less harm than none.
    if context.store.read().is_ok_and(|known: Announcements| known.sent.contains(&key)) {
        return Ok(());
    }
    announce(context, &message)?;
    let _ = context.store.update(|known: &mut Announcements| {
        known.sent.insert(0, key.clone());
        known.sent.truncate(Announcements::KEPT);
    });
    Ok(())
}

/// Sends a message to the webhook, if there is one. It is masked and escaped here.
pub fn announce(context: &Context, message: &str) -> Result<()> {
    let Some(url) = webhook_url(context) else { return Ok(()) };
    let request = Request::post(url.expose_secret()).json(webhook::payload(message, &context.masker));
    match request.timeout(Duration::from_secs(20)).attempts(3).send() {
        Ok(_) => Ok(()),
        Err(error) => {
            Err(with_remedy(format!("cannot call the webhook: {error}"), format!("check {WEBHOOK_VARIABLE}")))
        }
    }
}

fn webhook_url(context: &Context) -> Option<secrecy::SecretString> {
    crate::ci::secret(WEBHOOK_VARIABLE).filter(|_| !context.settings.publishing.dry_run)
}
