//! How one draw looks: from its material, its mesh and the view to shader features and uniforms.

use glam::{Mat3, Vec3, Vec4};

use super::mesh::GpuMesh;
use super::phase::{Phase, Style};
use super::shaders::{Feature, Features};
use super::textures::{GpuImage, Textures};
use super::toolkit::Toolkit;
use crate::diagnostic::Result;
use crate::gl::{Fill, Program};
use crate::inspect::heat;
use crate::math::{LUMINANCE, linear_color};
use crate::scene::attribute::Attribute;
use crate::scene::map::Channel;
use crate::scene::material::{Alpha, ColorRule, LEAST_OPACITY, WrittenModel};
use crate::scene::{Map, MapKind, Material, Topology};
use crate::view::{Shading, View};

/// From this alpha on, a texel is drawn with the solid parts: so leaves and fences hide what is behind them in any order.
const SOLID_ALPHA: f32 = 0.9;

/// Above any alpha.
const NO_LIMIT: f32 = 2.0;

/// The number of texture units that shaders/surface.glsl has for maps.
const UNITS: usize = 9;

/// The attribute locations that OpenGL 3.3 has left for texcoords.
const MOST_TEXCOORD_SLOTS: usize = 8;

/// Thin lines and dots in the plain light grey would be lost on a light background.
const DARK_LINES: [f32; 3] = [0.3; 3];

static PLAIN: Material = Material::PLAIN;

/// Fragments whose alpha lies outside `from..below` are dropped, and the others get at least `raised_to`.
#[derive(Clone, Copy)]
pub struct AlphaRule {
    from: f32,
    below: f32,
    raised_to: f32,
}

impl AlphaRule {
    fn solid(from: f32) -> Self {
        Self {
            from,
            below: NO_LIMIT,
            raised_to: 1.0,
        }
    }

    fn translucent(below: f32) -> Self {
        Self {
            from: LEAST_OPACITY,
            below,
            raised_to: 0.0,
        }
    }
}

struct BoundMap<'a> {
    map: &'a Map,
    image: &'a GpuImage,
}

/// What is to be drawn.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub material: Option<&'a Material>,
    pub topology: Topology,
    pub mesh: &'a GpuMesh,
    pub textures: &'a Textures,
    /// Whether the mesh belongs to a heat map.
    pub is_heat_map: bool,
}

pub struct Appearance<'a> {
    pub features: Features,
    pub fill: Fill,
    pub culls_back_faces: bool,
    /// The mesh's set for each of the shader's slots.
    pub texcoord_sets: Vec<usize>,
    material: &'a Material,
    /// Linear, with the opacity.
    color: Vec4,
    alpha: Alpha,
    maps: Vec<BoundMap<'a>>,
    uses_texture_alpha: bool,
    /// Whether the alpha differs from fragment to fragment.
    has_varying_alpha: bool,
}

impl<'a> Appearance<'a> {
    pub fn new(subject: Subject<'a>, view: &View, style: Style, phase: Phase) -> Self {
        let mut appearance = Self {
            features: Features::default(),
            fill: Fill::Solid,
            culls_back_faces: false,
            texcoord_sets: Vec::new(),
            material: &PLAIN,
            color: Vec4::ONE,
            alpha: Alpha::Blend,
            maps: Vec::new(),
            uses_texture_alpha: false,
            has_varying_alpha: false,
        };

        match style {
            Style::Overlay { color, .. } | Style::Cut(color) => {
                appearance.color = linear_color(color.truncate().into()).extend(color.w)
            }
            Style::Ghost(color) => {
                appearance.choose_output(subject, Shading::Lit, phase);
                appearance.color = linear_color(color.truncate().into()).extend(color.w)
            }
            Style::Model => appearance.dress(subject, view, phase),
        }

        let is_points = subject.topology == Topology::Points || appearance.fill == Fill::Points;
        let has_width = subject.topology == Topology::Points
            && style == Style::Model
            && view.point_width.is_some();
        appearance.switch(Feature::Points, is_points);
        appearance.switch(Feature::RoundPoints, has_width);
        appearance.switch(
            Feature::Section,
            view.section.is_some() && !matches!(style, Style::Cut(_)),
        );
        appearance
    }

