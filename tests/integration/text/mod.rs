//! Masking and escaping.

mod escaping;
mod masking;

use proptest::test_runner::{Config, RngSeed};

/// The same few hundred cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() }
}

pub use escaping::{HOSTILE, assert_inert};
pub use masking::tokens;
