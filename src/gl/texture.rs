//! Textures, and the samplers that they are read through.

use glow::{HasContext, PixelUnpackData};

use super::{Gl, refused};
use crate::diagnostic::Result;
use crate::scene::map::{self, Filter, Minification, Wrap};

/// The number of texture units that OpenGL 3.3 promises a fragment shader.
const UNITS: u32 = 16;
const MOST_ANISOTROPY: f32 = 8.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Bytes,
    SrgbBytes,
    HalfFloats,
    Floats,
    Depth,
    FloatDepth,
}

impl Format {
    pub(super) fn internal(self) -> u32 {
        match self {
            Self::Bytes => glow::RGBA8,
            Self::SrgbBytes => glow::SRGB8_ALPHA8,
            Self::HalfFloats => glow::RGBA16F,
            Self::Floats => glow::RGBA32F,
            Self::Depth => glow::DEPTH_COMPONENT24,
            Self::FloatDepth => glow::DEPTH_COMPONENT32F,
        }
    }
}

/// Without a sampler, it is clamped and interpolated.
pub struct Texture {
    gl: Gl,
    pub(super) raw: glow::Texture,
    target: u32,
    size: [u32; 2],
}

impl Texture {
    fn create(gl: &Gl, target: u32, size: [u32; 2]) -> Result<Self> {
        // SAFETY: see the module.
        let raw = unsafe { gl.api().create_texture() }.map_err(refused)?;
        let texture = Self {
            gl: gl.clone(),
            raw,
            target,
            size,
        };

        texture.bind(0);
        texture.set(glow::TEXTURE_MIN_FILTER, glow::LINEAR);
        texture.set(glow::TEXTURE_WRAP_S, glow::CLAMP_TO_EDGE);
        texture.set(glow::TEXTURE_WRAP_T, glow::CLAMP_TO_EDGE);
        Ok(texture)
    }

    /// With no content yet.
    pub fn new(gl: &Gl, size: [u32; 2], format: Format) -> Result<Self> {
        let texture = Self::create(gl, glow::TEXTURE_2D, size)?;

        let [width, height] = size.map(|length| length as i32);
        let (channels, number) = match format {
            Format::Depth | Format::FloatDepth => (glow::DEPTH_COMPONENT, glow::FLOAT),
            _ => (glow::RGBA, glow::UNSIGNED_BYTE),
        };
        let nothing = PixelUnpackData::Slice(None);

        // SAFETY: see the module.
        unsafe {
            gl.api().tex_image_2d(
                glow::TEXTURE_2D,
                0,
                format.internal() as i32,
                width,
                height,
                0,
                channels,
                number,
                nothing,
            )
        };
        gl.check().map(|()| texture)
    }

    /// A picture of light, which is kept in half floats.
    pub fn of_light(gl: &Gl, size: [u32; 2], pixels: &[[f32; 3]]) -> Result<Self> {
        let texture = Self::create(gl, glow::TEXTURE_2D, size)?;
        texture.write_light(glow::TEXTURE_2D, 0, size, pixels);

        gl.check().map(|()| texture)
    }

    /// Each level has half the side of the one before, and holds its six faces in OpenGL's order.
    pub fn cube_of_light(gl: &Gl, side: u32, levels: &[&[[f32; 3]]]) -> Result<Self> {
        let texture = Self::create(gl, glow::TEXTURE_CUBE_MAP, [side; 2])?;
        texture.set(glow::TEXTURE_MIN_FILTER, glow::LINEAR_MIPMAP_LINEAR);
        texture.set(glow::TEXTURE_MAX_LEVEL, levels.len() as u32 - 1);

        for (pixels, level) in levels.iter().zip(0..) {
            let faces = pixels
                .chunks(pixels.len() / 6)
                .zip(glow::TEXTURE_CUBE_MAP_POSITIVE_X..);
            for (face, target) in faces {
                texture.write_light(target, level, [side >> level; 2], face);
            }
        }

        // SAFETY: see the module.
        unsafe { gl.api().enable(glow::TEXTURE_CUBE_MAP_SEAMLESS) };
        gl.check().map(|()| texture)
    }

    /// The texture must be bound.
    fn write_light(&self, target: u32, level: i32, [width, height]: [u32; 2], pixels: &[[f32; 3]]) {
        assert_eq!(pixels.len(), width as usize * height as usize);
        let api = self.gl.api();
        let data = PixelUnpackData::Slice(Some(bytemuck::cast_slice(pixels)));

        // SAFETY: see the module; the number of pixels was checked.
        unsafe {
            api.pixel_store_i32(glow::UNPACK_ALIGNMENT, 4);
            api.tex_image_2d(
                target,
                level,
                glow::RGBA16F as i32,
                width as i32,
                height as i32,
                0,
                glow::RGB,
                glow::FLOAT,
                data,
            );
        }
    }

    /// Writes whole rows of four bytes a pixel.
    pub fn write_rows(&self, first_row: u32, pixels: &[u8]) {
        self.write(first_row, pixels, 4, glow::UNSIGNED_BYTE);
    }

    /// Writes whole rows of four floats a pixel, from the first on.
    pub fn write_floats(&self, pixels: &[[f32; 4]]) {
        self.write(
            0,
            bytemuck::cast_slice(pixels),
            size_of::<[f32; 4]>(),
            glow::FLOAT,
        );
    }

