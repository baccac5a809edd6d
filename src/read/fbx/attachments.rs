//! What hangs on an FBX's nodes beside geometry: cameras and lights.

use ufbx::{LightDecay, LightType, ProjectionMode};

use super::{convert, nodes};
use crate::scene::node::LightKind;
use crate::scene::{CameraNode, Light, NodeId, Scene};

/// Older files store the editor's own viewports as cameras, with names that start so.
const VIEWPORT_PREFIX: &str = "Producer ";

pub fn add_to(written: &ufbx::Node, node: NodeId, scene: &mut Scene) {
    if let Some(camera) = &written.camera
        && !written.element.name.starts_with(VIEWPORT_PREFIX)
    {
        add_camera(camera, nodes::name_of(written), node, scene);
    }
    if let Some(light) = &written.light
        && light.cast_light
    {
        add_light(light, nodes::name_of(written), node, scene);
    }
}

/// Adds a camera, unless its field of view or height is not positive.
fn add_camera(camera: &ufbx::Camera, name: String, node: NodeId, scene: &mut Scene) {
    let is_orthographic = camera.projection_mode == ProjectionMode::Orthographic;
    let extent = if is_orthographic {
        camera.orthographic_size.y / 2.0
    } else {
        camera.field_of_view_deg.y
    };

    let above =
        |least: f64, value: f64| Some(value).filter(|value| value.is_finite() && *value > least);
    let Some(extent) = above(0.0, extent) else {
        return;
    };
    let near = above(0.0, camera.near_plane);

    scene.cameras.push(CameraNode {
        name,
        node,
        is_orthographic,
        extent: scene.animation.add_parameters(&[extent]),
        is_horizontal: false,
        near,
        far: above(near.unwrap_or(0.0), camera.far_plane),
    });
}

/// Adds a light, unless one of its numbers is not finite.
fn add_light(light: &ufbx::Light, name: String, node: NodeId, scene: &mut Scene) {
    let color = convert::vector(light.color) * light.intensity;
    if !(color.is_finite() && light.inner_angle.is_finite() && light.outer_angle.is_finite()) {
        return;
    }

    let kind = match light.type_ {
        LightType::Directional => LightKind::Directional,
        LightType::Spot => LightKind::Spot {
            inner_degrees: light.inner_angle.min(light.outer_angle),
            degrees: light.outer_angle,
            exponent: 0.0,
        },
        LightType::Point | LightType::Area | LightType::Volume => LightKind::Point,
    };
    let attenuation = match light.decay {
        LightDecay::None => [1.0, 0.0, 0.0],
        LightDecay::Linear => [0.0, 1.0, 0.0],
        LightDecay::Quadratic | LightDecay::Cubic => [0.0, 0.0, 1.0],
    };

    scene.lights.push(Light {
        name,
        node,
        kind,
        color: scene.animation.add_parameters(&color.to_array()),
        intensity: None,
        attenuation,
        range: None,
    });
}
