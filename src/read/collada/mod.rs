//! COLLADA 1.4.1 and 1.5. References may point forwards, so shapes are built after the one pass over the XML.

mod animation;
mod arrays;
mod controller;
mod documents;
mod geometry;
mod instances;
mod library;
mod material;
mod names;
mod nodes;
mod scan;
mod stray_quote;
mod survey;
#[cfg(test)]
mod tests;
mod texture;
mod tree;
mod xml;

use std::sync::Arc;

use foldhash::HashMap;

use super::files::Input;
use super::{Load, excerpt};
use crate::diagnostic::{Result, WarningKind, Warnings, fail, shortened};
use crate::job::Job;
use crate::math::Axis;
use crate::scene::animation::Parameter;
use crate::scene::deform::Influences;
use crate::scene::{FileSummary, ImageId, Node, NodeId};
use documents::Document;
use library::Library;
use tree::{Element, Tree};

/// Turns parsed documents into the scene. Its methods are spread over this module's files by subject.
struct Reader<'a, 'b, 'c> {
    load: &'b mut Load<'c>,
    library: &'b Library<'a>,
    placements: Vec<MeshPlacement<'a>>,
    /// The scene's nodes for each `<node>`; kept only for a file with skins.
    copies_of_node: Option<HashMap<Element<'a>, Vec<NodeId>>>,
    /// The placed `<node>`s by sid or name; made when the first joint is looked up.
    nodes_by_label: Option<HashMap<&'a str, Element<'a>>>,
    parameters: HashMap<Element<'a>, ParameterRange>,
    influences: HashMap<Element<'a>, Arc<Influences>>,
    materials: HashMap<Element<'a>, material::ReadMaterial<'a>>,
    images: HashMap<Element<'a>, Option<ImageId>>,
}

/// An `<instance_geometry>`, an `<instance_controller>` or an unplaced `<geometry>`, with the node that shows it.
#[derive(Clone, Copy)]
struct MeshPlacement<'a> {
    node: NodeId,
    instance: Element<'a>,
}

/// Where an element's numbers stand among the animation's parameters.
struct ParameterRange {
    first: Parameter,
    len: usize,
}

/// The names of a file's visual scenes, and which of them is shown.
struct VisualScenes {
    names: Vec<String>,
    shown: usize,
}

/// The most characters of a file's own text that a message repeats.
const MOST_MESSAGE_CHARS: usize = 200;

/// The most entries of `<asset>` in the summary, and the most characters of each.
const MOST_ASSET_ENTRIES: usize = 100;
const MOST_ASSET_CHARS: usize = 500;

/// Two units are the same if their ratio is this close to 1.
const UNIT_TOLERANCE: f64 = 1e-6;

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
    let library = Library::new(&documents);
    let tree = &documents[0].tree;
    let has_skins = documents.iter().any(|document| document.tree.has("skin"));
    let mut reader = Reader {
        load,
        library: &library,
        placements: Vec::new(),
        copies_of_node: has_skins.then(HashMap::default),
        nodes_by_label: None,
        parameters: HashMap::default(),
        influences: HashMap::default(),
        materials: HashMap::default(),
        images: HashMap::default(),
    };

    // Channels come before nodes, since a node keeps its separate transforms only if one of them is animated.
    reader.read_assets();
    let unplayed_channel = reader.add_animation()?;
    reader.warn_of_unplayed(unplayed_channel);
    let visual_scenes = reader.walk_visual_scene(tree)?;
    reader.add_instances()?;

    for document in &documents {
        find_lines_of_words(load, document);
    }
    load.about = asset_entries(tree);
    load.scene.document = Some(summary(tree, visual_scenes));
    Ok(())
}

/// Text from the file, cut short for a message.
fn abridged(text: &str) -> String {
    shortened(text, MOST_MESSAGE_CHARS)
}

