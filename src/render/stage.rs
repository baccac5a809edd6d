//! All that is on the GPU for one model, and which of it a frame draws.

use super::Detail;
use super::layer::{Layer, Marking};
use super::phase::Style;
use super::plan::Plan;
use super::textures::Textures;
use crate::scene::material::Alpha;
use crate::scene::{Material, Topology};
use crate::view::{Overlay, Shading, View};

/// On software GL, only a model up to this size has its front and back faces drawn apart.
const TWO_PASS_CORNERS: usize = 1_500_000;

/// Software GL shades sixteen pixels for each triangle, however small. Beyond this size, matte surfaces go without
/// the two texture look-ups of sharp reflections.
const REFLECTING_CORNERS: usize = 150_000;

pub struct Stage {
    pub model: Layer,
    pub textures: Textures,
    /// Those that the view asks for are drawn, once they are uploaded.
    pub overlays: Vec<(Overlay, Layer)>,
    /// The simplified copy.
    pub preview: Option<Layer>,
}

/// The layers of one frame, brought up to date, and what follows from them for all its passes.
pub struct Cast<'a> {
    /// The model, or what stands in for it.
    pub body: &'a Layer,
    /// Whether the body's texcoords are the values of a heat map.
    pub is_heat_map: bool,
    pub overlays: Vec<(&'a Layer, Style)>,
    pub textures: &'a Textures,
    /// Lets lines that lie on a face win against it.
    pub pushes_faces_back: bool,
    /// Lets a front face win against a back face in the same place, at the cost of drawing twice.
    pub prefers_fronts: bool,
    pub affords_reflections: bool,
    /// Whether to wait for the driver now and then, to bound its memory.
    pub limits_queue: bool,
}

impl Stage {
    pub fn new(model: Layer) -> Self {
        Self {
            textures: Textures::new(&model.prepared.scene),
            model,
            overlays: Vec::new(),
            preview: None,
        }
    }

    pub(super) fn cast(&mut self, view: &View, detail: Detail, is_software: bool) -> Cast<'_> {
        let pose = self.model.pose.clone();
        let preview = self
            .preview
            .as_mut()
            .filter(|preview| detail == Detail::Simplified && preview.is_uploaded());
        let is_simplified = preview.is_some();

        let mut body = preview.unwrap_or(&mut self.model);
        let mut is_heat_map = false;
        let mut overlays = Vec::new();

        for (overlay, layer) in &mut self.overlays {
            let follows = overlay.follows_instances();
            if !view.overlays.contains(overlay)
                || !layer.is_uploaded()
                || (is_simplified && follows)
            {
                continue;
            }
            if follows {
                layer.follow(&pose);
            }

            match Style::of(*overlay, view) {
                Style::Model => {
                    body = layer;
                    is_heat_map = *overlay == Overlay::Heat;
                }
                style => {
                    layer.refresh(if follows {
                        Marking::hiding(&view.hidden)
                    } else {
                        Marking::default()
                    });
                    overlays.push((&*layer, style));
                }
            }
        }
        body.refresh(if is_simplified {
            Marking::default()
        } else {
            Marking::of(view)
        });

        let plan = &body.prepared.plan;
        Cast {
            pushes_faces_back: !overlays.is_empty() || has_lines_or_points(plan),
            prefers_fronts: may_have_two_faced_walls(body)
                && (!is_software || plan.corners <= TWO_PASS_CORNERS),
            affords_reflections: !is_software
                || (!is_simplified && plan.corners <= REFLECTING_CORNERS),
            limits_queue: is_software && detail == Detail::Still,
            body,
            is_heat_map,
            overlays,
            textures: &self.textures,
        }
    }
}

impl Cast<'_> {
    pub fn plan(&self) -> &Plan {
        &self.body.prepared.plan
    }

    fn materials(&self) -> &[Material] {
        &self.body.prepared.scene.materials
    }

    pub fn is_point_cloud(&self) -> bool {
        self.plan()
            .draws
            .iter()
            .all(|draw| draw.topology == Topology::Points)
    }

    /// It may say yes where nothing turns out to be translucent.
    pub fn has_translucency(&self, view: &View) -> bool {
        let is_translucent = |material: &Material| {
            let traits = material
                .maps
                .first()
                .and_then(|map| self.textures.get(map))
                .map(|image| image.traits);
            let has_clear_texels =
                traits.is_some_and(|traits| traits.is_transparent_under(material.alpha));

            material.transmission > 0.0
                || material.alpha == Alpha::Blend
                || (material.alpha == Alpha::Unasked && has_clear_texels)
        };
        view.shading == Shading::Lit && self.materials().iter().any(is_translucent)
    }

    /// Whether there is more to draw than lit, solid surfaces.
    pub fn has_more_than_surfaces(&self, view: &View) -> bool {
        view.grid.is_some()
            || !self.overlays.is_empty()
            || has_lines_or_points(self.plan())
            || self.has_translucency(view)
            || self.materials().iter().any(|material| material.is_unlit)
    }
}

fn has_lines_or_points(plan: &Plan) -> bool {
    plan.draws
        .iter()
        .any(|draw| draw.topology != Topology::Triangles)
}

/// SketchUp and others write a face as two faces back to back, each with its own material or texcoords.
fn may_have_two_faced_walls(layer: &Layer) -> bool {
    let draws = &layer.prepared.plan.draws;
    let has_several_materials = draws.iter().any(|draw| draw.material != draws[0].material);
    let is_textured = layer
        .prepared
        .scene
        .materials
        .iter()
        .any(|material| !material.maps.is_empty());

    has_several_materials || (is_textured && layer.prepared.plan.corners <= REFLECTING_CORNERS)
}
