//! The findings as a reader gets them: masked, shortened and in words.

mod fields;
mod issues;
mod run;
mod text;
mod timings;

use itertools::Itertools;

pub use self::fields::*;
use super::Options;
use crate::model::Findings;

/// How much is shown.
#[derive(Clone, Copy)]
pub struct Extent {
    /// Issues that get a line at least. The least urgent go first.
    pub issues: usize,
    /// The same limit, for each group.
    pub per_group: usize,
    /// Issues of each group that get a whole block. Four times as many fixes do, since a fix is nothing without its diff.
    pub blocks: usize,
    /// The length of each list, such as an issue's tests or the run's gaps.
    pub items: usize,
    /// Lines of an error or a build's log; a diff gets more.
    pub lines: usize,
    /// Whether shard balance and the slowest tests are shown.
    pub timings: bool,
}

impl Extent {
    /// For a destination with room.
    pub const FULL: Self =
        Self { issues: usize::MAX, per_group: usize::MAX, blocks: 25, items: 10, lines: 12, timings: true };
    /// For a few lines on each issue.
    pub const SHORT: Self = Self { blocks: 10, items: 5, lines: 4, timings: false, ..Self::FULL };
}

/// Makes views.
pub struct Viewer<'a> {
    findings: &'a Findings,
    options: Options<'a>,
    extent: Extent,
    /// The reports are the shards of one run. A test in several is then a set-up that each repeats, not a matrix's.
    is_sharded: bool,
}

impl<'a> Viewer<'a> {
    pub fn new(findings: &'a Findings, options: Options<'a>, extent: Extent) -> Self {
        let numbers: Option<Vec<_>> = findings.run.shards.iter().map(|shard| shard.number).collect();
        let is_sharded = numbers.is_some_and(|numbers| {
            numbers.iter().all_unique() && numbers.iter().map(|(_, total)| total).all_equal_value().is_ok()
        });
        Self { findings, options, extent, is_sharded }
    }
}
