//! One report of any format, read and diagnosed.
#![no_main]

use std::hint::black_box;
use std::sync::LazyLock;

use tempfile::TempDir;
use testmend::model::Workspace;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().expect("a scratch folder"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let workspace = Workspace { root: FOLDER.path().to_owned(), directory: FOLDER.path().to_owned() };
    std::fs::write(FOLDER.path().join("report"), bytes).expect("a scratch file");
    if let Ok(run) = testmend::ingest::read(&["report".to_owned()], None, &workspace) {
        black_box((run.totals(), testmend::diagnose::diagnose(&run, &[], None)));
    }
});
