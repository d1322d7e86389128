//! `testmend init`.

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::console;
use crate::config::{ForgeKind, PublishMode, Value};
use crate::diagnostic::with_remedy;
use crate::init::{self, Choices, Plan};
use crate::pipeline::Context;

#[derive(clap::Args)]
pub struct Arguments {
    /// The CI to write for. By default, that of `origin` or of the CI files present.
    #[arg(long, value_name = "WORD", value_parser = forges())]
    forge: Option<ForgeKind>,
    /// How many shards run the tests.
    #[arg(long, value_name = "NUMBER", default_value_t = 4, value_parser = clap::value_parser!(u32).range(1..=50))]
    shards: u32,
    /// Where fixes go.
    #[arg(long, value_name = "WORD", default_value = "none", value_parser = PublishMode::WORDS.to_vec())]
    publish: String,
    /// The GitHub repository that hosts testmend. The default REF is this version's tag.
    #[arg(long, value_name = "OWNER/NAME[@REF]", default_value = init::HOME)]
    source: String,
    /// Print the file and write nothing.
    #[arg(long)]
    dry_run: bool,
}

fn forges() -> impl TypedValueParser<Value = ForgeKind> {
    PossibleValuesParser::new(ForgeKind::WORDS).try_map(|word| ForgeKind::parse(&word))
}

pub fn execute(
    context: &Context,
    Arguments { forge, shards, publish, source, dry_run }: Arguments,
) -> Result<ExitCode> {
    let choices = Choices { forge: forge.or(context.settings.publishing.forge), shards, publish, source };
    let Plan { path, content, next_steps } = init::plan(&context.workspace, &choices)?;
    if dry_run {
        console::print_verbatim(&context.ci, &context.masker, &content);
        return Ok(ExitCode::SUCCESS);
    }
    let file = context.workspace.root.join(path);
    file.parent().map(fs_err::create_dir_all).transpose()?;
    let done = match fs_err::File::create_new(&file) {
        Ok(mut new) => {
            // Half a file would pass for the user's own the next time.
            new.write_all(content.as_bytes()).inspect_err(|_| drop(std::fs::remove_file(&file)))?;
            format!("Wrote {path}.")
        }
        Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error.into()),
        Err(_) if fs_err::read(&file).is_ok_and(|old| old == content.as_bytes()) => format!("{path} is up to date."),
        Err(_) => {
            let remedy = "`testmend init --dry-run` prints the configuration, to merge by hand";
            return Err(with_remedy(format!("{path} exists, and was left as it is"), remedy));
        }
    };
    let steps: String = next_steps.iter().map(|step| format!("- {step}\n")).collect();
    console::print(context, &format!("{done} Next:\n{steps}"));
    Ok(ExitCode::SUCCESS)
}
