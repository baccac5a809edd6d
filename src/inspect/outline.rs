//! Nodes, shapes and materials as rows with their weight in triangles.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashSet;

use crate::scene::{InstanceId, MaterialId, NodeId, Scene, ShapeId, Topology};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    Node(NodeId),
    Shape(ShapeId),
    Material(MaterialId),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Listing {
    #[default]
    Nodes,
    Shapes,
    Materials,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query {
    pub listing: Listing,
    pub filter: String,
    pub is_by_weight: bool,
    pub unfolded: HashSet<NodeId>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OutlineRow {
    pub item: Item,
    pub depth: u32,
    pub has_children: bool,
    /// The triangles that all its instances draw.
    pub triangles: u64,
}

/// The triangle counts of one scene, summed once.
#[derive(Debug, Default)]
pub struct Outline {
    /// For each node, the index of the first node after its descendants.
    node_ends: Vec<u32>,
    node_triangles: Vec<u64>,
    shape_triangles: Vec<u64>,
    material_triangles: Vec<u64>,
}

impl Item {
    pub fn name(self, scene: &Scene) -> &str {
        match self {
            Self::Node(node) => node_name(scene, node),
            Self::Shape(shape) => &scene.shapes[shape].name,
            Self::Material(material) => &scene.materials[material].name,
        }
    }
}

/// A node without a name goes by that of its first shape.
fn node_name(scene: &Scene, node: NodeId) -> &str {
    let name = &scene.nodes[node].name;
    if !name.is_empty() {
        return name;
    }

    match scene.instances.get(first_instance_from(scene, node)) {
        Some(instance) if instance.node == node => &scene.shapes[instance.shape].name,
        _ => name,
    }
}

/// The index of the first instance that hangs on this node or a later one.
fn first_instance_from(scene: &Scene, node: NodeId) -> usize {
    scene
        .instances
        .partition_point(|instance| instance.node < node)
}

/// The instances of any of the items. It takes one pass over the scene, however many items there are.
pub fn instances_of_all(
    scene: &Scene,
    items: impl Iterator<Item = Item>,
) -> impl Iterator<Item = InstanceId> {
    let items: HashSet<Item> = items.collect();

    // Parents come before their children.
    let mut is_covered = vec![false; scene.nodes.len()];
    for (node, id) in scene.nodes.iter().zip((0..).map(NodeId)) {
        let is_parent_covered = node.parent.is_some_and(|parent| is_covered[parent.index()]);
        is_covered[id.index()] = is_parent_covered || items.contains(&Item::Node(id));
    }

    scene.instance_ids().filter(move |&id| {
        let instance = &scene.instances[id];
        let mut materials = instance.materials.iter().flatten();
        is_covered[instance.node.index()]
            || items.contains(&Item::Shape(instance.shape))
            || materials.any(|&material| items.contains(&Item::Material(material)))
    })
}

impl Outline {
    pub fn new(scene: &Scene) -> Self {
        let mut outline = Self {
            node_ends: (1..=scene.nodes.len() as u32).collect(),
            node_triangles: vec![0; scene.nodes.len()],
            shape_triangles: vec![0; scene.shapes.len()],
            material_triangles: vec![0; scene.materials.len()],
        };

        for instance in &scene.instances {
            for part in scene.shapes[instance.shape].parts_of(Topology::Triangles) {
                let triangles = part.corners.len() as u64 / 3;
                outline.node_triangles[instance.node.index()] += triangles;
                outline.shape_triangles[instance.shape.index()] += triangles;
                if let Some(material) = instance.material(part.slot) {
                    outline.material_triangles[material.index()] += triangles;
                }
            }
        }

        // Children follow their parents, so going backwards completes each node before it is added to its parent.
        for (index, node) in scene.nodes.iter().enumerate().rev() {
            if let Some(parent) = node.parent.map(NodeId::index) {
                outline.node_triangles[parent] += outline.node_triangles[index];
                outline.node_ends[parent] = outline.node_ends[parent].max(outline.node_ends[index]);
            }
        }
        outline
    }

    /// The nodes that have all later nodes below them, from the root to where the tree first branches.
    pub fn trunk(&self) -> impl Iterator<Item = NodeId> {
        let count = self.node_ends.len() as u32;
        (0..count)
            .map(NodeId)
            .take_while(move |node| self.node_ends[node.index()] == count)
    }

    /// The instances at and below a node.
    pub fn below(&self, scene: &Scene, node: NodeId) -> Range<usize> {
        let end = NodeId(self.node_ends[node.index()]);
        first_instance_from(scene, node)..first_instance_from(scene, end)
    }

    pub fn instances(&self, scene: &Scene, item: Item) -> Vec<InstanceId> {
        match item {
            Item::Node(node) => self
                .below(scene, node)
                .map(|number| InstanceId(number as u32))
                .collect(),
            Item::Shape(shape) => scene
                .instance_ids()
                .filter(|&id| scene.instances[id].shape == shape)
                .collect(),
            Item::Material(material) => scene
                .instance_ids()
                .filter(|&id| scene.instances[id].materials.contains(&Some(material)))
                .collect(),
        }
    }

    /// Nodes come as a tree, or as a plain list while a filter is set.
    pub fn rows(&self, scene: &Scene, query: &Query) -> Vec<OutlineRow> {
        let filter = query.filter.trim().to_lowercase();
        let triangle_counts = match query.listing {
            Listing::Nodes if filter.is_empty() => return self.tree(query),
            Listing::Nodes => &self.node_triangles,
            Listing::Shapes => &self.shape_triangles,
            Listing::Materials => &self.material_triangles,
        };

        let mut rows = Vec::new();
        for (&triangles, index) in triangle_counts.iter().zip(0..) {
            let item = match query.listing {
                Listing::Nodes => Item::Node(NodeId(index)),
                Listing::Shapes => Item::Shape(ShapeId(index)),
                Listing::Materials => Item::Material(MaterialId(index)),
            };
            if filter.is_empty() || item.name(scene).to_lowercase().contains(&filter) {
                rows.push(OutlineRow {
                    item,
                    depth: 0,
                    has_children: false,
                    triangles,
                });
            }
        }

        if query.is_by_weight {
            rows.sort_by_key(|row| Reverse(row.triangles));
        }
        rows
    }

    /// The nodes depth first, without the descendants of those that are folded.
    fn tree(&self, query: &Query) -> Vec<OutlineRow> {
        let mut rows = Vec::new();
        let mut stack = Vec::new();
        self.push_siblings(&mut stack, 0..self.node_ends.len() as u32, 0, query);

        while let Some(PendingNode { node, depth }) = stack.pop() {
            let descendants = node.0 + 1..self.node_ends[node.index()];
            rows.push(OutlineRow {
                item: Item::Node(node),
                depth,
                has_children: !descendants.is_empty(),
                triangles: self.node_triangles[node.index()],
            });
            if query.unfolded.contains(&node) {
                self.push_siblings(&mut stack, descendants, depth + 1, query);
            }
        }
        rows
    }

    /// Pushes the topmost nodes of a range, so that they pop in the order in which they are listed.
    fn push_siblings(
        &self,
        stack: &mut Vec<PendingNode>,
        nodes: Range<u32>,
        depth: u32,
        query: &Query,
    ) {
        let first = stack.len();
        let mut next = nodes.start;
        while next < nodes.end {
            let node = NodeId(next);
            stack.push(PendingNode { node, depth });
            next = self.node_ends[node.index()];
        }

        let siblings = &mut stack[first..];
        if query.is_by_weight {
            siblings.sort_by_key(|sibling| Reverse(self.node_triangles[sibling.node.index()]));
        }
        siblings.reverse();
    }
}

/// A node of the tree that has yet to get its row.
struct PendingNode {
    node: NodeId,
    depth: u32,
}
