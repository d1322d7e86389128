//! The summary, the sticky comment and the body of a heal request. Each fits its destination.

use anyhow::{Context, Result};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, Value, context};

use super::Options;
use super::view::{Extent, Viewer};
use crate::ci::Platform;
use crate::diagnostic::with_remedy;
use crate::model::{Findings, Fix, FixKind};
use crate::text::{count, escape};

/// GitHub drops a larger job summary whole.
pub const SUMMARY_BYTES: usize = 1 << 20;

/// GitHub refuses more than 65,536 characters. The rest is left for the publisher's markers.
pub const BODY_BYTES: usize = 60_000;

/// Hardly any issue has a shorter line, so more issues than this allows are never rendered.
const SHORTEST_LINE: usize = 40;

/// Detail goes first, step by step. Only then do issues go.
const EXTENTS: [Extent; 4] = [
    Extent::FULL,
    Extent::SHORT,
    Extent { blocks: 3, items: 3, lines: 0, ..Extent::SHORT },
    Extent { blocks: 0, items: 3, lines: 0, ..Extent::SHORT },
];

/// The summary, in at most `bytes` bytes. It fails where the user's template does.
pub fn summary(findings: &Findings, options: Options, bytes: usize) -> Result<String> {
    let mut templates = templates()?;
    let Some(path) = options.template else { return fit_summary(&templates, "summary.md", findings, options, bytes) };
    let name = format!("template {}", path.display());
    let remedy = |error| with_remedy(error, "correct the template, or leave out `summary-template`");
    let source =
        fs_err::read(path).context("cannot read the summary template").map_err(|error| remedy(format!("{error:#}")))?;
    let source = encoding_rs::UTF_8.decode(&source).0.replace("\r\n", "\n");
    templates.set_fuel(Some(50_000_000));
    let added = templates.add_template_owned(name.clone(), source).map_err(anyhow::Error::from);
    let rendered = added.and_then(|()| fit_summary(&templates, &name, findings, options, bytes));
    rendered.map_err(|error| remedy(format!("the summary template failed: {error}")))
}

/// The sticky comment: the summary with the fixes as diffs, at a comment's size. The caller adds its marker.
pub fn comment(findings: &Findings, options: Options) -> Result<String> {
    // A broken template is reported when the summary is written, and should not cost the comment.
    summary(findings, options, BODY_BYTES)
        .or_else(|_| summary(findings, Options { template: None, ..options }, BODY_BYTES))
}

/// The description of a request that holds `fixes`. The caller adds its marker.
pub fn request_body(findings: &Findings, fixes: &[&Fix], options: Options) -> Result<String> {
    let templates = templates()?;
    let total = |counts: fn(&Fix) -> bool| fixes.iter().filter(|fix| counts(fix)).count();
    let overview = context! {
        total => fixes.len(),
        revisions => total(|fix| fix.kind == FixKind::Revision),
        unverified => total(|fix| !fix.is_verified()),
        by_model => total(|fix| fix.model.is_some()),
        expectations => total(|fix| !fix.changed_expectations.is_empty()),
        commit => findings.commit.as_ref().map(|commit| format!("{commit:.7}")),
        run_url => options.ci.run_url.as_deref().and_then(escape::web_address),
        folds => folds(options),
    };
    fit(fixes.len(), BODY_BYTES, |extent| {
        let viewer = Viewer::new(findings, options, extent);
        let shown: Vec<_> = fixes.iter().take(extent.issues).map(|fix| viewer.fix(fix)).collect();
        let values = context! { fixes => Value::from(Serde(&shown)), brief => extent.blocks == 0, ..overview.clone() };
        Ok(templates.get_template("request.md")?.render(values)?)
    })
}

