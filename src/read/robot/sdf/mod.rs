//! SDF: worlds and models, which nest and include each other. All their links and joints become one description.
//!
//! A first pass gathers the frames, since a pose may name a later one. `parts` then reads the links and joints.

mod frames;
mod include;
mod material;
mod parts;
mod shapes;

use std::path::PathBuf;
use std::rc::Rc;

use foldhash::HashSet;
use glam::{DAffine3, DQuat, DVec3, DVec4};

use super::description::{Description, pose_from};
use super::folder::version;
use super::reader::Reader;
use super::xml::{Element, Field};
use crate::diagnostic::{Result, WarningKind};
use crate::limits;
use frames::{Attachment, Frame, FrameId, Frames, Poses, Reference, Scope, WORLD};

/// Up to this version, a joint's axis is given in the frame of the model.
const LAST_VERSION_WITH_MODEL_AXES: (u32, u32) = (1, 4);

/// A link or joint that waits for the second pass.
struct Part {
    element: Rc<Element>,
    frame: FrameId,
    within: Within,
}

/// Where an element stands.
#[derive(Clone)]
struct Within {
    scope: Scope,
    has_model_axes: bool,
    depth: usize,
}

struct Sdf<'s, 'r, 'a> {
    reader: &'s mut Reader<'r, 'a>,
    frames: Frames,
    links: Vec<Part>,
    joints: Vec<Part>,
    model_names: HashSet<String>,
    /// The identities of the files that are being included, from the outermost on.
    open_files: Vec<PathBuf>,
}

pub fn describe(reader: &mut Reader, root: &Element) -> Result<Description> {
    let open_files = vec![reader.load.files.identity(&reader.load.model)];
    let mut sdf = Sdf {
        reader,
        frames: Frames::new(root.at),
        links: Vec::new(),
        joints: Vec::new(),
        model_names: HashSet::default(),
        open_files,
    };
    let top = Within {
        scope: Scope {
            prefix: String::new(),
            frame: WORLD,
        },
        has_model_axes: has_model_axes(root),
        depth: 0,
    };

    let mut worlds = root.children_named("world");
    if let Some(world) = worlds.next() {
        sdf.gather(world, &top)?;
    } else {
        let models: Vec<&Element> = root.children_named("model").collect();
        if let [only] = models[..] {
            sdf.frames.outermost = only.word("name").map(str::to_owned);
            sdf.add_model(only, None, &top, true)?;
        } else {
            sdf.gather(root, &top)?;
        }
    }
    for world in worlds {
        sdf.reader.warn(
            WarningKind::NotShown,
            world.at,
            "only the first <world> is shown",
        );
    }

    sdf.into_description()
}

fn has_model_axes(root: &Element) -> bool {
    version(root).is_some_and(|version| version <= LAST_VERSION_WITH_MODEL_AXES)
}

