//! The values that pass between the stages. Paths in them are relative to the workspace root, with `/`.

mod build;
mod edit;
mod findings;
mod fix;
mod issue;
mod observation;
mod publication;
mod run;
mod signal;
mod spend;
mod symptom;
mod workspace;

pub use build::*;
pub use edit::*;
pub use findings::*;
pub use fix::*;
pub use issue::*;
pub use observation::*;
pub use publication::*;
pub use run::*;
pub use signal::*;
pub use spend::*;
pub use symptom::*;
pub use workspace::*;
