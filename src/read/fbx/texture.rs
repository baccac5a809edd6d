//! The way from a material's texture to its image, its sampler and its placement.

use foldhash::HashMap;
use glam::{Affine2, DVec2};
use ufbx::{Texture, WrapMode};

use super::convert;
use crate::diagnostic::{Result, WarningKind, Warnings, shortened};
use crate::read::Load;
use crate::scene::map::Wrap;
use crate::scene::{ImageId, Map, MapKind};
use crate::text::encoding;

/// A map, with the name by which it asks for its texcoords.
pub struct UnboundMap<'a> {
    pub map: Map,
    pub uv_set: &'a str,
}

pub struct Textures<'a> {
    /// The embedded files, by their names without folders. Not every exporter links one to its texture.
    contents: HashMap<&'a [u8], &'a [u8]>,
    /// By the address of their content.
    embedded_images: HashMap<*const u8, ImageId>,
}

impl<'a> Textures<'a> {
    pub fn new(file: &'a ufbx::Scene) -> Self {
        let mut contents = HashMap::default();
        for video in &file.videos {
            let name = base_name([&video.raw_relative_filename, &video.raw_absolute_filename]);
            if !name.is_empty() && !video.content.is_empty() {
                contents.entry(name).or_insert(&video.content[..]);
            }
        }

        Self {
            contents,
            embedded_images: HashMap::default(),
        }
    }

    /// Returns `None`, with a warning, for a texture that has no image.
    pub fn map(
        &mut self,
        kind: MapKind,
        texture: &'a Texture,
        load: &mut Load,
    ) -> Result<Option<UnboundMap<'a>>> {
        // A layered texture or a shader graph lists the images that it is made of, and a plain one lists itself.
        let name = convert::name(&texture.element, "texture");
        let mut files = texture
            .file_textures
            .into_iter()
            .filter(|file| file.has_file || !file.content.is_empty());
        let Some(file) = files.next() else {
            load.warnings
                .add_about(WarningKind::NotShown, "textures", 0, || {
                    format!("texture {name} is not shown: it has no image")
                });
            return Ok(None);
        };
        if files.next().is_some() {
            load.warnings
                .add_about(WarningKind::NotShown, "layers", 0, || {
                    format!("of the images that texture {name} blends, only the first is shown")
                });
        }

        let mut map = Map::new(kind, self.image(file, load)?);
        map.uv_from_texcoord = placement(&file.texture_to_uv);
        map.sampler.wrap = [file.wrap_u, file.wrap_v].map(|mode| match mode {
            WrapMode::Repeat => Wrap::Repeat,
            WrapMode::Clamp => Wrap::Clamp,
        });
        Ok(Some(UnboundMap {
            map,
            uv_set: &file.uv_set,
        }))
    }

    fn image(&mut self, texture: &'a Texture, load: &mut Load) -> Result<ImageId> {
        let paths = [
            &texture.raw_relative_filename[..],
            &texture.raw_absolute_filename[..],
        ];
        let name = base_name(paths);
        if !texture.content.is_empty() {
            return self.embedded_image(texture, name, &texture.content, load);
        }

        let model = load.model.clone();
        let mut written = paths.into_iter().filter(|path| !path.is_empty());
        let found = written
            .clone()
            .find(|&path| load.files.find(path.into(), &model, &model).is_some());

        if found.is_none()
            && let Some(&content) = self.contents.get(name)
        {
            return self.embedded_image(texture, name, content, load);
        }
        load.image(
            found.or(written.next()).unwrap_or_default().into(),
            &model,
            0,
        )
    }

    fn embedded_image(
        &mut self,
        texture: &Texture,
        name: &[u8],
        content: &[u8],
        load: &mut Load,
    ) -> Result<ImageId> {
        if let Some(&id) = self.embedded_images.get(&content.as_ptr()) {
            return Ok(id);
        }

        let name = match name {
            [] => convert::name(&texture.element, "texture"),
            _ => shortened(&encoding::readable(name), 300),
        };
        let mut warnings = Warnings::default();
        let id = load.embedded_image(&name, Ok(content.to_vec()), 0, &mut warnings)?;
        load.warnings.merge(warnings, "");

        self.embedded_images.insert(content.as_ptr(), id);
        Ok(id)
    }
}

/// The last name in the first of some paths that is not empty.
fn base_name(paths: [&[u8]; 2]) -> &[u8] {
    let path = paths
        .into_iter()
        .find(|path| !path.is_empty())
        .unwrap_or_default();
    path.rsplit(|byte| b"/\\".contains(byte))
        .next()
        .unwrap_or_default()
}

/// Exporters mean a texture's transform to act on the texcoords: a scale of 2 repeats the image twice.
fn placement(m: &ufbx::Matrix) -> Affine2 {
    let [x_axis, y_axis, offset] = [[m.m00, m.m10], [m.m01, m.m11], [m.m03, m.m13]]
        .map(|column| DVec2::from(column).as_vec2());
    Affine2::from_cols(x_axis, y_axis, offset)
}
