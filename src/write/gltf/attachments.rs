//! Cameras and lights as glTF has them.

use std::f64::consts::{FRAC_PI_2, PI};

use crate::gltf::schema;
use crate::scene::node::LightKind;
use crate::scene::{CameraNode, Light};

/// The shape of picture that turns a field of view across into one up.
const USUAL_ASPECT: f64 = 16.0 / 9.0;

/// Depth limits for a camera that has none, in radii of the model.
const NEAR_IN_RADII: f64 = 1e-3;
const FAR_IN_RADII: f64 = 1e3;

/// A camera is not scaled with its node, so its lengths are multiplied by `meters`, the file's unit.
pub fn camera(
    camera: &CameraNode,
    parameters: &[f64],
    model_radius: f64,
    meters: f64,
) -> schema::Camera {
    const NARROWEST: f64 = 1e-4;

    let extent = parameters[camera.extent.0].abs();
    let narrowing = if camera.is_horizontal {
        USUAL_ASPECT
    } else {
        1.0
    };
    let radius = if model_radius > 0.0 {
        model_radius
    } else {
        1.0
    };

    let near = camera
        .near
        .filter(|&near| near > 0.0 || camera.is_orthographic)
        .unwrap_or(NEAR_IN_RADII * radius);
    let depths = schema::Projection {
        znear: Some(near * meters),
        zfar: camera.far.map(|far| far * meters),
        ..schema::Projection::default()
    };
    let mut written = schema::Camera {
        name: camera.name.clone(),
        ..schema::Camera::default()
    };

    if camera.is_orthographic {
        let half_height = (extent * meters / narrowing).max(f64::MIN_POSITIVE);
        written.kind = "orthographic".to_owned();
        written.orthographic = Some(schema::Projection {
            xmag: Some(half_height * USUAL_ASPECT),
            ymag: Some(half_height),
            zfar: depths
                .zfar
                .or(Some((near + FAR_IN_RADII * radius) * meters)),
            ..depths
        });
    } else {
        let slope = (extent.to_radians().clamp(NARROWEST, PI - NARROWEST) / 2.0).tan() / narrowing;
        written.kind = "perspective".to_owned();
        written.perspective = Some(schema::Projection {
            yfov: Some(2.0 * slope.atan()),
            ..depths
        });
    }
    written
}

/// `None` for an ambient light, which glTF lacks.
pub fn light(light: &Light, parameters: &[f64], meters: f64) -> Option<schema::Light> {
    const LEAST_PENUMBRA: f64 = 1e-3;

    let color = light.linear_color(parameters).as_dvec3();
    let excess = color.max_element().max(1.0);

    let mut written = schema::Light {
        name: light.name.clone(),
        color: Some((color / excess).into()),
        intensity: Some(light.intensity.unwrap_or(1.0) * excess),
        range: light.range.map(|range| range * meters),
        ..schema::Light::default()
    };

    let kind = match light.kind {
        LightKind::Ambient => return None,
        LightKind::Directional => "directional",
        LightKind::Point => "point",
        LightKind::Spot {
            inner_degrees,
            degrees,
            ..
        } => {
            let outer = (degrees.to_radians() / 2.0).clamp(2.0 * LEAST_PENUMBRA, FRAC_PI_2);
            let inner = (inner_degrees.to_radians() / 2.0).clamp(0.0, outer - LEAST_PENUMBRA);
            written.spot = schema::Spot {
                inner_cone_angle: Some(inner),
                outer_cone_angle: Some(outer),
            };
            "spot"
        }
    };
    written.kind = kind.to_owned();
    Some(written)
}
