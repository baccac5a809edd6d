//! What a scene holds, what each target can hold, and so what an export leaves out.
//!
//! The patterns here name every field, so that a new field cannot be forgotten: it does not compile until it is judged.

use std::collections::BTreeSet;

use glam::Vec3;

use super::{Export, Target};
use crate::scene::map::{Map, MapKind, Sampler, Wrap};
use crate::scene::material::{Alpha, ColorRule, Provenance, WrittenModel};
use crate::scene::node::LightKind;
use crate::scene::{Geometry, Light, Material, Scene, Shape, Topology};

/// A texture's tint is too faint to report if no channel is below this.
const NEARLY_WHITE: f32 = 0.99;

macro_rules! contents {
    ($($content:ident: $words:literal in [$($target:ident),*],)*) => {
        /// Something that a scene may hold.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Content { $($content),* }

        impl Content {
            #[cfg(test)]
            pub const ALL: &[Self] = &[$(Self::$content),*];

            pub fn words(self) -> &'static str {
                match self { $(Self::$content => $words),* }
            }

            /// A .gltf holds what a GLB does.
            fn holders(self) -> &'static [Target] {
                match self { $(Self::$content => &[$(Target::$target),*]),* }
            }
        }
    };
}

contents! {
    Animation: "animation" in [Glb],
    OtherAnimation: "the animation of cameras' lenses and lights' colours" in [],
    EarlyKeys: "animation before time 0" in [],
    Rigs: "skins and morphs (their pose is kept)" in [Glb],
    Joints: "the robot's joints and masses (their pose is kept)" in [],
    OtherScenes: "the file's other scenes (--scene picks one)" in [],
    Cameras: "cameras" in [Glb],
    Lights: "lights" in [Glb],
    AmbientLights: "ambient lights" in [],
    Falloff: "the fall-off of lights" in [],
    Hierarchy: "the hierarchy" in [Glb],
    Instancing: "instancing (each copy is written out)" in [Glb],
    Names: "the parts' names" in [Glb, Obj],
    LinesAndPoints: "lines and points" in [Glb, Obj, Ply],
    Normals: "normals" in [Glb, Obj, Ply, Mujoco],
    Texcoords: "texture coordinates" in [Glb, Obj, Ply, Mujoco],
    FurtherTexcoords: "further sets of texture coordinates" in [Glb],
    Tangents: "tangents" in [Glb],
    VertexColors: "vertex colours" in [Glb, Obj, Ply],
    Materials: "materials" in [Glb, Obj, Mujoco],
    Emission: "the colour of emission" in [Glb, Obj],
    EmissionStrength: "emission beyond white" in [Glb],
    Glass: "transmission (it becomes transparency)" in [Glb],
    Reflectance: "indices of refraction and specular factors" in [Glb],
    Unlit: "unlit shading" in [Glb],
    OneSidedness: "one-sidedness" in [Glb, Mujoco],
    AlphaCutoffs: "alpha cut-offs" in [Glb],
    Textures: "textures" in [Glb, Obj, Mujoco],
    OtherMaps: "maps other than the base colour's" in [Glb, Obj],
    GltfMaps: "transmission maps and specular-glossiness maps" in [Glb],
    Tint: "the tint of textures" in [Glb, Mujoco],
    TextureRotation: "the rotation of textures" in [Glb, Mujoco],
    Clamping: "the clamping of textures" in [Glb, Obj],
    Mirroring: "mirrored or mixed texture wrapping" in [Glb],
    Filters: "the filters of textures" in [Glb],
}

/// What a writer finds that it must leave out, beside what the table says.
#[derive(Default)]
pub struct Notes(Vec<&'static str>);

impl Notes {
    pub fn lose(&mut self, what: &'static str) {
        if !self.0.contains(&what) {
            self.0.push(what);
        }
    }

    pub fn lose_if(&mut self, applies: bool, what: &'static str) {
        if applies {
            self.lose(what);
        }
    }

    /// All that an export leaves out, in words.
    pub fn with_table(self, export: &Export, target: Target) -> Vec<&'static str> {
        let target = if target == Target::Gltf {
            Target::Glb
        } else {
            target
        };
        let mut lost = contents_of(export);
        lost.retain(|content| !content.holders().contains(&target));

        // Where materials are lost, their details need no word.
        if lost.contains(&Content::Materials) {
            lost.retain(|&content| content <= Content::Materials || content == Content::Textures);
        }
        lost.into_iter().map(Content::words).chain(self.0).collect()
    }
}

#[derive(Default)]
struct Found(BTreeSet<Content>);

impl Found {
    fn add(&mut self, content: Content, is_there: bool) {
        if is_there {
            self.0.insert(content);
        }
    }
}

pub fn contents_of(export: &Export) -> BTreeSet<Content> {
    let mut found = Found::default();
    found.in_scene(export);

    for shape in export.shapes() {
        found.in_shape(shape);
    }
    for material in export.materials() {
        found.in_material(material);
    }
    found.0
}

