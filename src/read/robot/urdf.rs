//! URDF: a tree of links, each placed by the joint that it hangs from.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use glam::{DAffine3, DVec3};

use super::description::{
    Description, Form, JointDraft, LinkDraft, MeshReference, MimicDraft, Solid, pose_from,
};
use super::paint::{Paint, Texture};
use super::primitives::Primitive;
use super::reader::Reader;
use super::xml::Element;
use crate::diagnostic::WarningKind;
use crate::scene::MapKind;
use crate::scene::robot::{Inertial, JointKind, Role};

struct Urdf<'u, 'r, 'a> {
    reader: &'u mut Reader<'r, 'a>,
    description: Description,
    paints: HashMap<&'u str, Rc<Paint>>,
    link_numbers: HashMap<&'u str, usize>,
    joint_names: HashSet<&'u str>,
    /// The links that hang from a joint.
    children: HashSet<usize>,
}

pub fn describe(reader: &mut Reader, robot: &Element) -> Description {
    let mut urdf = Urdf {
        reader,
        description: Description::default(),
        paints: HashMap::default(),
        link_numbers: HashMap::default(),
        joint_names: HashSet::default(),
        children: HashSet::default(),
    };

    // A material may be defined anywhere, even inside another link's visual.
    let visuals = robot
        .children_named("link")
        .flat_map(|link| link.children_named("visual"));
    let inline_materials = visuals.filter_map(|visual| visual.child("material"));
    for material in robot.children_named("material").chain(inline_materials) {
        urdf.define_material(material);
    }

    for link in robot.children_named("link") {
        urdf.add_link(link);
    }
    for joint in robot.children_named("joint") {
        if let Err(cause) = urdf.add_joint(joint) {
            let name = joint.word("name").unwrap_or("without a name");
            urdf.reader.warn(
                WarningKind::BadJoint,
                joint.at,
                format!("joint {name} skipped: {cause}"),
            );
        }
    }
    urdf.description
}

impl<'u> Urdf<'u, '_, '_> {
    fn define_material(&mut self, material: &'u Element) {
        if let Some(name) = material.word("name")
            && !self.paints.contains_key(name)
            && let Some(paint) = self.own_paint(material)
        {
            self.paints.insert(name, paint);
        }
    }

    /// `None` for a material that is only named here.
    fn own_paint(&mut self, material: &Element) -> Option<Rc<Paint>> {
        let diffuse = self.reader.color(material.child_attribute("color", "rgba"));
        let image = material
            .child_attribute("texture", "filename")
            .filter(|image| !image.text.trim().is_empty());
        if diffuse.is_none() && image.is_none() {
            return None;
        }

        Some(Rc::new(Paint {
            name: material.word("name").map(str::to_owned),
            diffuse,
            textures: Vec::from_iter(
                image.map(|image| Texture::new(MapKind::BaseColor, image.text, image.at)),
            ),
            ..Paint::default()
        }))
    }

    fn paint(&mut self, material: &Element) -> Option<Rc<Paint>> {
        if let Some(own) = self.own_paint(material) {
            return Some(own);
        }

        let name = material.word("name")?;
        let paint = self
            .paints
            .get(name)
            .cloned()
            .or_else(|| super::ogre::stock(name).map(Rc::new));
        if paint.is_none() {
            self.reader.warn(
                WarningKind::MissingMaterial,
                material.at,
                format!("material {name} is not defined"),
            );
        }
        paint
    }

    fn add_link(&mut self, link: &'u Element) {
        let Some(name) = link.word("name") else {
            return self.reader.warn(
                WarningKind::BadLink,
                link.at,
                "link skipped: it has no name",
            );
        };
        if self.link_numbers.contains_key(name) {
            let message = format!("link {name} skipped: an earlier link has that name");
            return self.reader.warn(WarningKind::BadLink, link.at, message);
        }

        let draft = LinkDraft {
            name: name.to_owned(),
            pose: DAffine3::IDENTITY,
            inertial: link
                .child("inertial")
                .map(|inertial| self.inertial(inertial)),
            solids: link
                .children
                .iter()
                .filter_map(|child| self.solid(child))
                .collect(),
            at: link.at,
        };
        self.link_numbers.insert(name, self.description.links.len());
        self.description.links.push(draft);
    }

    fn origin(&mut self, parent: &Element) -> DAffine3 {
        let position = self.reader.vector(parent.child_attribute("origin", "xyz"));
        let radians = self.reader.vector(parent.child_attribute("origin", "rpy"));
        pose_from(position.unwrap_or_default(), radians.unwrap_or_default())
    }

