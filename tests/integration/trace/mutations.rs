//! Damages real inputs at random, with fixed seeds. Nothing may panic. `fuzz/` does the same at length.

use std::io::{Cursor, Read};

use fastrand::Rng;
use testmend::locator::Locator;
use testmend::page::{Builder, DocumentInfo, Page};
use testmend::trace::{Moment, Trace};

use super::damaged::{exercise, zip};
use crate::support::binary::fixture;

fn mutate(rng: &mut Rng, original: &[u8]) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..1 + original.len() / 2000 + rng.usize(..3) {
        let start = rng.usize(..=bytes.len());
        let end = (start + rng.usize(..6)).min(bytes.len());
        let from = rng.usize(..=original.len());
        let copied = &original[from..(from + rng.usize(..12)).min(original.len())];
        let signs = ["\"", "'", "\\", "[", "]", "(", ")", "{", "}", "/", ":", "0", "9", "-", "é", "👍", ">>", " ", ""];
        bytes.splice(
            start..end,
            if rng.bool() { copied } else { rng.choice(signs).unwrap().as_bytes() }.iter().copied(),
        );
    }
    bytes
}

fn mutate_text(rng: &mut Rng, original: &str) -> String {
    String::from_utf8_lossy(&mutate(rng, original.as_bytes())).into_owned()
}

fn text(name: &str) -> String {
    std::fs::read_to_string(fixture(name)).unwrap()
}

#[test]
fn traces() {
    let (mut rng, mut pages) = (Rng::with_seed(1), 0);
    for version in ["1.40.1", "1.66.1"] {
        let bytes = std::fs::read(fixture(&format!("traces/{version}/journey.zip"))).unwrap();
        let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).unwrap();
        let entries: Vec<(String, Vec<u8>)> = (0..archive.len())
            .map(|index| {
                let (mut entry, mut bytes) = (archive.by_index(index).unwrap(), Vec::new());
                entry.read_to_end(&mut bytes).unwrap();
                (entry.name().unwrap().into_owned(), bytes)
            })
            .collect();
        for _ in 0..30 {
            let mutated: Vec<_> =
                entries.iter().map(|(name, bytes)| (name.as_str(), mutate(&mut rng, bytes))).collect();
            let trace = Trace::read(zip(mutated.iter().map(|(name, bytes)| (*name, &bytes[..])))).unwrap();
            std::hint::black_box((trace.failed_action(), trace.signals(), trace.passwords()));
            for action in trace.actions() {
                std::hint::black_box((trace.document_status(action), trace.screenshot(action)));
                pages += trace.page(action, Moment::Acting).inspect(exercise).iter().count();
            }
        }
    }
    assert!(pages > 100, "only {pages} pages survived, so little was tested");
}

#[test]
fn locators() {
    let trace = Trace::read(std::fs::read(fixture("traces/1.66.1/strict.zip")).unwrap()).unwrap();
    let page = trace.page(trace.failed_action().unwrap(), Moment::After).unwrap();
    let (mut rng, mut evaluated) = (Rng::with_seed(2), 0);
    for source in (text("pages/queries.txt") + &text("pages/roles.txt")).lines() {
        for _ in 0..40 {
            let Ok(locator) = Locator::from_source(&mutate_text(&mut rng, source)) else { continue };
            evaluated += usize::from(page.query(&locator).is_ok());
        }
    }
    assert!(evaluated > 300, "only {evaluated} locators survived");
}

#[test]
fn aria_snapshots() {
    let (mut rng, original) = (Rng::with_seed(3), text("traces/1.66.1/error-context.md"));
    let pages = (0..1000).filter_map(|_| Page::from_aria(&mutate_text(&mut rng, &original)).ok());
    assert!(pages.inspect(exercise).count() > 500);
}

#[test]
fn style_sheets() {
    let (mut rng, original) = (Rng::with_seed(4), text("pages/styles.css"));
    let classes: String =
        original.chars().map(|letter| if letter.is_alphabetic() || letter == '-' { letter } else { ' ' }).collect();
    let hidden = (0..100).filter(|_| {
        let mut builder = Builder::new("data-testid", &|_| None);
        builder.open_document(DocumentInfo::default()).unwrap();
        builder.stylesheet(&mutate_text(&mut rng, &original), "").unwrap();
        for class in classes.split_whitespace().step_by(3).chain(["gone"]) {
            builder.open_element("button", [("class", class)]).unwrap();
            builder.close();
        }
        let page = builder.finish();
        exercise(&page);
        page.elements().any(|element| page.is_aria_hidden(element))
    });
    assert!(hidden.count() > 50);
}
