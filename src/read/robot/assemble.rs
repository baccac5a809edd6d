//! Builds the scene of a description: a node for each link, moved by the joint that carries it.

use glam::{DAffine3, DMat4, DQuat, DVec3};

use super::description::{Description, JointDraft};
use super::reader::Reader;
use super::solids::Placer;
use super::{kinematics, prune};
use crate::diagnostic::{Result, WarningKind};
use crate::limits;
use crate::scene::animation::{Animation, Parameter, StepKind, TransformStep};
use crate::scene::robot::{Joint, Link, Motion, Robot, Role, ShownGeometry};
use crate::scene::{Format, Node, NodeId, Scene};

/// Which link hangs from which.
struct Tree {
    /// For each link, the joint that it hangs from.
    carriers: Vec<Option<usize>>,
    parents: Vec<Option<usize>>,
}

/// A link that waits for its node.
struct Pending {
    link: usize,
    parent: Option<NodeId>,
    depth: usize,
}

pub fn assemble(reader: &mut Reader, description: &Description) -> Result<()> {
    let tree = Tree::new(reader, description)?;
    if reader.load.scene.format == Format::Urdf {
        warn_of_further_roots(reader, description, &tree);
    }

    let mut robot = unplaced_robot(reader, description);
    let mut placer = Placer::new(reader, description, robot.shown)?;
    let children = tree.children();

    // Nodes come in depth-first order, and the stack gives back its last link first.
    let roots = (0..description.links.len()).filter(|&link| tree.parents[link].is_none());
    let mut pending: Vec<Pending> = roots
        .rev()
        .map(|link| Pending {
            link,
            parent: None,
            depth: 1,
        })
        .collect();

    while let Some(Pending {
        link,
        parent,
        depth,
    }) = pending.pop()
    {
        let draft = &description.links[link];
        limits::DEPTH
            .check(depth)
            .map_err(|error| reader.located(error, draft.at))?;

        let mut node = Node {
            name: draft.name.clone(),
            parent,
            parent_from_node: tree.parent_from_link(description, link, reader.load.scene.format),
            ..Node::default()
        };
        if let Some(joint) = tree.carriers[link] {
            let animation = &mut reader.load.scene.animation;
            robot.joints[joint].parameter =
                articulate(&mut node, &description.joints[joint], animation);
        }

        let node = NodeId::push(&mut reader.load.scene.nodes, node);
        robot.links[link].node = node;
        placer.place_solids(reader, &mut robot, link, &draft.solids)?;

        let below = children[link].iter().rev();
        pending.extend(below.map(|&link| Pending {
            link,
            parent: Some(node),
            depth: depth + 1,
        }));
    }

    let values = kinematics::starting_values(reader, &robot.joints);
    rest_at(&mut reader.load.scene, &robot, &values);
    prune::drop_unused(&mut reader.load.scene);

    robot.missing_packages = reader.missing_packages.iter().cloned().collect();
    reader.load.scene.robot = Some(robot);
    Ok(())
}

impl Tree {
    fn new(reader: &Reader, description: &Description) -> Result<Self> {
        let carriers = kinematics::carriers(reader, description)?;
        let parents = carriers
            .iter()
            .map(|&joint| description.joints[joint?].parent)
            .collect();
        Ok(Self { carriers, parents })
    }

    fn children(&self) -> Vec<Vec<usize>> {
        let mut children = vec![Vec::new(); self.parents.len()];
        for (link, parent) in self.parents.iter().enumerate() {
            if let Some(parent) = *parent {
                children[parent].push(link);
            }
        }
        children
    }

    fn parent_from_link(&self, description: &Description, link: usize, format: Format) -> DAffine3 {
        let pose = description.links[link].pose;
        match self.parents[link] {
            Some(parent) if format == Format::Sdf => {
                description.links[parent].pose.inverse() * pose
            }
            _ => pose,
        }
    }
}

