//! A robot's links and joints, and the way from its geometry back to the description.
//!
//! Each link is a node. A joint moves its child's node through one parameter of the animation, so a new pose of the
//! robot is a set of [`Overrides`] and changes no geometry.

use std::f64::consts::PI;
use std::ops::RangeInclusive;

use glam::{DAffine3, DMat3, DVec3};

use super::animation::Parameter;
use super::pose::Overrides;
use super::{InstanceId, NodeId, Place, Pose, Scene};

/// Limits that lie further apart, in radians or metres, stand for none. SDF writes 1e16 for that.
const LONGEST_TRAVEL: f64 = 1000.0;

/// All links and joints of a scene. They may belong to several robots, as in a world or in merged files.
#[derive(Clone, Debug, Default)]
pub struct Robot {
    pub links: Vec<Link>,
    pub joints: Vec<Joint>,
    /// The visuals and collision shapes that are in the scene, in the order of their nodes.
    pub placements: Vec<Placement>,
    /// Which of them were loaded.
    pub shown: ShownGeometry,
    /// Whether the description has any, loaded or not.
    pub has_visuals: bool,
    pub has_collisions: bool,
    pub missing_meshes: Vec<MissingMesh>,
    /// The packages that something was needed from and that were not found, sorted by name.
    pub missing_packages: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Link {
    pub name: String,
    pub node: NodeId,
    pub inertial: Option<Inertial>,
    pub place: Place,
}

#[derive(Clone, Copy, Debug)]
pub struct Inertial {
    /// In kilograms.
    pub mass: f64,
    /// The origin of this frame is the centre of mass.
    pub link_from_inertial: DAffine3,
    /// The tensor in that frame, in kg m².
    pub inertia: Option<DMat3>,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub struct Joint {
    pub name: String,
    pub kind: JointKind,
    /// An index into the links, or `None` for the world.
    pub parent: Option<usize>,
    /// The link whose node it moves.
    pub child: usize,
    pub child_from_joint: DAffine3,
    /// Of unit length, in the joint's frame.
    pub axis: DVec3,
    /// In radians or metres, as written: they may be the wrong way round.
    pub lower: Option<f64>,
    pub upper: Option<f64>,
    pub mimic: Option<Mimic>,
    /// Its angle in degrees, or its travel in metres. `None` if it has no motion, or closes a loop.
    pub parameter: Option<Parameter>,
    pub place: Place,
}

/// A joint's value is `multiplier * leader + offset`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mimic {
    /// An index into the joints. A leader mimics no other joint.
    pub leader: usize,
    pub multiplier: f64,
    pub offset: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JointKind {
    Fixed,
    Revolute,
    Continuous,
    Prismatic,
    Floating,
    Planar,
    Ball,
    Revolute2,
    Universal,
    Screw,
    Gearbox,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Turn,
    Slide,
}

/// A `<visual>` or `<collision>`. Its instances hang on its node, or below it.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub node: NodeId,
    /// An index into the links.
    pub link: usize,
    pub role: Role,
    /// Whether it is SDF's `<plane>`, which a world has for its ground.
    pub is_plane: bool,
    /// The line that names its mesh or primitive, in the file where that was written.
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Visual,
    Collision,
}

/// Which of a robot's geometry is loaded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "viewer", derive(clap::ValueEnum))]
pub enum ShownGeometry {
    #[default]
    Visual,
    Collision,
    Both,
}

/// A mesh that was not found or cannot be read.
#[derive(Clone, Debug)]
pub struct MissingMesh {
    pub uri: String,
    pub place: Place,
}

impl Robot {
    /// The value of each joint in a pose, in radians or metres. It is 0 for one that does not move.
    pub fn values(&self, pose: &Pose) -> Vec<f64> {
        let value = |joint: &Joint| {
            let stored = pose.parameters[joint.parameter?.0];
            Some(if joint.kind.motion()? == Motion::Turn {
                stored.to_radians()
            } else {
                stored
            })
        };
        self.joints
            .iter()
            .map(|joint| value(joint).unwrap_or(0.0))
            .collect()
    }

