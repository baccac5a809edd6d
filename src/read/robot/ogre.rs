//! Ogre material scripts, from which Gazebo's models take their colours and textures, and Gazebo's stock materials.

use std::path::PathBuf;

use foldhash::HashMap;
use glam::Vec2;

use super::paint::{Paint, Texture};
use super::reader::{Reader, parse_color, parse_numbers};
use crate::diagnostic::{Result, WarningKind};
use crate::limits;
use crate::read::has_extension;
use crate::scene::material::Alpha;
use crate::scene::{MapKind, Place};

/// A longer chain of materials that inherit from each other is cut off.
const MOST_ANCESTORS: usize = 16;

/// An estimate of memory, for the budget.
const BYTES_PER_MATERIAL: usize = 400;

/// Where a model keeps its scripts by custom.
const USUAL_FOLDER: &str = "materials/scripts";

/// The names that follow `Gazebo/`. For those with a texture, which comes with Gazebo, a like colour stands in.
const STOCK_COLORS: [(&str, [f32; 3]); 34] = [
    ("Black", [0.0, 0.0, 0.0]),
    ("Blue", [0.0, 0.0, 1.0]),
    ("Bricks", [0.6, 0.3, 0.22]),
    ("CeilingTiled", [0.85, 0.85, 0.82]),
    ("CloudySky", [0.7, 0.78, 0.88]),
    ("DarkGray", [0.175, 0.175, 0.175]),
    ("DarkGrey", [0.175, 0.175, 0.175]),
    ("DarkMagenta", [0.6, 0.0, 0.6]),
    ("DarkOrange", [0.6, 0.3, 0.0]),
    ("DarkYellow", [0.7, 0.7, 0.0]),
    ("FlatBlack", [0.1, 0.1, 0.1]),
    ("Gold", [0.8, 0.65, 0.12]),
    ("Grass", [0.3, 0.45, 0.18]),
    ("Gray", [0.7, 0.7, 0.7]),
    ("Green", [0.0, 1.0, 0.0]),
    ("Grey", [0.7, 0.7, 0.7]),
    ("Indigo", [0.33, 0.0, 0.5]),
    ("LightBlue", [0.5, 0.5, 1.0]),
    ("Orange", [1.0, 0.51, 0.05]),
    ("PaintedWall", [0.85, 0.83, 0.78]),
    ("Purple", [1.0, 0.0, 1.0]),
    ("Red", [1.0, 0.0, 0.0]),
    ("RedBright", [0.87, 0.26, 0.07]),
    ("Residential", [0.35, 0.35, 0.35]),
    ("Road", [0.25, 0.25, 0.25]),
    ("Rockwall", [0.5, 0.47, 0.42]),
    ("SkyBlue", [0.13, 0.44, 0.7]),
    ("Turquoise", [0.0, 1.0, 1.0]),
    ("White", [1.0, 1.0, 1.0]),
    ("Wood", [0.66, 0.48, 0.3]),
    ("WoodFloor", [0.6, 0.42, 0.25]),
    ("WoodPallet", [0.72, 0.6, 0.42]),
    ("Yellow", [1.0, 1.0, 0.0]),
    ("ZincYellow", [0.97, 0.95, 0.21]),
];
const STOCK_TRANSPARENT_OPACITY: f32 = 0.5;

/// An SDF's `<script>`.
#[derive(Clone)]
pub struct Script {
    pub name: String,
    /// Script files, and folders of scripts and of textures.
    pub uris: Vec<String>,
    pub at: Place,
}

/// What is used of a material: the first value of each kind, and the first texture.
#[derive(Clone, Default)]
struct Definition {
    parent: Option<String>,
    paint: Paint,
    image: Option<String>,
    image_scale: Option<Vec2>,
    /// The units after the one that has the image.
    further_units: usize,
}

/// The materials of each script file that has been read.
#[derive(Default)]
pub struct Scripts(HashMap<PathBuf, HashMap<String, Definition>>);

impl Scripts {
    /// The material that a `<script>` names. One that nothing defines is empty, with a warning.
    pub fn paint(&mut self, reader: &mut Reader, script: &Script) -> Result<Paint> {
        let files = script_files(reader, script);
        for path in &files {
            self.read(reader, path, script.at)?;
        }

        let mut whole = None;
        let mut next_name = Some(script.name.as_str());
        for _ in 0..MOST_ANCESTORS {
            let Some(name) = next_name else { break };
            let definition = files.iter().find_map(|path| self.0[path].get(name));
            let paint = definition.map(|definition| definition.paint(reader, script));
            let Some(paint) = paint.or_else(|| stock(name)) else {
                let message =
                    format!("material {name} is not defined in any script that was found");
                reader.warn(WarningKind::MissingMaterial, script.at, message);
                break;
            };

            whole = Some(Paint::over(whole.unwrap_or_default(), paint));
            next_name = definition.and_then(|definition| definition.parent.as_deref());
        }
        Ok(whole.unwrap_or_default())
    }

    fn read(&mut self, reader: &mut Reader, path: &PathBuf, at: Place) -> Result<()> {
        if self.0.contains_key(path) {
            return Ok(());
        }
        limits::LINKED_FILES.check(self.0.len() + 1)?;

        let text = match reader.read_text(path) {
            Ok(text) => text,
            Err(cause) if reader.load.budget.is_spent() => return Err(cause),
            Err(cause) => {
                reader.warn(
                    WarningKind::MissingLibrary,
                    at,
                    format!("script {} cannot be read: {cause}", path.display()),
                );
                String::new()
            }
        };
        reader
            .load
            .budget
            .charge(text.matches("material").count(), BYTES_PER_MATERIAL)?;
        self.0.insert(path.clone(), parse(&text));
        Ok(())
    }
}

