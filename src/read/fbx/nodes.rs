//! The tree of nodes. The file's root stands for the world, and gets no node of its own.

use foldhash::HashSet;

use super::{attachments, convert};
use crate::diagnostic::{Result, WarningKind};
use crate::limits;
use crate::read::Load;
use crate::scene::animation::{StepKind, TransformStep};
use crate::scene::{Node, NodeId};

/// A node of the file, as it stands in the scene.
#[derive(Clone, Copy)]
pub struct PlacedNode<'a> {
    pub written: &'a ufbx::Node,
    pub id: NodeId,
    pub is_visible: bool,
    /// Whether a take moves it or one of its ancestors.
    pub moves: bool,
}

pub struct Tree<'a> {
    /// In the scene's order.
    pub nodes: Vec<PlacedNode<'a>>,
    /// By the number of the file's node.
    ids: Vec<Option<NodeId>>,
}

impl Tree<'_> {
    pub fn id(&self, number: usize) -> Option<NodeId> {
        self.ids.get(number).copied().flatten()
    }
}

/// `moved` holds the numbers of the nodes that some take moves.
pub fn add_all<'a>(
    file: &'a ufbx::Scene,
    moved: &HashSet<usize>,
    load: &mut Load,
) -> Result<Tree<'a>> {
    // Each node may bring an instance, so it counts twice.
    limits::INSTANCES.check(2 * file.nodes.len())?;
    load.budget
        .charge(file.nodes.len(), 2 * size_of::<Node>())?;

    let mut tree = Tree {
        nodes: Vec::new(),
        ids: vec![None; file.nodes.len()],
    };
    let mut pending = Vec::new();
    push_children(&file.root_node, None, &mut pending);

    while let Some((written, parent)) = pending.pop() {
        let number = convert::number(&written.element);
        let is_moved = moved.contains(&number);
        let id = add_node(written, parent.map(|parent| parent.id), is_moved, load);
        attachments::add_to(written, id, &mut load.scene);

        let inherits_visibility =
            convert::property(&written.element, "Visibility Inheritance") != Some(0.0);
        let is_under_hidden =
            parent.is_some_and(|parent| !parent.is_visible) && inherits_visibility;
        let placed = PlacedNode {
            written,
            id,
            is_visible: written.visible && !is_under_hidden,
            moves: is_moved || parent.is_some_and(|parent| parent.moves),
        };

        tree.ids[number] = Some(id);
        tree.nodes.push(placed);
        push_children(written, Some(placed), &mut pending);
    }
    Ok(tree)
}

/// The last child goes first, so that the stack gives them back in order.
fn push_children<'a>(
    node: &'a ufbx::Node,
    placed: Option<PlacedNode<'a>>,
    pending: &mut Vec<(&'a ufbx::Node, Option<PlacedNode<'a>>)>,
) {
    pending.extend(node.children.iter().rev().map(|child| (&**child, placed)));
}

/// The node that the file has: this one, or for a helper the node that it helps.
pub fn original(node: &ufbx::Node) -> &ufbx::Node {
    match &node.parent {
        Some(parent) if node.is_geometry_transform_helper || node.is_scale_helper => {
            original(parent)
        }
        _ => node,
    }
}

pub fn name_of(node: &ufbx::Node) -> String {
    convert::name(&original(node).element, "node")
}

fn add_node(
    written: &ufbx::Node,
    parent: Option<NodeId>,
    is_moved: bool,
    load: &mut Load,
) -> NodeId {
    let role = if written.is_geometry_transform_helper {
        " (geometry)"
    } else if written.is_scale_helper {
        " (scale)"
    } else {
        ""
    };
    let mut node = Node {
        name: name_of(written) + role,
        parent,
        ..Node::default()
    };

    let mut transform = written.local_transform;
    if convert::affine(&written.node_to_parent).is_none() {
        load.warnings.add(WarningKind::BadTransform, 0, || {
            format!(
                "the transform of {} is ignored: it is not finite",
                node.name
            )
        });
        transform = ufbx::Transform::identity();
    }

    for (kind, values) in [
        (
            StepKind::Translate,
            &convert::vector(transform.translation).to_array()[..],
        ),
        (
            StepKind::Quaternion,
            &convert::quaternion(transform.rotation).to_array(),
        ),
        (
            StepKind::Scale,
            &convert::vector(transform.scale).to_array(),
        ),
    ] {
        node.parent_from_node *= kind.transform(values);
        if is_moved {
            let values = load.scene.animation.add_parameters(values);
            node.steps.push(TransformStep { kind, values });
        }
    }

    NodeId::push(&mut load.scene.nodes, node)
}