impl Found {
    fn in_scene(&mut self, export: &Export) {
        let Scene {
            nodes,
            instances,
            shapes,
            cameras,
            lights,
            animation,
            robot,
            document,
            // These are judged through the instances that are written.
            materials: _,
            images: _,
            // These are converted, or have a warning of their own.
            unit_meters: _,
            up_axis: _,
            declares_up_axis: _,
            // These are about the file, not the model.
            format: _,
            is_indexed: _,
            files: _,
            dependencies: _,
            source: _,
            bad_normals: _,
            unused_positions: _,

            warnings: _,
        } = export.scene;

        // Whoever asks for one pose does not miss the others.
        if export.keeps_motion {
            let lenses = cameras
                .iter()
                .map(|camera| camera.extent.0..camera.extent.0 + 1);
            let others: Vec<_> = lenses
                .chain(lights.iter().map(|light| light.color.0..light.color.0 + 3))
                .collect();

            for channel in &animation.channels {
                let is_other = others
                    .iter()
                    .any(|parameters| parameters.contains(&channel.target.0));
                self.add(
                    if is_other {
                        Content::OtherAnimation
                    } else {
                        Content::Animation
                    },
                    true,
                );
                self.add(Content::EarlyKeys, channel.times[0] < 0.0);
            }
            self.add(
                Content::Rigs,
                instances.iter().any(|instance| instance.deformer.is_some()),
            );
        }

        self.add(Content::Cameras, !cameras.is_empty());
        self.add(Content::Joints, robot.is_some());
        self.add(
            Content::OtherScenes,
            document
                .as_ref()
                .is_some_and(|summary| summary.visual_scenes.len() > 1),
        );
        self.add(
            Content::Hierarchy,
            nodes.iter().any(|node| node.parent.is_some()),
        );
        self.add(Content::Instancing, instances.len() > shapes.len());
        self.add(Content::Names, export.instances.len() > 1);

        for Light {
            kind,
            attenuation,
            name: _,
            node: _,
            color: _,
            intensity: _,
            range: _,
        } in lights
        {
            let [constant, linear, _] = *attenuation;
            let has_place = matches!(kind, LightKind::Point | LightKind::Spot { .. });

            self.add(
                if *kind == LightKind::Ambient {
                    Content::AmbientLights
                } else {
                    Content::Lights
                },
                true,
            );
            self.add(
                Content::Falloff,
                has_place && (constant != 0.0 || linear != 0.0),
            );
        }
    }

    fn in_shape(&mut self, shape: &Shape) {
        let Geometry {
            normals,
            texcoords,
            further_texcoords,
            tangents,
            colors,
            // Whatever holds colours holds them as finely as it can.
            fine_colors: _,
            positions: _,
            points: _,
            indices: _,
        } = &shape.geometry;

        self.add(
            Content::LinesAndPoints,
            shape
                .parts
                .iter()
                .any(|part| part.topology != Topology::Triangles),
        );
        self.add(Content::Normals, !normals.is_empty());
        self.add(Content::Texcoords, !texcoords.is_empty());
        self.add(Content::FurtherTexcoords, !further_texcoords.is_empty());
        self.add(Content::Tangents, !tangents.is_empty());
        self.add(Content::VertexColors, !colors.is_empty());
    }

    fn in_material(&mut self, material: &Material) {
        let Material {
            base_color,
            emission,
            emission_strength,
            transmission,
            ior,
            specular,
            specular_color,
            is_unlit,
            is_double_sided,
            alpha,
            color_rule,
            maps,
            written,
            provenance,
            // Whatever holds materials holds these.
            name: _,
            opacity: _,
            metallic: _,
            roughness: _,
        } = material;

        let is_tinted =
            *color_rule == ColorRule::Multiply && base_color.min_element() < NEARLY_WHITE;
        let is_glossy = matches!(written, WrittenModel::SpecularGlossiness(_));

        self.add(Content::Materials, *provenance != Provenance::Default);
        self.add(Content::Emission, *emission != Vec3::ZERO);
        self.add(
            Content::EmissionStrength,
            emission.max_element() * emission_strength > 1.0,
        );
        self.add(Content::Glass, *transmission > 0.0);
        self.add(
            Content::Reflectance,
            *ior != Material::PLAIN.ior || *specular != 1.0 || *specular_color != Vec3::ONE,
        );
        self.add(Content::Unlit, *is_unlit);
        self.add(Content::OneSidedness, !is_double_sided);
        self.add(Content::AlphaCutoffs, matches!(alpha, Alpha::Mask(_)));
        self.add(
            Content::Tint,
            is_tinted && material.map(MapKind::BaseColor).is_some(),
        );
        self.add(
            Content::GltfMaps,
            is_glossy && material.map(MapKind::Specular).is_some(),
        );

        maps.iter().for_each(|map| self.in_map(map));
    }

    fn in_map(&mut self, map: &Map) {
        let Map {
            kind,
            uv_from_texcoord,
            sampler:
                Sampler {
                    wrap,
                    magnification,
                    minification,
                },
            // Images are rewritten where a target reads them in another way.
            image: _,
            channel: _,
            color_space: _,
            scale: _,
            bias: _,
            // A target with one set has had its word on the others.
            texcoord_set: _,
        } = map;
        let matrix = uv_from_texcoord.matrix2;

        self.add(Content::Textures, true);
        self.add(Content::OtherMaps, *kind != MapKind::BaseColor);
        self.add(Content::GltfMaps, *kind == MapKind::Transmission);
        self.add(
            Content::TextureRotation,
            matrix.x_axis.y != 0.0 || matrix.y_axis.x != 0.0,
        );
        self.add(Content::Clamping, *wrap == [Wrap::Clamp; 2]);
        self.add(
            Content::Mirroring,
            wrap[0] != wrap[1] || wrap[0] == Wrap::Mirror,
        );

        let is_nearest = [*magnification, minification.map(|filters| filters.texels)]
            .contains(&Some(crate::scene::map::Filter::Nearest));
        self.add(Content::Filters, is_nearest);
    }
}
