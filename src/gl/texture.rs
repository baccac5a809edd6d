//! Textures, and the framebuffers that are drawn to.

use glow::{HasContext, PixelPackData, PixelUnpackData};

use super::{Gl, Pass, refused};
use crate::diagnostic::{Result, fail};
use crate::scene::map::Wrap;

const SAMPLES: i32 = 4;

pub struct Texture {
    gl: Gl,
    raw: glow::Texture,
    size: [u32; 2],
}

impl Texture {
    /// Four bytes a pixel, with no content yet.
    pub fn new(gl: &Gl, size: [u32; 2], is_srgb: bool) -> Result<Self> {
        let api = gl.api();
        // SAFETY: see the module.
        let raw = unsafe { api.create_texture() }.map_err(refused)?;
        let texture = Self {
            gl: gl.clone(),
            raw,
            size,
        };
        let format = if is_srgb {
            glow::SRGB8_ALPHA8
        } else {
            glow::RGBA8
        };
        texture.bind(0, [Wrap::Clamp; 2]);
        // SAFETY: see the module.
        unsafe {
            api.tex_image_2d(
                glow::TEXTURE_2D,
                0,
                format as i32,
                size[0] as i32,
                size[1] as i32,
                0,
                glow::RGBA,
                glow::UNSIGNED_BYTE,
                PixelUnpackData::Slice(None),
            );
            api.tex_parameter_i32(
                glow::TEXTURE_2D,
                glow::TEXTURE_MIN_FILTER,
                glow::LINEAR as i32,
            );
        }
        gl.check().map(|()| texture)
    }

    pub fn write_rows(&self, first_row: u32, pixels: &[u8]) {
        let rows = pixels.len() / (4 * self.size[0] as usize);
        self.bind(0, [Wrap::Clamp; 2]);
        // SAFETY: see the module; `pixels` holds that many whole rows.
        unsafe {
            self.gl.api().pixel_store_i32(glow::UNPACK_ALIGNMENT, 4);
            self.gl.api().tex_sub_image_2d(
                glow::TEXTURE_2D,
                0,
                0,
                first_row as i32,
                self.size[0] as i32,
                rows as i32,
                glow::RGBA,
                glow::UNSIGNED_BYTE,
                PixelUnpackData::Slice(Some(pixels)),
            );
        }
    }

    pub fn make_mipmaps(&self) -> Result<()> {
        let api = self.gl.api();
        let is_anisotropic = !self.gl.is_software()
            && api
                .supported_extensions()
                .contains("GL_EXT_texture_filter_anisotropic");
        self.bind(0, [Wrap::Clamp; 2]);
        // SAFETY: see the module.
        unsafe {
            api.generate_mipmap(glow::TEXTURE_2D);
            api.tex_parameter_i32(
                glow::TEXTURE_2D,
                glow::TEXTURE_MIN_FILTER,
                glow::LINEAR_MIPMAP_LINEAR as i32,
            );
            if is_anisotropic {
                api.tex_parameter_f32(
                    glow::TEXTURE_2D,
                    glow::TEXTURE_MAX_ANISOTROPY_EXT,
                    api.get_parameter_f32(glow::MAX_TEXTURE_MAX_ANISOTROPY_EXT)
                        .min(8.0),
                );
            }
        }
        self.gl.check()
    }

    pub fn bind(&self, unit: u32, wrap: [Wrap; 2]) {
        let api = self.gl.api();
        // SAFETY: see the module.
        unsafe {
            api.active_texture(glow::TEXTURE0 + unit);
            api.bind_texture(glow::TEXTURE_2D, Some(self.raw));
            for (axis, wrap) in [glow::TEXTURE_WRAP_S, glow::TEXTURE_WRAP_T]
                .into_iter()
                .zip(wrap)
            {
                api.tex_parameter_i32(
                    glow::TEXTURE_2D,
                    axis,
                    [glow::REPEAT, glow::MIRRORED_REPEAT, glow::CLAMP_TO_EDGE][wrap as usize]
                        as i32,
                );
            }
        }
    }
}

impl Drop for Texture {
    fn drop(&mut self) {
        // SAFETY: see the module; nothing else deletes it.
        unsafe { self.gl.api().delete_texture(self.raw) }
    }
}

/// Colour and depth to draw into.
pub struct Framebuffer {
    gl: Gl,
    raw: glow::Framebuffer,
    renderbuffers: Vec<glow::Renderbuffer>,
    /// `None` if it is multisampled.
    pub color: Option<Texture>,
    pub size: [u32; 2],
}

