//! Tells a file's format by its content.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Result, bail};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::archive::{self, Archive, CutOff};
use super::checkout::Checkout;
use super::paths::{file_name, parent};
use super::place::Place;
use super::playwright::{blob, html, json};
use super::report::{Format, Report};
use super::{junit, limits};

const HEAD_BYTES: u64 = 8 << 10;
const BUFFER_BYTES: usize = 64 << 10;

/// None for a file that is no report, and any number for an archive of them.
pub fn reports_in(place: &Place, checkout: &Checkout) -> Vec<Report> {
    if is_never_a_report(&place.name) {
        return Vec::new();
    }
    let mut reports = open(place, checkout).unwrap_or_else(|error| {
        let mut report = Report::new(&place.name, Format::Unknown);
        report
            .gaps
            .push(format!("{} could not be read: {error:#}. Check the step that wrote or fetched it.", place.name));
        vec![report]
    });
    reports.iter_mut().filter(|report| report.ids.is_empty()).for_each(Report::identify);
    reports
}

/// Traces and other attachments lie among the reports by the thousand, and may hold anything.
fn is_never_a_report(name: &str) -> bool {
    let (folder, file) = (file_name(parent(name)), file_name(name));
    let stem = file.split('.').next().unwrap_or(file);
    let ends_in_hash = stem.len() >= 40 && stem.bytes().rev().take(40).all(|byte| byte.is_ascii_hexdigit());
    file == "trace.zip"
        || file.starts_with("._")
        || ends_in_hash && matches!(folder, "data" | "resources" | "attachments")
        || name.contains(".playwright-artifacts-")
}

/// Whether a file that begins with `head` is testmend's own JSON result.
pub fn is_own_result(head: &[u8]) -> bool {
    let mut letters = head.iter().skip_while(|byte| !byte.is_ascii()).filter(|byte| !byte.is_ascii_whitespace());
    br#"{"tool":"testmend""#.iter().all(|byte| letters.next() == Some(byte))
}

enum Content {
    Archive,
    Document(Box<Report>),
    Other,
}

fn open(place: &Place, checkout: &Checkout) -> Result<Vec<Report>> {
    match place.read(|content, size| read_document(content, size, place, checkout))? {
        Content::Archive => read_archive(place, checkout),
        Content::Document(report) => Ok(vec![*report]),
        Content::Other => Ok(Vec::new()),
    }
}

fn read_document(content: &mut dyn Read, size: u64, place: &Place, checkout: &Checkout) -> Result<Content> {
    let mut head = Vec::new();
    content.take(HEAD_BYTES).read_to_end(&mut head)?;
    if head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06") {
        return Ok(Content::Archive);
    }
    let encoding = encoding_of(&head);
    let (start, ..) = encoding.decode(&head);
    let start = start.trim_start();
    let extension = place.name.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
    let is_page =
        start.get(..14).is_some_and(|tag| tag.eq_ignore_ascii_case("<!doctype html")) || start.starts_with("<html");

    type Reader<'a> = &'a dyn Fn(&mut dyn BufRead, &Place, &Checkout) -> Option<Report>;
    let read_junit: Reader = &|xml, place, checkout| junit::read(xml, size, place, checkout);
    let reader: Reader = match extension.as_str() {
        "xml" | "json" | "zip" if start.is_empty() && size < HEAD_BYTES => bail!("it is empty"),
        "html" if size == 0 && file_name(&place.name) == "index.html" => bail!("it is empty"),
        "zip" => bail!("it is not a zip archive"),
        "xml" if is_page => bail!("it is a web page"),
        _ if is_page && html::is_report(start) => &html::read,
        _ if is_page || is_own_result(&head) => return Ok(Content::Other),
        _ if blob::is_events(start) => &blob::read_unpacked,
        _ if start.starts_with('{') && extension != "xml" => &json::read,
        "xml" => read_junit,
        _ if start.starts_with('<') => read_junit,
        "json" if start.contains("\"rootDir\"") => &json::read,
        _ => return Ok(Content::Other),
    };
    limits::check_size(size)?;
    let text = (DecodeReaderBytesBuilder::new().encoding(Some(encoding)).bom_override(true))
        .build_with_buffer(head.as_slice().chain(content), vec![0; BUFFER_BYTES])?;
    let report = reader(&mut BufReader::with_capacity(BUFFER_BYTES, text), place, checkout);
    Ok(report.map_or(Content::Other, |report| Content::Document(report.into())))
}

/// The encoding that XML declares; a byte order mark overrides it when decoding.
fn encoding_of(head: &[u8]) -> &'static Encoding {
    let declared = || match quick_xml::Reader::from_reader(head).read_event() {
        Ok(quick_xml::events::Event::Decl(declaration)) => {
            Encoding::for_label(declaration.encoding()?.ok()?.as_bytes())
        }
        _ => None,
    };
    match head {
        [b'<', 0, ..] => UTF_16LE,
        [0, b'<', ..] => UTF_16BE,
        // A declaration that reads as ASCII is not in UTF-16, whatever it says.
        _ => declared().map_or(UTF_8, Encoding::output_encoding),
    }
}

fn read_archive(place: &Place, checkout: &Checkout) -> Result<Vec<Report>> {
    let file = place.seekable()?;
    let archive = match Archive::open(file.try_clone()?, place.archive()) {
        Ok(archive) => archive,
        Err(error) if error.is::<CutOff>() => {
            let Some(events) = archive::salvage(file, ".jsonl") else { return Err(error) };
            let mut report = blob::read(&mut BufReader::new(events), place, checkout, &|_| None);
            if report.gaps.is_empty() {
                report.damaged(error);
            }
            return Ok(vec![report]);
        }
        Err(error) => return Err(error),
    };
    let names = archive.names();
    let is_events = |name: &str| name.starts_with("report") && name.ends_with(".jsonl") && !name.contains('/');
    if let [events] = names.iter().filter(|name| is_events(name)).collect::<Vec<_>>()[..] {
        return archive.read(events, |events, size| {
            limits::check_size(size)?;
            let mut events = BufReader::with_capacity(BUFFER_BYTES, events);
            Ok(vec![blob::read(&mut events, place, checkout, &|path| archive.body(path))])
        });
    }
    if names.iter().any(|name| name.ends_with(".trace") && !name.contains('/')) {
        return Ok(Vec::new());
    }
    Ok(names.iter().flat_map(|name| reports_in(&place.inside(&archive, name), checkout)).collect())
}
