//! The loaders of the meshlens model viewer: from an OBJ, COLLADA, STL, PLY or glTF file to GPU buffers and stats.
//!
//! ```
//! let model = meshlens::Model::load("assets/sample.obj")?;
//! let stats = model.stats();
//! println!("{} vertices, {} triangles", stats.vertices, stats.triangles);
//! for shape in model.shapes() {
//!     assert!(shape.indices().is_some_and(|indices| indices.len() > shape.positions().len()));
//! }
//! # Ok::<(), meshlens::Error>(())
//! ```

mod app;
mod build;
mod cli;
mod diagnostic;
mod gl;
mod inspect;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;
mod job;
mod limits;
mod math;
mod memory;
mod model;
mod picture;
mod read;
mod render;
mod scene;
mod simplify;
#[cfg(any(test, feature = "internals"))]
mod soundness;
#[cfg(test)]
mod testing;
mod text;
mod view;
mod write;

pub use diagnostic::{Error, Warning};
pub use inspect::stats::Stats;
pub use model::{Instance, LoadOptions, Model, Shape};
pub use scene::Buffers;

/// Runs the `meshlens` program on this process's arguments, and returns its exit status.
pub fn run() -> std::process::ExitCode {
    cli::run()
}
