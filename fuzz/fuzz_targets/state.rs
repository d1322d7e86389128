//! A state file, read as each kind of document and then used.
#![no_main]

use std::hint::black_box;

use serde_json::{Value, from_value};
use testmend::diagnose::History;
use testmend::handoff::Handovers;
use testmend::identify::{Baselines, CallSite, Parts};
use testmend::locator::{Locator, Step};
use testmend::publish::ledger::Ledger;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(file) = serde_json::from_slice::<Value>(bytes) else { return };
    let mut data = file["data"].clone();
    if let Ok(history) = from_value::<History>(data.clone()) {
        black_box(history.flaky_tests());
    }
    if let Ok(mut ledger) = from_value::<Ledger>(data.clone()) {
        let now = jiff::Timestamp::constant(1_800_000_000, 0);
        black_box((ledger.publications_today(now), ledger.open_requests()));
        ledger.prune(now);
    }
    black_box(from_value::<Handovers>(data.clone()).ok());

    // Sightings are filed under a hash that a fuzzer would never guess.
    let locator = Locator::from(Step::Css("button".to_owned()));
    if let Some(sightings) = data.get_mut("sightings").and_then(Value::as_object_mut)
        && let Some(first) = sightings.values().next().cloned()
    {
        sightings.insert(testmend::text::short_hash([locator.to_string()]), first);
    }
    if let Ok(baselines) = from_value::<Baselines>(data) {
        for baselines in [&baselines, &baselines.merged_with(&baselines)] {
            if let Some(recalled) = baselines.recall(&locator, &CallSite::default()) {
                black_box(Parts::new(recalled.outline));
            }
        }
    }
});
