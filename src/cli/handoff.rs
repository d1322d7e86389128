//! `testmend handoff`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::console;
use crate::diagnostic::with_remedy;
use crate::handoff::{Ending, GivenLog, Handoff, Platform, ROUTINE_PROMPT, Source};
use crate::pipeline::{Context, output};

pub const EXIT_ERROR: u8 = 1;

const EXIT_CODES: &str = "Exit codes: 0 handed over (or would be), 1 error or rate limit, 2 nothing to fix, \
    3 already being fixed, 4 a cap is reached, 5 no routine or token, 6 another run holds the lock.";

#[derive(clap::Args)]
#[command(after_help = EXIT_CODES)]
pub struct Arguments {
    #[command(subcommand)]
    task: Option<Task>,
    /// The log of the failed build, or - for standard input.
    #[arg(long, value_name = "FILE", requires = "project", conflicts_with_all = ["only", "from"])]
    log: Option<PathBuf>,
    /// The name of what was built. For a pipeline's jobs, by default the repository's.
    #[arg(long, value_name = "NAME", conflicts_with = "only")]
    project: Option<String>,
    /// The commit that --log is about. In CI, by default the one under test.
    #[arg(long, value_name = "SHA", requires = "log")]
    commit: Option<String>,
    /// The repository that --log is about, as OWNER/NAME or its address.
    #[arg(long, alias = "repo", value_name = "NAME", requires = "log")]
    repository: Option<String>,
    /// The branch that --log is about.
    #[arg(long, value_name = "NAME", requires = "log")]
    branch: Option<String>,
    /// Check one project, on vercel or render.
    #[arg(long, num_args = 2, value_names = ["PLATFORM", "PROJECT"], action = clap::ArgAction::Set, conflicts_with = "from")]
    only: Vec<String>,
    /// Look only here. By default, wherever there is a token for.
    #[arg(long, value_name = "WORD")]
    from: Option<Place>,
}

#[derive(clap::Subcommand)]
enum Task {
    /// Print the prompt to paste into the routine.
    Prompt,
    /// Follow each hand-over's request, and announce merges through the webhook.
    Sync,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Place {
    /// The failed jobs of this GitHub or GitLab pipeline.
    Pipeline,
    /// Vercel and Render.
    Deploys,
}

pub fn execute(context: &Context, arguments: Arguments) -> Result<ExitCode> {
    let Context { settings, ci, workspace, store, masker, .. } = context;
    let handoff = Handoff {
        settings,
        ci,
        workspace,
        store,
        masker,
        print: &|text| console::print(context, &format!("{text}\n")),
        complain: &|error| console::error(ci, masker, error),
        announce: &|text| output::announce(context, text),
    };
    match arguments.task {
        Some(Task::Prompt) => console::print(context, ROUTINE_PROMPT),
        Some(Task::Sync) => handoff.sync()?,
        None => return Ok(exit_code(handoff.dispatch(&source(arguments)?)?).into()),
    }
    Ok(ExitCode::SUCCESS)
}

fn source(Arguments { log, project, commit, repository, branch, only, from, .. }: Arguments) -> Result<Source> {
    Ok(match (log, only.as_slice(), from) {
        (Some(path), ..) => {
            Source::Log(GivenLog { path, project: project.unwrap_or_default(), commit, repository, branch })
        }
        (_, [platform, name], _) => {
            let known = [Platform::Vercel, Platform::Render].into_iter().find(|known| known.name() == platform);
            let unknown =
                || with_remedy(format!("--only knows no platform called {platform}"), "give vercel or render");
            Source::Deploy(known.ok_or_else(unknown)?, name.clone())
        }
        (.., Some(Place::Pipeline)) => Source::Pipeline(project),
        (.., Some(Place::Deploys)) => Source::Deploys,
        (.., None) => Source::Everywhere(project),
    })
}

fn exit_code(ending: Ending) -> u8 {
    match ending {
        Ending::HandedOver => 0,
        Ending::Error => EXIT_ERROR,
        Ending::NothingToFix => 2,
        Ending::AlreadyBeingFixed => 3,
        Ending::CapReached => 4,
        Ending::NoRoutine => 5,
        Ending::Locked => 6,
    }
}
