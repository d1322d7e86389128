//! Finding and rewriting locators in test source.

mod editable;
mod locator_edit;
mod playwright;
mod properties;
mod rewording;
mod rewriting;
mod scale;
mod tracing;
mod users;

use testmend::locator::Locator;
use testmend::model::{Edit, Files, Location, Workspace, apply_edits};
use testmend::source::{Definition, Sources, Unresolved};

/// Source files in a scratch folder. `①`, `②` and `③` in them mark the frames of a stack, innermost first.
pub struct Code {
    _folder: tempfile::TempDir,
    pub workspace: Workspace,
    pub files: Files,
    pub stack: Vec<Location>,
}

impl Code {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let marks = ['①', '②', '③'];
        let frame = |mark: &char| {
            let (file, (before, _)) = files.iter().find_map(|(file, text)| Some((file, text.split_once(*mark)?)))?;
            let before = before.replace(marks, "").replace('\u{feff}', "");
            let column = before.rsplit('\n').next()?.encode_utf16().count() as u32 + 1;
            Some(Location { file: file.to_string(), line: before.split('\n').count() as u32, column })
        };
        let stack = marks.iter().filter_map(frame).collect();
        let files: Files = files.iter().map(|(file, text)| (file.to_string(), text.replace(marks, ""))).collect();
        for (file, text) in &files {
            let path = folder.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        Self { workspace: Workspace::containing(folder.path()).unwrap(), _folder: folder, files, stack }
    }

    /// One spec file.
    pub fn spec(text: &str) -> Self {
        Self::new(&[("e2e/a.spec.ts", text)])
    }

    /// One test with this body.
    pub fn body(text: &str) -> Self {
        Self::spec(&format!("test('a', async ({{ page }}) => {{\n{text}\n}});\n"))
    }

    pub fn sources(&self) -> Sources {
        Sources::new(&self.workspace, &[], []).unwrap()
    }

    pub fn define(&self, old: &str) -> Result<Definition, Unresolved> {
        self.sources().define(&self.stack, &Locator::from_source(old).unwrap())
    }

    pub fn rewrite(&self, old: &str, new: &str) -> Result<Vec<Edit>, Unresolved> {
        self.define(old)?.rewrite(&Locator::from_source(new).unwrap())
    }

    /// The one file that holds `before`, with `after` in its place.
    #[track_caller]
    pub fn with_replaced(&self, before: &str, after: &str) -> Files {
        assert_eq!(self.files.values().map(|text| text.matches(before).count()).sum::<usize>(), 1, "{before}");
        let changed = self.files.iter().filter(|(_, text)| text.contains(before));
        changed.map(|(file, text)| (file.clone(), text.replace(before, after))).collect()
    }

    /// Checks that the rewrite replaces `before`, which occurs once, by `after`, and leaves every other byte alone.
    #[track_caller]
    pub fn heals(&self, old: &str, new: &str, before: &str, after: &str) {
        let edits = self.rewrite(old, new).unwrap_or_else(|reason| panic!("{reason}"));
        let expected = self.with_replaced(before, after);
        assert_eq!(apply_edits(&self.files, &edits).unwrap(), expected);
        for (file, text) in &expected {
            assert!(self.sources().is_locator_edit(file, text), "not taken for a locator edit: {text}");
        }
    }

    #[track_caller]
    pub fn refuses(&self, old: &str, new: &str, reason: &str) {
        let refusal = self.rewrite(old, new).unwrap_err().to_string();
        assert!(refusal.contains(reason), "{refusal}");
    }
}