    fn inertial(&mut self, inertial: &Element) -> Inertial {
        let inertia = inertial.child("inertia").map(|inertia| {
            Inertial::tensor_from(|name| self.reader.number(inertia.attribute(name)).unwrap_or(0.0))
        });

        Inertial {
            mass: self
                .reader
                .number(inertial.child_attribute("mass", "value"))
                .unwrap_or(0.0),
            link_from_inertial: self.origin(inertial),
            inertia,
            place: inertial.at,
        }
    }

    fn solid(&mut self, solid: &Element) -> Option<Solid> {
        let role = Role::named(&solid.name)?;
        let Some(shape) = solid
            .child("geometry")
            .and_then(|geometry| geometry.children.first())
        else {
            self.reader.warn(
                WarningKind::BadMesh,
                solid.at,
                format!("<{}> skipped: it has no geometry", solid.name),
            );
            return None;
        };
        let Some(form) = self.form(shape) else {
            let message = format!(
                "<{}> skipped: it is not a known shape, or lacks its size or file",
                shape.name
            );
            self.reader.warn(WarningKind::BadMesh, shape.at, message);
            return None;
        };

        let material = solid.child("material").filter(|_| role == Role::Visual);
        Some(Solid {
            name: solid.word("name").map(str::to_owned),
            role,
            link_from_solid: self.origin(solid),
            form,
            paint: material.and_then(|material| self.paint(material)),
            opacity: 1.0,
            at: shape.at,
        })
    }

    fn form(&mut self, shape: &Element) -> Option<Form> {
        let mut number = |name| self.reader.number(shape.attribute(name));
        let primitive = match shape.name.as_str() {
            "cylinder" => Primitive::Cylinder {
                radius: number("radius")?,
                length: number("length")?,
            },
            "capsule" => Primitive::Capsule {
                radius: number("radius")?,
                length: number("length")?,
            },
            "sphere" => Primitive::Ellipsoid {
                radii: DVec3::splat(number("radius")?),
            },
            "box" => Primitive::Box {
                size: self.reader.vector(shape.attribute("size"))?,
            },
            "mesh" => {
                let scale = self.reader.vector(shape.attribute("scale"));
                return Some(Form::Mesh(MeshReference::new(
                    shape.word("filename")?,
                    scale,
                )));
            }
            _ => return None,
        };
        Some(Form::Primitive(primitive))
    }

    /// The error says why the joint cannot be used.
    fn add_joint(&mut self, joint: &'u Element) -> Result<(), String> {
        let name = joint.word("name").ok_or("a joint needs one")?;
        let child = self.link_named_in(joint, "child")?;
        let parent = match self.link_named_in(joint, "parent") {
            Ok(parent) => Some(parent),
            Err(_)
                if joint.child("parent").and_then(|parent| parent.word("link"))
                    == Some("world") =>
            {
                None
            }
            Err(cause) => return Err(cause),
        };

        if !self.children.insert(child) {
            return Err(format!(
                "its child {} hangs from an earlier joint",
                self.description.links[child].name
            ));
        }
        if !self.joint_names.insert(name) {
            self.reader.warn(
                WarningKind::BadJoint,
                joint.at,
                format!("an earlier joint is also named {name}"),
            );
        }

        let kind = self.reader.joint_kind(joint.word("type"), name, joint.at);
        let draft = JointDraft {
            name: name.to_owned(),
            kind,
            parent,
            child,
            child_from_joint: DAffine3::IDENTITY,
            axis: self
                .reader
                .axis(joint.child_attribute("axis", "xyz"), kind)
                .unwrap_or(DVec3::X),
            lower: self.limit(joint, kind, "lower"),
            upper: self.limit(joint, kind, "upper"),
            mimic: joint.child("mimic").map(|mimic| self.mimic(mimic)),
            at: joint.at,
        };
        self.description.links[child].pose = self.origin(joint);
        self.description.joints.push(draft);
        Ok(())
    }

    /// `end` is "parent" or "child".
    fn link_named_in(&self, joint: &Element, end: &str) -> Result<usize, String> {
        let name = joint.child(end).and_then(|end| end.word("link"));
        let name = name.ok_or_else(|| format!("it names no {end}"))?;
        self.link_numbers
            .get(name)
            .copied()
            .ok_or_else(|| format!("its {end} {name} is no link"))
    }

    /// A bound that `<limit>` leaves out is 0.
    fn limit(&mut self, joint: &Element, kind: JointKind, bound: &str) -> Option<f64> {
        let limit = joint.child("limit").filter(|_| kind.has_limits())?;
        match limit.attribute(bound) {
            None => Some(0.0),
            field => self.reader.limit(field),
        }
    }

    fn mimic(&mut self, mimic: &Element) -> MimicDraft {
        MimicDraft {
            leader: mimic.word("joint").unwrap_or_default().to_owned(),
            multiplier: self
                .reader
                .number(mimic.attribute("multiplier"))
                .unwrap_or(1.0),
            offset: self.reader.number(mimic.attribute("offset")).unwrap_or(0.0),
        }
    }
}
