//! COLLADA 1.4.1 and 1.5. References may point forwards, so shapes are built after the one pass over the XML.

mod animation;
mod controller;
mod documents;
mod geometry;
mod instances;
mod library;
mod material;
mod nodes;
mod scan;
#[cfg(test)]
mod tests;
mod tree;
mod xml;

use std::sync::Arc;

use foldhash::HashMap;

use super::files::Input;
use super::{Load, excerpt};
use crate::diagnostic::{Result, fail, shortened};
use crate::job::Job;
use crate::math::Axis;
use crate::scene::animation::Parameter;
use crate::scene::deform::Influences;
use crate::scene::{FileSummary, ImageId, MaterialId, Node, NodeId};
use library::Library;
use tree::{Element, Tree};

/// Turns parsed documents into the scene. Its methods are spread over this module's files by subject.
struct Reader<'a, 'b, 'c> {
    load: &'b mut Load<'c>,
    library: &'b Library<'a>,
    /// Each `<instance_geometry>` and `<instance_controller>` with a node that holds it.
    placements: Vec<(NodeId, Element<'a>)>,
    /// The scene's nodes for each `<node>`; kept only for a file with skins.
    copies_of_node: Option<HashMap<Element<'a>, Vec<NodeId>>>,
    nodes_by_label: Option<HashMap<&'a str, Element<'a>>>,
    /// With the number of its values.
    parameters: HashMap<Element<'a>, (Parameter, usize)>,
    influences: HashMap<Element<'a>, Arc<Influences>>,
    materials: HashMap<Element<'a>, MaterialId>,
    images: HashMap<Element<'a>, Option<ImageId>>,
}

/// The elements whose presence is named in a warning, since what they describe is not shown.
const NOT_PLAYED: [(&str, &str); 8] = [
    ("rigid_body", "physics"),
    ("kinematics_model", "kinematics"),
    ("brep", "B-rep solids"),
    ("spline", "splines"),
    ("profile_GLSL", "GLSL shader profiles"),
    ("profile_CG", "Cg shader profiles"),
    ("profile_GLES", "GLES shader profiles"),
    ("profile_GLES2", "GLES2 shader profiles"),
];

pub(super) fn read(load: &mut Load, input: Input) -> Result<()> {
    let documents = documents::read_all(load, input)?;
    let (library, tree) = (Library::new(&documents), &documents[0].tree);
    let mut reader = Reader {
        load,
        library: &library,
        placements: Vec::new(),
        copies_of_node: documents
            .iter()
            .any(|document| document.tree.has("skin"))
            .then(HashMap::default),
        nodes_by_label: None,
        parameters: HashMap::default(),
        influences: HashMap::default(),
        materials: HashMap::default(),
        images: HashMap::default(),
    };
    reader.read_assets();
    let unplayed_channel = reader.add_animation()?;
    reader.warn_of_unplayed(unplayed_channel);
    let (visual_scenes, shown_scene) = reader.walk_visual_scene(tree)?;
    reader.add_instances()?;
    for document in &documents {
        let (files, budget, encoding) = (
            load.files,
            load.budget,
            load.scene.files[document.file].encoding,
        );
        load.warnings
            .find_words(&document.name, |line, (byte, skip)| {
                let job = Job::default();
                let text = files
                    .open(&document.path, &job, budget)
                    .ok()?
                    .text(encoding);
                Some(
                    excerpt::words_in_list(text, line, byte, skip, 1)
                        .ok()??
                        .line,
                )
            });
    }
    let mut names: Vec<_> = tree.names.iter().filter(|name| name.count > 0).collect();
    names.sort_by_key(|name| name.first_rank);
    let elements = names
        .into_iter()
        .map(|name| (name.text.clone(), name.count, name.first_line))
        .collect();
    load.scene.document = Some(FileSummary {
        asset: asset_entries(tree),
        elements,
        visual_scenes,
        shown_scene,
    });
    Ok(())
}

fn asset_entries(tree: &Tree) -> Vec<(String, String)> {
    let entry = |element: Element| {
        let unit = || {
            format!(
                "{} ({} m)",
                element.attribute("name").unwrap_or("unit"),
                element.float("meter").map_or(1.0, |meters| meters as f32)
            )
        };
        let text = if element.name() == "unit" {
            unit()
        } else {
            shortened(element.text(), 500)
        };
        (!text.is_empty()).then(|| (element.name().replace('_', " "), text))
    };
    let version = tree
        .root()
        .attribute("version")
        .map(|version| ("version".to_owned(), version.to_owned()));
    version
        .into_iter()
        .chain(
            tree.root()
                .child("asset")
                .into_iter()
                .flat_map(Element::descendants)
                .filter_map(entry),
        )
        .take(100)
        .collect()
}

