//! A scene's images on the GPU, uploaded in slices as they arrive.

use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

use foldhash::HashMap;

use crate::diagnostic::Result;
use crate::gl::{Format, Gl, Texture};
use crate::picture::{Picture, Traits};
use crate::scene::map::ColorSpace;
use crate::scene::{ImageId, Map, Scene};

/// An image that is read both as colours and as data is uploaded twice, since its smaller copies differ.
type Key = (ImageId, ColorSpace);

pub struct GpuImage {
    pub texture: Texture,
    pub traits: Traits,
}

struct Upload {
    key: Key,
    picture: Rc<Picture>,
    texture: Option<Texture>,
    rows_written: u32,
}

pub struct Textures {
    needed: BTreeSet<Key>,
    ready: HashMap<Key, GpuImage>,
    waiting: VecDeque<Upload>,
}

impl Textures {
    pub fn new(scene: &Scene) -> Self {
        let maps = scene.materials.iter().flat_map(|material| &material.maps);

        Self {
            needed: maps.map(|map| (map.image, map.color_space)).collect(),
            ready: HashMap::default(),
            waiting: VecDeque::new(),
        }
    }

    pub fn get(&self, map: &Map) -> Option<&GpuImage> {
        self.ready.get(&(map.image, map.color_space))
    }

    pub fn ready_count(&self) -> usize {
        self.ready.len()
    }

    pub fn add(&mut self, gl: &Gl, id: ImageId, mut picture: Picture) {
        picture.shrink_to(gl.largest_texture());
        let picture = Rc::new(picture);

        for key in [(id, ColorSpace::Srgb), (id, ColorSpace::Linear)] {
            if self.needed.contains(&key) {
                self.waiting.push_back(Upload {
                    key,
                    picture: picture.clone(),
                    texture: None,
                    rows_written: 0,
                });
            }
        }
    }

    pub fn is_uploaded(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Uploads until all is done or `bytes_left` is used up. An image that fails is dropped.
    pub fn upload(&mut self, gl: &Gl, bytes_left: &mut usize) -> Result<()> {
        while *bytes_left > 0
            && let Some(mut upload) = self.waiting.pop_front()
        {
            let texture = upload.write_rows(gl, bytes_left)?;

            if upload.rows_written < upload.picture.pixels.height() {
                upload.texture = Some(texture);
                self.waiting.push_front(upload);
            } else {
                texture.make_mipmaps()?;
                self.ready.insert(
                    upload.key,
                    GpuImage {
                        texture,
                        traits: upload.picture.traits,
                    },
                );
            }
        }
        Ok(())
    }
}

impl Upload {
    fn write_rows(&mut self, gl: &Gl, bytes_left: &mut usize) -> Result<Texture> {
        let pixels = &self.picture.pixels;
        let (_, color_space) = self.key;
        let is_encoded = color_space == ColorSpace::Srgb || self.picture.traits.was_linear;

        let texture = match self.texture.take() {
            Some(started) => started,
            None => Texture::new(
                gl,
                pixels.dimensions().into(),
                if is_encoded {
                    Format::SrgbBytes
                } else {
                    Format::Bytes
                },
            )?,
        };

        let row_bytes = 4 * pixels.width() as usize;
        let rest = &pixels.as_raw()[self.rows_written as usize * row_bytes..];
        let rows = bytes_left.div_ceil(row_bytes).min(rest.len() / row_bytes);
        texture.write_rows(self.rows_written, &rest[..rows * row_bytes]);

        self.rows_written += rows as u32;
        *bytes_left = bytes_left.saturating_sub(rows * row_bytes);
        Ok(texture)
    }
}
