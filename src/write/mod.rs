//! From a posed scene to a file.

mod glb;
mod glb_builder;
mod glb_material;
mod obj;
pub mod output;
mod partial;
mod ply;
mod stl;
#[cfg(test)]
mod tests;
mod textures;

use std::path::Path;

use glam::{DAffine3, DVec3};

use crate::diagnostic::{Error, Result, Warning, Warnings};
use crate::job::Job;
use crate::math::{Axis, Bounds, byte_from_unit, linear_from_srgb, srgb_from_linear};
use crate::scene::pose::Placed;
use crate::scene::{InstanceId, Material, Pose, Scene, Shape, Topology};
use output::Output;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    Glb,
    Obj,
    Stl,
    Ply,
}

impl Target {
    pub const ALL: [Self; 4] = [Self::Glb, Self::Obj, Self::Stl, Self::Ply];

    pub fn extension(self) -> &'static str {
        ["glb", "obj", "stl", "ply"][self as usize]
    }

    pub fn of(path: &Path) -> Result<Self> {
        let is_it = |target: &Self| {
            path.extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case(target.extension()))
        };
        Self::ALL.into_iter().find(is_it).ok_or_else(|| {
            Error::new("the extension must be .glb, .obj, .stl or .ply").in_file(path.display())
        })
    }
}

/// What to write, and how to turn and scale it.
pub struct Export<'a> {
    pub scene: &'a Scene,
    pub pose: &'a Pose,
    pub instances: &'a [InstanceId],
    pub scale: f64,
    /// The axis of the scene that points up.
    pub up: Axis,
    /// The axis that is to point up in the file. A GLB's is always Y.
    pub written_up: Axis,

    pub job: &'a Job,
}

/// Files that wait to be put in place.
pub struct Exported {
    pub output: Output,
    /// About what the format could not hold.
    pub warnings: Vec<Warning>,
}

/// Writes the format that the path's extension names.
pub fn write(export: &Export, path: &Path) -> Result<Exported> {
    let target = Target::of(path)?;
    let mut output = Output::default();
    let mut lost = Vec::new();

    let has = |topology: Topology| export.shapes().any(|shape| shape.count(topology) > 0);
    if !(has(Topology::Triangles) || target != Target::Stl && !export.instances.is_empty()) {
        return Err(Error::new("nothing to write: there are no triangles").in_file(path.display()));
    }
    let bounds = export.bounds();
    if !(bounds.min.as_vec3().is_finite() && bounds.max.as_vec3().is_finite()) {
        return Err(
            Error::new("the coordinates would be too large for 32-bit numbers")
                .in_file(path.display()),
        );
    }
    export.job.expect(
        export
            .shapes()
            .map(|shape| shape.geometry.corner_count() as u64)
            .sum(),
    );
    let mut warnings = Warnings::default();
    match target {
        Target::Glb => output.stage(path, |out| {
            glb::write(export, path, out, &mut lost, &mut warnings)
        })?,
        Target::Obj => obj::write(export, path, &mut output, &mut lost, &mut warnings)?,
        Target::Stl => output.stage(path, |out| stl::write(export, out, &mut lost))?,
        Target::Ply => output.stage(path, |out| ply::write(export, out, &mut lost))?,
    }

    let scene = export.scene;
    let is_flattened = target != Target::Glb;
    let general = [
        (!scene.animation.channels.is_empty(), "animation"),
        (
            scene
                .instances
                .iter()
                .any(|instance| instance.deformer.is_some()),
            "skins and morphs (their pose is kept)",
        ),
        (!scene.cameras.is_empty(), "cameras"),
        (!scene.lights.is_empty(), "lights"),
        (
            is_flattened && scene.instances.len() > scene.shapes.len(),
            "instancing (each copy is written out)",
        ),
        (
            is_flattened && scene.nodes.iter().any(|node| node.parent.is_some()),
            "the hierarchy",
        ),
        (
            is_flattened && target != Target::Obj && export.instances.len() > 1,
            "the parts' names",
        ),
    ];
    lost.extend(
        general
            .into_iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, what)| what),
    );
    if !lost.is_empty() {
        warnings.add(0, || {
            format!(
                "left out of the {}: {}",
                target.extension().to_uppercase(),
                lost.join(", ")
            )
        });
    }
    if let Some(meters) = scene
        .unit_meters
        .filter(|&meters| is_flattened && meters != 1.0 && export.scale == 1.0)
    {
        warnings.add(0, || {
            format!("the format has no unit, so the numbers stay in units of {meters} m; --scale {meters} gives metres")
        });
    }
    let mut named = Warnings::default();
    named.merge(warnings, &path.display().to_string());
    Ok(Exported {
        output,
        warnings: named.into_sorted(""),
    })
}