    fn switch(&mut self, feature: Feature, is_on: bool) {
        self.features = self.features.with(feature, is_on);
    }

    fn dress(&mut self, subject: Subject<'a>, view: &View, phase: Phase) {
        let shading = view.shading;
        let is_one_sided = subject
            .material
            .is_some_and(|material| !material.is_double_sided);

        self.material = subject
            .material
            .filter(|_| shows_materials(shading))
            .unwrap_or(&PLAIN);
        self.fill = match shading {
            Shading::Wireframe => Fill::Lines,
            Shading::Points => Fill::Points,
            _ => Fill::Solid,
        };
        self.culls_back_faces = is_one_sided
            && self.fill == Fill::Solid
            && shading != Shading::BackFaces
            && !view.switches.shows_back_faces;

        self.choose_output(subject, shading, phase);
        self.choose_maps(subject, view, phase);
        self.choose_color(subject, view);
        self.choose_alpha(view);
    }

    fn choose_output(&mut self, subject: Subject, shading: Shading, phase: Phase) {
        let has_normals = subject.mesh.has(Attribute::Normal);
        let is_filled = subject.topology == Topology::Triangles && self.fill == Fill::Solid;
        let has_surface = is_filled
            || (has_normals && subject.topology != Topology::Lines && self.fill != Fill::Lines);
        let can_be_lit =
            (shading.is_lit() || shading == Shading::Points) && !self.material.is_unlit;

        let output = match shading {
            _ if phase == Phase::Faces => Feature::ShowsFaces,
            _ if !phase.has_color() => return,
            Shading::Normals | Shading::MappedNormals if has_surface => Feature::ShowsNormals,
            Shading::Emission => Feature::ShowsEmission,
            Shading::Roughness => Feature::ShowsRoughness,
            Shading::Metallic => Feature::ShowsMetallic,
            Shading::Occlusion => Feature::ShowsOcclusion,
            _ if can_be_lit && has_surface => Feature::Lit,
            _ if can_be_lit => Feature::Glows,
            _ => return,
        };
        self.switch(output, true);

        if matches!(
            output,
            Feature::Lit | Feature::ShowsNormals | Feature::ShowsFaces
        ) {
            let tells_sides = matches!(
                shading,
                Shading::Normals | Shading::MappedNormals | Shading::BackFaces
            );
            self.switch(Feature::Surface, true);
            self.switch(Feature::Faces, is_filled);
            self.switch(Feature::Normals, has_normals);
            self.switch(Feature::Sided, is_filled && tells_sides);
        }
    }

    /// Whether what is shown depends on a kind of map.
    fn needs(&self, kind: MapKind, shading: Shading, phase: Phase) -> bool {
        let has = |feature: Feature| self.features.has(feature);
        let is_converted = matches!(self.material.written, WrittenModel::SpecularGlossiness(_));
        let has_relief =
            has(Feature::Faces) && (has(Feature::Lit) || shading == Shading::MappedNormals);

        match kind {
            MapKind::BaseColor | MapKind::Opacity => true,
            _ if !phase.has_color() => false,
            MapKind::Normal => has_relief,
            MapKind::Bump => {
                has_relief
                    && self
                        .maps
                        .iter()
                        .all(|bound| bound.map.kind != MapKind::Normal)
            }
            MapKind::Emission => {
                has(Feature::Lit) || has(Feature::Glows) || has(Feature::ShowsEmission)
            }
            MapKind::Metallic => has(Feature::Lit) || has(Feature::ShowsMetallic),
            MapKind::Roughness => has(Feature::Lit) || has(Feature::ShowsRoughness),
            MapKind::Occlusion => has(Feature::Lit) || has(Feature::ShowsOcclusion),
            MapKind::Specular => has(Feature::Lit) || is_converted,
            MapKind::Transmission => self.material.transmission > 0.0,
        }
    }

