//! The textures of Artec scanners, whose texcoords stand in two elements of their own.

use std::collections::BTreeMap;
use std::ops::Range;

use super::header::TextureFile;
use super::mesh::PlyMesh;
use super::record::{Record, field};
use crate::build::FaceRun;
use crate::read::Load;

#[derive(Default)]
pub struct ArtecTextures {
    texcoords: Vec<[f32; 2]>,
    /// The indices into `texcoords` of all faces.
    corners: Vec<u32>,
    /// By the face's number: its image, and its stretch of `corners`.
    faces: BTreeMap<u32, (u8, Range<usize>)>,
}

impl ArtecTextures {
    pub fn add_vertex(&mut self, record: &Record) {
        self.texcoords.push(record.texcoord());
    }

    pub fn add_face(&mut self, record: &Record) {
        let face = record.values[field::FACE_NUMBER] as u32;
        let image = record.values[field::TEXTURE] as u8;

        let start = self.corners.len();
        self.corners.extend(&record.indices);
        self.faces.insert(face, (image, start..self.corners.len()));
    }
}

/// Gives the faces their texcoords, and their image's number as their slot. Returns the images, unless there are none.
pub fn apply(mesh: &mut PlyMesh, load: &Load) -> Option<Vec<TextureFile>> {
    let textures = std::mem::take(&mut mesh.artec);
    let image_count = u32::from(textures.faces.values().map(|(image, _)| *image).max()?) + 1;

    mesh.corner_texcoords.clear();
    for run in std::mem::take(&mut mesh.draft.runs) {
        for trail in (0..run.faces).map(|face| run.trail.after(face)) {
            let end = mesh.corner_texcoords.len() + run.corners_each as usize;
            let mut slot = image_count;

            if let Some((image, corners)) = textures.faces.get(&trail.face) {
                let texcoord = |&index: &u32| {
                    textures
                        .texcoords
                        .get(index as usize)
                        .copied()
                        .unwrap_or_default()
                };
                mesh.corner_texcoords
                    .extend(textures.corners[corners.clone()].iter().map(texcoord));
                slot = u32::from(*image);
            }

            mesh.corner_texcoords.resize(end, [0.0; 2]);
            mesh.draft.push_run(FaceRun {
                faces: 1,
                slot,
                trail,
                ..run
            });
        }
    }

    let file = |image: u32| TextureFile {
        name: format!("{}_{image}.jpg", load.model_name()).into_bytes(),
        line: 0,
    };
    Some((0..image_count).map(file).collect())
}
