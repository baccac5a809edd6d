//! SDF's graph of frames. Each model, link, joint and `<frame>` has a pose relative to another one, which it names.

use foldhash::HashMap;
use glam::DAffine3;

use crate::diagnostic::{Error, ErrorKind, Result, WarningKind};
use crate::read::robot::reader::Reader;
use crate::scene::Place;

pub type FrameId = usize;
pub const WORLD: FrameId = 0;

/// An estimate of memory, for the budget.
const BYTES_PER_FRAME: usize = 600;

/// A longer chain of frames that are attached to each other is taken for a cycle.
const LONGEST_ATTACHMENT: usize = 64;

/// The world, or the inside of a model.
#[derive(Clone, Debug)]
pub struct Scope {
    /// What comes before the names of its members, such as `arm::`.
    pub prefix: String,
    pub frame: FrameId,
}

/// A frame, or the name of one that may be defined later.
#[derive(Clone, Debug)]
pub enum Reference {
    Known(FrameId),
    Named(Scope, String),
}

/// What a frame moves with.
#[derive(Clone)]
pub enum Attachment {
    World,
    Link(usize),
    Frame(Reference),
    /// A model without a link.
    Nothing,
}

pub struct Frame {
    pub name: String,
    pub pose: DAffine3,
    pub relative_to: Reference,
    pub attachment: Attachment,
    pub at: Place,
}

pub struct Frames {
    pub frames: Vec<Frame>,
    by_name: HashMap<String, FrameId>,
    /// The outermost model's name, which adds no prefix, though old files write it as one.
    pub outermost: Option<String>,
}

/// The poses of frames in one base frame, as far as they are known.
pub struct Poses(HashMap<FrameId, DAffine3>);

impl Scope {
    pub fn scoped(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    pub fn reference(&self, name: &str) -> Reference {
        Reference::Named(self.clone(), name.to_owned())
    }
}

impl Poses {
    pub fn relative_to(base: FrameId) -> Self {
        Self(
            [WORLD, base]
                .map(|frame| (frame, DAffine3::IDENTITY))
                .into_iter()
                .collect(),
        )
    }
}

impl Frames {
    pub fn new(at: Place) -> Self {
        let world = Frame {
            name: "world".to_owned(),
            pose: DAffine3::IDENTITY,
            relative_to: Reference::Known(WORLD),
            attachment: Attachment::World,
            at,
        };
        Self {
            frames: vec![world],
            by_name: HashMap::default(),
            outermost: None,
        }
    }

    /// In old files a joint may have a link's name. The name then means the link.
    pub fn add(&mut self, reader: &Reader, frame: Frame) -> Result<FrameId> {
        reader
            .load
            .budget
            .charge(1, BYTES_PER_FRAME + 4 * frame.name.len())?;
        let id = self.frames.len();

        let is_link = |frame: &Frame| matches!(frame.attachment, Attachment::Link(_));
        let owner = self.by_name.entry(frame.name.clone()).or_insert(id);
        if is_link(&frame)
            && self
                .frames
                .get(*owner)
                .is_some_and(|earlier| !is_link(earlier))
        {
            *owner = id;
        }

        self.frames.push(frame);
        Ok(id)
    }

    pub fn find(&self, reference: &Reference) -> Option<FrameId> {
        let (scope, name) = match reference {
            Reference::Known(frame) => return Some(*frame),
            Reference::Named(scope, name) if name == "__model__" => return Some(scope.frame),
            Reference::Named(scope, name) => {
                (scope, name.strip_suffix("::__model__").unwrap_or(name))
            }
        };
        if let Some(&frame) = self.by_name.get(&scope.scoped(name)) {
            return Some(frame);
        }
        if name == "world" {
            return Some(WORLD);
        }

        // Before version 1.7, a name could start at the outermost model.
        let within_outermost = self
            .outermost
            .as_ref()
            .and_then(|model| name.strip_prefix(model)?.strip_prefix("::"));
        self.by_name.get(within_outermost.unwrap_or(name)).copied()
    }

    /// The link that a frame moves with, which is `None` for the world. The outer `None` means that there is none.
    pub fn body(&self, reference: &Reference) -> Option<Option<usize>> {
        let mut frame = self.find(reference)?;
        for _ in 0..LONGEST_ATTACHMENT {
            match &self.frames[frame].attachment {
                Attachment::World => return Some(None),
                Attachment::Link(link) => return Some(Some(*link)),
                Attachment::Frame(next) => frame = self.find(next)?,
                Attachment::Nothing => return None,
            }
        }
        None
    }

    /// The pose of a frame in the base of `poses`. A name that leads nowhere stands for its model, with a warning.
    pub fn pose(
        &self,
        reader: &mut Reader,
        poses: &mut Poses,
        reference: &Reference,
        at: Place,
    ) -> Result<DAffine3> {
        let mut chain = Vec::new();
        let mut id = self.find_or_warn(reader, reference, at);

        let mut pose = loop {
            if let Some(&known) = poses.0.get(&id) {
                break known;
            }

            let frame = &self.frames[id];
            if chain.len() == self.frames.len() {
                let message = format!(
                    "poses form a cycle: that of {} is relative to itself",
                    frame.name
                );
                return Err(reader.located(Error::new(ErrorKind::Malformed, message), frame.at));
            }
            chain.push(id);
            id = self.find_or_warn(reader, &frame.relative_to, frame.at);
        };

        for &id in chain.iter().rev() {
            pose *= self.frames[id].pose;
            poses.0.insert(id, pose);
        }
        Ok(pose)
    }

    fn find_or_warn(&self, reader: &mut Reader, reference: &Reference, at: Place) -> FrameId {
        match reference {
            Reference::Known(frame) => *frame,
            Reference::Named(scope, name) => self.find(reference).unwrap_or_else(|| {
                let message = format!("there is no frame named {name}; the model's frame is used");
                reader.warn(WarningKind::BrokenReference, at, message);
                scope.frame
            }),
        }
    }
}
