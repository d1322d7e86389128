//! `testmend review`.

use std::process::ExitCode;

use crate::pipeline::Context;

#[derive(clap::Args)]
pub struct Arguments {}

pub fn execute(_context: &Context, _arguments: Arguments) -> anyhow::Result<ExitCode> {
    anyhow::bail!("`review` is not built yet")
}