impl Framebuffer {
    pub fn new(gl: &Gl, size: [u32; 2], is_multisampled: bool) -> Result<Self> {
        let api = gl.api();
        if size[0].max(size[1]) > gl.largest_texture() {
            fail!(
                Graphics,
                "the graphics driver draws at most {} pixels a side",
                gl.largest_texture()
            );
        }
        let color = (!is_multisampled)
            .then(|| Texture::new(gl, size, false))
            .transpose()?;
        // SAFETY: see the module.
        let raw = unsafe { api.create_framebuffer() }.map_err(refused)?;
        let mut target = Self {
            gl: gl.clone(),
            raw,
            renderbuffers: Vec::new(),
            color,
            size,
        };
        target.bind();
        let stores = [
            (glow::DEPTH_ATTACHMENT, glow::DEPTH_COMPONENT24),
            (glow::COLOR_ATTACHMENT0, glow::RGBA8),
        ];
        let samples = if is_multisampled {
            gl.most_samples().min(SAMPLES)
        } else {
            0
        };
        // SAFETY: see the module.
        let is_complete = unsafe {
            api.framebuffer_texture_2d(
                glow::FRAMEBUFFER,
                glow::COLOR_ATTACHMENT0,
                glow::TEXTURE_2D,
                target.color.as_ref().map(|color| color.raw),
                0,
            );
            for (attachment, format) in stores.into_iter().take(1 + usize::from(is_multisampled)) {
                let store = api.create_renderbuffer().map_err(refused)?;
                target.renderbuffers.push(store);
                api.bind_renderbuffer(glow::RENDERBUFFER, Some(store));
                api.renderbuffer_storage_multisample(
                    glow::RENDERBUFFER,
                    samples,
                    format,
                    size[0] as i32,
                    size[1] as i32,
                );
                api.framebuffer_renderbuffer(
                    glow::FRAMEBUFFER,
                    attachment,
                    glow::RENDERBUFFER,
                    Some(store),
                );
            }
            api.check_framebuffer_status(glow::FRAMEBUFFER) == glow::FRAMEBUFFER_COMPLETE
        };
        gl.check()?;
        if is_complete {
            Ok(target)
        } else {
            Err(refused("a framebuffer".into()))
        }
    }

    pub fn bind(&self) {
        // SAFETY: see the module.
        unsafe {
            self.gl
                .api()
                .bind_framebuffer(glow::FRAMEBUFFER, Some(self.raw));
            self.gl
                .api()
                .viewport(0, 0, self.size[0] as i32, self.size[1] as i32);
        }
    }

    /// Copies the colour to another framebuffer, or to the window, with its bottom left corner at `[x, y]`.
    pub fn copy_to(&self, other: Option<&Self>, [x, y]: [i32; 2]) {
        let (api, [width, height]) = (self.gl.api(), self.size.map(|length| length as i32));
        self.gl.set(Pass::default());
        // SAFETY: see the module.
        unsafe {
            api.bind_framebuffer(glow::READ_FRAMEBUFFER, Some(self.raw));
            api.bind_framebuffer(glow::DRAW_FRAMEBUFFER, other.map(|other| other.raw));
            api.blit_framebuffer(
                0,
                0,
                width,
                height,
                x,
                y,
                x + width,
                y + height,
                glow::COLOR_BUFFER_BIT,
                glow::NEAREST,
            );
        }
    }

    /// RGBA, bottom row first.
    pub fn read(&self) -> Vec<u8> {
        let mut pixels = vec![0; 4 * self.size[0] as usize * self.size[1] as usize];
        self.bind();
        // SAFETY: see the module; `pixels` has room for all rows, and they need no padding.
        unsafe {
            self.gl.api().read_pixels(
                0,
                0,
                self.size[0] as i32,
                self.size[1] as i32,
                glow::RGBA,
                glow::UNSIGNED_BYTE,
                PixelPackData::Slice(Some(&mut pixels)),
            )
        };
        pixels
    }
}

impl Drop for Framebuffer {
    fn drop(&mut self) {
        // SAFETY: see the module; nothing else deletes them.
        unsafe {
            self.gl.api().delete_framebuffer(self.raw);
            self.renderbuffers
                .iter()
                .for_each(|&store| self.gl.api().delete_renderbuffer(store));
        }
    }
}
