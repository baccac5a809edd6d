//! The framebuffers that are drawn to.

use std::rc::Rc;

use glow::{HasContext, PixelPackData};

use super::{Format, Gl, Pass, Texture, refused};
use crate::diagnostic::{Result, fail};

const SAMPLES: i32 = 4;

pub struct Framebuffer {
    gl: Gl,
    raw: glow::Framebuffer,
    /// What a multisampled one has in place of textures.
    renderbuffers: Vec<glow::Renderbuffer>,
    pub colors: Vec<Texture>,
    /// Several framebuffers may share one.
    pub depth: Option<Rc<Texture>>,
    pub size: [u32; 2],
}

impl Framebuffer {
    fn create(gl: &Gl, size: [u32; 2]) -> Result<Self> {
        let largest = gl.largest_texture();
        if size[0].max(size[1]) > largest {
            fail!(
                Graphics,
                "the graphics driver draws at most {largest} pixels a side"
            );
        }

        // SAFETY: see the module.
        let raw = unsafe { gl.api().create_framebuffer() }.map_err(refused)?;
        Ok(Self {
            gl: gl.clone(),
            raw,
            renderbuffers: Vec::new(),
            colors: Vec::new(),
            depth: None,
            size,
        })
    }

    pub fn new(gl: &Gl, size: [u32; 2], colors: &[Format], depth: Option<Format>) -> Result<Self> {
        let framebuffer = Self::create(gl, size)?;
        let depth = depth
            .map(|format| Texture::new(gl, size, format))
            .transpose()?;

        framebuffer.with_textures(colors, depth.map(Rc::new))
    }

    /// Another of the same size that shares this one's depth.
    pub fn beside(&self, colors: &[Format]) -> Result<Self> {
        Self::create(&self.gl, self.size)?.with_textures(colors, self.depth.clone())
    }

    fn with_textures(mut self, colors: &[Format], depth: Option<Rc<Texture>>) -> Result<Self> {
        for &format in colors {
            self.colors.push(Texture::new(&self.gl, self.size, format)?);
        }
        self.depth = depth;

        let attachments: Vec<u32> = (glow::COLOR_ATTACHMENT0..).take(colors.len()).collect();
        let color_textures = attachments.iter().copied().zip(&self.colors);
        let depth_texture = self
            .depth
            .as_deref()
            .map(|depth| (glow::DEPTH_ATTACHMENT, depth));
        let api = self.gl.api();
        self.bind();

        // SAFETY: see the module.
        unsafe {
            for (attachment, texture) in color_textures.chain(depth_texture) {
                api.framebuffer_texture_2d(
                    glow::FRAMEBUFFER,
                    attachment,
                    glow::TEXTURE_2D,
                    Some(texture.raw),
                    0,
                );
            }
            if attachments.is_empty() {
                api.draw_buffer(glow::NONE);
                api.read_buffer(glow::NONE);
            } else {
                api.draw_buffers(&attachments);
            }
        }
        self.checked()
    }

    /// With one colour and a depth, which cannot be sampled.
    pub fn multisampled(gl: &Gl, size: [u32; 2], color: Format) -> Result<Self> {
        let mut framebuffer = Self::create(gl, size)?;
        framebuffer.bind();

        let api = gl.api();
        let samples = gl.most_samples().min(SAMPLES);
        let [width, height] = size.map(|length| length as i32);

        for (attachment, format) in [
            (glow::COLOR_ATTACHMENT0, color),
            (glow::DEPTH_ATTACHMENT, Format::Depth),
        ] {
            // SAFETY: see the module.
            unsafe {
                let store = api.create_renderbuffer().map_err(refused)?;
                framebuffer.renderbuffers.push(store);
                api.bind_renderbuffer(glow::RENDERBUFFER, Some(store));
                api.renderbuffer_storage_multisample(
                    glow::RENDERBUFFER,
                    samples,
                    format.internal(),
                    width,
                    height,
                );
                api.framebuffer_renderbuffer(
                    glow::FRAMEBUFFER,
                    attachment,
                    glow::RENDERBUFFER,
                    Some(store),
                );
            }
        }
        framebuffer.checked()
    }

    /// It must be bound.
    fn checked(self) -> Result<Self> {
        // SAFETY: see the module.
        let status = unsafe { self.gl.api().check_framebuffer_status(glow::FRAMEBUFFER) };
        self.gl.check()?;

        if status != glow::FRAMEBUFFER_COMPLETE {
            return Err(refused("a framebuffer".into()));
        }
        Ok(self)
    }

    pub fn bind(&self) {
        self.bind_part([0, 0], self.size);
    }

    /// Draws to a rectangle of it from here on.
    pub fn bind_part(&self, corner: [u32; 2], size: [u32; 2]) {
        let api = self.gl.api();

        // SAFETY: see the module.
        unsafe {
            api.bind_framebuffer(glow::FRAMEBUFFER, Some(self.raw));
            api.viewport(
                corner[0] as i32,
                corner[1] as i32,
                size[0] as i32,
                size[1] as i32,
            );
        }
    }

    /// Binds its depth for a shader to read, unless it has none that can be.
    pub fn bind_depth(&self, unit: u32) {
        if let Some(depth) = &self.depth {
            depth.bind(unit);
        }
    }

    /// Copies the colour to another framebuffer, or to the window, with its bottom left corner at `[x, y]`.
    pub fn copy_to(&self, other: Option<&Self>, [x, y]: [i32; 2]) {
        let api = self.gl.api();
        let [width, height] = self.size.map(|length| length as i32);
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
    pub fn read_bytes(&self) -> Vec<u8> {
        self.read(glow::UNSIGNED_BYTE)
    }

    pub fn read_floats(&self) -> Vec<f32> {
        self.read(glow::FLOAT)
    }

    /// `number` is OpenGL's name for `T`.
    fn read<T: bytemuck::Pod>(&self, number: u32) -> Vec<T> {
        let [width, height] = self.size;
        let mut pixels = bytemuck::zeroed_vec(4 * width as usize * height as usize);
        let room = PixelPackData::Slice(Some(bytemuck::cast_slice_mut(&mut pixels)));
        self.bind();

        // SAFETY: see the module; `pixels` has room for all rows, and they need no padding.
        unsafe {
            self.gl
                .api()
                .read_pixels(0, 0, width as i32, height as i32, glow::RGBA, number, room)
        };
        pixels
    }
}

impl Drop for Framebuffer {
    fn drop(&mut self) {
        let api = self.gl.api();

        // SAFETY: see the module; nothing else deletes them.
        unsafe {
            api.delete_framebuffer(self.raw);
            for &store in &self.renderbuffers {
                api.delete_renderbuffer(store);
            }
        }
    }
}
