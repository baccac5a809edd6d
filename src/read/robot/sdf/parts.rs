//! The second pass: links and joints, now that all frames are known.

use std::mem;

use glam::{DAffine3, DVec3};

use super::frames::{Poses, Reference, WORLD};
use super::{Part, Sdf, material, named_base, shapes};
use crate::diagnostic::{Result, WarningKind};
use crate::read::robot::description::{Description, JointDraft, LinkDraft, MimicDraft, Solid};
use crate::read::robot::xml::{Element, Field};
use crate::scene::robot::{Inertial, JointKind, Role};

impl Sdf<'_, '_, '_> {
    pub(super) fn into_description(mut self) -> Result<Description> {
        let mut poses = Poses::relative_to(WORLD);
        let mut description = Description::default();

        for link in mem::take(&mut self.links) {
            description.links.push(self.link(&link, &mut poses)?);
        }
        for joint in mem::take(&mut self.joints) {
            let draft = self.joint(&joint, &description.links, &mut poses)?;
            description.joints.extend(draft);
        }
        Ok(description)
    }

    fn world_from(
        &mut self,
        frame: &Reference,
        user: &Element,
        poses: &mut Poses,
    ) -> Result<DAffine3> {
        self.frames.pose(self.reader, poses, frame, user.at)
    }

    fn link(&mut self, link: &Part, poses: &mut Poses) -> Result<LinkDraft> {
        let element = &link.element;
        let world_from_link = self.world_from(&Reference::Known(link.frame), element, poses)?;

        let mut inertial = None;
        let mut solids = Vec::new();
        for child in &element.children {
            let role = Role::named(&child.name);
            if role.is_none() && child.name != "inertial" {
                continue;
            }

            let mut link_from_child = self.pose(child);
            if let Some(base) = named_base(child, &link.within.scope) {
                link_from_child = world_from_link.inverse()
                    * self.world_from(&base, child, poses)?
                    * link_from_child;
            }
            match role {
                Some(role) => solids.extend(self.solid(child, role, link_from_child)),
                None => inertial = Some(self.inertial(child, link_from_child)),
            }
        }

        let name = self.frames.frames[link.frame].name.clone();
        Ok(LinkDraft {
            name,
            pose: world_from_link,
            inertial,
            solids,
            at: element.at,
        })
    }

    fn inertial(&mut self, inertial: &Element, link_from_inertial: DAffine3) -> Inertial {
        let inertia = inertial.child("inertia").map(|inertia| {
            Inertial::tensor_from(|name| {
                let default = if matches!(name, "ixx" | "iyy" | "izz") {
                    1.0
                } else {
                    0.0
                };
                self.reader
                    .number(inertia.child_content(name))
                    .unwrap_or(default)
            })
        });

        let mass = self
            .reader
            .number(inertial.child_content("mass"))
            .unwrap_or(0.0);
        Inertial {
            mass,
            link_from_inertial,
            inertia,
            place: inertial.at,
        }
    }

    fn solid(&mut self, solid: &Element, role: Role, link_from_solid: DAffine3) -> Option<Solid> {
        let geometry = solid.child("geometry")?;
        let (form, at) = shapes::form(self.reader, geometry)?;

        let material = solid.child("material").filter(|_| role == Role::Visual);
        let transparency = self
            .reader
            .number(solid.child_content("transparency"))
            .unwrap_or(0.0);
        Some(Solid {
            name: solid.word("name").map(str::to_owned),
            role,
            link_from_solid,
            form,
            paint: material.map(|material| material::paint(self.reader, material).into()),
            opacity: 1.0 - transparency.clamp(0.0, 1.0) as f32,
            at,
        })
    }

    /// `None`, with a warning, if one of its ends is no link.
    fn joint(
        &mut self,
        joint: &Part,
        links: &[LinkDraft],
        poses: &mut Poses,
    ) -> Result<Option<JointDraft>> {
        let element = &joint.element;
        let name = self.frames.frames[joint.frame].name.clone();

        let end_name = |end| element.child_content(end).map_or("", |link| link.text);
        let body = |end| {
            self.frames
                .body(&joint.within.scope.reference(end_name(end)))
        };
        let (parent, child) = match (body("parent"), body("child")) {
            (Some(parent), Some(Some(child))) => (parent, child),
            // Before version 1.7, the world could be the child.
            (Some(Some(link)), Some(None)) => (None, link),
            (parent, _) => {
                let end = if parent.is_none() { "parent" } else { "child" };
                let message = format!(
                    "joint {name} skipped: its {end} \"{}\" is no link",
                    end_name(end)
                );
                self.reader.warn(WarningKind::BadJoint, element.at, message);
                return Ok(None);
            }
        };

        let kind = self
            .reader
            .joint_kind(element.word("type"), &name, element.at);
        let world_from_joint = self.world_from(&Reference::Known(joint.frame), element, poses)?;
        let axis = element.child("axis");
        let limit = axis
            .and_then(|axis| axis.child("limit"))
            .filter(|_| kind.has_limits());

        Ok(Some(JointDraft {
            name,
            kind,
            parent,
            child,
            child_from_joint: links[child].pose.inverse() * world_from_joint,
            axis: self.axis(joint, kind, world_from_joint, poses)?,
            lower: limit.and_then(|limit| self.reader.limit(limit.child_content("lower"))),
            upper: limit.and_then(|limit| self.reader.limit(limit.child_content("upper"))),
            mimic: axis
                .and_then(|axis| axis.child("mimic"))
                .map(|mimic| self.mimic(mimic, joint)),
            at: element.at,
        }))
    }

    /// A joint's first axis, in the joint's own frame.
    fn axis(
        &mut self,
        joint: &Part,
        kind: JointKind,
        world_from_joint: DAffine3,
        poses: &mut Poses,
    ) -> Result<DVec3> {
        let Some(axis) = joint.element.child("axis") else {
            return Ok(DVec3::Z);
        };
        let direction = self
            .reader
            .axis(axis.child_content("xyz"), kind)
            .unwrap_or(DVec3::Z);

        let scope = &joint.within.scope;
        let is_in_model = axis
            .child_content("use_parent_model_frame")
            .map_or(joint.within.has_model_axes, Field::is_true);
        let base = match axis.child("xyz").and_then(|xyz| xyz.word("expressed_in")) {
            Some(name) => scope.reference(name),
            None if is_in_model => Reference::Known(scope.frame),
            None => return Ok(direction),
        };

        let joint_from_base = world_from_joint.inverse() * self.world_from(&base, axis, poses)?;
        Ok(joint_from_base
            .transform_vector3(direction)
            .normalize_or(direction))
    }

    fn mimic(&mut self, mimic: &Element, joint: &Part) -> MimicDraft {
        let mut number = |name| self.reader.number(mimic.child_content(name));
        let multiplier = number("multiplier").unwrap_or(1.0);
        let offset = number("offset").unwrap_or(0.0);
        let reference = number("reference").unwrap_or(0.0);

        MimicDraft {
            leader: joint
                .within
                .scope
                .scoped(mimic.word("joint").unwrap_or_default()),
            multiplier,
            offset: offset - multiplier * reference,
        }
    }
}
