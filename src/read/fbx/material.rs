//! Materials: FBX's own Lambert and Phong, and the physically based ones that ufbx knows of several programs.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use glam::Vec3;
use ufbx::{MaterialMap, ShaderType};

use super::texture::{Textures, UnboundMap};
use super::{convert, nodes};
use crate::diagnostic::{Result, WarningKind, shortened};
use crate::math::linear_color;
use crate::read::Load;
use crate::scene::material::{Phong, Provenance};
use crate::scene::{Map, MapKind, Material, MaterialId, ShapeId};

/// A material that has been read. It enters the scene once for each way of binding its texcoords.
struct ReadMaterial<'a> {
    without_maps: Material,
    maps: Vec<UnboundMap<'a>>,
    /// By the texcoord set of each map.
    bound: HashMap<Vec<usize>, MaterialId>,
    first: Option<MaterialId>,
}

/// A texture, and how its material reads it.
struct Input<'a> {
    kind: MapKind,
    texture: &'a ufbx::Texture,
    /// Whether it holds glossiness, and not roughness.
    is_inverted: bool,
}

pub struct Materials<'a> {
    textures: Textures<'a>,
    /// By their numbers in the file.
    read: HashMap<usize, ReadMaterial<'a>>,
    /// The slots that each shape has parts for, in order of first use.
    used_slots: HashMap<ShapeId, Vec<usize>>,
}

impl<'a> Materials<'a> {
    pub fn new(file: &'a ufbx::Scene) -> Self {
        Self {
            textures: Textures::new(file),
            read: HashMap::default(),
            used_slots: HashMap::default(),
        }
    }

    /// The material of each slot. Nodes that share a mesh may each have their own.
    pub fn of_instance(
        &mut self,
        node: &'a ufbx::Node,
        mesh: &'a ufbx::Mesh,
        shape: ShapeId,
        load: &mut Load,
    ) -> Result<Arc<[Option<MaterialId>]>> {
        let lists = [&nodes::original(node).materials, &node.materials];
        let written = lists
            .into_iter()
            .find(|list| !list.is_empty())
            .unwrap_or(&mesh.materials);
        load.budget
            .charge(written.len(), size_of::<Option<MaterialId>>())?;

        let slots = self.used_slots.entry(shape).or_insert_with(|| {
            let mut seen = HashSet::default();
            let slots = load.scene.shapes[shape]
                .parts
                .iter()
                .map(|part| part.slot as usize);
            slots.filter(|&slot| seen.insert(slot)).collect()
        });

        let mut materials = vec![None; written.len()];
        for slot in slots.clone() {
            if let Some(material) = written.get(slot) {
                materials[slot] = Some(self.bound_to(mesh, material, load)?);
            }
        }
        Ok(materials.into())
    }

    fn bound_to(
        &mut self,
        mesh: &ufbx::Mesh,
        written: &'a ufbx::Material,
        load: &mut Load,
    ) -> Result<MaterialId> {
        let read = match self.read.entry(convert::number(&written.element)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(read_material(written, &mut self.textures, load)?),
        };

        // A name that the mesh lacks, such as "default", stands for its first set.
        let set_of = |unbound: &UnboundMap| {
            mesh.uv_sets
                .iter()
                .position(|set| set.name == unbound.uv_set)
                .unwrap_or(0)
        };
        let sets: Vec<usize> = read.maps.iter().map(set_of).collect();
        if let Some(&id) = read.bound.get(&sets) {
            return Ok(id);
        }

        let mut material = read.without_maps.clone();
        material.provenance = read.first.map_or(Provenance::File, Provenance::VariantOf);
        for (unbound, &texcoord_set) in read.maps.iter().zip(&sets) {
            material.set_map(Map {
                texcoord_set,
                ..unbound.map
            });
        }

        let id = MaterialId::push(&mut load.scene.materials, material.finished());
        read.first.get_or_insert(id);
        read.bound.insert(sets, id);
        Ok(id)
    }
}