    fn choose_maps(&mut self, subject: Subject<'a>, view: &View, phase: Phase) {
        if subject.is_heat_map && subject.mesh.has(Attribute::Texcoord(0)) {
            self.switch(Feature::Heat, true);
            self.texcoord_sets.push(0);
        } else if view.shading == Shading::UvChecker
            && subject.mesh.has(Attribute::Texcoord(view.texcoord_set))
        {
            self.switch(Feature::Checker, true);
            self.texcoord_sets.push(view.texcoord_set);
        }

        for map in &self.material.maps {
            let has_room = self.texcoord_sets.len() < MOST_TEXCOORD_SLOTS;
            let is_usable = has_room && subject.mesh.has(Attribute::Texcoord(map.texcoord_set));

            if is_usable
                && self.needs(map.kind, view.shading, phase)
                && let Some(image) = subject.textures.get(map)
            {
                let bound = BoundMap { map, image };
                self.switch(bound.feature(), true);
                self.maps.push(bound);

                if !self.texcoord_sets.contains(&map.texcoord_set) {
                    self.texcoord_sets.push(map.texcoord_set);
                }
            }
        }

        let has_relief =
            self.features.has(Feature::NormalMap) || self.features.has(Feature::BumpMap);
        self.switch(
            Feature::Tangents,
            has_relief && subject.mesh.has(Attribute::Tangent),
        );
        self.features.texcoord_slots = self.texcoord_sets.len();
    }

