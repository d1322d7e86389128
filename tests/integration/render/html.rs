//! The HTML report, in Chromium.

use base64::Engine;
use testmend::ci::Platform;
use testmend::model::{Findings, Picture};
use testmend::render::{Options, html};
use testmend::text::Masker;

use super::sample::*;
use crate::support::binary::{Finish, fixture};
use crate::support::project::Project;
use crate::text::HOSTILE;

/// A grey PNG of 2 by 1 pixels.
const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAIAAAABCAAAAADRSSBWAAAAC0lEQVR4nGM4cAAAAkMBgXeAufQAAAAASUVORK5CYII=";

fn page(findings: &Findings) -> String {
    html::page(
        findings,
        Options { ci: &ci(Platform::GitHub), masker: &Masker::default(), template: None, saved_at: None },
    )
    .unwrap()
}

#[test]
fn the_page_filters_outlines_and_stays_inert() {
    let bytes = base64::engine::general_purpose::STANDARD.decode(PNG).unwrap();
    let picture =
        |outline| Picture { content_type: "image/png".into(), bytes: bytes.as_slice().into(), outline: Some(outline) };
    let mut findings = mixed();
    findings.fixes[0].before = Some(picture([0.45, 0.4, 0.1, 0.1]));
    findings.fixes[0].after = Some(picture([0.88, 0.85, 0.1, 0.1]));
    let mut hostile = saying(&format!("\"'>{}", HOSTILE[0]));
    hostile.fixes[0].after = Some(Picture { content_type: "\"><img id=evil>".into(), ..picture([f32::NAN; 4]) });

    let project = Project::with_playwright();
    project.copy_in(&fixture("outputs")).write("report.html", page(&findings)).write("hostile.html", page(&hostile));
    project.playwright().arg("report.spec").finish().expect_code(0);
}
