//! The library's API: load a file, get its buffers and stats. It is a thin wall around the scene, which stays private.

mod material;
mod node;

use std::ops::Range;
use std::path::Path;

use crate::diagnostic::{Error, Warning};
use crate::inspect::stats::Stats;
use crate::job::Job;
use crate::read;
use crate::scene::{self, Buffers, MaterialId, Pose, Scene, Topology};
pub use material::{Map, Material};
pub use node::Node;

/// How to load a model.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoadOptions {
    /// The kind of buffers to build.
    pub buffers: Buffers,
    /// The memory that the model may take, in megabytes. By default, 1024 plus eight times the file's size.
    pub max_memory_megabytes: Option<u64>,
    /// Lets another thread follow the load, and cancel it.
    pub progress: Option<Progress>,
}

impl LoadOptions {
    fn for_reader(&self) -> (read::Options, Job) {
        let options = read::Options {
            buffers: self.buffers,
            max_memory_megabytes: self.max_memory_megabytes,
            ..read::Options::default()
        };
        (options, self.progress.clone().unwrap_or_default().0)
    }
}

/// A handle to one load. Its clones are handles to the same load.
#[derive(Clone, Debug, Default)]
pub struct Progress(Job);

impl Progress {
    /// How much is done, from 0 to 1.
    pub fn fraction(&self) -> f32 {
        self.0.fraction()
    }

    /// Makes the load end soon, with an error of the kind [`Cancelled`](crate::ErrorKind::Cancelled).
    pub fn cancel(&self) {
        self.0.cancel();
    }
}

/// A loaded model, in its file's own axes and units.
#[derive(Debug)]
pub struct Model {
    scene: Scene,
    pose: Pose,
}

impl Model {
    /// Loads an OBJ, COLLADA, STL, PLY, glTF, FBX or 3MF file, or an archive that holds one. The content decides the format.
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
        let (options, job) = options.for_reader();
        read::load(path.as_ref(), &options, &job).map(Self::at_rest)
    }

    /// Loads the first of some files that are held in memory, each with its name. It can name only the others.
    ///
    /// # Errors
    ///
    /// As [`Model::load`].
    pub fn from_bytes(files: &[(&str, &[u8])], options: &LoadOptions) -> Result<Self, Error> {
        let (options, job) = options.for_reader();
        read::load_from_memory(files, &options, &job).map(Self::at_rest)
    }

    fn at_rest(scene: Scene) -> Self {
        Self {
            pose: Pose::new(&scene, None),
            scene,
        }
    }

    /// The materials that something drawn uses, with the format's default and a copy for each UDIM tile.
    pub fn materials(&self) -> impl ExactSizeIterator<Item = Material<'_>> {
        self.scene
            .materials
            .iter()
            .map(|material| Material::new(&self.scene, material))
    }

    /// The hierarchy. A node's descendants follow it directly.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = Node<'_>> {
        self.scene.nodes.iter().map(Node::new)
    }

    /// The stretches of corners of the instance at this place in [`Model::instances`], each with its place in
    /// [`Model::materials`] if it has a material.
    pub fn materials_of(
        &self,
        instance: usize,
    ) -> impl Iterator<Item = (Range<usize>, Option<usize>)> {
        self.scene
            .instances
            .get(instance)
            .into_iter()
            .flat_map(|instance| {
                let parts = self.scene.shapes[instance.shape].parts.iter();
                parts.map(|part| {
                    (
                        part.corners.clone(),
                        instance.material(part.slot).map(MaterialId::index),
                    )
                })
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
                node: instance.node.index(),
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
    /// Its node's place in [`Model::nodes`].
    pub node: usize,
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

    /// One of its sets of texture coordinates. Set 0 is [`Shape::texcoords`].
    pub fn texcoord_set(self, set: usize) -> &'a [[f32; 2]] {
        self.0.geometry.texcoord_set(set)
    }

    /// Tangents, each with the sign of its bitangent, or with 0 where the file gives none.
    pub fn tangents(self) -> &'a [[f32; 4]] {
        &self.0.geometry.tangents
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
    pub fn triangle_ranges(self) -> impl Iterator<Item = Range<usize>> + use<'a> {
        self.0
            .parts_of(Topology::Triangles)
            .map(|part| part.corners.clone())
    }
}
