//! Nodes, shapes and materials as rows with their weight in triangles.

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
    pub collapsed: HashSet<NodeId>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row {
    pub item: Item,
    pub depth: u32,
    pub has_children: bool,
    /// Drawn, over all its instances.
    pub triangles: u64,
}

/// The weights of one scene, summed once.
#[derive(Debug, Default)]
pub struct Outline {
    /// For each node, the first after its descendants.
    node_ends: Vec<u32>,
    node_triangles: Vec<u64>,
    shape_triangles: Vec<u64>,
    material_triangles: Vec<u64>,
}

impl Item {
    pub fn name(self, scene: &Scene) -> &str {
        match self {
            Self::Node(node) => {
                match scene.instances.get(
                    scene
                        .instances
                        .partition_point(|instance| instance.node < node),
                ) {
                    Some(instance)
                        if scene.nodes[node].name.is_empty() && instance.node == node =>
                    {
                        &scene.shapes[instance.shape].name
                    }
                    _ => &scene.nodes[node].name,
                }
            }
            Self::Shape(shape) => &scene.shapes[shape].name,
            Self::Material(material) => &scene.materials[material].name,
        }
    }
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
                instance
                    .material(part.slot)
                    .into_iter()
                    .for_each(|material| outline.material_triangles[material.index()] += triangles);
            }
        }
        for (node, parent) in scene
            .nodes
            .iter()
            .enumerate()
            .rev()
            .filter_map(|(number, node)| Some((number, node.parent?.index())))
        {
            outline.node_triangles[parent] += outline.node_triangles[node];
            outline.node_ends[parent] = outline.node_ends[parent].max(outline.node_ends[node]);
        }
        outline
    }

    /// The instances at and below a node.
    pub fn below(&self, scene: &Scene, node: NodeId) -> Range<usize> {
        let first_at = |node: u32| {
            scene
                .instances
                .partition_point(|instance| instance.node.0 < node)
        };
        first_at(node.0)..first_at(self.node_ends[node.index()])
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
    pub fn rows(&self, scene: &Scene, query: &Query) -> Vec<Row> {
        let (weights, item): (&[u64], fn(u32) -> Item) = match query.listing {
            Listing::Nodes if query.filter.trim().is_empty() => return self.tree(query),
            Listing::Nodes => (&self.node_triangles, |number| Item::Node(NodeId(number))),
            Listing::Shapes => (&self.shape_triangles, |number| Item::Shape(ShapeId(number))),
            Listing::Materials => (&self.material_triangles, |number| {
                Item::Material(MaterialId(number))
            }),
        };
        let filter = query.filter.trim().to_lowercase();
        let rows = weights.iter().zip(0..).map(|(&triangles, number)| Row {
            item: item(number),
            depth: 0,
            has_children: false,
            triangles,
        });
        let mut rows: Vec<Row> = rows
            .filter(|row| {
                filter.is_empty() || row.item.name(scene).to_lowercase().contains(&filter)
            })
            .collect();
        if query.is_by_weight {
            rows.sort_by_key(|row| std::cmp::Reverse(row.triangles));
        }
        rows
    }

    fn tree(&self, query: &Query) -> Vec<Row> {
        let (mut rows, mut waiting) = (Vec::new(), Vec::new());
        let queue_siblings = |waiting: &mut Vec<(u32, u32)>, nodes: Range<u32>, depth: u32| {
            let first = waiting.len();
            let siblings = std::iter::successors(Some(nodes.start), |&node| {
                self.node_ends.get(node as usize).copied()
            })
            .take_while(|&node| node < nodes.end);
            waiting.extend(siblings.map(|node| (node, depth)));
            if query.is_by_weight {
                waiting[first..].sort_by_key(|&(node, _)| {
                    std::cmp::Reverse(self.node_triangles[node as usize])
                });
            }
            waiting[first..].reverse();
        };
        queue_siblings(&mut waiting, 0..self.node_ends.len() as u32, 0);
        while let Some((node, depth)) = waiting.pop() {
            let children = node + 1..self.node_ends[node as usize];
            rows.push(Row {
                item: Item::Node(NodeId(node)),
                depth,
                has_children: !children.is_empty(),
                triangles: self.node_triangles[node as usize],
            });
            if !query.collapsed.contains(&NodeId(node)) {
                queue_siblings(&mut waiting, children, depth + 1);
            }
        }
        rows
    }
}
