//! Questions about a scene, answered without OpenGL.

pub mod derived;
pub mod diff;
pub mod floor;
pub mod health;
pub mod heat;
pub mod inertia;
pub mod locate;
pub mod measure;
mod near;
pub mod outline;
pub mod pick;
pub mod print;
pub mod rig;
pub mod robot;
pub mod section;
pub mod stats;
#[cfg(test)]
mod tests;
pub mod thickness;
pub mod words;