    /// What sets a pose to some joint values, one for each joint. A mimic joint follows its leader and not its own value.
    pub fn overrides(&self, values: &[f64]) -> Overrides {
        let entry = |(joint, &own): (&Joint, &f64)| {
            let value = joint.mimic.map_or(own, |mimic| {
                mimic.multiplier * values[mimic.leader] + mimic.offset
            });
            let stored = if joint.kind.motion()? == Motion::Turn {
                value.to_degrees()
            } else {
                value
            };
            Some((joint.parameter?, stored))
        };
        self.joints.iter().zip(values).filter_map(entry).collect()
    }

    /// The visual or collision that an instance belongs to. One from a merged file that is no robot has none.
    pub fn placement_of(&self, scene: &Scene, instance: InstanceId) -> Option<&Placement> {
        let mut ancestors = std::iter::successors(Some(scene.instances[instance].node), |&node| {
            scene.nodes[node].parent
        });
        let found = ancestors.find_map(|node| {
            self.placements
                .binary_search_by_key(&node, |placement| placement.node)
                .ok()
        });
        found.map(|number| &self.placements[number])
    }

    /// The nearest joint that moves a node, as an index into the joints.
    pub fn mover_of(&self, scene: &Scene, node: NodeId) -> Option<usize> {
        let mut ancestors = std::iter::successors(Some(node), |&node| scene.nodes[node].parent);
        ancestors.find_map(|node| {
            let moves =
                |joint: &Joint| joint.parameter.is_some() && self.links[joint.child].node == node;
            self.joints.iter().position(moves)
        })
    }

    /// The frame that a joint's axis is given in, which moves with the joint's child.
    pub fn world_from_joint(&self, joint: &Joint, pose: &Pose) -> DAffine3 {
        self.links[joint.child].world_from_link(pose) * joint.child_from_joint
    }

    pub fn parent_name(&self, joint: &Joint) -> &str {
        joint
            .parent
            .map_or("world", |parent| &self.links[parent].name)
    }

    pub fn mass(&self) -> f64 {
        self.links
            .iter()
            .map(Link::mass)
            .fold(0.0, |sum, mass| sum + mass)
    }

    /// `None` if nothing has a mass.
    pub fn center_of_mass(&self, pose: &Pose) -> Option<DVec3> {
        let moments = self
            .links
            .iter()
            .filter_map(|link| Some(link.center_of_mass(pose)? * link.mass()));
        Some(moments.sum::<DVec3>() / self.mass()).filter(|center| center.is_finite())
    }

    /// Every file and line that it holds, for renumbering the files.
    pub(super) fn places_mut(&mut self) -> Vec<&mut Place> {
        let mut places = Vec::new();
        for link in &mut self.links {
            places.push(&mut link.place);
            places.extend(link.inertial.as_mut().map(|inertial| &mut inertial.place));
        }
        places.extend(self.joints.iter_mut().map(|joint| &mut joint.place));
        places.extend(
            self.placements
                .iter_mut()
                .map(|placement| &mut placement.place),
        );
        places.extend(self.missing_meshes.iter_mut().map(|mesh| &mut mesh.place));
        places
    }

    /// Takes in the robot of another scene, whose nodes, parameters and files have been renumbered to follow these.
    pub(super) fn append(&mut self, mut other: Self) {
        let links_before = self.links.len();
        for joint in &mut other.joints {
            joint.parent = joint.parent.map(|parent| parent + links_before);
            joint.child += links_before;
            if let Some(mimic) = &mut joint.mimic {
                mimic.leader += self.joints.len();
            }
        }
        for placement in &mut other.placements {
            placement.link += links_before;
        }

        self.links.append(&mut other.links);
        self.joints.append(&mut other.joints);
        self.placements.append(&mut other.placements);
        self.missing_meshes.append(&mut other.missing_meshes);

        self.missing_packages.append(&mut other.missing_packages);
        self.missing_packages.sort();
        self.missing_packages.dedup();

        self.has_visuals |= other.has_visuals;
        self.has_collisions |= other.has_collisions;
        if self.shown != other.shown {
            self.shown = ShownGeometry::Both;
        }
    }
}

impl Link {
    /// 0 if none is given.
    pub fn mass(&self) -> f64 {
        self.inertial.map_or(0.0, |inertial| inertial.mass)
    }

