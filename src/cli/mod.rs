//! Arguments, printing and exit codes. No other module prints.

mod console;
mod flags;
mod handoff;
mod init;
mod review;
mod stages;
mod status;

use std::process::ExitCode;

use anyhow::Result;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::ci::{Ci, Platform, network};
use crate::config::{Layers, Settings};
use crate::model::Workspace;
use crate::pipeline::{Context, Depth};
use crate::state::Store;
use crate::text::Masker;

/// testmend could not do its job.
const EXIT_TROUBLE: u8 = 2;

/// Merges test reports, diagnoses failures, and heals stale Playwright locators without hiding bugs.
#[derive(Parser)]
#[command(name = "testmend", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Merge the reports, diagnose the failures and summarise. Changes no source.
    Report(stages::Reports),
    /// Also heal broken tests in the working tree, and verify the fixes.
    Fix(stages::FixArguments),
    /// Also publish the fixes as `--publish` says.
    Run(stages::Reports),
    /// List fixes awaiting review, open requests, hand-overs, flaky tests and limits left.
    Status(status::Arguments),
    /// Show a past fix's evidence, accept or reject it, or confirm a replacement.
    Review(review::Arguments),
    /// Hand a failed build to a coding agent.
    Handoff(handoff::Arguments),
    /// Write the CI configuration for this repository.
    Init(init::Arguments),
    /// Print a completion script for a shell.
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    let words = flags::join_switch_values(std::env::args_os());
    // `handoff` gives exit code 2 another meaning.
    let is_handoff = words.get(1).is_some_and(|word| word == "handoff");
    let trouble = ExitCode::from(if is_handoff { handoff::EXIT_ERROR } else { EXIT_TROUBLE });
    let matches = match command().try_get_matches_from(words) {
        Ok(matches) => matches,
        Err(usage) => return if usage.print().is_err() || usage.use_stderr() { trouble } else { ExitCode::SUCCESS },
    };
    let (ci, masker) = (Ci::from_env(), Masker::from_env());
    let code = dispatch(&matches, &ci, &masker).unwrap_or_else(|error| {
        console::error(&ci, &masker, &error);
        trouble
    });
    if console::has_lost_output() { trouble } else { code }
}

fn command() -> clap::Command {
    flags::add_settings(Arguments::command())
}

fn dispatch(matches: &ArgMatches, ci: &Ci, masker: &Masker) -> Result<ExitCode> {
    let context = || load_context(matches, ci, masker);
    match Arguments::from_arg_matches(matches)?.command {
        Command::Report(reports) => stages::execute(context()?, reports, Depth::Report),
        Command::Fix(arguments) => stages::fix(context()?, arguments),
        Command::Run(reports) => stages::execute(context()?, reports, Depth::Publish),
        Command::Status(arguments) => status::execute(&context()?, arguments),
        Command::Review(arguments) => review::execute(&context()?, arguments),
        Command::Handoff(arguments) => handoff::execute(&context()?, arguments),
        Command::Init(arguments) => init::execute(&context()?, arguments),
        Command::Completions { shell } => {
            // clap_complete panics where it cannot write.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut command(), "testmend", &mut script);
            console::print_verbatim(ci, masker, &String::from_utf8(script)?);
            Ok(ExitCode::SUCCESS)
        }
    }
}

fn load_context(matches: &ArgMatches, ci: &Ci, masker: &Masker) -> Result<Context> {
    let workspace = Workspace::containing(".".as_ref())?;
    let mut layers = Layers::default();
    flags::read_settings(matches, &mut layers);
    layers.add_environment(ci.platform == Platform::GitHub);
    if !ci.untrusted_code {
        layers.add_file(&workspace)?;
    }
    let settings = Settings::resolve(&layers)?;
    network::set_timeout(settings.publishing.network_timeout);
    let store = Store::open(&settings, ci, &workspace)?;
    let progress = console::progress(ci, masker);
    Ok(Context { depth: Depth::Report, settings, ci: ci.clone(), workspace, store, masker: masker.clone(), progress })
}
