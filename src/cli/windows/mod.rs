//! What the command line needs on Windows alone.

pub mod file_types;
pub mod terminal;
pub mod wildcards;