    pub fn world_from_link(&self, pose: &Pose) -> DAffine3 {
        pose.world_from_node[self.node.index()]
    }

    pub fn center_of_mass(&self, pose: &Pose) -> Option<DVec3> {
        Some(
            self.world_from_link(pose)
                .transform_point3(self.inertial?.link_from_inertial.translation),
        )
    }
}

impl Inertial {
    /// The symmetric tensor, from its entries by the names that both URDF and SDF give them.
    pub fn tensor_from(entry: impl FnMut(&'static str) -> f64) -> DMat3 {
        let [xx, xy, xz, yy, yz, zz] = ["ixx", "ixy", "ixz", "iyy", "iyz", "izz"].map(entry);
        DMat3::from_cols_array(&[xx, xy, xz, xy, yy, yz, xz, yz, zz])
    }
}

impl Joint {
    /// Whether it can be given a value of its own.
    pub fn is_free(&self) -> bool {
        self.parameter.is_some() && self.mimic.is_none()
    }

    /// The nearest value within its limits, whichever way round they are written.
    pub fn clamped(&self, value: f64) -> f64 {
        let lower = self.lower.unwrap_or(f64::NEG_INFINITY);
        let upper = self.upper.unwrap_or(f64::INFINITY);
        value.clamp(lower.min(upper), lower.max(upper))
    }

    /// Its limits in order, if it has two that are meant as limits.
    pub fn limits(&self) -> Option<RangeInclusive<f64>> {
        let (lower, upper) = self.lower.zip(self.upper)?;
        ((upper - lower).abs() <= LONGEST_TRAVEL).then(|| lower.min(upper)..=lower.max(upper))
    }

    /// The values to offer: its limits, or else half a turn or a metre to each side of its home.
    pub fn travel(&self) -> RangeInclusive<f64> {
        let reach = if self.turns() { PI } else { 1.0 };
        let home = self.home_value();
        self.limits()
            .unwrap_or_else(|| self.clamped(home - reach)..=self.clamped(home + reach))
    }

    pub fn turns(&self) -> bool {
        self.kind.motion() == Some(Motion::Turn)
    }

    /// Where it starts unless the user sets it: at 0, or at the limit nearest to 0.
    pub fn home_value(&self) -> f64 {
        self.clamped(0.0)
    }
}

impl JointKind {
    const ALL: [Self; 11] = [
        Self::Fixed,
        Self::Revolute,
        Self::Continuous,
        Self::Prismatic,
        Self::Floating,
        Self::Planar,
        Self::Ball,
        Self::Revolute2,
        Self::Universal,
        Self::Screw,
        Self::Gearbox,
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    /// As URDF and SDF write it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Fixed => "fixed",
            Self::Revolute => "revolute",
            Self::Continuous => "continuous",
            Self::Prismatic => "prismatic",
            Self::Floating => "floating",
            Self::Planar => "planar",
            Self::Ball => "ball",
            Self::Revolute2 => "revolute2",
            Self::Universal => "universal",
            Self::Screw => "screw",
            Self::Gearbox => "gearbox",
        }
    }

    /// How its value moves its child. A joint with two axes turns about the first, and a screw does not advance.
    pub fn motion(self) -> Option<Motion> {
        match self {
            Self::Revolute | Self::Continuous | Self::Revolute2 | Self::Universal | Self::Screw => {
                Some(Motion::Turn)
            }
            Self::Prismatic => Some(Motion::Slide),
            Self::Fixed | Self::Floating | Self::Planar | Self::Ball | Self::Gearbox => None,
        }
    }

    pub fn has_limits(self) -> bool {
        self.motion().is_some() && self != Self::Continuous
    }
}

impl Role {
    pub fn named(name: &str) -> Option<Self> {
        [Self::Visual, Self::Collision]
            .into_iter()
            .find(|role| role.name() == name)
    }

    /// The name of its element.
    pub fn name(self) -> &'static str {
        match self {
            Self::Visual => "visual",
            Self::Collision => "collision",
        }
    }
}

impl ShownGeometry {
    pub fn includes(self, role: Role) -> bool {
        match self {
            Self::Visual => role == Role::Visual,
            Self::Collision => role == Role::Collision,
            Self::Both => true,
        }
    }
}
