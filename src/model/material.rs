//! Materials and their maps, as the library shows them.

use std::path::Path;

use crate::scene::image::{FoundImage, ImageData};
use crate::scene::{self, MapKind, Scene};

/// A metal-roughness material, as glTF has it. Those of other formats are converted.
#[derive(Clone, Copy, Debug)]
pub struct Material<'a> {
    scene: &'a Scene,
    material: &'a scene::Material,
}

impl<'a> Material<'a> {
    pub(super) fn new(scene: &'a Scene, material: &'a scene::Material) -> Self {
        Self { scene, material }
    }

    /// Its name in the file.
    pub fn name(self) -> &'a str {
        &self.material.name
    }

    /// Linear red, green and blue.
    pub fn base_color(self) -> [f32; 3] {
        self.material.base_color.into()
    }

    /// From 0 for invisible to 1 for solid.
    pub fn opacity(self) -> f32 {
        self.material.effective_opacity()
    }

    /// From 0 to 1.
    pub fn metallic(self) -> f32 {
        self.material.metallic
    }

    /// From 0 for a mirror to 1.
    pub fn roughness(self) -> f32 {
        self.material.roughness
    }

    /// The linear light that it gives off, which may be above 1.
    pub fn emission(self) -> [f32; 3] {
        (self.material.emission * self.material.emission_strength).into()
    }

    /// Whether the backs of its faces are drawn.
    pub fn is_double_sided(self) -> bool {
        self.material.is_double_sided
    }

    /// The map that gives one of its inputs, if there is one.
    pub fn map(self, kind: MapKind) -> Option<Map<'a>> {
        let map = self.material.map(kind)?;
        Some(Map {
            map,
            image: &self.scene.images[map.image],
        })
    }
}

/// An image, and where it lies on a surface.
#[derive(Clone, Copy, Debug)]
pub struct Map<'a> {
    map: &'a scene::Map,
    image: &'a scene::Image,
}

impl<'a> Map<'a> {
    /// The image's name as the model writes it.
    pub fn name(self) -> &'a str {
        &self.image.written
    }

    /// The image's file, if it was found on disk.
    pub fn path(self) -> Option<&'a Path> {
        match &self.image.found {
            Some(FoundImage {
                data: ImageData::File(path),
                ..
            }) => Some(path),
            _ => None,
        }
    }

    /// The encoded image, if it lies in the model, in an archive or in memory.
    pub fn bytes(self) -> Option<&'a [u8]> {
        match &self.image.found {
            Some(FoundImage {
                data: ImageData::Bytes(bytes),
                ..
            }) => Some(bytes),
            _ => None,
        }
    }

    /// The set to pass to [`Shape::texcoord_set`](crate::Shape::texcoord_set).
    pub fn texcoord_set(self) -> usize {
        self.map.texcoord_set
    }

    /// From those coordinates to a place in the image: two columns, then the offset.
    pub fn transform(self) -> [f32; 6] {
        self.map.uv_from_texcoord.to_cols_array()
    }
}
