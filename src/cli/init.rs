//! `testmend init`.

use std::process::ExitCode;

use crate::pipeline::Context;

#[derive(clap::Args)]
pub struct Arguments {}

pub fn execute(_context: &Context, _arguments: Arguments) -> anyhow::Result<ExitCode> {
    anyhow::bail!("`init` is not built yet")
}
