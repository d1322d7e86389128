//! Printing to the terminal or the job log.

use std::io::Write;

use crate::ci::Ci;
use crate::diagnostic::Progress;
use crate::model::Findings;
use crate::pipeline::Context;
use crate::text::Masker;

struct Lines(Masker);

impl Progress for Lines {
    fn step(&self, message: &str) {
        let _ = writeln!(std::io::stderr(), "{}", self.0.mask(message));
    }
}

pub fn progress(_ci: &Ci, masker: &Masker) -> Box<dyn Progress> {
    Box::new(Lines(masker.clone()))
}

pub fn error(_ci: &Ci, masker: &Masker, error: &anyhow::Error) {
    Lines(masker.clone()).step(&format!("error: {error:#}"));
}

pub fn findings(context: &Context, findings: &Findings) {
    print(context, &format!("{:?}\n", findings.run.totals()));
}

/// Prints text to standard output, masked and unable to act as a workflow command.
pub fn print(context: &Context, text: &str) {
    let _ = write!(std::io::stdout(), "{}", context.masker.mask(text));
}