/// Reads a document again to move each warning about a word of an array to that word's own line.
fn find_lines_of_words(load: &mut Load, document: &Document) {
    let encoding = load.scene.files[document.file].encoding;
    load.warnings
        .find_words(&document.name, |line, (byte, skip)| {
            let job = Job::default();
            let input = load.files.open(&document.path, &job, load.budget).ok()?;
            let word =
                excerpt::words_in_list(input.text_in(encoding), line, byte, skip, 1).ok()??;
            Some(word.line)
        });
}

fn summary(tree: &Tree, visual_scenes: VisualScenes) -> FileSummary {
    let mut names: Vec<_> = tree.names.iter().filter(|name| name.count > 0).collect();
    names.sort_by_key(|name| name.first_rank);
    let elements = names
        .into_iter()
        .map(|name| (name.text.clone(), name.count, name.first_line))
        .collect();

    FileSummary {
        elements,
        visual_scenes: visual_scenes.names,
        shown_scene: visual_scenes.shown,
    }
}

/// The file's version and what its root `<asset>` says, as labels and texts.
fn asset_entries(tree: &Tree) -> Vec<(String, String)> {
    let mut entries = Vec::new();
    if let Some(version) = tree.root().attribute("version") {
        entries.push(("version".to_owned(), version.to_owned()));
    }
    if let Some(asset) = tree.root().child("asset") {
        let room = MOST_ASSET_ENTRIES - entries.len();
        entries.extend(asset.descendants().filter_map(asset_entry).take(room));
    }
    entries
}

fn asset_entry(element: Element) -> Option<(String, String)> {
    let text = if element.name() == "unit" {
        let name = element.attribute("name").unwrap_or("unit");
        let meters = element.float("meter").map_or(1.0, |meters| meters as f32);
        format!("{name} ({meters} m)")
    } else {
        shortened(element.text(), MOST_ASSET_CHARS)
    };
    if text.is_empty() {
        return None;
    }
    Some((element.name().replace('_', " "), text))
}

/// The length of a `<unit>`.
fn meters_of(unit: Element) -> Option<f64> {
    unit.float("meter").filter(|&meters| meters > 0.0)
}

/// The axis that an `<up_axis>` names.
fn axis_of(up_axis: Element) -> Option<Axis> {
    let text = up_axis.text().to_ascii_uppercase();
    Axis::ALL
        .into_iter()
        .find(|axis| text.starts_with(axis.name()))
}

impl<'a> Reader<'a, '_, '_> {
    /// Adds warnings at an element's line, in its own file.
    fn warn(&mut self, element: Element, add: impl FnOnce(&mut Warnings, u32)) {
        let mut warnings = Warnings::default();
        add(&mut warnings, element.line());
        let file = &self.library.document(element).name;
        self.load.warnings.merge(warnings, file);
    }

    /// The root `<asset>` gives the unit and axis; a nested one that differs gets a warning.
    fn read_assets(&mut self) {
        let documents = self.library.documents;
        let root = documents[0].tree.root().child("asset");
        let meters = root.and_then(|root| meters_of(root.child("unit")?));
        let meters = meters.unwrap_or(1.0);
        let up_axis = root.and_then(|root| axis_of(root.child("up_axis")?));
        let up_axis = up_axis.unwrap_or(Axis::Y);
        self.load.scene.unit_meters = Some(meters);
        self.load.scene.up_axis = up_axis;
        self.load.scene.declares_up_axis = true;

        if let Some(root) = root {
            self.check_asset(root, meters, up_axis, "cannot be read");
        }
        let assets = documents
            .iter()
            .flat_map(|document| document.tree.all("asset"));
        for asset in assets.filter(|&asset| Some(asset) != root) {
            self.check_asset(
                asset,
                meters,
                up_axis,
                "differs from that of the root <asset>",
            );
        }
    }