    /// `pixel_bytes` must be the size of four numbers of the type `number`.
    fn write(&self, first_row: u32, pixels: &[u8], pixel_bytes: usize, number: u32) {
        let width = self.size[0] as i32;
        let rows = (pixels.len() / pixel_bytes) as i32 / width;
        let data = PixelUnpackData::Slice(Some(pixels));
        let api = self.gl.api();
        self.bind(0);

        // SAFETY: see the module; `pixels` holds that many whole rows.
        unsafe {
            api.pixel_store_i32(glow::UNPACK_ALIGNMENT, 4);
            api.tex_sub_image_2d(
                glow::TEXTURE_2D,
                0,
                0,
                first_row as i32,
                width,
                rows,
                glow::RGBA,
                number,
                data,
            );
        }
    }

    pub fn make_mipmaps(&self) -> Result<()> {
        self.bind(0);

        // SAFETY: see the module.
        unsafe { self.gl.api().generate_mipmap(self.target) };
        self.gl.check()
    }

    /// Makes a depth texture a shadow map, which answers whether a depth lies before its own.
    pub fn compare_depths(&self, filter: Filter) {
        self.bind(0);
        self.set(glow::TEXTURE_COMPARE_MODE, glow::COMPARE_REF_TO_TEXTURE);
        self.set(glow::TEXTURE_MIN_FILTER, filter_code(filter));
        self.set(glow::TEXTURE_MAG_FILTER, filter_code(filter));
    }

    /// The texture must be bound.
    fn set(&self, parameter: u32, value: u32) {
        // SAFETY: see the module.
        unsafe {
            self.gl
                .api()
                .tex_parameter_i32(self.target, parameter, value as i32)
        }
    }

    pub fn bind(&self, unit: u32) {
        self.bind_with(unit, None);
    }

    pub fn bind_with(&self, unit: u32, sampler: Option<&Sampler>) {
        let api = self.gl.api();

        // SAFETY: see the module.
        unsafe {
            api.active_texture(glow::TEXTURE0 + unit);
            api.bind_texture(self.target, Some(self.raw));
            api.bind_sampler(unit, sampler.map(|sampler| sampler.raw));
        }
    }
}

impl Drop for Texture {
    fn drop(&mut self) {
        // SAFETY: see the module; nothing else deletes it.
        unsafe { self.gl.api().delete_texture(self.raw) }
    }
}

pub struct Sampler {
    gl: Gl,
    raw: glow::Sampler,
}

impl Sampler {
    pub fn new(gl: &Gl, wanted: map::Sampler) -> Result<Self> {
        let api = gl.api();

        // SAFETY: see the module.
        let raw = unsafe { api.create_sampler() }.map_err(refused)?;
        let sampler = Self {
            gl: gl.clone(),
            raw,
        };

        let magnification = wanted.magnification.unwrap_or(Filter::Linear);
        let parameters = [
            (glow::TEXTURE_WRAP_S, wrap_code(wanted.wrap[0])),
            (glow::TEXTURE_WRAP_T, wrap_code(wanted.wrap[1])),
            (glow::TEXTURE_MAG_FILTER, filter_code(magnification)),
            (
                glow::TEXTURE_MIN_FILTER,
                minification_code(wanted.minification),
            ),
        ];

        // Some drivers blur an anisotropic texture whatever its filter.
        let is_anisotropic = magnification == Filter::Linear
            && !gl.is_software()
            && api
                .supported_extensions()
                .contains("GL_EXT_texture_filter_anisotropic");

        // SAFETY: see the module.
        unsafe {
            for (parameter, value) in parameters {
                api.sampler_parameter_i32(raw, parameter, value as i32);
            }
            if is_anisotropic {
                let most = api.get_parameter_f32(glow::MAX_TEXTURE_MAX_ANISOTROPY_EXT);
                api.sampler_parameter_f32(
                    raw,
                    glow::TEXTURE_MAX_ANISOTROPY_EXT,
                    most.min(MOST_ANISOTROPY),
                );
            }
        }
        Ok(sampler)
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        // SAFETY: see the module; nothing else deletes it.
        unsafe { self.gl.api().delete_sampler(self.raw) }
    }
}

impl Gl {
    /// egui reads its textures with whatever samplers are left bound.
    pub fn unbind_samplers(&self) {
        for unit in 0..UNITS {
            // SAFETY: see the module.
            unsafe { self.api().bind_sampler(unit, None) }
        }
    }
}

fn wrap_code(wrap: Wrap) -> u32 {
    match wrap {
        Wrap::Repeat => glow::REPEAT,
        Wrap::Mirror => glow::MIRRORED_REPEAT,
        Wrap::Clamp => glow::CLAMP_TO_EDGE,
    }
}

fn filter_code(filter: Filter) -> u32 {
    match filter {
        Filter::Nearest => glow::NEAREST,
        Filter::Linear => glow::LINEAR,
    }
}

fn minification_code(minification: Option<Minification>) -> u32 {
    let Some(Minification { texels, mipmaps }) = minification else {
        return glow::LINEAR_MIPMAP_LINEAR;
    };

    match (texels, mipmaps) {
        (_, None) => filter_code(texels),
        (Filter::Nearest, Some(Filter::Nearest)) => glow::NEAREST_MIPMAP_NEAREST,
        (Filter::Nearest, Some(Filter::Linear)) => glow::NEAREST_MIPMAP_LINEAR,
        (Filter::Linear, Some(Filter::Nearest)) => glow::LINEAR_MIPMAP_NEAREST,
        (Filter::Linear, Some(Filter::Linear)) => glow::LINEAR_MIPMAP_LINEAR,
    }
}
