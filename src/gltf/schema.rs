//! The part of glTF 2.0's JSON that is read and written. Indices are unchecked here: each use looks its own up.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Whether a member is left out when it is written.
trait Absent {
    fn is_absent(&self) -> bool;
}

macro_rules! absent_when {
    ($($kind:ty: $value:pat => $is_absent:expr,)*) => {$(
        impl Absent for $kind {
            fn is_absent(&self) -> bool {
                let $value = self;
                $is_absent
            }
        }
    )*};
}

absent_when! {
    usize: _ => false,
    u32: _ => false,
    bool: is_set => !is_set,
    String: text => text.is_empty(),
    Attributes: attributes => attributes.is_empty(),
}

impl<T> Absent for Option<T> {
    fn is_absent(&self) -> bool {
        self.is_none()
    }
}

impl<T> Absent for Vec<T> {
    fn is_absent(&self) -> bool {
        self.is_empty()
    }
}

/// Declares JSON objects in which every member may be absent.
macro_rules! objects {
    ($($name:ident { $($field:ident $(as $key:literal)?: $kind:ty),* $(,)? })*) => {$(
        #[derive(Clone, Deserialize, Serialize, Default)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name {$(
            $(#[serde(rename = $key)])?
            #[serde(skip_serializing_if = "Absent::is_absent")]
            pub $field: $kind,
        )*}

        impl Absent for $name {
            fn is_absent(&self) -> bool {
                true $(&& self.$field.is_absent())*
            }
        }
    )*};
}

pub type Attributes = BTreeMap<String, usize>;

// The document and its nodes.
objects! {
    Root {
        asset: Asset,
        extensions_required: Vec<String>,
        extensions_used: Vec<String>,
        extensions: RootExtensions,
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
    Asset { version: String, generator: String, copyright: String }
    RootExtensions { lights as "KHR_lights_punctual": Lights }
    Scene { name: String, nodes: Vec<usize> }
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
        extensions: NodeExtensions,
    }
    NodeExtensions {
        light as "KHR_lights_punctual": Option<LightUse>,
        instancing as "EXT_mesh_gpu_instancing": Option<Instancing>,
    }
    Instancing { attributes: Attributes }
}

// Meshes and their data.
objects! {
    Mesh { name: String, primitives: Vec<Primitive>, weights: Vec<f64>, extras: Option<serde_json::Value> }
    Primitive {
        attributes: Attributes,
        indices: Option<usize>,
        material: Option<usize>,
        mode: Option<u32>,
        targets: Vec<Attributes>,
        extensions: PrimitiveExtensions,
    }
    PrimitiveExtensions { draco as "KHR_draco_mesh_compression": Option<DracoStream> }
    DracoStream { buffer_view: usize, attributes: Attributes }
    Accessor {
        buffer_view: Option<usize>,
        byte_offset: usize,
        component_type: u32,
        normalized: bool,
        count: usize,
        shape as "type": String,
        sparse: Option<Sparse>,
        min: Bound,
        max: Bound,
    }
    Sparse { count: usize, indices: SparsePart, values: SparsePart }
    SparsePart { buffer_view: usize, byte_offset: usize, component_type: u32 }
    BufferView {
        buffer: usize,
        byte_offset: usize,
        byte_length: usize,
        byte_stride: Option<usize>,
        target: Option<u32>,
        extensions: BufferViewExtensions,
    }
    BufferViewExtensions {
        meshopt as "KHR_meshopt_compression": Option<MeshoptStream>,
        older_meshopt as "EXT_meshopt_compression": Option<MeshoptStream>,
    }
    MeshoptStream {
        buffer: usize,
        byte_offset: usize,
        byte_length: usize,
        byte_stride: usize,
        count: usize,
        mode: String,
        filter: String,
    }
    Buffer { uri: Option<String>, byte_length: usize }
}

/// An accessor's least or greatest values. They are written, but never trusted or read.
#[derive(Clone, Default, Serialize)]
pub struct Bound(pub Vec<f64>);

impl<'de> Deserialize<'de> for Bound {
    fn deserialize<D: serde::Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        serde::de::IgnoredAny::deserialize(json).map(|_| Self::default())
    }
}

