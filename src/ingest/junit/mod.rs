//! JUnit XML, in every producer's dialect.

mod case;
mod dialect;
mod parser;
mod repeats;
mod values;

pub use dialect::MERGED_NAME;
pub use parser::read;