fn warn_of_further_roots(reader: &mut Reader, description: &Description, tree: &Tree) {
    let links = description.links.iter().zip(&tree.carriers);
    let mut roots = links
        .filter(|(_, carrier)| carrier.is_none())
        .map(|(link, _)| link);
    let Some(first) = roots.next() else { return };

    for root in roots {
        let message = format!(
            "link {} is a root beside {}, so it stands at the origin too",
            root.name, first.name
        );
        reader.warn(WarningKind::BadLink, root.at, message);
    }
}

/// The robot without its nodes, parameters and geometry.
fn unplaced_robot(reader: &mut Reader, description: &Description) -> Robot {
    let links = description.links.iter().map(|link| Link {
        name: link.name.clone(),
        node: NodeId::default(),
        inertial: link.inertial,
        place: link.at,
    });

    let mimics = kinematics::mimics(reader, &description.joints);
    let joints = description
        .joints
        .iter()
        .zip(mimics)
        .map(|(joint, mimic)| Joint {
            name: joint.name.clone(),
            kind: joint.kind,
            parent: joint.parent,
            child: joint.child,
            child_from_joint: joint.child_from_joint,
            axis: joint.axis,
            lower: joint.lower,
            upper: joint.upper,
            mimic,
            parameter: None,
            place: joint.at,
        });

    let solids = description.links.iter().flat_map(|link| &link.solids);
    let has_visuals = solids.clone().any(|solid| solid.role == Role::Visual);
    let has_collisions = solids.clone().any(|solid| solid.role == Role::Collision);
    let usual = if has_visuals {
        ShownGeometry::Visual
    } else {
        ShownGeometry::Collision
    };

    Robot {
        links: links.collect(),
        joints: joints.collect(),
        shown: reader.load.options.robot.geometry.unwrap_or(usual),
        has_visuals,
        has_collisions,
        ..Robot::default()
    }
}

/// Gives a link's node the steps that let a joint move it, and returns the one parameter that does so.
fn articulate(node: &mut Node, joint: &JointDraft, animation: &mut Animation) -> Option<Parameter> {
    let motion = joint.kind.motion()?;

    // In a frame whose X is the joint's axis, a slide needs only one number, as a turn does.
    let link_from_axis =
        joint.child_from_joint * DAffine3::from_quat(rotation_from_x_to(joint.axis));

    let mut step = |kind, values: &[f64]| TransformStep {
        kind,
        values: animation.add_parameters(values),
    };
    let rows = |transform: DAffine3| DMat4::from(transform).transpose().to_cols_array();
    let before = step(
        StepKind::Matrix,
        &rows(node.parent_from_node * link_from_axis),
    );
    let after = step(StepKind::Matrix, &rows(link_from_axis.inverse()));
    let (movement, value_index) = match motion {
        Motion::Turn => (step(StepKind::Rotate, &[1.0, 0.0, 0.0, 0.0]), 3),
        Motion::Slide => (step(StepKind::Translate, &[0.0; 3]), 0),
    };

    node.steps = vec![before, movement, after];
    Some(Parameter(movement.values.0 + value_index))
}

/// The shortest arc is imprecise for directions near -X, so those take a half turn first.
fn rotation_from_x_to(direction: DVec3) -> DQuat {
    if direction.x >= 0.0 {
        return DQuat::from_rotation_arc(DVec3::X, direction);
    }
    let half_turn = DQuat::from_xyzw(0.0, 0.0, 1.0, 0.0);
    DQuat::from_rotation_arc(DVec3::NEG_X, direction) * half_turn
}

/// Makes some joint values the scene's pose at rest.
fn rest_at(scene: &mut Scene, robot: &Robot, values: &[f64]) {
    for (parameter, value) in robot.overrides(values) {
        scene.animation.parameters[parameter.0] = value;
    }
    for link in &robot.links {
        let node = &mut scene.nodes[link.node.index()];
        node.parent_from_node = node.transform(&scene.animation.parameters);
    }
}