fn read_material<'a>(
    written: &'a ufbx::Material,
    textures: &mut Textures<'a>,
    load: &mut Load,
) -> Result<ReadMaterial<'a>> {
    let mut material = if written.features.pbr.enabled {
        physical(written)
    } else {
        phong(written)
    };
    material.name = convert::name(&written.element, "material");

    let inputs = inputs(written);
    warn_of_other_textures(written, &inputs, load);

    let mut maps = Vec::new();
    for input in inputs {
        let Some(mut unbound) = textures.map(input.kind, input.texture, load)? else {
            continue;
        };
        if input.is_inverted {
            unbound.map.bias = 1.0;
            unbound.map.scale = -1.0;
        }

        // Only glTF's material multiplies a texture by its value. In the others the texture takes the value's place.
        let is_found = load.scene.images[unbound.map.image].found.is_some();
        if is_found && written.shader_type != ShaderType::GltfMaterial {
            clear_factor(&mut material, input.kind, written);
        }
        maps.push(unbound);
    }

    // Many materials emit white with a strength of 0. The strength is kept for what a colour cannot hold.
    material.emission *= material.emission_strength.clamp(0.0, 1.0);
    material.emission_strength = material.emission_strength.max(1.0);

    Ok(ReadMaterial {
        without_maps: material,
        maps,
        bound: HashMap::default(),
        first: None,
    })
}

fn scalar(map: &MaterialMap) -> Option<f32> {
    map.has_value.then_some(map.value_vec4.x as f32)
}

fn color(map: &MaterialMap) -> Option<Vec3> {
    let value = map.value_vec4;
    match map.value_components {
        1 => scalar(map).map(Vec3::splat),
        _ => map
            .has_value
            .then(|| Vec3::new(value.x as f32, value.y as f32, value.z as f32)),
    }
}

fn weighted(color_map: &MaterialMap, factor: &MaterialMap) -> Option<[f32; 3]> {
    Some((color(color_map)? * scalar(factor).unwrap_or(1.0)).into())
}

fn phong(written: &ufbx::Material) -> Material {
    let maps = &written.fbx;
    let specular = match written.shader_type {
        ShaderType::FbxLambert => Some([0.0; 3]),
        _ => weighted(&maps.specular_color, &maps.specular_factor),
    };

    let phong = Phong {
        diffuse: weighted(&maps.diffuse_color, &maps.diffuse_factor)
            .unwrap_or(Phong::PLAIN.diffuse),
        emissive: weighted(&maps.emission_color, &maps.emission_factor).unwrap_or_default(),
        specular,
        exponent: scalar(&maps.specular_exponent),
    };
    Material {
        opacity: phong_opacity(written),
        ..Material::from_phong(phong)
    }
}

/// Exporters disagree on the transparent colour and its factor, so the outcome counts where they have written it too.
fn phong_opacity(written: &ufbx::Material) -> f32 {
    if let Some(opacity) = convert::property(&written.element, "Opacity") {
        return opacity as f32;
    }

    let factor = scalar(&written.fbx.transparency_factor).unwrap_or(0.0);
    let tint = color(&written.fbx.transparency_color).unwrap_or(Vec3::ONE);
    1.0 - factor * tint.element_sum() / 3.0
}

fn physical(written: &ufbx::Material) -> Material {
    let maps = &written.pbr;
    let plain = Material::PLAIN;

    Material {
        base_color: weighted(&maps.base_color, &maps.base_factor)
            .map_or(plain.base_color, linear_color),
        opacity: color(&maps.opacity).map_or(1.0, |opacity| opacity.element_sum() / 3.0),
        metallic: scalar(&maps.metalness).unwrap_or(0.0),
        roughness: scalar(&maps.roughness).unwrap_or(plain.roughness),
        emission: color(&maps.emission_color)
            .map_or(Vec3::ZERO, |emission| linear_color(emission.into())),
        emission_strength: scalar(&maps.emission_factor).unwrap_or(1.0),
        transmission: scalar(&maps.transmission_factor).unwrap_or(0.0),
        ior: scalar(&maps.specular_ior).unwrap_or(plain.ior),
        ..plain
    }
}

