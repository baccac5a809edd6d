//! The model as plain data, whatever its format. Readers make it, and everything else only looks at it.
//!
//! In a finished scene every index is in range, every number is finite, and a node's descendants follow it directly.

pub mod about;
pub mod animation;
pub mod attribute;
pub mod deform;
pub mod format;
pub mod geometry;
pub mod image;
#[cfg(any(test, feature = "internals"))]
pub mod invariants;
mod landmarks;
pub mod map;
pub mod material;
pub mod merge;
pub mod node;
pub mod pose;
pub mod robot;
pub mod source_map;
pub mod stream;

use std::path::PathBuf;

use glam::DVec3;

use crate::diagnostic::Warning;
use crate::math::Axis;
pub use animation::Animation;
pub use format::Format;
pub use geometry::{Geometry, Part, Shape, Topology};
pub use image::Image;
pub use map::{Map, MapKind};
pub use material::Material;
pub use node::{CameraNode, Instance, Light, Node};
pub use pose::Pose;
pub use source_map::{Place, SourceFile, Spot};

macro_rules! ids {
    ($($id:ident => $item:ty),*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(pub u32);

        impl $id {
            pub fn push(list: &mut Vec<$item>, item: $item) -> Self {
                list.push(item);
                Self(list.len() as u32 - 1)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::ops::Index<$id> for Vec<$item> {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.as_slice()[id.index()]
            }
        }
    )*};
}
ids!(ShapeId => Shape, NodeId => Node, InstanceId => Instance, MaterialId => Material, ImageId => Image, FileId => SourceFile);

/// The kind of GPU buffers that a model is loaded into.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "viewer", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Buffers {
    /// Flat for COLLADA, indexed for the rest
    #[default]
    Auto,
    /// Deduplicated vertices and an index buffer, for glDrawElements
    Indexed,
    /// Three vertices a triangle, for glDrawArrays
    Flat,
}

impl Buffers {
    pub(crate) fn is_indexed_for(self, format: Format) -> bool {
        self == Self::Indexed || self == Self::Auto && format != Format::Collada
    }
}

/// Counts as the file writes them, before triangulation and deduplication.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SourceCounts {
    pub positions: u64,
    pub texcoords: u64,
    pub normals: u64,
    pub faces: u64,
}

impl std::ops::AddAssign for SourceCounts {
    fn add_assign(&mut self, other: Self) {
        self.positions += other.positions;
        self.texcoords += other.texcoords;
        self.normals += other.normals;
        self.faces += other.faces;
    }
}

/// Something that a reader repaired or left out, kept for the health report.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Flaw {
    pub count: u64,
    pub first: Option<Place>,
    /// Where some of them are: a point in the file's coordinates, placed as the shape is if one is given.
    pub samples: Vec<(Option<ShapeId>, DVec3)>,
}

impl Flaw {
    pub const MOST_SAMPLES: usize = 2000;

    pub fn add(&mut self, other: Self) {
        self.count += other.count;
        self.first = self.first.or(other.first);
        let room = Self::MOST_SAMPLES.saturating_sub(self.samples.len());
        self.samples.extend(other.samples.into_iter().take(room));
    }
}

/// The scenes of a COLLADA or glTF file, and the elements of a COLLADA file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FileSummary {
    /// Each element name with its count and first line, in order of first use.
    pub elements: Vec<(String, u64, u32)>,
    pub visual_scenes: Vec<String>,
    pub shown_scene: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Scene {
    pub format: Format,
    pub is_indexed: bool,
    pub unit_meters: Option<f64>,
    pub up_axis: Axis,
    /// Whether the file or its format states the up axis. If not, `up_axis` is only a custom.
    pub declares_up_axis: bool,
    pub shapes: Vec<Shape>,
    pub nodes: Vec<Node>,
    /// In the order of their nodes.
    pub instances: Vec<Instance>,
    /// Those that something drawn uses, in order of first use.
    pub materials: Vec<Material>,
    pub images: Vec<Image>,
    pub cameras: Vec<CameraNode>,
    pub lights: Vec<Light>,
    pub animation: Animation,
    /// The links and joints, if a robot description was read.
    pub robot: Option<robot::Robot>,
    /// The files that hold geometry.
    pub files: Vec<SourceFile>,
    /// Every file on disk whose change or arrival would change the scene.
    pub dependencies: Vec<PathBuf>,
    pub source: SourceCounts,
    pub bad_normals: Flaw,
    pub unused_positions: Flaw,
    pub document: Option<FileSummary>,
    pub warnings: Vec<Warning>,
}

impl Scene {
    pub fn instance_ids(&self) -> impl Iterator<Item = InstanceId> + use<> {
        (0..self.instances.len() as u32).map(InstanceId)
    }

    pub fn shape_of(&self, instance: InstanceId) -> &Shape {
        &self.shapes[self.instances[instance].shape]
    }

    /// The name to show for an instance: its node's, else its shape's.
    pub fn name_of(&self, instance: InstanceId) -> &str {
        let node = &self.nodes[self.instances[instance].node].name;
        if node.is_empty() {
            &self.shape_of(instance).name
        } else {
            node
        }
    }

    /// The node under which the linked or merged file that holds a node hangs.
    pub fn file_root(&self, node: NodeId) -> Option<NodeId> {
        let mut ancestors = std::iter::successors(Some(node), |&node| self.nodes[node].parent);
        ancestors.find(|&node| self.nodes[node].is_file)
    }

    /// The most texcoord sets that a shape has.
    pub fn texcoord_sets(&self) -> usize {
        let counts = self
            .shapes
            .iter()
            .map(|shape| shape.geometry.texcoord_set_count());
        counts.max().unwrap_or(0)
    }

    /// The materials as the file has them, without their variants.
    pub fn file_materials(&self) -> impl Iterator<Item = (MaterialId, &Material)> + Clone {
        let all = (0..).map(MaterialId).zip(&self.materials);
        all.filter(|(_, material)| material.provenance == material::Provenance::File)
    }

    /// Each skin that is in use, once.
    pub fn skins(&self) -> Vec<&deform::Skin> {
        let mut seen = foldhash::HashSet::default();
        let skins = self.instances.iter().filter_map(Instance::skin);
        skins
            .filter(|skin| {
                seen.insert((
                    &skin.name,
                    skin.joints.first().map(|joint| joint.node),
                    skin.joints.len(),
                ))
            })
            .collect()
    }

    /// Gives a shape a root node of its own, for formats without a hierarchy.
    pub fn place(&mut self, shape: Shape, materials: Vec<Option<MaterialId>>) {
        let node = NodeId::push(
            &mut self.nodes,
            Node {
                name: shape.name.clone(),
                ..Node::default()
            },
        );
        let shape = ShapeId::push(&mut self.shapes, shape);
        self.instances.push(Instance {
            node,
            shape,
            materials: materials.into(),
            deformer: None,
        });
    }

    /// The same nodes, materials and animation over other shapes, one for each of this scene's.
    pub fn with_shapes(&self, shapes: Vec<Shape>) -> Self {
        Self {
            shapes,
            nodes: self.nodes.clone(),
            instances: self.instances.clone(),
            animation: self.animation.clone(),
            ..self.without_content()
        }
    }

    /// The same unit, axis and materials, with nothing placed.
    pub fn without_content(&self) -> Self {
        Self {
            format: self.format,
            is_indexed: true,
            unit_meters: self.unit_meters,
            up_axis: self.up_axis,
            declares_up_axis: self.declares_up_axis,
            materials: self.materials.clone(),
            images: self.images.clone(),
            dependencies: self.dependencies.clone(),
            ..Self::default()
        }
    }
}
