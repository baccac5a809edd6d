//! A scene's images on the GPU, uploaded in slices as they arrive.

use std::collections::VecDeque;

use foldhash::HashMap;

use crate::diagnostic::Result;
use crate::gl::{Gl, Texture};
use crate::picture::Picture;
use crate::scene::ImageId;

pub struct GpuImage {
    pub texture: Texture,
    pub has_alpha: bool,
    pub holds_normals: bool,
}

#[derive(Default)]
pub struct Textures {
    ready: HashMap<ImageId, GpuImage>,
    waiting: VecDeque<(ImageId, Picture)>,
    /// The texture of the first that waits, and how many of its rows are written.
    started: Option<(Texture, usize)>,
}

impl Textures {
    pub fn get(&self, id: ImageId) -> Option<&GpuImage> {
        self.ready.get(&id)
    }

    pub fn ready_count(&self) -> usize {
        self.ready.len()
    }

    pub fn add(&mut self, id: ImageId, picture: Picture) {
        self.waiting.push_back((id, picture));
    }

    pub fn is_uploaded(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Uploads until all is done or `bytes_left` is used up. An image that fails is dropped.
    pub fn upload(&mut self, gl: &Gl, bytes_left: &mut usize) -> Result<()> {
        while *bytes_left > 0
            && let Some((id, mut picture)) = self.waiting.pop_front()
        {
            picture.shrink_to(gl.largest_texture());
            let (width, height) = picture.pixels.dimensions();
            let (texture, done) = self.started.take().map_or_else(
                || Texture::new(gl, [width, height], true).map(|texture| (texture, 0)),
                Ok,
            )?;
            let row_bytes = 4 * width as usize;
            let rows = bytes_left.div_ceil(row_bytes).min(height as usize - done);
            texture.write_rows(
                done as u32,
                &picture.pixels.as_raw()[done * row_bytes..][..rows * row_bytes],
            );
            *bytes_left = bytes_left.saturating_sub(rows * row_bytes);
            if done + rows < height as usize {
                self.started = Some((texture, done + rows));
                self.waiting.push_front((id, picture));
            } else {
                texture.make_mipmaps()?;
                self.ready.insert(
                    id,
                    GpuImage {
                        texture,
                        has_alpha: picture.traits.has_alpha,
                        holds_normals: picture.traits.holds_normals,
                    },
                );
            }
        }
        Ok(())
    }
}
