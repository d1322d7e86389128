//! The shards' balance and the slowest tests.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{Timing, Viewer};
use crate::model::Shard;
use crate::text::duration;

const SLOWEST_TESTS: usize = 5;

impl Viewer<'_> {
    pub(super) fn shards(&self) -> Vec<Timing> {
        let shards = &self.findings.run.shards;
        let longest = shards.iter().map(|shard| shard.duration_ms).max().filter(|time| *time > 0 && shards.len() > 1);
        let Some(longest) = longest else { return Vec::new() };
        let mut folders = shards[0].name.rmatch_indices('/').map(|(at, _)| &shards[0].name[..=at]);
        let shared = folders.find(|folder| shards.iter().all(|shard| shard.name.starts_with(folder)));
        let name = |shard: &Shard| match shard.number.filter(|_| self.is_sharded) {
            Some((number, total)) => format!("Shard {number} of {total}"),
            None => self.title(&shard.name[shared.map_or(0, str::len)..]),
        };
        let timing = |shard: &Shard| timing(name(shard), shard.tests, shard.duration_ms, longest);
        shards.iter().take(256).map(timing).collect()
    }

    pub(super) fn slowest(&self) -> Vec<Timing> {
        let tests = &self.findings.run.tests;
        let timed = self.distinct(0..tests.len()).map(|index| (index, &tests[index]));
        let timed = timed.filter(|(_, test)| test.duration_ms > 0);
        let slowest = timed
            .map(|(index, test)| (Reverse(u64::from(test.duration_ms)), index))
            .k_smallest(SLOWEST_TESTS)
            .collect_vec();
        let longest = slowest.first().map_or(1, |(Reverse(time), _)| *time);
        slowest.into_iter().map(|(Reverse(time), test)| timing(self.test_name(test), 1, time, longest)).collect()
    }
}

fn timing(name: String, tests: usize, milliseconds: u64, longest: u64) -> Timing {
    Timing { name, tests, time: duration(milliseconds), share: milliseconds.saturating_mul(100) / longest }
}
