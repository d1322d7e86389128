//! Printing to the terminal or the job log.

use std::io::{ErrorKind, IsTerminal, Write, stderr, stdout};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anstyle::AnsiColor;
use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;

use crate::ci::{Ci, Platform};
use crate::diagnostic::{Progress, Remediable};
use crate::git::MissingPermission;
use crate::model::Findings;
use crate::pipeline::{Context, Depth, output};
use crate::render::{Options, annotations, json, terminal};
use crate::text::{Masker, escape};

/// Started by the first long step, so that a quick run shows none.
static SPINNER: OnceLock<ProgressBar> = OnceLock::new();

static LOST_OUTPUT: AtomicBool = AtomicBool::new(false);

/// Whether something could not be printed, which the exit code must tell.
pub fn has_lost_output() -> bool {
    LOST_OUTPUT.load(Ordering::Relaxed)
}

struct Steps {
    masker: Masker,
    is_live: bool,
}

impl Progress for Steps {
    fn step(&self, message: &str) {
        let message = escape::log(&escape::one_line(&self.masker.mask(message)));
        if self.is_live {
            SPINNER.get_or_init(start_spinner).set_message(message);
        } else {
            let _ = writeln!(stderr(), "{message}");
        }
    }
}

fn start_spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner:.cyan} {elapsed:>3} {wide_msg}").expect("the template is valid");
    let spinner = ProgressBar::new_spinner().with_style(style);
    spinner.enable_steady_tick(Duration::from_millis(120));
    spinner
}

fn stop_spinner() {
    if let Some(spinner) = SPINNER.get() {
        spinner.finish_and_clear();
    }
}

pub fn progress(ci: &Ci, masker: &Masker) -> Box<dyn Progress> {
    let can_redraw = stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|term| term != "dumb");
    Box::new(Steps { masker: masker.clone(), is_live: can_redraw && !ci.is_ci() })
}

pub fn error(ci: &Ci, masker: &Masker, error: &anyhow::Error) {
    stop_spinner();
    let text = error.chain().map(with_help_line).join(": ");
    let text = masker.mask(&text);
    let label = AnsiColor::Red.on_default().bold();
    let _ = match ci.platform {
        Platform::GitHub => writeln!(stderr(), "::error title=testmend::{}", escape::command_message(&text)),
        _ => writeln!(anstream::stderr(), "{label}error:{label:#} {}", escape::log(&text)),
    };
}

fn with_help_line(error: &(dyn std::error::Error + 'static)) -> String {
    match (error.downcast_ref(), error.downcast_ref()) {
        (Some(Remediable { cause, remedy }), _) => format!("{cause}\nhelp: {remedy}"),
        (_, Some(MissingPermission { cause, remedy })) => format!("{cause}\nhelp: {remedy}"),
        (None, None) => error.to_string(),
    }
}

pub fn findings(context: &Context, findings: &Findings) {
    stop_spinner();
    let options = Options::new(&context.settings, &context.ci, &context.masker);
    let is_handed_on = context.depth == Depth::Fix && context.settings.output.json.is_some();
    let mut text = if is_handed_on { terminal::shard_report } else { terminal::report }(findings, options);
    if context.ci.platform == Platform::GitHub && context.settings.output.annotations {
        text.insert_str(0, &annotations::github(findings, options));
    }
    // GitLab's section markers are escape codes, which `anstream` would strip.
    let mut stream: Box<dyn Write> = match (output::takes_standard_output(context), context.ci.is_ci()) {
        (false, false) => Box::new(anstream::stdout()),
        (false, true) => Box::new(stdout()),
        (true, false) => Box::new(anstream::stderr()),
        (true, true) => Box::new(stderr()),
    };
    emit(&context.ci, &context.masker, &mut stream, &text);
}

/// Prints text to standard output, masked and unable to act as a workflow command.
pub fn print(context: &Context, text: &str) {
    stop_spinner();
    print_verbatim(&context.ci, &context.masker, &escape::log(&context.masker.mask(text)));
}

/// Masks each string by itself, since a mask over the whole text could swallow a quote or a number.
pub fn print_json(context: &Context, value: &serde_json::Value) {
    let text = format!("{:#}\n", json::masked(value, &context.masker));
    print_verbatim(&context.ci, &context.masker, &escape::log(&text));
}

/// For a script or a file of testmend's own, which masking would change.
pub fn print_verbatim(ci: &Ci, masker: &Masker, text: &str) {
    emit(ci, masker, &mut stdout(), text);
}

fn emit(ci: &Ci, masker: &Masker, stream: &mut dyn Write, text: &str) {
    match stream.write_all(text.as_bytes()).and_then(|()| stream.flush()) {
        // A closed pipe is the reader's choice.
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            LOST_OUTPUT.store(true, Ordering::Relaxed);
            error(ci, masker, &anyhow::anyhow!("cannot write standard output: {cause}"));
        }
        _ => {}
    }
}
