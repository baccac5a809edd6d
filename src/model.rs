//! The library's API: load a file, get its buffers and stats. It is a thin wall around the scene, which stays private.

use std::path::Path;

use crate::diagnostic::{Error, Warning};
use crate::inspect::stats::Stats;
use crate::job::Job;
use crate::read;
use crate::scene::{self, Buffers, Pose, Scene, Topology};

/// How to load a model.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoadOptions {
    /// The kind of buffers to build.
    pub buffers: Buffers,
    /// The memory that the model may take, in megabytes. By default, 1024 plus eight times the file's size.
    pub max_memory_megabytes: Option<u64>,
}

/// A loaded model, in its file's own axes and units.
#[derive(Debug)]
pub struct Model {
    scene: Scene,
    pose: Pose,
}

impl Model {
    /// Loads an OBJ, COLLADA, STL, PLY or glTF file, or an archive that holds one. The content decides the format.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is over a limit, or has nothing to draw. Lesser faults become [`Model::warnings`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load_with(path, &LoadOptions::default())
    }

    /// As [`Model::load`], with options.
    ///
    /// # Errors
    ///
    /// As [`Model::load`].
    pub fn load_with(path: impl AsRef<Path>, options: &LoadOptions) -> Result<Self, Error> {
        let options = read::Options {
            buffers: options.buffers,
            max_memory_megabytes: options.max_memory_megabytes,
            ..read::Options::default()
        };
        let scene = read::load(path.as_ref(), &options, &Job::default())?;
        Ok(Self {
            pose: Pose::new(&scene, None),
            scene,
        })
    }

    /// Its counts, area and bounds. Each call measures the model again.
    pub fn stats(&self) -> Stats {
        Stats::of(&self.scene, &self.pose)
    }

    /// All that was skipped, repaired or not found.
    pub fn warnings(&self) -> &[Warning] {
        &self.scene.warnings
    }

    /// Each shape once, however often it is placed.
    pub fn shapes(&self) -> impl ExactSizeIterator<Item = Shape<'_>> {
        self.scene.shapes.iter().map(Shape)
    }

    /// Each placement of a shape. Skins and morphs are not applied.
    pub fn instances(&self) -> impl ExactSizeIterator<Item = Instance> {
        self.scene.instances.iter().map(|instance| {
            let matrix = self.pose.world_from_node[instance.node.index()]
                * glam::DAffine3::from_translation(self.scene.shapes[instance.shape].origin);
            Instance {
                shape: instance.shape.index(),
                matrix: glam::DMat4::from(matrix).to_cols_array(),
            }
        })
    }
}

/// One placement of a shape.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Instance {
    /// Its shape's place in [`Model::shapes`].
    pub shape: usize,
    /// From the shape's positions to the file's coordinates, column by column.
    pub matrix: [f64; 16],
}

/// The buffers of one shape. An attribute that it lacks is an empty slice; the others have one entry a vertex.
#[derive(Clone, Copy, Debug)]
pub struct Shape<'a>(&'a scene::Shape);

impl<'a> Shape<'a> {
    /// Its name in the file.
    pub fn name(self) -> &'a str {
        &self.0.name
    }

    /// Positions, to be placed by an [`Instance::matrix`]. Those of a far-off shape are relative to its middle.
    pub fn positions(self) -> &'a [[f32; 3]] {
        &self.0.geometry.positions
    }

    /// Normals. A zero one stands for the normal of its face.
    pub fn normals(self) -> &'a [[f32; 3]] {
        &self.0.geometry.normals
    }

    /// Texture coordinates, with (0, 0) at the bottom left of an image.
    pub fn texcoords(self) -> &'a [[f32; 2]] {
        &self.0.geometry.texcoords
    }

    /// sRGB colours with alpha. Four zeros stand for no colour.
    pub fn colors(self) -> &'a [[u8; 4]] {
        &self.0.geometry.colors
    }

    /// The index buffer; `None` for flat buffers.
    pub fn indices(self) -> Option<&'a [u32]> {
        self.0.geometry.indices.as_deref()
    }

    /// The stretches of the indices, or for flat buffers of the vertices, that are triangles. The rest are lines and points.
    pub fn triangle_ranges(self) -> impl Iterator<Item = std::ops::Range<usize>> + use<'a> {
        self.0
            .parts_of(Topology::Triangles)
            .map(|part| part.corners.clone())
    }
}
