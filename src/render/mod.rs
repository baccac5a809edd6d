//! Draws a scene into a framebuffer of its own, for the window and for pictures alike.

mod frame;
mod grid;
mod layer;
mod material;
mod passes;
mod plan;
mod shaders;
#[cfg(test)]
mod tests;
mod textures;

use glam::{DMat3, DVec3, Mat3, Vec2};
use image::RgbaImage;

use crate::diagnostic::{Error, ErrorKind, Result};
use crate::gl::{Framebuffer, Gl, Pass, VertexArray};
use crate::scene::map::Wrap;
use crate::scene::{Geometry, Part, Scene, Shape, Topology};
use crate::view::{Overlay, View};
use frame::FrameUniforms;
use layer::Marking;
pub use layer::{Layer, Prepared};
use material::{Phase, Style};
use passes::Painter;
use shaders::{Shader, Shaders};
pub use textures::Textures;

/// On software GL, multisampling triples the time of a frame, so only a model up to this size gets it.
const MULTISAMPLED_CORNERS: usize = 150_000;
/// On software GL, only a model up to this size has its front and back faces drawn apart.
const TWO_PASS_CORNERS: usize = 1_500_000;

/// All that is on the GPU for one model.
pub struct Stage {
    pub model: Layer,
    pub textures: Textures,
    /// Those that the view asks for are drawn, once they are uploaded.
    pub overlays: Vec<(Overlay, Layer)>,
    /// The simplified copy.
    pub preview: Option<Layer>,
}

impl Stage {
    pub fn new(model: Layer) -> Self {
        Self {
            model,
            textures: Textures::default(),
            overlays: Vec::new(),
            preview: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detail {
    /// A picture that will stay.
    Still,
    /// One of many: on software GL, without anti-aliasing.
    Moving,
    /// As `Moving`, with the simplified copy if there is one.
    Simplified,
}

pub struct Renderer {
    gl: Gl,
    is_software: bool,
    shaders: Shaders,
    no_vertices: VertexArray,
    /// The finished picture.
    picture: Option<Framebuffer>,
    /// What is drawn to before anti-aliasing: with one sample, and with four.
    drafts: [Option<Framebuffer>; 2],
}

/// The matrix for normals, scaled to fit 32 bits.
fn normal_transform(linear: &DMat3) -> Mat3 {
    let largest = |matrix: &DMat3| {
        matrix
            .to_cols_array()
            .into_iter()
            .fold(f64::MIN_POSITIVE, |largest, entry| entry.abs().max(largest))
    };
    let normal = crate::math::normal_matrix(&(*linear / largest(linear)));
    (normal / largest(&normal)).as_mat3()
}

fn style_of(overlay: Overlay, view: &View) -> Style {
    let plain = |color: [f32; 4], point_size: f32, shows_through: bool| Style::Overlay {
        color,
        point_size,
        shows_through,
    };
    match overlay {
        Overlay::Smoothed(_) => Style::Model,
        Overlay::Edges => plain([0.05, 0.06, 0.08, 0.7], 1.0, false),
        Overlay::NormalLines => plain([0.15, 0.65, 1.0, 0.95], 1.0, false),
        Overlay::Seams => plain([1.0, 0.15, 0.65, 0.99], view.point_size + 3.0, false),
        Overlay::Skeleton => plain([0.2, 1.0, 0.5, 0.99], 6.0, true),
        Overlay::Picked => plain([1.0, 1.0, 1.0, 0.99], 5.0, true),
        Overlay::Flagged => plain([1.0, 0.2, 0.25, 0.99], 6.0, true),
    }
}

/// A framebuffer of some size, made anew only when that changes.
fn sized<'a>(
    gl: &Gl,
    held: &'a mut Option<Framebuffer>,
    size: [u32; 2],
    is_multisampled: bool,
) -> Result<&'a Framebuffer> {
    let kept = held.take().filter(|target| target.size == size);
    Ok(held.insert(kept.map_or_else(|| Framebuffer::new(gl, size, is_multisampled), Ok)?))
}

impl Renderer {
    pub fn new(gl: &Gl) -> Result<Self> {
        Ok(Self {
            gl: gl.clone(),
            is_software: gl.is_software(),
            shaders: Shaders::default(),
            no_vertices: VertexArray::new(gl)?,
            picture: None,
            drafts: [None, None],
        })
    }

    pub fn gl(&self) -> &Gl {
        &self.gl
    }

    /// Draws a triangle as a large bare model would be drawn, so that the driver has compiled for one.
    pub fn warm_up(&mut self) -> Result<()> {
        let geometry = Geometry {
            positions: vec![[0.0; 3], [0.1, 0.0, 0.0], [0.0, 0.1, 0.0]],
            indices: Some(vec![0, 1, 2]),
            ..Geometry::default()
        };
        let parts = vec![Part {
            topology: Topology::Triangles,
            corners: 0..3,
            slot: 0,
        }];
        let (shape, mut scene) = (
            Shape::new(String::new(), DVec3::ZERO, geometry, parts),
            Scene::default(),
        );
        let view = View {
            bounds: shape.bounds,
            ..View::default()
        };
        scene.place(shape, Vec::new());
        let mut stage = Stage::new(Layer::uploaded(&self.gl, Prepared::at_rest(scene))?);
        self.try_draw(&mut stage, &view, [64; 2], Detail::Still, !self.is_software)
            .map(drop)
    }