impl Sdf<'_, '_, '_> {
    /// Gathers the members of a world or model, and returns the first link that is its own.
    fn gather(&mut self, parent: &Element, within: &Within) -> Result<Option<usize>> {
        limits::ROBOT_DEPTH
            .check(within.depth)
            .map_err(|error| self.reader.located(error, parent.at))?;
        self.reader.load.job.check()?;

        let mut first_link = None;
        for child in &parent.children {
            match child.name.as_str() {
                "link" => {
                    first_link.get_or_insert(self.links.len());
                    let part = self.add_part(child, Attachment::Link(self.links.len()), within)?;
                    self.links.push(part);
                }
                "joint" => {
                    let link = child.child_content("child").map_or("", |link| link.text);
                    let part = self.add_part(
                        child,
                        Attachment::Frame(within.scope.reference(link)),
                        within,
                    )?;
                    self.joints.push(part);
                }
                "frame" => {
                    let anchor = child.word("attached_to").unwrap_or("__model__");
                    self.add_part(
                        child,
                        Attachment::Frame(within.scope.reference(anchor)),
                        within,
                    )?;
                }
                "model" => self.add_model(child, None, within, false)?,
                "include" => self.include(child, within)?,
                "actor" | "population" | "road" => {
                    self.reader.warn(
                        WarningKind::NotShown,
                        child.at,
                        format!("<{}> is not drawn", child.name),
                    );
                }
                "state" if child.child("model").is_some() => {
                    let message = "<state> is not applied: the models stand where they are defined";
                    self.reader.warn(WarningKind::NotShown, child.at, message);
                }
                _ => {}
            }
        }
        Ok(first_link)
    }

    /// Adds the frame of a link, a joint or a `<frame>`.
    fn add_part(
        &mut self,
        element: &Rc<Element>,
        attachment: Attachment,
        within: &Within,
    ) -> Result<Part> {
        let usual_base = match &attachment {
            Attachment::Frame(anchor) => anchor.clone(),
            _ => Reference::Known(within.scope.frame),
        };

        let frame = Frame {
            name: within
                .scope
                .scoped(element.word("name").unwrap_or(&element.name)),
            pose: self.pose(element),
            relative_to: named_base(element, &within.scope).unwrap_or(usual_base),
            attachment,
            at: element.at,
        };
        let frame = self.frames.add(self.reader, frame)?;
        Ok(Part {
            element: element.clone(),
            frame,
            within: within.clone(),
        })
    }

    /// An `<include>` may replace the model's name and pose. A merged model adds no prefix to the names in it.
    fn add_model(
        &mut self,
        model: &Element,
        include: Option<&Element>,
        within: &Within,
        is_merged: bool,
    ) -> Result<()> {
        let overridden = |name| Some(include?.child_content(name)?.text);
        let own_name = overridden("name").or(model.word("name")).unwrap_or("model");
        let name = if is_merged {
            within.scope.scoped("__model__")
        } else {
            self.unique_name(own_name, include.unwrap_or(model), within)
        };
        let prefix = if is_merged {
            within.scope.prefix.clone()
        } else {
            format!("{name}::")
        };

        let posed = include
            .filter(|include| include.child("pose").is_some())
            .unwrap_or(model);
        let frame = Frame {
            name,
            pose: self.pose(posed),
            relative_to: named_base(posed, &within.scope)
                .unwrap_or(Reference::Known(within.scope.frame)),
            attachment: Attachment::Nothing,
            at: posed.at,
        };
        let frame = self.frames.add(self.reader, frame)?;

        let inside = Within {
            scope: Scope { prefix, frame },
            depth: within.depth + 1,
            ..*within
        };
        let links_before = self.links.len();
        let first_own_link = self.gather(model, &inside)?;
        let first_nested_link = (self.links.len() > links_before).then_some(links_before);

        self.frames.frames[frame].attachment = match model.word("canonical_link") {
            Some(link) => Attachment::Frame(inside.scope.reference(link)),
            None => first_own_link
                .or(first_nested_link)
                .map_or(Attachment::Nothing, Attachment::Link),
        };

        // With a placement frame, the pose is that of a frame inside the model.
        if let Some(placement) = overridden("placement_frame").or(model.word("placement_frame")) {
            let placement = inside.scope.reference(placement);
            let model_from_placement = self.frames.pose(
                self.reader,
                &mut Poses::relative_to(frame),
                &placement,
                posed.at,
            )?;
            self.frames.frames[frame].pose *= model_from_placement.inverse();
        }
        Ok(())
    }

    /// A model with the name of an earlier one gets a number, or its joints would move the earlier one's links.
    fn unique_name(&mut self, name: &str, element: &Element, within: &Within) -> String {
        let wanted = within.scope.scoped(name);
        if self.model_names.insert(wanted.clone()) {
            return wanted;
        }

        let numbered = format!("{wanted}_{}", self.frames.frames.len());
        let message =
            format!("an earlier model is named {wanted}, so this one is named {numbered}");
        self.reader.warn(WarningKind::BadLink, element.at, message);
        numbered
    }

    /// The `<pose>` of an element, in whatever frame that is given.
    fn pose(&mut self, parent: &Element) -> DAffine3 {
        let Some(pose) = parent.child("pose") else {
            return DAffine3::IDENTITY;
        };

        if pose.word("rotation_format") == Some("quat_xyzw") {
            let numbers: [f64; 7] = self.reader.numbers(pose.content()).unwrap_or_default();
            let rotation = DVec4::from_slice(&numbers[3..])
                .try_normalize()
                .map_or(DQuat::IDENTITY, DQuat::from_vec4);
            return DAffine3::from_rotation_translation(rotation, DVec3::from_slice(&numbers));
        }

        let numbers: [f64; 6] = self.reader.numbers(pose.content()).unwrap_or_default();
        let angles = DVec3::from_slice(&numbers[3..]);
        let is_in_degrees = pose.attribute("degrees").is_some_and(Field::is_true);
        let radians = if is_in_degrees {
            angles.map(f64::to_radians)
        } else {
            angles
        };
        pose_from(DVec3::from_slice(&numbers), radians)
    }
}

/// The frame that an element's `<pose>` says it is relative to. Before version 1.7 the attribute was `frame`.
fn named_base(parent: &Element, scope: &Scope) -> Option<Reference> {
    let pose = parent.child("pose")?;
    Some(scope.reference(pose.word("relative_to").or(pose.word("frame"))?))
}
