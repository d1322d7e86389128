//! Times matching the last element that a passing trace clicks against the page of a failing trace.
//! `bench/healing.py` records both.

use std::io::Write;
use std::time::Instant;

use anyhow::{Context, Result};
use testmend::identify::{Comparison, Hints, Need, Outline, Parts, Redactor};
use testmend::text::Masker;
use testmend::trace::{Moment, Trace};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The page at the trace's last click, and the node that was clicked.
fn outline_of(path: &str) -> Result<(Outline, Option<usize>)> {
    let trace = Trace::read(fs_err::read(path)?)?;
    let click = trace.actions().iter().rfind(|action| action.method == "click").context("the trace has no click")?;
    let page = trace.page(click, Moment::Acting).context("the click has no snapshot")?;
    let outline = Outline::of(&page, &Redactor::new(&Masker::default(), std::iter::empty()));
    let target = page.targets().first().and_then(|element| outline.node_of(&page, *element));
    Ok((outline, target))
}

fn main() -> Result<()> {
    let paths: Vec<String> = std::env::args().skip(1).collect();
    let [passing, failing] = &paths[..] else { anyhow::bail!("usage: match_speed PASSING.zip FAILING.zip") };
    let ((old, target), (new, _)) = (outline_of(passing)?, outline_of(failing)?);
    let target = target.context("the passing trace marks no target")?;
    let mut rounds = Vec::new();
    for _ in 0..21 {
        let (old, new) = (old.clone(), new.clone());
        let start = Instant::now();
        let (old, new) = (Parts::new(old), Parts::new(new));
        let ranked = Comparison::new(&old, &new).rank(target, Need::Click, &Hints::default());
        rounds.push((start.elapsed(), ranked.first().map_or(0, |best| best.score)));
    }
    rounds.sort_unstable();
    let (median, score) = rounds[rounds.len() / 2];
    Ok(writeln!(std::io::stdout(), "  of which matching: {median:.1?} (score {score})")?)
}
