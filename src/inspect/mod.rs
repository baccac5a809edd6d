//! Questions about a scene, answered without OpenGL.

pub mod derived;
pub mod health;
pub mod heat;
pub mod inertia;
pub mod locate;
pub mod measure;
pub mod outline;
pub mod pick;
pub mod rig;
pub mod robot;
pub mod stats;
#[cfg(test)]
mod tests;
pub mod words;
