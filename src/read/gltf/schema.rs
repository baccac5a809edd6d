//! The part of glTF 2.0's JSON that is read. Indices are unchecked here: each use looks its own up.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::scene::material::MapKind;

/// Declares JSON objects in which every member may be absent.
macro_rules! objects {
    ($($name:ident { $($field:ident $(as $key:literal)?: $kind:ty),* $(,)? })*) => {$(
        #[derive(Deserialize, Default)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name {
            $($(#[serde(rename = $key)])? pub $field: $kind,)*
        }
    )*};
}

pub type Attributes = BTreeMap<String, usize>;

objects! {
    Root {
        asset: Asset,
        extensions_required: Vec<String>,
        extensions_used: Vec<String>,
        scene: Option<usize>,
        scenes: Vec<Scene>,
        nodes: Vec<Node>,
        meshes: Vec<Mesh>,
        accessors: Vec<Accessor>,
        buffer_views: Vec<BufferView>,
        buffers: Vec<Buffer>,
        materials: Vec<Material>,
        textures: Vec<Texture>,
        images: Vec<Image>,
        samplers: Vec<Sampler>,
        cameras: Vec<Camera>,
        skins: Vec<Skin>,
        animations: Vec<Animation>,
    }
    Asset { version: String }
    Scene { nodes: Vec<usize> }
    Node {
        name: String,
        children: Vec<usize>,
        mesh: Option<usize>,
        skin: Option<usize>,
        camera: Option<usize>,
        matrix: Option<[f64; 16]>,
        translation: Option<[f64; 3]>,
        rotation: Option<[f64; 4]>,
        scale: Option<[f64; 3]>,
        weights: Vec<f64>,
    }
    Mesh { name: String, primitives: Vec<Primitive>, weights: Vec<f64> }
    Primitive { attributes: Attributes, indices: Option<usize>, material: Option<usize>, mode: Option<u32>, targets: Vec<Attributes> }
    Accessor {
        buffer_view: Option<usize>,
        byte_offset: usize,
        component_type: u32,
        normalized: bool,
        count: usize,
        shape as "type": String,
        sparse: Option<Sparse>,
    }
    Sparse { count: usize, indices: SparsePart, values: SparsePart }
    SparsePart { buffer_view: usize, byte_offset: usize, component_type: u32 }
    BufferView { buffer: usize, byte_offset: usize, byte_length: usize, byte_stride: usize }
    Buffer { uri: Option<String> }
    Material {
        name: String,
        pbr_metallic_roughness: Metallic,
        normal_texture: Option<TextureUse>,
        emissive_texture: Option<TextureUse>,
        emissive_factor: [f32; 3],
        alpha_mode: String,
        alpha_cutoff: Option<f32>,
        extensions: MaterialExtensions,
    }
    Metallic { base_color_factor: Option<[f32; 4]>, base_color_texture: Option<TextureUse>, metallic_factor: Option<f32>, roughness_factor: Option<f32> }
    MaterialExtensions { unlit as "KHR_materials_unlit": Option<serde::de::IgnoredAny>, glossy as "KHR_materials_pbrSpecularGlossiness": Option<Glossy> }
    Glossy { diffuse_factor: Option<[f32; 4]>, diffuse_texture: Option<TextureUse>, glossiness_factor: Option<f32> }
    TextureUse { index: usize, tex_coord: usize, scale: Option<f32>, extensions: TextureUseExtensions }
    TextureUseExtensions { transform as "KHR_texture_transform": Option<TextureTransform> }
    TextureTransform { offset: [f32; 2], rotation: f32, scale: Option<[f32; 2]>, tex_coord: Option<usize> }
    Texture { source: Option<usize>, sampler: Option<usize>, extensions: TextureExtensions }
    TextureExtensions { webp as "EXT_texture_webp": Option<OtherSource> }
    OtherSource { source: usize }
    Image { name: String, uri: Option<String>, buffer_view: Option<usize> }
    Sampler { wrap_s: u32, wrap_t: u32 }
    Camera { name: String, perspective: Option<Projection>, orthographic: Option<Projection> }
    Projection { yfov: f64, ymag: f64 }
    Skin { joints: Vec<usize>, inverse_bind_matrices: Option<usize> }
    Animation { name: String, channels: Vec<Channel>, samplers: Vec<AnimationSampler> }
    Channel { sampler: usize, target: Target }
    Target { node: Option<usize>, path: String }
    AnimationSampler { input: usize, output: usize, interpolation: String }
}

impl Material {
    /// The base colour's first.
    pub fn textures(&self) -> [(MapKind, Option<&TextureUse>); 3] {
        let base = match &self.extensions.glossy {
            Some(glossy) => &glossy.diffuse_texture,
            None => &self.pbr_metallic_roughness.base_color_texture,
        };
        [
            (MapKind::Diffuse, base),
            (MapKind::Emissive, &self.emissive_texture),
            (MapKind::Normal, &self.normal_texture),
        ]
        .map(|(kind, texture)| (kind, texture.as_ref()))
    }
}

impl TextureUse {
    pub fn set(&self) -> usize {
        self.extensions
            .transform
            .as_ref()
            .and_then(|transform| transform.tex_coord)
            .unwrap_or(self.tex_coord)
    }
}

/// Rewrites what exporters mean but these types refuse: `4.0` for an integer, and `null` or -1 for an absent member.
pub fn mend(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(mend),
        Value::Object(members) => {
            let is_index = |key: &str| {
                [
                    "material", "indices", "mesh", "skin", "camera", "sampler", "source",
                ]
                .contains(&key)
            };
            members.retain(|key, member| !(member.is_null() || is_index(key) && *member == -1));
            members.values_mut().for_each(mend);
        }
        _ if let Some(whole) = value
            .as_f64()
            .filter(|number| number.fract() == 0.0 && (0.0..1e15).contains(number)) =>
        {
            *value = (whole as u64).into();
        }
        _ => {}
    }
}
