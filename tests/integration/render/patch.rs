//! The patch, by the word of `git apply`.

use testmend::model::{Findings, apply_edits};
use testmend::render::patch;
use testmend::text::Masker;

use super::sample::*;
use crate::support::project::Project;
use crate::text::tokens;

#[test]
fn git_applies_it_to_any_file_byte_for_byte() {
    let files = [
        ("plain.ts", "a\nold\nb\n"),
        ("windows.ts", "\u{FEFF}old\r\nb\r\n"),
        ("mixed.ts", "a\r\nx\ry old\nb\r\n"),
        ("no final newline.ts", "a\nold"),
        ("ends/in a return.ts", "old\nb\r"),
        ("naïve \"quoted\"\t[id].ts", "-- a\n++ old\n"),
    ];
    let (project, mut findings) = (Project::new(), Findings::default());
    for (file, text) in files {
        project.write(file, text);
        findings.originals.insert(file.into(), text.into());
        findings.fixes.push(fix(file, text, "old", "new", 0));
    }
    project.write("../fixes.patch", patch::all(&findings, &Masker::default()).unwrap());
    project.git(&["apply", "../fixes.patch"]);
    for (file, text) in apply_edits(&findings.originals, findings.fixes.iter().flat_map(|fix| &fix.edits)).unwrap() {
        assert_eq!(project.read(&file), text, "{file}");
    }
}

#[test]
fn a_fix_that_brings_in_a_secret_is_left_out() {
    let mut findings = mixed();
    findings.fixes.push(fix(SPEC, SOURCE, "#empty", &tokens()[0], 0));
    let patch = patch::all(&findings, &Masker::default()).unwrap();
    assert!(patch.contains("Buy now") && !patch.contains("ghp_"), "{patch}");
}