    /// Warns, giving `cause`, where an `<asset>` states another unit or axis than the one in use.
    fn check_asset(&mut self, asset: Element, meters: f64, up_axis: Axis, cause: &str) {
        let mut warn = |element: Element, used: String| {
            self.warn(element, |warnings, line| {
                warnings.add_about(WarningKind::UnitOrAxis, element.name(), line, || {
                    format!("<{}> {cause}; {used} is used", element.name())
                })
            });
        };

        if let Some(unit) = asset.child("unit")
            && unit.attribute("meter").is_some()
            && meters_of(unit).is_none_or(|own| (own / meters - 1.0).abs() > UNIT_TOLERANCE)
        {
            warn(unit, format!("{meters} m"));
        }
        if let Some(up) = asset.child("up_axis")
            && axis_of(up) != Some(up_axis)
        {
            warn(up, format!("{} up", up_axis.name()));
        }
    }

    /// Names all that is not shown or played in one warning.
    fn warn_of_unplayed(&mut self, channel: Option<Element<'a>>) {
        let documents = self.library.documents;
        let first_named = |name: &str| {
            documents
                .iter()
                .find_map(|document| document.tree.all(name).next())
        };
        let mut found: Vec<(Element, &str)> = NOT_PLAYED
            .iter()
            .filter_map(|&(name, what)| Some((first_named(name)?, what)))
            .collect();
        if let Some(channel) = channel {
            found.push((channel, "animation of materials and other properties"));
        }

        if let Some(&(element, _)) = found.first() {
            let names: Vec<&str> = found.iter().map(|(_, what)| *what).collect();
            self.warn(element, |warnings, line| {
                warnings.add(WarningKind::NotShown, line, || {
                    format!("not shown or played: {}", names.join(", "))
                })
            });
        }
    }

    /// Adds the nodes of the visual scene that the user chose, else of the one that the file names, else of the first.
    fn walk_visual_scene(&mut self, tree: &'a Tree) -> Result<VisualScenes> {
        let instance = tree.root().at(&["scene", "instance_visual_scene"]);
        let named = instance.and_then(|instance| self.follow_url(instance, &["visual_scene"]));

        // The named scene may stand in another file.
        let mut scenes: Vec<Element> = tree.all("visual_scene").collect();
        if let Some(named) = named
            && !scenes.contains(&named)
        {
            scenes.push(named);
        }

        let chosen = self.load.options.visual_scene;
        let default = scenes.iter().position(|&scene| Some(scene) == named);
        let shown = chosen.or(default).unwrap_or(0);
        if let Some(&scene) = scenes.get(shown) {
            let mut path = vec![scene];
            for node in scene.children_named("node") {
                self.walk(node, None, &mut path)?;
            }
        } else if chosen.is_some() {
            fail!(
                Usage,
                "there is no visual scene {}: the file has {}",
                shown + 1,
                scenes.len()
            );
        }

        if self.placements.is_empty() && chosen.is_none() {
            self.place_all_geometries(tree);
        }

        let names = scenes
            .iter()
            .map(|scene| scene.label().to_owned())
            .collect();
        Ok(VisualScenes { names, shown })
    }

    /// Gives each geometry a node at the origin, for a file whose scene places nothing.
    fn place_all_geometries(&mut self, tree: &'a Tree) {
        for geometry in tree.all("geometry") {
            if geometry.child("mesh").is_none() {
                continue;
            }
            self.load.warnings.add(WarningKind::Unplaced, 0, || {
                "no scene places this geometry, so it is shown at the origin".into()
            });

            let node = Node {
                name: geometry.label().to_owned(),
                ..Node::default()
            };
            self.placements.push(MeshPlacement {
                node: NodeId::push(&mut self.load.scene.nodes, node),
                instance: geometry,
            });
        }
    }

    /// The element that an `<instance_…>` refers to. Warns if there is none.
    fn follow_url(&mut self, instance: Element<'a>, kinds: &[&'a str]) -> Option<Element<'a>> {
        self.library
            .follow(instance, "url", kinds, &mut self.load.warnings)
    }
}