    fn bound(&self, kind: MapKind) -> Option<&BoundMap<'a>> {
        self.maps.iter().find(|bound| bound.map.kind == kind)
    }

    fn choose_color(&mut self, subject: Subject, view: &View) {
        let material = self.material;
        let multiplies = material.color_rule == ColorRule::Multiply;
        let is_textured = self.bound(MapKind::BaseColor).is_some();

        let colors_count = multiplies || !is_textured || view.switches.multiplies_vertex_colors;
        let uses_colors =
            colors_count && shows_materials(view.shading) && subject.mesh.has(Attribute::Color);
        self.switch(Feature::Colors, uses_colors);
        self.switch(Feature::Multiplies, uses_colors && multiplies);

        // Exporters write black beside a texture, which must not be all that shows while that is missing.
        let is_black_stand_in =
            material.map(MapKind::BaseColor).is_some() && material.base_color == Vec3::ZERO;
        let is_plain = std::ptr::eq(material, &PLAIN);
        let is_thin = subject.topology != Topology::Triangles || self.fill != Fill::Solid;

        let color = match material.written {
            WrittenModel::SpecularGlossiness(written) => {
                self.switch(Feature::SpecularGlossiness, true);
                written.diffuse
            }
            _ if multiplies => material.base_color,
            _ if is_textured => Vec3::ONE,
            _ if is_black_stand_in && self.features.has(Feature::Lit) => PLAIN.base_color,
            _ if is_plain
                && is_thin
                && view.point_width.is_none()
                && !self.features.has(Feature::Surface)
                && view.has_light_background() =>
            {
                linear_color(DARK_LINES)
            }
            _ if view.shading == Shading::Outline && !is_thin => paper_color(view),
            _ => material.base_color,
        };
        self.color = color.extend(material.effective_opacity());
    }

    fn choose_alpha(&mut self, view: &View) {
        let shows_colors = matches!(
            view.shading,
            Shading::Lit | Shading::Unlit | Shading::Points
        );
        if !shows_colors {
            self.alpha = Alpha::Ignore;
            self.color.w = 1.0;
            return;
        }

        self.alpha = self.material.alpha;
        let base_image = self
            .bound(MapKind::BaseColor)
            .map(|bound| bound.image.traits);
        self.uses_texture_alpha = !view.switches.ignores_texture_alpha
            && base_image.is_some_and(|traits| traits.is_transparent_under(self.alpha));

        let has_other_alpha =
            self.features.has(Feature::OpacityMap) || self.features.has(Feature::Multiplies);
        self.has_varying_alpha =
            self.alpha != Alpha::Ignore && (self.uses_texture_alpha || has_other_alpha);

        let is_glass = self.material.transmission > 0.0 || self.is_pane();
        self.switch(
            Feature::Cuts,
            self.has_varying_alpha || matches!(self.alpha, Alpha::Mask(_)),
        );
        self.switch(Feature::Glass, is_glass && self.features.has(Feature::Lit));
    }

    /// The older formats can write glass only as an even opacity.
    fn is_pane(&self) -> bool {
        let is_even = !self.has_varying_alpha && (LEAST_OPACITY..1.0).contains(&self.color.w);
        is_even && self.material.color_rule == ColorRule::FirstPresent
    }

    /// `None` if a phase draws nothing of it.
    pub fn alpha_rule(&self, phase: Phase) -> Option<AlphaRule> {
        let is_glass = self.material.transmission > 0.0
            && (self.features.has(Feature::Glass) || !self.shows_data());
        let is_opaque = self.color.w >= 1.0;

        let cutoff = match self.alpha {
            Alpha::Mask(cutoff) => Some(cutoff),
            Alpha::Ignore => Some(0.0),
            Alpha::Blend | Alpha::Unasked => None,
        };

        match (phase.is_translucent(), cutoff) {
            _ if phase == Phase::Selection => {
                Some(AlphaRule::solid(LEAST_OPACITY.min(self.color.w)))
            }
            (false, _) if is_glass => None,
            (false, Some(cutoff)) => Some(AlphaRule::solid(cutoff)),
            (false, None) => is_opaque.then_some(AlphaRule::solid(SOLID_ALPHA)),
            (true, Some(cutoff)) => is_glass.then_some(AlphaRule::solid(cutoff)),
            (true, None) if is_opaque && !is_glass => self
                .has_varying_alpha
                .then_some(AlphaRule::translucent(SOLID_ALPHA)),
            (true, None) => {
                (self.color.w >= LEAST_OPACITY).then_some(AlphaRule::translucent(NO_LIMIT))
            }
        }
    }

    /// Whether its colours stand for an input of the lighting.
    fn shows_data(&self) -> bool {
        let outputs = [
            Feature::ShowsNormals,
            Feature::ShowsEmission,
            Feature::ShowsRoughness,
            Feature::ShowsMetallic,
            Feature::ShowsOcclusion,
        ];
        outputs.into_iter().any(|output| self.features.has(output))
    }

    /// Whether blurred reflections would make it another material.
    pub fn is_shiny(&self) -> bool {
        const GLOSSY: f32 = 0.3;
        self.material.metallic > 0.0 && self.material.roughness < 1.0
            || self.material.roughness < GLOSSY
            || self.features.has(Feature::MetallicMap)
    }

    pub fn apply(&self, program: &Program, rule: AlphaRule, toolkit: &mut Toolkit) -> Result<()> {
        let material = self.material;

        // An emissive map that has not arrived, or is missing, must not light the whole surface up.
        let is_dark =
            material.map(MapKind::Emission).is_some() && self.bound(MapKind::Emission).is_none();
        let emission = if is_dark {
            Vec3::ZERO
        } else {
            material.emission * material.emission_strength
        };

        program.set("u_color", self.color);
        program.set(
            "u_alpha_rule",
            Vec3::new(rule.from, rule.below, rule.raised_to),
        );
        program.set("u_texture_alpha", f32::from(self.uses_texture_alpha));
        program.set("u_is_pane", f32::from(self.is_pane()));
        program.set("u_emission", emission);
        program.set("u_metallic", material.metallic);
        program.set("u_roughness", material.roughness);
        program.set("u_transmission", material.transmission);
        program.set("u_specular", material.specular);
        program.set(
            "u_reflectance",
            ((material.ior - 1.0) / (material.ior + 1.0)).powi(2),
        );

        if self.features.has(Feature::Heat) {
            let ramp = heat::RAMP.map(|color| Vec3::from(color.map(f32::from)) / 255.0);
            program.set("u_ramp", &ramp[..]);
        }

        if let WrittenModel::SpecularGlossiness(written) = material.written {
            program.set("u_specular_color", written.specular);

            // Its map holds the factor already.
            if self.features.has(Feature::RoughnessMap) {
                program.set("u_roughness", 1.0);
            }
        }
        self.apply_maps(program, toolkit)
    }

    fn apply_maps(&self, program: &Program, toolkit: &mut Toolkit) -> Result<()> {
        if self.maps.is_empty() {
            return Ok(());
        }

        let mut entries = [[Vec4::ZERO; 3]; UNITS];
        for bound in &self.maps {
            let slot = self
                .texcoord_sets
                .iter()
                .position(|&set| set == bound.map.texcoord_set);
            entries[bound.unit()] = bound.entries(slot.unwrap_or(0));
            bound.image.texture.bind_with(
                bound.unit() as u32,
                Some(toolkit.sampler(bound.map.sampler)?),
            );
        }

        let units: [i32; UNITS] = std::array::from_fn(|unit| unit as i32);
        program.set("u_images", &units[..]);
        program.set("u_maps", entries.as_flattened());
        Ok(())
    }
}

