//! The loaders of the meshlens model viewer: from an OBJ, COLLADA, STL, PLY, glTF, FBX or 3MF file to GPU buffers and stats.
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

// Without the program, what only it reads of the scene stays unused.
#![cfg_attr(not(feature = "viewer"), allow(dead_code, unused_imports))]

#[cfg(feature = "viewer")]
mod app;
mod build;
mod bvh;
#[cfg(feature = "viewer")]
mod cli;
mod diagnostic;
#[cfg(feature = "viewer")]
mod environment;
#[cfg(feature = "viewer")]
mod gl;
mod gltf;
mod inspect;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;
mod job;
#[cfg(feature = "viewer")]
mod lettering;
mod limits;
mod math;
mod memory;
mod model;
mod picture;
mod read;
#[cfg(feature = "viewer")]
mod render;
mod scene;
#[cfg(feature = "viewer")]
mod simplify;
#[cfg(any(test, feature = "internals"))]
mod soundness;
#[cfg(test)]
mod testing;
mod text;
#[cfg(feature = "viewer")]
mod view;
#[cfg(feature = "viewer")]
mod write;

pub use diagnostic::{Error, ErrorKind, Warning, WarningKind};
pub use inspect::stats::Stats;
pub use model::{Instance, LoadOptions, Map, Material, Model, Node, Progress, Shape};
pub use scene::{Buffers, MapKind};

/// Runs the `meshlens` program on this process's arguments, and returns its exit status.
#[cfg(feature = "viewer")]
pub fn run() -> std::process::ExitCode {
    cli::run()
}
