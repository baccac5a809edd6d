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

use crate::diagnostic::{Error, ErrorKind, Result, Warning, WarningKind, Warnings};
use crate::job::Job;
use crate::math::{Axis, Bounds, byte_from_unit, linear_from_srgb, srgb_from_linear};
use crate::scene::material::ColorRule;
use crate::scene::pose::Placed;
use crate::scene::{InstanceId, Material, Pose, Scene, Shape, Topology};
use output::Output;

/// A model is far off if its centre is more than this many times its size from the origin.
const FAR_OFF_SIZES: f64 = 30.0;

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
        match self {
            Self::Glb => "glb",
            Self::Obj => "obj",
            Self::Stl => "stl",
            Self::Ply => "ply",
        }
    }

    pub fn of(path: &Path) -> Result<Self> {
        let fits = |target: &Self| {
            path.extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case(target.extension()))
        };
        Self::ALL.into_iter().find(fits).ok_or_else(|| {
            Error::new(
                ErrorKind::Usage,
                "the extension must be .glb, .obj, .stl or .ply",
            )
            .in_file(path.display())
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
    check_writable(export, target).map_err(|error| error.in_file(path.display()))?;

    let corner_counts = export
        .shapes()
        .map(|shape| shape.geometry.corner_count() as u64);
    export.job.expect(corner_counts.sum());

    let mut output = Output::default();
    let mut lost = Vec::new();
    let mut warnings = Warnings::default();
    match target {
        Target::Glb => output.stage(path, |out| {
            glb::write(export, path, out, &mut lost, &mut warnings)
        })?,
        Target::Obj => obj::write(export, path, &mut output, &mut lost, &mut warnings)?,
        Target::Stl => output.stage(path, |out| stl::write(export, out, &mut lost))?,
        Target::Ply => output.stage(path, |out| ply::write(export, out, &mut lost))?,
    }

    lost.extend(lost_from_scene(export, target));
    if !lost.is_empty() {
        let format = target.extension().to_uppercase();
        warnings.add(WarningKind::NotWritten, 0, || {
            format!("left out of the {format}: {}", lost.join(", "))
        });
    }
    if let Some(meters) = lost_unit(export, target) {
        warnings.add(WarningKind::UnitNotWritten, 0, || {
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

fn check_writable(export: &Export, target: Target) -> Result<()> {
    let has_content = match target {
        Target::Stl => export
            .shapes()
            .any(|shape| shape.count(Topology::Triangles) > 0),
        Target::Glb | Target::Obj | Target::Ply => !export.instances.is_empty(),
    };
    if !has_content {
        return Err(Error::new(
            ErrorKind::Empty,
            "nothing to write: there are no triangles",
        ));
    }

    let bounds = export.bounds();
    let fits_f32 = bounds.min.as_vec3().is_finite() && bounds.max.as_vec3().is_finite();
    if !fits_f32 {
        return Err(Error::new(
            ErrorKind::OverLimit,
            "the coordinates would be too large for 32-bit numbers",
        ));
    }
    Ok(())
}

/// What the file leaves out of the scene as a whole. Each writer notes what it leaves out of shapes and materials.
fn lost_from_scene(export: &Export, target: Target) -> Vec<&'static str> {
    let scene = export.scene;
    let mut lost = Vec::new();

    let is_deformed = scene
        .instances
        .iter()
        .any(|instance| instance.deformer.is_some());
    note(&mut lost, !scene.animation.channels.is_empty(), "animation");
    note(
        &mut lost,
        is_deformed,
        "skins and morphs (their pose is kept)",
    );
    note(&mut lost, !scene.cameras.is_empty(), "cameras");
    note(&mut lost, !scene.lights.is_empty(), "lights");

    // Only a GLB has nodes.
    if target != Target::Glb {
        let has_copies = scene.instances.len() > scene.shapes.len();
        let has_hierarchy = scene.nodes.iter().any(|node| node.parent.is_some());
        let loses_names = target != Target::Obj && export.instances.len() > 1;
        note(
            &mut lost,
            has_copies,
            "instancing (each copy is written out)",
        );
        note(&mut lost, has_hierarchy, "the hierarchy");
        note(&mut lost, loses_names, "the parts' names");
    }
    lost
}

/// The scene's unit in metres, if the file cannot state it and the user has chosen no scale.
fn lost_unit(export: &Export, target: Target) -> Option<f64> {
    let meters = export.scene.unit_meters?;
    let is_lost = target != Target::Glb && meters != 1.0 && export.scale == 1.0;
    is_lost.then_some(meters)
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
        let file_from_world = DAffine3::from_mat3(self.up.turned_to(self.written_up) * self.scale);
        Placed {
            world_from_stored: file_from_world * placed.world_from_stored,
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
        bounds.center().abs().max_element() > FAR_OFF_SIZES * bounds.size().max_element()
    }
}

/// The corners of the triangle, segment or point that starts at corner `first`.
///
/// A mirrored triangle is wound the other way, so that it still faces outwards.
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
    let Some(material) = material.filter(|material| material.color_rule == ColorRule::Multiply)
    else {
        return color;
    };

    for (byte, factor) in color.iter_mut().zip(material.display_color()) {
        let linear = linear_from_srgb(f32::from(*byte) / 255.0) * linear_from_srgb(factor);
        *byte = byte_from_unit(srgb_from_linear(linear));
    }
    color
}

/// The normals of an instance in the file's coordinates. A zero normal, which means the face's own, stays zero.
fn turned_normals<'a>(placed: &Placed<'a>) -> impl Iterator<Item = DVec3> + use<'a> {
    let turn = crate::math::normal_matrix(&placed.world_from_stored.matrix3);
    placed
        .normals
        .iter()
        .map(move |&normal| (turn * crate::math::widen(normal)).normalize_or_zero())
}