/// Lets a map alone decide one input of the material.
fn clear_factor(material: &mut Material, kind: MapKind, written: &ufbx::Material) {
    match kind {
        MapKind::Opacity => material.opacity = 1.0,
        MapKind::Metallic => material.metallic = 1.0,
        MapKind::Roughness => material.roughness = 1.0,
        MapKind::Transmission => material.transmission = 1.0,
        MapKind::Emission => {
            material.emission = Vec3::ONE;
            material.emission_strength = scalar(&written.pbr.emission_factor).unwrap_or(1.0);
        }
        MapKind::BaseColor
        | MapKind::Normal
        | MapKind::Bump
        | MapKind::Occlusion
        | MapKind::Specular => {}
    }
}

fn inputs<'a>(written: &'a ufbx::Material) -> Vec<Input<'a>> {
    let ufbx::Material { fbx, pbr, .. } = written;
    let mut inputs: Vec<Input> = Vec::new();

    // Of the places that may hold a kind of texture, the first that does counts.
    let mut offer = |kind, is_inverted, places: &[&'a MaterialMap]| {
        let texture = places
            .iter()
            .filter(|map| map.texture_enabled)
            .find_map(|map| map.texture.as_deref());
        if let Some(texture) = texture
            && inputs.iter().all(|input| input.kind != kind)
        {
            inputs.push(Input {
                kind,
                texture,
                is_inverted,
            });
        }
    };

    if written.features.pbr.enabled {
        offer(MapKind::BaseColor, false, &[&pbr.base_color]);
        offer(MapKind::Opacity, false, &[&pbr.opacity]);
        offer(MapKind::Metallic, false, &[&pbr.metalness]);
        offer(MapKind::Roughness, false, &[&pbr.roughness]);
        offer(MapKind::Roughness, true, &[&pbr.glossiness]);
        offer(MapKind::Normal, false, &[&pbr.normal_map]);
        offer(MapKind::Occlusion, false, &[&pbr.ambient_occlusion]);
        offer(MapKind::Emission, false, &[&pbr.emission_color]);
        offer(
            MapKind::Specular,
            false,
            &[&pbr.specular_color, &pbr.specular_factor],
        );
        offer(MapKind::Transmission, false, &[&pbr.transmission_factor]);
    }

    offer(
        MapKind::BaseColor,
        false,
        &[&fbx.diffuse_color, &fbx.diffuse_factor],
    );
    offer(
        MapKind::Opacity,
        false,
        &[&fbx.transparency_color, &fbx.transparency_factor],
    );
    offer(MapKind::Roughness, true, &[&fbx.specular_exponent]);
    offer(MapKind::Normal, false, &[&fbx.normal_map]);
    offer(MapKind::Bump, false, &[&fbx.bump]);
    offer(
        MapKind::Emission,
        false,
        &[&fbx.emission_color, &fbx.emission_factor],
    );
    offer(
        MapKind::Specular,
        false,
        &[&fbx.specular_color, &fbx.specular_factor],
    );
    inputs
}

fn warn_of_other_textures(written: &ufbx::Material, inputs: &[Input], load: &mut Load) {
    for other in &written.textures {
        if inputs
            .iter()
            .all(|input| !std::ptr::eq(input.texture, &*other.texture))
        {
            load.warnings
                .add_about(WarningKind::NotShown, "maps", 0, || {
                    let material = convert::name(&written.element, "material");
                    format!(
                        "the texture for \"{}\" of {material} is not shown",
                        shortened(&other.material_prop, 60)
                    )
                });
        }
    }
}
