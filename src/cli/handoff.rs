//! `testmend handoff`.

use std::process::ExitCode;

use crate::pipeline::Context;

pub const EXIT_ERROR: u8 = 1;

#[derive(clap::Args)]
pub struct Arguments {}

pub fn execute(_context: &Context, _arguments: Arguments) -> anyhow::Result<ExitCode> {
    anyhow::bail!("`handoff` is not built yet")
}
