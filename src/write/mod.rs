//! From a posed scene to a file.

mod companions;
mod gltf;
mod images;
mod losses;
mod mtl;
mod mujoco;
mod obj;
pub mod output;
mod partial;
mod ply;
mod split;
mod stl;
#[cfg(test)]
mod tests;

use std::path::Path;

use glam::{DAffine3, DVec3};

use crate::diagnostic::{Error, ErrorKind, Result, Warning, WarningKind, Warnings};
use crate::job::Job;
use crate::math::{Axis, Bounds, byte_from_unit, linear_from_srgb, srgb_from_linear};
use crate::scene::material::ColorRule;
use crate::scene::pose::Placed;
use crate::scene::{InstanceId, Material, Pose, Scene, Shape, Topology};
use images::Images;
use losses::Notes;
use output::Output;

/// A model is far off if its centre is more than this many times its size from the origin.
const FAR_OFF_SIZES: f64 = 30.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    Glb,
    Gltf,
    Obj,
    Stl,
    Ply,
    /// A MuJoCo model
    #[value(alias = "xml")]
    Mujoco,
}

impl Target {
    pub const ALL: [Self; 6] = [
        Self::Glb,
        Self::Gltf,
        Self::Obj,
        Self::Stl,
        Self::Ply,
        Self::Mujoco,
    ];

    pub fn extension(self) -> &'static str {
        match self {
            Self::Glb => "glb",
            Self::Obj => "obj",
            Self::Stl => "stl",
            Self::Ply => "ply",
            Self::Gltf => "gltf",
            Self::Mujoco => "xml",
        }
    }

    fn label(self) -> &'static str {
        match self {
            Self::Glb => "GLB",
            Self::Gltf => "glTF",
            Self::Obj => "OBJ",
            Self::Stl => "STL",
            Self::Ply => "PLY",
            Self::Mujoco => "MuJoCo model",
        }
    }

    /// The up axis of a format that prescribes one. Such a format is in metres too.
    pub fn own_up_axis(self) -> Option<Axis> {
        match self {
            Self::Glb | Self::Gltf => Some(Axis::Y),
            Self::Mujoco => Some(Axis::Z),
            Self::Obj | Self::Stl | Self::Ply => None,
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
                "the extension must be .glb, .gltf, .obj, .stl, .ply or .xml",
            )
            .in_file(path.display())
        })
    }
}

/// What to write, and how to turn and scale it.
#[derive(Clone, Copy)]
pub struct Export<'a> {
    pub scene: &'a Scene,
    pub pose: &'a Pose,
    pub instances: &'a [InstanceId],
    pub scale: f64,
    /// Whether the scale converts to a unit that the user has named.
    pub has_chosen_unit: bool,
    /// The axis of the scene that points up.
    pub up: Axis,
    /// The axis that is to point up in the file, unless its format has one of its own.
    pub written_up: Axis,

    /// Whether skins, morphs and clips are kept where the format has them. If not, the pose alone is written.
    pub keeps_motion: bool,
    /// The longer side to which images are scaled down.
    pub most_texture_side: Option<u32>,
    /// Whether an OBJ becomes one for each material.
    pub splits_by_material: bool,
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
    let mut images = Images::new(export.scene, export.most_texture_side, export.job);
    let mut notes = Notes::default();

    let in_meters = Export {
        scale: export.scale * export.scene.unit_meters.unwrap_or(1.0),
        written_up: Axis::Z,
        ..*export
    };
    match target {
        Target::Glb | Target::Gltf => {
            gltf::write(export, path, &mut images, &mut notes, &mut output)
        }
        Target::Obj if export.splits_by_material => {
            split::write_objs(export, path, &mut images, &mut output)
        }
        Target::Obj => obj::write(export, path, "", &mut images, &mut output),
        Target::Stl => output.stage(path, |out| stl::write(export, out)),
        Target::Ply => output.stage(path, |out| ply::write(export, out, &mut notes)),
        Target::Mujoco => mujoco::write(&in_meters, path, &mut images, &mut output),
    }
    .map_err(|error| error.in_file(path.display()))?;

    let loses_detail = matches!(target, Target::Stl | Target::Mujoco) && export.is_far_off();
    notes.lose_if(
        loses_detail,
        "fine detail, since the model is far from its origin",
    );
    notes.lose_if(
        export.splits_by_material && export.instances.len() > 1,
        "the parts' names",
    );

    let mut warnings = Warnings::default();
    warnings.merge(images.warnings, &path.display().to_string());
    warnings.merge(
        warn_of_losses(export, target, notes),
        &path.display().to_string(),
    );
    Ok(Exported {
        output,
        warnings: warnings.into_sorted(""),
    })
}

fn warn_of_losses(export: &Export, target: Target, notes: Notes) -> Warnings {
    let mut warnings = Warnings::default();

    let lost = notes.with_table(export, target);
    if !lost.is_empty() {
        warnings.add(WarningKind::NotWritten, 0, || {
            format!("left out of the {}: {}", target.label(), lost.join(", "))
        });
    }
    if let Some(meters) = lost_unit(export, target) {
        warnings.add(WarningKind::UnitNotWritten, 0, || {
            format!("the format has no unit, so the numbers stay in units of {meters} m; --unit m gives metres")
        });
    }
    warnings
}

fn check_writable(export: &Export, target: Target) -> Result<()> {
    let has_content = match target {
        Target::Stl | Target::Mujoco => export
            .shapes()
            .any(|shape| shape.count(Topology::Triangles) > 0),
        Target::Glb | Target::Gltf | Target::Obj | Target::Ply => !export.instances.is_empty(),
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

/// The scene's unit in metres, if the file cannot state it and the user has chosen no scale.
fn lost_unit(export: &Export, target: Target) -> Option<f64> {
    let meters = export.scene.unit_meters?;
    let is_lost = target.own_up_axis().is_none()
        && meters != 1.0
        && export.scale == 1.0
        && !export.has_chosen_unit;
    is_lost.then_some(meters)
}

impl<'a> Export<'a> {
    /// All that a format can hold of some instances, in the scene's own axes and size.
    pub fn new(
        scene: &'a Scene,
        pose: &'a Pose,
        instances: &'a [InstanceId],
        job: &'a Job,
    ) -> Self {
        Self {
            scene,
            pose,
            instances,
            scale: 1.0,
            has_chosen_unit: false,
            up: scene.up_axis,
            written_up: scene.up_axis,
            keeps_motion: true,
            most_texture_side: None,
            splits_by_material: false,
            job,
        }
    }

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

/// The opacity that comes nearest in a format that has no glass.
fn apparent_opacity(material: &Material) -> f32 {
    const GLASS_CLEARNESS: f32 = 0.8;
    material.effective_opacity() * (1.0 - GLASS_CLEARNESS * material.transmission)
}
