//! Walks a visual scene into the scene's nodes, expanding `<instance_node>`, and adds cameras and lights.

use std::borrow::Cow;

use glam::DAffine3;

use super::Reader;
use super::tree::Element;
use crate::diagnostic::{Result, Warnings, shortened};
use crate::limits;
use crate::scene::animation::{Step, StepKind};
use crate::scene::node::LightKind;
use crate::scene::{Camera, Light, Node, NodeId};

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
    (values.len() == kind.width() && values.iter().all(|value| value.is_finite())).then_some(values)
}

impl<'a> Reader<'a, '_, '_> {
    /// Adds a node with all below it. `path` holds the nodes above it, to find cycles.
    pub(super) fn walk(
        &mut self,
        element: Element<'a>,
        parent: Option<NodeId>,
        path: &mut Vec<Element<'a>>,
    ) -> Result<()> {
        let at_line = |error: crate::diagnostic::Error| error.at(element.line());
        limits::DEPTH.check(path.len() + 1).map_err(at_line)?;
        let node = self.add_node(element, parent).map_err(at_line)?;
        path.push(element);
        // What hangs on this node comes before its children, so that instances are in the order of their nodes.
        for child in element.children() {
            match child.name() {
                "instance_geometry" | "instance_controller" => self.placements.push((node, child)),
                "instance_camera" => _ = self.add_camera(child, node),
                "instance_light" => _ = self.add_light(child, node),
                _ => {}
            }
        }
        for child in element.children() {
            let inner = match child.name() {
                "node" => Some(child),
                "instance_node" => self.library.follow(
                    child,
                    "url",
                    &["node", "visual_scene"],
                    &mut self.load.warnings,
                ),
                _ => None,
            };
            match inner {
                Some(inner) if inner != child && path.contains(&inner) => {
                    self.warn(child, |warnings, line| {
                        warnings.add(line, || {
                            format!(
                                "<instance_node> skipped: {} would contain itself in a cycle",
                                shortened(inner.label(), 200)
                            )
                        });
                    })
                }
                Some(inner) => self.walk(inner, Some(node), path)?,
                None => {}
            }
        }
        path.pop();
        Ok(())
    }

    fn add_node(&mut self, element: Element<'a>, parent: Option<NodeId>) -> Result<NodeId> {
        limits::INSTANCES.check(self.load.scene.nodes.len() + self.placements.len() + 1)?;
        self.load.job.check()?;
        // Its children count too, since each use of a library node goes through them again.
        let cost: usize = element.children().map(|child| 64 + child.size()).sum();
        let mut node = Node {
            name: element.label().to_owned(),
            parent,
            ..Node::default()
        };
        self.load
            .budget
            .charge(1, size_of::<Node>() + node.name.len() + cost)?;
        let is_animated = !self.parameters.is_empty()
            && element
                .children()
                .any(|child| self.parameters.contains_key(&child));
        for (child, kind) in element
            .children()
            .filter_map(|child| Some((child, step_kind(child)?)))
        {
            let Some(values) = step_values(child, kind) else {
                self.warn(child, |warnings, line| {
                    warnings.add(line, || {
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
                node.steps.push(Step {
                    kind,
                    values: self.parameter_of(child, &values),
                });
            }
        }
        if !node.parent_from_node.is_finite() {
            node.parent_from_node = DAffine3::IDENTITY;
        }
        let id = NodeId::push(&mut self.load.scene.nodes, node);
        if let Some(copies) = &mut self.copies_of_node {
            copies.entry(element).or_default().push(id);
        }
        Ok(id)
    }

    fn add_camera(&mut self, instance: Element<'a>, node: NodeId) -> Option<()> {
        let camera = self
            .library
            .follow(instance, "url", &["camera"], &mut self.load.warnings)?;
        let lens = camera
            .at(&["optics", "technique_common"])?
            .children()
            .next()?;
        let (extent, value) = ["yfov", "ymag", "xfov", "xmag"]
            .into_iter()
            .find_map(|name| {
                lens.child(name)
                    .and_then(|extent| Some((extent, extent.value().filter(|&value| value > 0.0)?)))
            })?;
        let name = [instance.parent().label(), camera.label(), "camera"]
            .into_iter()
            .find(|name| !name.is_empty())?
            .to_owned();
        let camera = Camera {
            name,
            node,
            is_orthographic: lens.name() == "orthographic",
            extent: self.parameter_of(extent, &[value]),
            is_horizontal: extent.name().starts_with('x'),
        };
        self.load.scene.cameras.push(camera);
        Some(())
    }

    fn add_light(&mut self, instance: Element<'a>, node: NodeId) -> Option<()> {
        let light = self
            .library
            .follow(instance, "url", &["light"], &mut self.load.warnings)?
            .child("technique_common")?
            .children()
            .next()?;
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
        let color = self.parameter_of(color, &step_values(color, StepKind::Scale)?);
        self.load.scene.lights.push(Light {
            node,
            kind,
            color,
            attenuation,
        });
        Some(())
    }

    /// Adds warnings at an element's line, in its own file.
    pub(super) fn warn(&mut self, element: Element, add: impl FnOnce(&mut Warnings, u32)) {
        let mut warnings = Warnings::default();
        add(&mut warnings, element.line());
        self.load
            .warnings
            .merge(warnings, &self.library.document(element).name);
    }
}
