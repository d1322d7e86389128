//! Turns the definitions of the settings into flags, and flags into settings.

use std::ffi::OsString;

use clap::{Arg, ArgAction, ArgMatches, Command};
use itertools::Itertools;

use crate::config::{GROUPS, Kind, Layers, Setting, definitions};

/// The groups of settings that a command has flags for.
fn groups_of(command: &str) -> &'static [&'static str] {
    match command {
        "report" => &["Input", "Output", "Healing", "Publishing"],
        "fix" | "run" => &["Input", "Output", "Healing", "Publishing", "Model"],
        "status" | "review" | "handoff" => &["Input", "Publishing", "Hand-off"],
        _ => &[],
    }
}

fn id_of(setting: &Setting) -> String {
    format!("setting-{}", setting.name())
}

fn negation_of(setting: &Setting) -> String {
    format!("no-{}", setting.name())
}

pub fn add_settings(root: Command) -> Command {
    root.mut_subcommands(|command| {
        let wanted = groups_of(command.get_name());
        let is_global = command.has_subcommands();
        let groups = GROUPS.iter().filter(|(heading, _)| wanted.contains(heading));
        command.args(groups.flat_map(|(heading, settings)| {
            settings.iter().flat_map(flags_for).map(move |flag| flag.help_heading(*heading).global(is_global))
        }))
    })
}

fn flags_for(setting: &Setting) -> Vec<Arg> {
    let help = match setting.default {
        "" => setting.help().to_owned(),
        default => format!("{} [default: {default}]", setting.help()),
    };
    let flag = Arg::new(id_of(setting)).long(setting.name()).help(help).action(ArgAction::Append);
    let value_name = match setting.kind {
        Kind::Switch => {
            let negation = Arg::new(negation_of(setting)).long(negation_of(setting)).action(ArgAction::SetTrue);
            let switch = flag.value_name("BOOL").num_args(0..=1).require_equals(true).default_missing_value("true");
            return vec![
                switch,
                negation.help(format!("Turn --{} off", setting.name())).hide(setting.default != "true"),
            ];
        }
        Kind::Choice(words) => return vec![flag.value_name("WORD").value_parser(words.to_vec())],
        Kind::Integer | Kind::Number => "NUMBER",
        Kind::Text | Kind::List => "TEXT",
        Kind::Path => "FILE",
        Kind::Duration => "TIME",
    };
    vec![flag.value_name(value_name)]
}

/// Makes `--draft false` mean `--draft=false`, while `--draft reports/` keeps its REPORT.
pub fn join_switch_values(words: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let is_switch = |word: &OsString| {
        definitions().any(|setting| setting.kind == Kind::Switch && *word == *format!("--{}", setting.name()))
    };
    let join = |mut flag: OsString, value: OsString| {
        if (value == "true" || value == "false") && is_switch(&flag) {
            flag.extend(["=".into(), value]);
            return Ok(flag);
        }
        Err((flag, value))
    };
    words.coalesce(join).collect()
}

pub fn read_settings(root: &ArgMatches, layers: &mut Layers) {
    let Some((_, matches)) = root.subcommand() else { return };
    for setting in definitions() {
        let origin = format!("--{}", setting.name());
        if matches!(matches.try_get_one(&negation_of(setting)), Ok(Some(true))) {
            layers.give(setting, "false", origin);
        } else if let Ok(Some(mut values)) = matches.try_get_many::<String>(&id_of(setting)) {
            let text = if setting.kind == Kind::List { Some(values.join("\n")) } else { values.next_back().cloned() };
            layers.give(setting, &text.unwrap_or_default(), origin);
        }
    }
}