absent_when! {
    Bound: bound => bound.0.is_empty(),
}

// Materials and textures.
objects! {
    Material {
        name: String,
        pbr_metallic_roughness: MetalRoughness,
        normal_texture: Option<TextureUse>,
        occlusion_texture: Option<TextureUse>,
        emissive_texture: Option<TextureUse>,
        emissive_factor: Option<[f32; 3]>,
        alpha_mode: String,
        alpha_cutoff: Option<f32>,
        double_sided: bool,
        extensions: MaterialExtensions,
    }
    MetalRoughness {
        base_color_factor: Option<[f32; 4]>,
        base_color_texture: Option<TextureUse>,
        metallic_factor: Option<f32>,
        roughness_factor: Option<f32>,
        metallic_roughness_texture: Option<TextureUse>,
    }
    MaterialExtensions {
        unlit as "KHR_materials_unlit": Option<Unlit>,
        glossy as "KHR_materials_pbrSpecularGlossiness": Option<Glossy>,
        emissive_strength as "KHR_materials_emissive_strength": EmissiveStrength,
        transmission as "KHR_materials_transmission": Transmission,
        ior as "KHR_materials_ior": Ior,
        specular as "KHR_materials_specular": Specular,
    }
    Unlit {}
    Glossy {
        diffuse_factor: Option<[f32; 4]>,
        diffuse_texture: Option<TextureUse>,
        specular_factor: Option<[f32; 3]>,
        glossiness_factor: Option<f32>,
        specular_glossiness_texture: Option<TextureUse>,
    }
    EmissiveStrength { emissive_strength: Option<f32> }
    Transmission { transmission_factor: Option<f32>, transmission_texture: Option<TextureUse> }
    Ior { ior: Option<f32> }
    Specular {
        specular_factor: Option<f32>,
        specular_color_factor: Option<[f32; 3]>,
        specular_texture: Option<TextureUse>,
        specular_color_texture: Option<TextureUse>,
    }
    TextureUse {
        index: usize,
        tex_coord: Option<usize>,
        scale: Option<f32>,
        strength: Option<f32>,
        extensions: TextureUseExtensions,
    }
    TextureUseExtensions { transform as "KHR_texture_transform": Option<TextureTransform> }
    TextureTransform {
        offset: Option<[f32; 2]>,
        rotation: Option<f32>,
        scale: Option<[f32; 2]>,
        tex_coord: Option<usize>,
    }
    Texture { source: Option<usize>, sampler: Option<usize>, extensions: TextureExtensions }
    TextureExtensions {
        webp as "EXT_texture_webp": Option<OtherSource>,
        dds as "MSFT_texture_dds": Option<OtherSource>,
        basisu as "KHR_texture_basisu": Option<OtherSource>,
    }
    OtherSource { source: usize }
    Image { name: String, uri: Option<String>, buffer_view: Option<usize>, mime_type: String }
    Sampler {
        wrap_s: Option<u32>,
        wrap_t: Option<u32>,
        mag_filter: Option<u32>,
        min_filter: Option<u32>,
    }
}

// Cameras and lights.
objects! {
    Camera {
        name: String,
        kind as "type": String,
        perspective: Option<Projection>,
        orthographic: Option<Projection>,
    }
    Projection {
        yfov: Option<f64>,
        xmag: Option<f64>,
        ymag: Option<f64>,
        znear: Option<f64>,
        zfar: Option<f64>,
    }
    Lights { lights: Vec<Light> }
    LightUse { light: usize }
    Light {
        name: String,
        kind as "type": String,
        color: Option<[f64; 3]>,
        intensity: Option<f64>,
        range: Option<f64>,
        spot: Spot,
    }
    Spot { inner_cone_angle: Option<f64>, outer_cone_angle: Option<f64> }
}

// Skins and animations.
objects! {
    Skin { name: String, joints: Vec<usize>, inverse_bind_matrices: Option<usize> }
    Animation { name: String, channels: Vec<Channel>, samplers: Vec<AnimationSampler> }
    Channel { sampler: usize, target: Target }
    Target { node: Option<usize>, path: String }
    AnimationSampler { input: usize, output: usize, interpolation: String }
}