fn script_files(reader: &Reader, script: &Script) -> Vec<PathBuf> {
    let files = reader.load.files;
    let named_in = reader.path_of(script.at);
    let named = script
        .uris
        .iter()
        .filter_map(|uri| files.locate(uri, named_in));

    let mut found = Vec::new();
    for place in named.chain([named_in.with_file_name(USUAL_FOLDER)]) {
        found.extend(files.existing(&place));
        found.extend(files.files_in(&place));
    }
    found.retain(|path| has_extension(path, &["material"]));
    found
}

/// One of the materials that come with Gazebo.
pub fn stock(name: &str) -> Option<Paint> {
    let short = name.strip_prefix("Gazebo/")?;
    let transparent = short
        .strip_suffix("Transparent")
        .or(short.strip_suffix("TransparentOverlay"));
    let glowing = short.strip_suffix("Glow");

    let color_name = transparent.or(glowing).unwrap_or(short);
    let &(_, [red, green, blue]) = STOCK_COLORS
        .iter()
        .find(|(known, _)| *known == color_name)?;
    let opacity = if transparent.is_some() {
        STOCK_TRANSPARENT_OPACITY
    } else {
        1.0
    };
    let color = [red, green, blue, opacity];

    Some(Paint {
        name: Some(name.to_owned()),
        diffuse: Some(color),
        emissive: glowing.map(|_| color),
        ..Paint::default()
    })
}

impl Definition {
    fn paint(&self, reader: &Reader, script: &Script) -> Paint {
        let mut paint = Paint {
            name: Some(script.name.clone()),
            ..self.paint.clone()
        };
        let Some(image) = &self.image else {
            return paint;
        };

        // A script gives only an image's name. It lies in one of the folders that the SDF lists.
        let files = reader.load.files;
        let exists = |uri: &String| {
            files
                .locate(uri, reader.path_of(script.at))
                .and_then(|path| files.existing(&path))
                .is_some()
        };
        let mut candidates = script
            .uris
            .iter()
            .map(|folder| format!("{}/{image}", folder.trim_end_matches('/')));
        let uri = candidates.find(exists).unwrap_or_else(|| image.clone());

        let scale = self.image_scale.unwrap_or(Vec2::ONE);
        paint.textures.push(Texture {
            scale,
            ..Texture::new(MapKind::BaseColor, &uri, script.at)
        });
        paint
    }

    fn apply(&mut self, keyword: &str, rest: &str) {
        let paint = &mut self.paint;
        match keyword {
            "ambient" => paint.ambient = paint.ambient.or(parse_color(rest)),
            "diffuse" => paint.diffuse = paint.diffuse.or(parse_color(rest)),
            "emissive" => paint.emissive = paint.emissive.or(parse_color(rest)),
            "specular" if let Some((color, exponent)) = rest.rsplit_once(char::is_whitespace) => {
                paint.specular = paint.specular.or(parse_color(color));
                paint.exponent = paint.exponent.or(exponent.parse().ok());
            }
            "scene_blend" if rest == "alpha_blend" => {
                paint.alpha = paint.alpha.or(Some(Alpha::Blend))
            }
            "alpha_rejection"
                if let Some(Ok(level)) = rest.split_whitespace().nth(1).map(str::parse::<u8>) =>
            {
                paint.alpha = Some(Alpha::Mask(f32::from(level.max(1)) / 255.0));
            }
            "texture_unit" => self.further_units += usize::from(self.image.is_some()),
            "texture" if self.image.is_none() => self.image = first_name(rest).map(str::to_owned),
            "scale"
                if self.further_units == 0
                    && let Some([u, v]) = parse_numbers(rest).as_deref() =>
            {
                self.image_scale = Some(Vec2::new(*u as f32, *v as f32));
            }
            _ => {}
        }
    }
}

/// The first word, or the words in quotes.
fn first_name(text: &str) -> Option<&str> {
    match text.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => text.split_whitespace().next(),
    }
}

/// A material runs from its `material` statement to the next one, so that a misplaced brace does no harm.
fn parse(text: &str) -> HashMap<String, Definition> {
    let text = without_comments(text);
    let mut definitions: Vec<(String, Definition)> = Vec::new();

    for statement in text.split(['\n', '\r', '{', '}']).map(str::trim) {
        let (keyword, rest) = statement
            .split_once(char::is_whitespace)
            .unwrap_or((statement, ""));
        let rest = rest.trim();

        if keyword == "material" {
            let (name, parent) = rest
                .split_once(" :")
                .or(rest.split_once(": "))
                .unwrap_or((rest, ""));
            let parent = first_name(parent.trim()).map(str::to_owned);
            definitions.push((
                name.trim().trim_matches('"').to_owned(),
                Definition {
                    parent,
                    ..Definition::default()
                },
            ));
        } else if let Some((_, definition)) = definitions.last_mut() {
            definition.apply(keyword, rest);
        }
    }

    // Of two with one name, the first counts.
    definitions.into_iter().rev().collect()
}

fn without_comments(mut text: &str) -> String {
    let mut kept = String::new();
    while let Some((before, after)) = text.split_once('/') {
        kept.push_str(before);
        text = if after.starts_with('/') {
            after.trim_start_matches(|character| !matches!(character, '\n' | '\r'))
        } else if let Some(comment) = after.strip_prefix('*') {
            comment.split_once("*/").map_or("", |(_, rest)| rest)
        } else {
            kept.push('/');
            after
        };
    }
    kept + text
}
