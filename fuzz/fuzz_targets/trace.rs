//! A trace's logs, separated by zero bytes. They are zipped here, since a changed zip file only fails its checksum.
#![no_main]

use std::hint::black_box;
use std::io::{Cursor, Write};

use testmend::trace::{Moment, Trace};
use zip::write::{SimpleFileOptions, ZipWriter};

fn zipped(logs: &[u8]) -> zip::result::ZipResult<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, log) in ["0.trace", "test.trace", "0.network", "0.stacks"].into_iter().zip(logs.split(|byte| *byte == 0))
    {
        zip.start_file(name, SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored))?;
        zip.write_all(log)?;
    }
    Ok(zip.finish()?.into_inner())
}

libfuzzer_sys::fuzz_target!(|logs: &[u8]| {
    let Ok(trace) = Trace::read(zipped(logs).expect("a zip file in memory")) else { return };
    black_box((trace.failed_action(), trace.signals(), trace.passwords()));
    for action in trace.actions() {
        black_box((trace.document_status(action), trace.screenshot(action)));
        if let Some(page) = trace.page(action, Moment::Acting) {
            testmend_fuzz::question(&page);
            black_box(action.locator.as_ref().map(|locator| page.query(locator).ok()));
        }
    }
});