/// Notes something that a file cannot hold, once.
fn note(lost: &mut Vec<&'static str>, applies: bool, what: &'static str) {
    if applies && !lost.contains(&what) {
        lost.push(what);
    }
}

impl<'a> Export<'a> {
    fn shapes(&self) -> impl Iterator<Item = &'a Shape> + Clone {
        self.instances.iter().map(|&id| self.scene.shape_of(id))
    }

    fn material(&self, id: InstanceId, slot: u32) -> Option<&'a Material> {
        self.scene.instances[id]
            .material(slot)
            .map(|material| &self.scene.materials[material])
    }

    fn materials(&self) -> impl Iterator<Item = &'a Material> + Clone {
        self.instances.iter().flat_map(move |&id| {
            self.scene
                .shape_of(id)
                .parts
                .iter()
                .filter_map(move |part| self.material(id, part.slot))
        })
    }

    /// An instance in the coordinates of a file that has no nodes.
    fn flattened(&self, id: InstanceId) -> Placed<'a> {
        let placed = self.pose.placed(self.scene, id);
        Placed {
            world_from_stored: DAffine3::from_mat3(self.up.turned_to(self.written_up) * self.scale)
                * placed.world_from_stored,
            ..placed
        }
    }

    fn bounds(&self) -> Bounds {
        self.instances
            .iter()
            .map(|&id| self.flattened(id).world_bounds())
            .fold(Bounds::EMPTY, Bounds::union)
    }

    /// Whether 32-bit floats would lose detail because the model lies far from its origin.
    fn is_far_off(&self) -> bool {
        let bounds = self.bounds();
        bounds.center().abs().max_element() > 30.0 * bounds.size().max_element()
    }
}

/// The corners of the triangle, segment or point that starts at one, wound so that a mirror does not turn it inside out.
fn element(
    placed: &Placed,
    topology: Topology,
    first: usize,
) -> impl Iterator<Item = usize> + use<> {
    let order = if topology == Topology::Triangles && placed.is_mirrored() {
        [0, 2, 1]
    } else {
        [0, 1, 2]
    };
    order
        .into_iter()
        .take(topology.corners())
        .map(move |n| first + n)
}

/// A vertex colour as it shows: glTF multiplies it with the material's, which the other formats cannot say.
fn tinted(mut color: [u8; 4], material: Option<&Material>) -> [u8; 4] {
    for (byte, factor) in color.iter_mut().zip(
        material
            .filter(|material| material.multiplies)
            .into_iter()
            .flat_map(|material| material.color),
    ) {
        *byte = byte_from_unit(srgb_from_linear(
            linear_from_srgb(f32::from(*byte) / 255.0) * linear_from_srgb(factor),
        ));
    }
    color
}

/// The normals of an instance in the file's coordinates, with zero for those that stand for their face's.
fn turned_normals<'a>(placed: &Placed<'a>) -> impl Iterator<Item = DVec3> + use<'a> {
    let turn = crate::math::normal_matrix(&placed.world_from_stored.matrix3);
    placed
        .normals
        .iter()
        .map(move |&normal| (turn * crate::math::widen(normal)).normalize_or_zero())
}