impl<'a> Reader<'a, '_, '_> {
    /// The root `<asset>` gives the unit and axis; a nested one that differs gets a warning.
    fn read_assets(&mut self) {
        let root = self.library.documents[0].tree.root().child("asset");
        let (mut meters, mut up_axis) = (1.0, Axis::Y);
        let all = self
            .library
            .documents
            .iter()
            .flat_map(|document| document.tree.all("asset"));
        for asset in root
            .into_iter()
            .chain(all.filter(|asset| Some(*asset) != root))
        {
            let unit = asset
                .child("unit")
                .filter(|unit| unit.attribute("meter").is_some())
                .map(|unit| (unit, unit.float("meter").filter(|&meters| meters > 0.0)));
            let named = |up: Element| {
                Axis::ALL
                    .into_iter()
                    .find(|axis| up.text().to_ascii_uppercase().starts_with(axis.name()))
            };
            let up = asset.child("up_axis").map(|up| (up, named(up)));
            if Some(asset) == root {
                (meters, up_axis) = (
                    unit.and_then(|unit| unit.1).unwrap_or(meters),
                    up.and_then(|up| up.1).unwrap_or(up_axis),
                );
            }
            let is_other_unit =
                |own: Option<f64>| own.is_none_or(|own| (own / meters - 1.0).abs() > 1e-6);
            for element in [
                unit.filter(|unit| is_other_unit(unit.1)).map(|unit| unit.0),
                up.filter(|up| up.1 != Some(up_axis)).map(|up| up.0),
            ]
            .into_iter()
            .flatten()
            {
                let cause = if Some(asset) == root {
                    "cannot be read"
                } else {
                    "differs from that of the root <asset>"
                };
                let used = if element.name() == "unit" {
                    format!("{meters} m")
                } else {
                    format!("{} up", up_axis.name())
                };
                self.warn(element, |warnings, line| {
                    warnings.add_about(element.name(), line, || {
                        format!("<{}> {cause}; {used} is used", element.name())
                    })
                });
            }
        }
        (self.load.scene.unit_meters, self.load.scene.up_axis) = (Some(meters), up_axis);
    }

    fn warn_of_unplayed(&mut self, channel: Option<Element<'a>>) {
        let first = |name: &str| {
            self.library
                .documents
                .iter()
                .find_map(|document| document.tree.all(name).next())
        };
        let channel =
            channel.map(|channel| (channel, "animation of materials and other properties"));
        let found: Vec<(Element, &str)> = NOT_PLAYED
            .iter()
            .filter_map(|&(name, what)| Some((first(name)?, what)))
            .chain(channel)
            .collect();
        if let Some(&(element, _)) = found.first() {
            let names: Vec<&str> = found.iter().map(|(_, what)| *what).collect();
            self.warn(element, |warnings, line| {
                warnings.add(line, || {
                    format!("not shown or played: {}", names.join(", "))
                })
            });
        }
    }

    /// Returns the names of all visual scenes, and which of them is shown.
    fn walk_visual_scene(&mut self, tree: &'a Tree) -> Result<(Vec<String>, usize)> {
        let mut scenes: Vec<Element> = tree.all("visual_scene").collect();
        let named = tree
            .root()
            .at(&["scene", "instance_visual_scene"])
            .and_then(|instance| {
                self.library
                    .follow(instance, "url", &["visual_scene"], &mut self.load.warnings)
            });
        scenes.extend(named.filter(|named| !scenes.contains(named)));
        let shown = self
            .load
            .options
            .visual_scene
            .or(scenes.iter().position(|scene| Some(*scene) == named))
            .unwrap_or(0);
        match scenes.get(shown) {
            Some(&scene) => {
                let mut path = vec![scene];
                scene
                    .children_named("node")
                    .try_for_each(|node| self.walk(node, None, &mut path))?;
            }
            None if self.load.options.visual_scene.is_some() => {
                fail!(
                    "there is no visual scene {}: the file has {}",
                    shown + 1,
                    scenes.len()
                )
            }
            None => {}
        }
        if self.placements.is_empty() && self.load.options.visual_scene.is_none() {
            for geometry in tree
                .all("geometry")
                .filter(|geometry| geometry.child("mesh").is_some())
            {
                self.load.warnings.add(0, || {
                    "no scene places this geometry, so it is shown at the origin".into()
                });
                self.placements.push((
                    NodeId::push(
                        &mut self.load.scene.nodes,
                        Node {
                            name: geometry.label().to_owned(),
                            ..Node::default()
                        },
                    ),
                    geometry,
                ));
            }
        }
        Ok((
            scenes
                .iter()
                .map(|scene| scene.label().to_owned())
                .collect(),
            shown,
        ))
    }
}
