//! The HTML report: one page that runs no script and loads nothing.

use std::collections::BTreeMap;

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use itertools::Itertools;
use minijinja::value::Serde;
use minijinja::{Environment, HtmlEscape, Value, context};
use serde::Serialize;

use super::Options;
use super::highlight::diff_lines;
use super::verdict::category_label;
use super::view::{Extent, Viewer};
use crate::model::{Findings, Picture};
use crate::text::escape;

/// Traces hold small pictures, which blur beyond this.
const MOST_ZOOM: f32 = 1.4;

/// A screenshot, zoomed in on its element. Lengths are in percent.
#[derive(Serialize)]
struct Figure {
    content_type: &'static str,
    base64: String,
    outline: Option<[f32; 4]>,
    zoom: f32,
    origin: [f32; 2],
}

pub fn page(findings: &Findings, options: Options) -> Result<String> {
    let view = Viewer::new(findings, options, Extent { blocks: 200, items: 50, lines: 30, ..Extent::FULL }).run();
    let counts = findings.issues.iter().counts_by(|issue| issue.category);
    let filters = counts
        .into_iter()
        .sorted()
        .map(|(category, issues)| (category, category_label(category), issues))
        .collect_vec();
    let figures =
        findings.fixes.iter().map(|fix| (fix.id(), [&fix.before, &fix.after].map(|picture| figure(picture.as_ref()?))));
    let figures: BTreeMap<_, _> = figures.collect();

    let mut templates = Environment::new();
    templates.add_filter("prose", prose);
    templates.add_filter("diff_lines", |diff: &str| Value::from(Serde(diff_lines(diff))));
    let values = context! {
        filters => Value::from(Serde(filters)),
        figures => Value::from(Serde(figures)),
        style => Value::from_safe_string(include_str!("templates/report.css").to_owned()),
        ..Value::from(Serde(view))
    };
    Ok(templates.render_named_str("report.html", include_str!("templates/report.html.j2"), values)?)
}

/// A sentence, with what stood between backticks as code.
fn prose(text: &str) -> Value {
    let part = |(part, is_code)| {
        if is_code { format!("<code>{}</code>", HtmlEscape(part)) } else { HtmlEscape(part).to_string() }
    };
    Value::from_safe_string(escape::code_spans(text).into_iter().map(part).collect())
}

fn figure(picture: &Picture) -> Option<Figure> {
    let content_type =
        ["image/jpeg", "image/png", "image/webp"].into_iter().find(|known| *known == picture.content_type)?;
    let is_in_view = |&[left, top, width, height]: &[f32; 4]| {
        (-width..1.0).contains(&left) && (-height..1.0).contains(&top) && (width + height).is_finite()
    };
    let outline = picture.outline.filter(is_in_view);
    let [left, top, width, height] = outline.unwrap_or([0.0, 0.0, 1.0, 1.0]);
    let zoom = (0.7 / width.max(height)).clamp(1.0, MOST_ZOOM);
    // The point of the picture that stays at the same share of the frame. Across, it centres the element as far as
    // the edges allow. Down, where the picture's height is not known, it keeps the element in view.
    let across = if zoom > 1.0 { ((left + width / 2.0) * zoom - 0.5) / (zoom - 1.0) } else { 0.0 };
    let down = if height < 1.0 { top / (1.0 - height) } else { 0.0 };
    Some(Figure {
        content_type,
        base64: STANDARD.encode(&picture.bytes),
        outline: outline.map(|outline| outline.map(|length| 100.0 * length)),
        zoom,
        origin: [across, down].map(|share| 100.0 * share.clamp(0.0, 1.0)),
    })
}
