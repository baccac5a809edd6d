//! The property groups of a part, and what one of their entries makes of a corner.

use foldhash::HashMap;
use glam::{Vec3, Vec4};

use super::scan::Element;
use crate::diagnostic::{WarningKind, Warnings, quoted, shortened};
use crate::math::{linear_color, srgb_color};
use crate::scene::map::{Filter, Minification, Sampler, Wrap};
use crate::scene::material::Phong;

/// More layers or constituents are ignored, since each costs time at every corner.
const MOST_INGREDIENTS: usize = 16;

pub struct BaseMaterial {
    pub name: String,
    /// sRGB and alpha.
    pub color: Vec4,
}

pub struct Texture {
    pub path: String,
    pub sampler: Sampler,
    pub line: u32,
}

/// A group of a multi-property.
struct Layer {
    group: u32,
    /// Whether it multiplies what lies below it. If not, it covers that as far as its alpha says.
    multiplies: bool,
}

enum Group {
    Bases(Vec<BaseMaterial>),
    Colors(Vec<Vec4>),
    Texcoords {
        texture: u32,
        texcoords: Vec<[f32; 2]>,
    },
    /// Each mixture has a share for each constituent, which is an index into a group of base materials.
    Composites {
        bases: u32,
        constituents: Vec<u32>,
        mixtures: Vec<Vec<f64>>,
    },
    /// Each entry has an index into the group of each layer.
    Multi {
        layers: Vec<Layer>,
        entries: Vec<Vec<u32>>,
    },
}

/// What becomes a material of the scene.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Surface {
    Base { group: u32, index: u32 },
    Texture(u32),
}

/// What a property gives a corner.
#[derive(Clone, Copy, Default)]
pub struct Paint {
    pub surface: Option<Surface>,
    /// sRGB and alpha.
    pub color: Option<Vec4>,
    pub texcoord: Option<[f32; 2]>,
    /// Whether it is a texture that stands in for several layers.
    pub hides_layers: bool,
}

#[derive(Default)]
pub struct Properties {
    groups: HashMap<u32, Group>,
    pub textures: HashMap<u32, Texture>,
    /// The id of the group that entries go to.
    open_group: u32,
}

impl Properties {
    /// Takes in a texture, a group or an entry of one, and passes over any other element.
    pub fn take(&mut self, element: &Element, line: u32, warnings: &mut Warnings) {
        if element.name == "texture2d" {
            self.textures
                .insert(element.index("id"), texture(element, line));
        } else if let Some(group) = empty_group(element) {
            self.open_group = element.index("id");
            self.groups.insert(self.open_group, group);
        } else if let Some(group) = self.groups.get_mut(&self.open_group) {
            group.take_entry(element, line, warnings);
        }
    }

    pub fn base(&self, group: u32, index: u32) -> Option<&BaseMaterial> {
        match self.groups.get(&group)? {
            Group::Bases(bases) => bases.get(index as usize),
            _ => None,
        }
    }

    /// Returns `None` if there is no such property, or something that it names is not there.
    pub fn paint(&self, group: u32, index: u32) -> Option<Paint> {
        match self.groups.get(&group)? {
            Group::Multi { layers, entries } => self.layered(layers, entries.get(index as usize)?),
            _ => self.single(group, index),
        }
    }

    fn single(&self, group: u32, index: u32) -> Option<Paint> {
        let mut paint = Paint::default();
        match self.groups.get(&group)? {
            Group::Bases(bases) => {
                bases.get(index as usize)?;
                paint.surface = Some(Surface::Base { group, index });
            }
            Group::Colors(colors) => paint.color = Some(*colors.get(index as usize)?),
            Group::Texcoords { texture, texcoords } => {
                self.textures.get(texture)?;
                paint.surface = Some(Surface::Texture(*texture));
                paint.texcoord = Some(*texcoords.get(index as usize)?);
            }
            Group::Composites {
                bases,
                constituents,
                mixtures,
            } => {
                paint.color =
                    Some(self.mixed(*bases, constituents, mixtures.get(index as usize)?)?);
            }
            Group::Multi { .. } => return None,
        }
        Some(paint)
    }

    /// Mixes in linear light. Shares that add up to nothing count as equal.
    fn mixed(&self, bases: u32, constituents: &[u32], shares: &[f64]) -> Option<Vec4> {
        let share_of = |number: usize| {
            shares
                .get(number)
                .map_or(0.0, |share| share.clamp(0.0, 1.0) as f32)
        };
        let total: f32 = (0..constituents.len()).map(share_of).sum();

        let mut color = Vec3::ZERO;
        for (number, &index) in constituents.iter().enumerate() {
            let weight = if total > 0.0 {
                share_of(number) / total
            } else {
                1.0 / constituents.len() as f32
            };
            color += weight * linear(self.base(bases, index)?.color);
        }
        Some(opaque(color))
    }