impl BoundMap<'_> {
    fn feature(&self) -> Feature {
        match self.map.kind {
            MapKind::BaseColor => Feature::BaseColorMap,
            MapKind::Opacity => Feature::OpacityMap,
            MapKind::Metallic => Feature::MetallicMap,
            MapKind::Roughness => Feature::RoughnessMap,
            MapKind::Bump if !self.image.traits.holds_normals => Feature::BumpMap,
            MapKind::Normal | MapKind::Bump => Feature::NormalMap,
            MapKind::Occlusion => Feature::OcclusionMap,
            MapKind::Emission => Feature::EmissionMap,
            MapKind::Specular => Feature::SpecularMap,
            MapKind::Transmission => Feature::TransmissionMap,
        }
    }

    /// As shaders/surface.glsl numbers them.
    fn unit(&self) -> usize {
        match self.map.kind {
            MapKind::BaseColor => 0,
            MapKind::Opacity => 1,
            MapKind::Metallic => 2,
            MapKind::Roughness => 3,
            MapKind::Normal | MapKind::Bump => 4,
            MapKind::Occlusion => 5,
            MapKind::Emission => 6,
            MapKind::Specular => 7,
            MapKind::Transmission => 8,
        }
    }

    /// Its part of `u_maps`. A relief has its strength in the place of the bias.
    fn entries(&self, slot: usize) -> [Vec4; 3] {
        let map = self.map;
        let transform = Mat3::from(map.uv_from_texcoord);
        let is_relief = matches!(map.kind, MapKind::Normal | MapKind::Bump);

        let weights = match map.channel {
            Channel::Red => Vec4::X,
            Channel::Green => Vec4::Y,
            Channel::Blue => Vec4::Z,
            Channel::Alpha => Vec4::W,
            Channel::Coverage if self.image.traits.has_alpha => Vec4::W,
            Channel::Coverage | Channel::Luminance => LUMINANCE.extend(0.0),
        };

        [
            transform.row(0).extend(slot as f32),
            transform
                .row(1)
                .extend(if is_relief { map.scale } else { map.bias }),
            weights * map.scale,
        ]
    }
}

fn shows_materials(shading: Shading) -> bool {
    !matches!(
        shading,
        Shading::Normals
            | Shading::Outline
            | Shading::Wireframe
            | Shading::UvChecker
            | Shading::BackFaces
            | Shading::Parts
    )
}

/// Faces that only hide lines take a colour close to the background's.
fn paper_color(view: &View) -> Vec3 {
    let Some(background) = view.background else {
        return Vec3::ONE;
    };
    let lift = if view.has_light_background() {
        0.6
    } else {
        0.04
    };

    linear_color(
        background
            .map(|byte| f32::from(byte) / 255.0)
            .map(|value| value + (1.0 - value) * lift),
    )
}