fn fit_summary(
    templates: &Environment,
    name: &str,
    findings: &Findings,
    options: Options,
    bytes: usize,
) -> Result<String> {
    fit(findings.issues.len(), bytes, |extent| {
        let view = Viewer::new(findings, options, extent).run();
        let values = context! { folds => folds(options), ..Value::from(Serde(&view)) };
        Ok(templates.get_template(name)?.render(values)?)
    })
}

/// Bitbucket shows `<details>` as text.
fn folds(options: Options) -> bool {
    options.ci.platform != Platform::Bitbucket
}

/// The fullest rendering of `items` items that fits.
fn fit(items: usize, bytes: usize, render: impl Fn(Extent) -> Result<String>) -> Result<String> {
    let [richer @ .., mut extent] = EXTENTS;
    extent.issues = items.min(bytes / SHORTEST_LINE);
    let finished = |extent| render(extent).map(|text| format!("{}\n", text.trim()));
    // Where even their shortest lines take half the room, rendering them all in detail would only waste time.
    for richer in richer.into_iter().filter(|_| 2 * items * SHORTEST_LINE <= bytes) {
        let text = finished(richer)?;
        if text.len() <= bytes {
            return Ok(text);
        }
    }
    // Lines differ in length, so the first guess at how many fit is followed by better ones.
    let (mut best, mut too_many) = (None, extent.issues + 1);
    loop {
        let text = finished(extent)?;
        let guess = extent.issues * (bytes / 100 * 97) / text.len();
        if text.len() <= bytes {
            if text.len() >= bytes / 10 * 9 {
                return Ok(text);
            }
            best = Some((extent.issues, text));
        } else if extent.issues == 0 {
            return Ok(cut(&text, bytes));
        } else {
            too_many = extent.issues;
        }
        extent.issues = guess.min(too_many - 1);
        if let Some((_, text)) = best.take_if(|(issues, _)| *issues >= extent.issues) {
            return Ok(text);
        }
    }
}

fn cut(text: &str, bytes: usize) -> String {
    const ENDING: &str = "\n\nCut to fit. The JSON result (`--json`) has everything.\n";
    let Some(room) = bytes.checked_sub(ENDING.len()) else { return String::new() };
    // Half a line could leave a code span open, and its text live.
    let whole_lines = text[..text.floor_char_boundary(room)].rsplit_once('\n').map_or("", |(lines, _)| lines);
    format!("{whole_lines}{ENDING}")
}

/// Everything that a template prints is escaped, unless a filter has made markdown of it.
fn templates() -> Result<Environment<'static>> {
    let mut templates = Environment::new();
    templates.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    templates.set_auto_escape_callback(|_| AutoEscape::Custom("markdown".into()));
    templates.set_formatter(|out, _, value| {
        Ok(match value.as_str() {
            Some(text) if value.is_safe() => out.write_str(text),
            Some(text) => out.write_str(&escape::markdown(text)),
            None if value.is_none() => Ok(()),
            None => out.write_str(&escape::markdown(&value.to_string())),
        }?)
    });
    templates.add_filter("code", |text: &str| Value::from_safe_string(escape::markdown_code(text)));
    templates.add_filter("block", |text: &str, language: Option<&str>| {
        Value::from_safe_string(escape::markdown_block(text, language.unwrap_or("text")))
    });
    templates.add_filter("link", |label: &str, url: Option<&str>| {
        let label = escape::markdown(label);
        let linked = url.and_then(escape::web_address).map(|url| format!("[{label}]({url})"));
        Value::from_safe_string(linked.unwrap_or(label))
    });
    templates.add_filter("counted", |number: usize, noun: &str| count(number, noun));
    templates.set_loader(|name| {
        Ok(match name {
            "summary.md" => Some(include_str!("templates/summary.md.j2")),
            "issues.md" => Some(include_str!("templates/issues.md.j2")),
            "fix.md" => Some(include_str!("templates/fix.md.j2")),
            "request.md" => Some(include_str!("templates/request.md.j2")),
            _ => None,
        }
        .map(str::to_owned))
    });
    Ok(templates)
}
