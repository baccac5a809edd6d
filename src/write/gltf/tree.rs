//! The nodes of a glTF, which are collected first since they name each other by number.

use glam::{DQuat, DVec3};

use super::builder::GltfBuilder;
use super::factors::Factors;
use crate::diagnostic::Result;
use crate::gltf::schema;

/// A smaller form of [`schema::Node`], since there may be millions.
#[derive(Default)]
pub struct TreeNode<'a> {
    name: &'a str,
    parent: Option<u32>,
    /// Without its second rotation. `None` is the identity.
    transform: Option<Box<Factors>>,
    pub mesh: Option<u32>,
    pub skin: Option<u32>,
    pub camera: Option<u32>,
    pub light: Option<u32>,
}

/// The one or two nodes that hold a transform.
#[derive(Clone, Copy)]
pub struct Holder {
    pub outer: u32,
    /// What hangs on the transform hangs here.
    pub inner: u32,
}

#[derive(Default)]
pub struct Tree<'a>(Vec<TreeNode<'a>>);

impl<'a> Tree<'a> {
    pub fn add_plain(&mut self, parent: Option<u32>, name: &'a str) -> u32 {
        self.0.push(TreeNode {
            name,
            parent,
            ..TreeNode::default()
        });
        self.0.len() as u32 - 1
    }

    /// glTF has no shear, so a transform that has any, or that will have, becomes two nodes.
    pub fn add(
        &mut self,
        parent: Option<u32>,
        name: &'a str,
        transform: &Factors,
        will_shear: bool,
    ) -> Holder {
        let outer = self.add_plain(parent, name);
        self.node(outer).transform =
            (*transform != Factors::IDENTITY).then(|| Box::new(*transform));

        if !(will_shear || transform.is_sheared()) {
            return Holder {
                outer,
                inner: outer,
            };
        }

        let inner = self.add_plain(Some(outer), "");
        self.node(inner).transform = Some(Box::new(Factors {
            rotation: transform.inner,
            ..Factors::IDENTITY
        }));
        Holder { outer, inner }
    }

    /// Adds a parent for all nodes that have none and show no skin.
    pub fn add_above_roots(&mut self, name: &'a str) -> u32 {
        let root = self.0.len() as u32;
        for node in self
            .0
            .iter_mut()
            .filter(|node| node.parent.is_none() && node.skin.is_none())
        {
            node.parent = Some(root);
        }
        self.add_plain(None, name)
    }

    pub fn node(&mut self, number: u32) -> &mut TreeNode<'a> {
        &mut self.0[number as usize]
    }

    /// The node itself if what is to go on it has room there, or else a new child.
    pub fn with_room(
        &mut self,
        number: u32,
        name: &'a str,
        is_taken: impl Fn(&TreeNode) -> bool,
    ) -> u32 {
        if is_taken(self.node(number)) {
            self.add_plain(Some(number), name)
        } else {
            number
        }
    }

    /// Writes the nodes, and a scene of those that have no parent.
    pub fn write(self, builder: &mut GltfBuilder) -> Result<()> {
        let mut by_parent: Vec<(Option<u32>, u32)> =
            self.0.iter().map(|node| node.parent).zip(0..).collect();
        by_parent.sort_unstable();

        let children_of = |parent: Option<u32>| {
            let first = by_parent.partition_point(|(own, _)| *own < parent);
            let children = by_parent[first..]
                .iter()
                .take_while(|(own, _)| *own == parent);
            children.map(|&(_, child)| child as usize).collect()
        };

        for (node, number) in self.0.iter().zip(0..) {
            builder.add("nodes", node.written(children_of(Some(number))))?;
        }
        builder
            .add(
                "scenes",
                schema::Scene {
                    name: String::new(),
                    nodes: children_of(None),
                },
            )
            .map(drop)
    }
}

impl TreeNode<'_> {
    fn written(&self, children: Vec<usize>) -> schema::Node {
        let Factors {
            translation,
            rotation,
            scale,
            ..
        } = self
            .transform
            .as_deref()
            .copied()
            .unwrap_or(Factors::IDENTITY);
        let index = |number: Option<u32>| number.map(|number| number as usize);

        schema::Node {
            name: self.name.to_owned(),
            children,
            translation: (translation != DVec3::ZERO).then_some(translation.into()),
            rotation: (rotation != DQuat::IDENTITY)
                .then_some(rotation.to_array().map(|part| part.clamp(-1.0, 1.0))),
            scale: (scale != DVec3::ONE).then_some(scale.into()),
            mesh: index(self.mesh),
            skin: index(self.skin),
            camera: index(self.camera),
            extensions: schema::NodeExtensions {
                light: index(self.light).map(|light| schema::LightUse { light }),
                ..schema::NodeExtensions::default()
            },
            ..schema::Node::default()
        }
    }
}
