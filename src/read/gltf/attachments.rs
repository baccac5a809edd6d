//! What hangs on a glTF's nodes beside meshes: cameras, lights, and the copies of GPU instancing.

use std::f64::consts::FRAC_PI_4;

use glam::DAffine3;

use super::GltfReader;
use crate::diagnostic::Result;
use crate::gltf::schema;
use crate::limits;
use crate::scene::animation::StepKind;
use crate::scene::node::LightKind;
use crate::scene::{CameraNode, Light, Node, NodeId};

fn first_name(names: [&str; 2], fallback: impl FnOnce() -> String) -> String {
    names
        .into_iter()
        .find(|name| !name.is_empty())
        .map_or_else(fallback, str::to_owned)
}

impl GltfReader<'_, '_> {
    /// Adds a camera, unless its field of view or height is missing or not positive.
    pub(super) fn add_camera(&mut self, camera: &schema::Camera, node: NodeId, node_name: &str) {
        let (projection, extent) = match (&camera.perspective, &camera.orthographic) {
            (Some(perspective), _) => (perspective, perspective.yfov.map(f64::to_degrees)),
            (None, Some(orthographic)) => (orthographic, orthographic.ymag.map(f64::abs)),
            (None, None) => return,
        };
        let Some(extent) = extent.filter(|&extent| extent > 0.0) else {
            return;
        };

        let scene = &mut self.load.scene;
        let near = projection.znear.filter(|&near| near >= 0.0);
        scene.cameras.push(CameraNode {
            name: first_name([node_name, &camera.name], || {
                format!("camera {}", scene.cameras.len() + 1)
            }),
            node,
            is_orthographic: camera.perspective.is_none(),
            extent: scene.animation.add_parameters(&[extent]),
            is_horizontal: false,
            near,
            far: projection.zfar.filter(|&far| far > near.unwrap_or(0.0)),
        });
    }

    pub(super) fn add_light(&mut self, light: &schema::Light, node: NodeId, node_name: &str) {
        const INVERSE_SQUARE: [f64; 3] = [0.0, 0.0, 1.0];

        let whole_cone = |half_angle: f64| 2.0 * half_angle.to_degrees();
        let kind = match light.kind.as_str() {
            "directional" => LightKind::Directional,
            "spot" => LightKind::Spot {
                inner_degrees: whole_cone(light.spot.inner_cone_angle.unwrap_or(0.0)),
                degrees: whole_cone(light.spot.outer_cone_angle.unwrap_or(FRAC_PI_4)),
                exponent: 0.0,
            },
            _ => LightKind::Point,
        };

        let scene = &mut self.load.scene;
        scene.lights.push(Light {
            name: first_name([&light.name, node_name], String::new),
            node,
            kind,
            color: scene
                .animation
                .add_parameters(&light.color.unwrap_or([1.0; 3])),
            intensity: Some(light.intensity.unwrap_or(1.0).max(0.0)),
            attenuation: INVERSE_SQUARE,
            range: light.range.filter(|&range| range > 0.0),
        });
    }

    /// Adds a child for each copy of a node's mesh, and returns the children.
    pub(super) fn add_copies(
        &mut self,
        instancing: &schema::Instancing,
        parent: NodeId,
    ) -> Result<Vec<NodeId>> {
        let mut transforms: Vec<DAffine3> = Vec::new();

        for (name, kind) in [
            ("TRANSLATION", StepKind::Translate),
            ("ROTATION", StepKind::Quaternion),
            ("SCALE", StepKind::Scale),
        ] {
            let Some(&accessor) = instancing.attributes.get(name) else {
                continue;
            };
            let steps = self
                .data
                .read(accessor, |values: [f64; 4]| kind.transform(&values))?;

            transforms.resize(transforms.len().max(steps.len()), DAffine3::IDENTITY);
            for (transform, step) in transforms.iter_mut().zip(steps) {
                *transform *= step;
            }
        }

        let nodes = &mut self.load.scene.nodes;
        limits::INSTANCES.check(2 * (nodes.len() + transforms.len()))?;
        self.load
            .budget
            .charge(transforms.len(), size_of::<Node>())?;

        let add = |parent_from_node: DAffine3| {
            let copy = Node {
                parent: Some(parent),
                parent_from_node,
                ..Node::default()
            };
            NodeId::push(nodes, copy)
        };
        Ok(transforms.into_iter().map(add).collect())
    }
}
