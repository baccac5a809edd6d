//! Walks a visual scene into the scene's nodes, expanding `<instance_node>`, and adds cameras and lights.

use std::borrow::Cow;

use glam::DAffine3;

use super::tree::Element;
use super::{MeshPlacement, Reader, abridged};
use crate::diagnostic::{Error, Result, WarningKind};
use crate::limits;
use crate::scene::animation::{StepKind, TransformStep};
use crate::scene::node::LightKind;
use crate::scene::{CameraNode, Light, Node, NodeId};

/// The memory that is charged for each child element of a node, apart from its content.
const CHILD_BYTES: usize = 64;

/// The kind of transform that an element is, if it is one.
pub fn step_kind(element: Element) -> Option<StepKind> {
    Some(match element.name() {
        "translate" => StepKind::Translate,
        "rotate" => StepKind::Rotate,
        "scale" => StepKind::Scale,
        "matrix" => StepKind::Matrix,
        "lookat" => StepKind::LookAt,
        "skew" => StepKind::Skew,
        _ => return None,
    })
}

/// The numbers of a transform, if it has enough and all are finite.
pub fn step_values(element: Element<'_>, kind: StepKind) -> Option<Cow<'_, [f64]>> {
    let values: Cow<[f64]> = match element.floats().get(..kind.width()) {
        Some(parsed) => parsed.into(),
        None => element.values().take(kind.width()).collect(),
    };
    let is_finite = values.iter().all(|value| value.is_finite());
    (values.len() == kind.width() && is_finite).then_some(values)
}

/// The red, green and blue of a light, which are read like the three factors of a `<scale>`.
pub fn color_values(color: Element<'_>) -> Option<Cow<'_, [f64]>> {
    step_values(color, StepKind::Scale)
}

impl<'a> Reader<'a, '_, '_> {
    /// Adds a node with all below it. `path` holds the nodes above it, to find cycles.
    pub(super) fn walk(
        &mut self,
        element: Element<'a>,
        parent: Option<NodeId>,
        path: &mut Vec<Element<'a>>,
    ) -> Result<()> {
        let at_line = |error: Error| error.at(element.line());
        limits::DEPTH.check(path.len() + 1).map_err(at_line)?;
        let node = self.add_node(element, parent).map_err(at_line)?;

        // What hangs on this node comes before its children, so that instances are in the order of their nodes.
        for instance in element.children() {
            match instance.name() {
                "instance_geometry" | "instance_controller" => {
                    self.placements.push(MeshPlacement { node, instance });
                }
                "instance_camera" => {
                    let camera = self.read_camera(instance, node);
                    self.load.scene.cameras.extend(camera);
                }
                "instance_light" => {
                    let light = self.read_light(instance, node);
                    self.load.scene.lights.extend(light);
                }
                _ => {}
            }
        }

        path.push(element);
        for child in element.children() {
            let inner = match child.name() {
                "node" => Some(child),
                "instance_node" => self.instanced_node(child, path),
                _ => None,
            };
            if let Some(inner) = inner {
                self.walk(inner, Some(node), path)?;
            }
        }
        path.pop();
        Ok(())
    }

    /// The node that an `<instance_node>` places, unless that is missing or would close a cycle.
    fn instanced_node(
        &mut self,
        instance: Element<'a>,
        path: &[Element<'a>],
    ) -> Option<Element<'a>> {
        let node = self.follow_url(instance, &["node", "visual_scene"])?;
        if path.contains(&node) {
            self.warn(instance, |warnings, line| {
                warnings.add(WarningKind::Cycle, line, || {
                    let name = abridged(node.label());
                    format!("<instance_node> skipped: {name} would contain itself in a cycle")
                });
            });
            return None;
        }
        Some(node)
    }

    fn add_node(&mut self, element: Element<'a>, parent: Option<NodeId>) -> Result<NodeId> {
        limits::INSTANCES.check(self.load.scene.nodes.len() + self.placements.len() + 1)?;
        self.load.job.check()?;

        let mut node = Node {
            name: element.label().to_owned(),
            parent,
            ..Node::default()
        };
        // Its children count too, since each use of a library node goes through them again.
        let child_bytes: usize = element
            .children()
            .map(|child| CHILD_BYTES + child.size())
            .sum();
        let bytes = size_of::<Node>() + node.name.len() + child_bytes;
        self.load.budget.charge(1, bytes)?;
        self.read_transforms(element, &mut node);

        let id = NodeId::push(&mut self.load.scene.nodes, node);
        if let Some(copies) = &mut self.copies_of_node {
            copies.entry(element).or_default().push(id);
        }
        Ok(id)
    }

    /// Multiplies a node's transforms. If any of them is animated, they are also kept as separate steps.
    fn read_transforms(&mut self, element: Element<'a>, node: &mut Node) {
        let is_animated = !self.parameters.is_empty()
            && element
                .children()
                .any(|child| self.parameters.contains_key(&child));

        for child in element.children() {
            let Some(kind) = step_kind(child) else {
                continue;
            };
            let Some(values) = step_values(child, kind) else {
                self.warn(child, |warnings, line| {
                    warnings.add(WarningKind::BadTransform, line, || {
                        format!(
                            "<{}> skipped: it needs {} finite numbers",
                            child.name(),
                            kind.width()
                        )
                    })
                });
                continue;
            };

            node.parent_from_node *= kind.transform(&values);
            if is_animated {
                let values = self.parameter_of(child, &values);
                node.steps.push(TransformStep { kind, values });
            }
        }

        if !node.parent_from_node.is_finite() {
            node.parent_from_node = DAffine3::IDENTITY;
        }
    }

    fn read_camera(&mut self, instance: Element<'a>, node: NodeId) -> Option<CameraNode> {
        let camera = self.follow_url(instance, &["camera"])?;
        let technique = camera.at(&["optics", "technique_common"])?;
        let projection = technique.children().next()?;

        let usable_extent = |name: &'static str| {
            let extent = projection.child(name)?;
            let value = extent.value().filter(|&value| value > 0.0)?;
            Some((extent, value))
        };
        let extents = ["yfov", "ymag", "xfov", "xmag"];
        let (extent, value) = extents.into_iter().find_map(usable_extent)?;

        let labels = [instance.parent().label(), camera.label()];
        let name = labels.into_iter().find(|label| !label.is_empty());
        Some(CameraNode {
            name: name.unwrap_or("camera").to_owned(),
            node,
            is_orthographic: projection.name() == "orthographic",
            extent: self.parameter_of(extent, &[value]),
            is_horizontal: extent.name().starts_with('x'),
            near: usable_extent("znear").map(|(_, near)| near),
            // SketchUp writes 1000 whatever the size of the model.
            far: None,
        })
    }

    fn read_light(&mut self, instance: Element<'a>, node: NodeId) -> Option<Light> {
        let holder = self.follow_url(instance, &["light"])?;
        let light = holder.child("technique_common")?.children().next()?;
        let value = |name: &'static str, default: f64| {
            light
                .child(name)
                .and_then(Element::value)
                .unwrap_or(default)
        };

        let kind = match light.name() {
            "ambient" => LightKind::Ambient,
            "directional" => LightKind::Directional,
            "point" => LightKind::Point,
            "spot" => LightKind::Spot {
                inner_degrees: value("falloff_angle", 180.0),
                degrees: value("falloff_angle", 180.0),
                exponent: value("falloff_exponent", 0.0),
            },
            _ => return None,
        };
        let attenuation = [
            value("constant_attenuation", 1.0),
            value("linear_attenuation", 0.0),
            value("quadratic_attenuation", 0.0),
        ];

        let color = light.child("color")?;
        let color = self.parameter_of(color, &color_values(color)?);
        Some(Light {
            name: holder.label().to_owned(),
            node,
            kind,
            color,
            intensity: None,
            attenuation,
            range: None,
        })
    }
}
