//! Times each stage from a trace's bytes to answers about its last page. `bench/page.sh` runs it.
#![allow(clippy::print_stdout)]

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use testmend::locator::Locator;
use testmend::trace::{Moment, Trace};

const ROUNDS: usize = 50;
const STAGES: [&str; 5] = ["read the trace", "build the page", "all roles and names", "all visibility", "five queries"];
const LOCATORS: [&str; 5] = [
    "getByRole('row', { name: 'Order 77' }).getByRole('button', { name: 'Delete' })",
    "getByText('Reader 300')",
    "getByTestId('delete-9')",
    "locator('main tr:has-text(\"£12\") > td a')",
    "locator('//tr[200]//button')",
];

fn main() -> Result<()> {
    let bytes = fs_err::read(std::env::args().nth(1).context("usage: page_speed TRACE.zip")?)?;
    let locators = LOCATORS.into_iter().map(Locator::from_source).collect::<Result<Vec<_>>>()?;
    let (mut rounds, mut elements) = (Vec::new(), 0);
    for _ in 0..ROUNDS {
        let mut marks = vec![Instant::now()];
        let trace = Trace::read(bytes.clone())?;
        marks.push(Instant::now());
        let page = trace.actions().last().and_then(|last| trace.page(last, Moment::After)).context("no page")?;
        marks.push(Instant::now());
        page.elements().for_each(|element| _ = black_box(page.name(element)));
        marks.push(Instant::now());
        page.elements().for_each(|element| _ = black_box(page.is_visible(element)));
        marks.push(Instant::now());
        for locator in &locators {
            black_box(page.query(locator)?);
        }
        marks.push(Instant::now());
        rounds.push(marks.windows(2).map(|pair| pair[1] - pair[0]).collect::<Vec<Duration>>());
        elements = page.len();
    }
    println!("{elements} elements. Only the first round parses the style sheets.");
    println!("{:<20} {:>10} {:>10}", "", "first", format!("best of {ROUNDS}"));
    for (stage, name) in STAGES.iter().enumerate() {
        let best = rounds.iter().map(|round| round[stage]).min().unwrap_or_default();
        println!("{name:<20} {:>10.2?} {best:>10.2?}", rounds[0][stage]);
    }
    Ok(())
}