    /// Draws a frame, and returns the number of draw calls that the model took.
    pub fn draw(
        &mut self,
        stage: &mut Stage,
        view: &View,
        size: [u32; 2],
        detail: Detail,
    ) -> Result<usize> {
        let is_multisampled =
            !self.is_software || stage.model.prepared.plan.corners <= MULTISAMPLED_CORNERS;
        // What a failed frame leaves must not pass for a picture, nor hold on to its memory.
        self.try_draw(stage, view, size, detail, is_multisampled)
            .inspect_err(|_| (self.picture, self.drafts) = Default::default())
    }

    fn try_draw(
        &mut self,
        stage: &mut Stage,
        view: &View,
        size: [u32; 2],
        detail: Detail,
        is_multisampled: bool,
    ) -> Result<usize> {
        let gl = &self.gl.clone();
        let is_multisampled = is_multisampled && gl.most_samples() > 1;
        let is_smoothed = !self.is_software || detail == Detail::Still;

        sized(gl, &mut self.picture, size, false)?.bind();
        if is_smoothed {
            sized(
                gl,
                &mut self.drafts[usize::from(is_multisampled)],
                size,
                is_multisampled,
            )?
            .bind();
        }
        gl.clear(view.background);
        let draw_calls = self.paint(stage, view, size, detail)?;
        if let (true, Some(draft), Some(picture)) = (
            is_smoothed,
            &self.drafts[usize::from(is_multisampled)],
            &self.picture,
        ) {
            match &draft.color {
                None => draft.copy_to(Some(picture), [0, 0]),
                Some(color) => {
                    picture.bind();
                    color.bind(0, [Wrap::Clamp; 2]);
                    self.shaders.bind(gl, Shader::Smooth)?.set(
                        "u_pixel",
                        1.0 / Vec2::from(size.map(|length| length as f32)),
                    );
                    gl.set(Pass::default());
                    self.no_vertices.draw(Topology::Triangles, 0..3, None);
                }
            }
        }
        gl.set(Pass::default());
        gl.check().map(|()| draw_calls)
    }

    fn paint(
        &mut self,
        stage: &mut Stage,
        view: &View,
        size: [u32; 2],
        detail: Detail,
    ) -> Result<usize> {
        let Stage {
            model,
            textures,
            overlays,
            preview,
        } = stage;
        let (prepared, pose) = (model.prepared.clone(), model.pose.clone());
        let preview = preview
            .as_mut()
            .filter(|preview| detail == Detail::Simplified && preview.is_uploaded());
        let is_simplified = preview.is_some();
        let (mut body, mut on_top) = (preview.unwrap_or(model), Vec::new());
        for (overlay, layer) in overlays.iter_mut().filter(|(overlay, layer)| {
            view.overlays.contains(overlay)
                && layer.is_uploaded()
                && !(is_simplified && overlay.follows_instances())
        }) {
            if overlay.follows_instances() {
                layer.follow(&pose);
            }
            match style_of(*overlay, view) {
                Style::Model => body = layer,
                style => {
                    layer.refresh(if overlay.follows_instances() {
                        Marking::hiding(&view.hidden)
                    } else {
                        Marking::default()
                    });
                    on_top.push((&*layer, style));
                }
            }
        }
        body.refresh(if is_simplified {
            Marking::default()
        } else {
            Marking::of(view)
        });

        let frame = FrameUniforms::new(view, size, &prepared.scene, &pose);
        let pushes_faces_back = !on_top.is_empty()
            || body
                .prepared
                .plan
                .draws
                .iter()
                .any(|draw| draw.topology != Topology::Triangles);
        // SketchUp and others write a face with two materials as two faces, back to back.
        let plan = &body.prepared.plan;
        let prefers_fronts = plan
            .draws
            .iter()
            .any(|draw| draw.material != plan.draws[0].material)
            && (!self.is_software || plan.corners <= TWO_PASS_CORNERS);
        let mut painter = Painter {
            gl: &self.gl,
            shaders: &mut self.shaders,
            frame: &frame,
            textures,
            pushes_faces_back,
            prefers_fronts,
            draw_calls: 0,
            queued_corners: (self.is_software && detail == Detail::Still).then_some(0),
            bound: None,
        };
        painter.paint(body, Style::Model, Phase::Solid)?;
        if let Some(ground) = &view.grid {
            grid::paint(
                &self.gl,
                &*painter.shaders.bind(&self.gl, Shader::Grid)?,
                &self.no_vertices,
                &frame,
                ground,
            );
        }
        painter.paint(body, Style::Model, Phase::Translucent)?;
        let draw_calls = painter.draw_calls;
        on_top
            .into_iter()
            .try_for_each(|(layer, style)| painter.paint(layer, style, Phase::Translucent))?;
        Ok(draw_calls)
    }

    /// Copies the last frame to the window, with its bottom left corner at a pixel.
    pub fn show(&self, corner: [i32; 2]) {
        self.picture
            .iter()
            .for_each(|picture| picture.copy_to(None, corner));
        self.gl.bind_window();
    }

    /// The last frame, with straight alpha.
    pub fn image(&self) -> Result<RgbaImage> {
        let image = self.picture.as_ref().and_then(|picture| {
            RgbaImage::from_raw(picture.size[0], picture.size[1], picture.read())
        });
        let mut image =
            image.ok_or_else(|| Error::new(ErrorKind::Graphics, "there is no picture"))?;
        self.gl.check()?;
        image::imageops::flip_vertical_in_place(&mut image);
        for pixel in image
            .pixels_mut()
            .filter(|pixel| (1..255).contains(&pixel[3]))
        {
            let alpha = u32::from(pixel[3]);
            pixel.0[..3].iter_mut().for_each(|value| {
                *value = ((u32::from(*value) * 255 + alpha / 2) / alpha).min(255) as u8
            });
        }
        Ok(image)
    }
}