    /// Blends layers of colours. A material has one image, so the top texture stands for all layers if there is one.
    fn layered(&self, layers: &[Layer], indices: &[u32]) -> Option<Paint> {
        let mut blended: Option<Vec3> = None;
        let mut textured = None;

        for (number, layer) in layers.iter().enumerate() {
            let paint = self.single(layer.group, indices.get(number).copied().unwrap_or(0))?;
            let color = match paint.surface {
                Some(Surface::Texture(_)) => {
                    textured = Some(Paint {
                        hides_layers: layers.len() > 1,
                        ..paint
                    });
                    continue;
                }
                Some(Surface::Base { group, index }) => self.base(group, index)?.color,
                None => paint.color?,
            };

            blended = Some(match blended {
                Some(below) if layer.multiplies => below * linear(color),
                Some(below) => below.lerp(linear(color), color.w),
                None => linear(color),
            });
        }

        Some(textured.unwrap_or(Paint {
            color: blended.map(opaque),
            ..Paint::default()
        }))
    }
}

fn linear(color: Vec4) -> Vec3 {
    linear_color(color.truncate().into())
}

fn opaque(linear: Vec3) -> Vec4 {
    Vec3::from(srgb_color(linear)).extend(1.0)
}

fn texture(element: &Element, line: u32) -> Texture {
    let wrap = ["tilestyleu", "tilestylev"].map(|name| match element.text(name) {
        Some("mirror") => Wrap::Mirror,
        Some("clamp" | "none") => Wrap::Clamp,
        _ => Wrap::Repeat,
    });
    let filter = (element.text("filter") == Some("nearest")).then_some(Filter::Nearest);

    Texture {
        path: element.text("path").unwrap_or_default().to_owned(),
        sampler: Sampler {
            wrap,
            magnification: filter,
            minification: filter.map(|texels| Minification {
                texels,
                mipmaps: None,
            }),
        },
        line,
    }
}

/// The group that an element starts, if it starts one.
fn empty_group(element: &Element) -> Option<Group> {
    let ingredients = |name| element.indices(name).into_iter().take(MOST_INGREDIENTS);

    Some(match element.name.as_str() {
        "basematerials" => Group::Bases(Vec::new()),
        "colorgroup" => Group::Colors(Vec::new()),
        "texture2dgroup" => Group::Texcoords {
            texture: element.index("texid"),
            texcoords: Vec::new(),
        },
        "compositematerials" => Group::Composites {
            bases: element.index("matid"),
            constituents: ingredients("matindices").collect(),
            mixtures: Vec::new(),
        },
        "multiproperties" => {
            // The first layer lies on nothing, so the file gives it no method.
            let mut methods = std::iter::once("mix").chain(element.words("blendmethods"));
            let layer = |group| Layer {
                group,
                multiplies: methods.next() == Some("multiply"),
            };
            Group::Multi {
                layers: ingredients("pids").map(layer).collect(),
                entries: Vec::new(),
            }
        }
        _ => return None,
    })
}

impl Group {
    fn take_entry(&mut self, element: &Element, line: u32, warnings: &mut Warnings) {
        let mut color_of = |name| {
            let written = element.text(name).unwrap_or_default();
            parse_color(written).unwrap_or_else(|| {
                warnings.add(WarningKind::BadNumber, line, || {
                    format!(
                        "{} is no colour, and is drawn grey",
                        quoted(written.as_bytes())
                    )
                });
                Vec3::from(Phong::PLAIN.diffuse).extend(1.0)
            })
        };

        match (self, element.name.as_str()) {
            (Self::Bases(bases), "base") => bases.push(BaseMaterial {
                name: shortened(element.text("name").unwrap_or_default(), 300),
                color: color_of("displaycolor"),
            }),
            (Self::Colors(colors), "color") => colors.push(color_of("color")),
            (Self::Texcoords { texcoords, .. }, "tex2coord") => {
                texcoords.push(texcoord(element).unwrap_or_else(|| {
                    warnings.add(WarningKind::BadTexcoord, line, || {
                        "a texcoord is not two finite numbers".into()
                    });
                    [0.0; 2]
                }));
            }
            (Self::Composites { mixtures, .. }, "composite") => {
                mixtures.push(element.floats("values").unwrap_or_else(|| {
                    warnings.add(WarningKind::BadNumber, line, || {
                        "a composite's shares are no numbers, and count as equal".into()
                    });
                    Vec::new()
                }));
            }
            (Self::Multi { entries, .. }, "multi") => entries.push(element.indices("pindices")),
            _ => {}
        }
    }
}

fn texcoord(element: &Element) -> Option<[f32; 2]> {
    let coordinate =
        |name| Some(*element.floats(name)?.first()? as f32).filter(|value| value.is_finite());
    Some([coordinate("u")?, coordinate("v")?])
}

/// Reads `#RRGGBB` or `#RRGGBBAA`.
fn parse_color(written: &str) -> Option<Vec4> {
    let bytes = match hex::decode(written.trim().trim_start_matches('#')).ok()?[..] {
        [red, green, blue] => [red, green, blue, u8::MAX],
        [red, green, blue, alpha] => [red, green, blue, alpha],
        _ => return None,
    };
    Some(Vec4::from(bytes.map(f32::from)) / 255.0)
}
