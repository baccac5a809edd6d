//! Reads a material library through tobj.
//!
//! tobj gives up on a whole file for one bad line or byte, so each line is first checked and rewritten here, where
//! its number is still known. Names and file names pass through tobj as numbers, since they need not be UTF-8.

use std::fmt::Write;

use glam::{Affine2, Vec2};

use crate::diagnostic::{Error, Result, Warnings, fail, quoted};
use crate::limits::Budget;
use crate::scene::material::{Map, MapKind, Wrap};
use crate::scene::{ImageId, Material};
use crate::text::{self, number};

pub struct Definition {
    pub name: Vec<u8>,
    /// Without its name and maps.
    pub material: Material,
    pub maps: Vec<MapStatement>,
}

#[derive(Clone)]
pub struct MapStatement {
    pub kind: MapKind,
    pub file: Vec<u8>,
    pub line: u32,
    /// All but the image.
    pub options: Map,
}

#[derive(Default)]
struct Cleaned {
    text: String,
    names: Vec<Vec<u8>>,
    maps: Vec<MapStatement>,
}

pub fn parse(text: &[u8], budget: &Budget, warnings: &mut Warnings) -> Result<Vec<Definition>> {
    if text.starts_with(b"version https://git-lfs") {
        fail!("it is a Git LFS pointer");
    }
    let mut cleaned = Cleaned::default();
    for (statement, line) in text::lines(text).zip(1..) {
        let (keyword, rest) = text::split_word(statement);
        let keyword = keyword.to_ascii_lowercase();
        budget.charge(
            1,
            if keyword == b"newmtl" {
                1500
            } else {
                100 * rest.len().min(1)
            },
        )?;
        if cleaned.add(&keyword, rest, line).is_none() {
            warnings.add(line, || {
                format!(
                    "line skipped: {} cannot be read",
                    quoted(text::trim(statement))
                )
            });
        }
    }
    let (materials, _) = tobj::load_mtl_buf(&mut cleaned.text.as_bytes()).map_err(Error::new)?;
    Ok(materials
        .iter()
        .zip(cleaned.names)
        .map(|(material, name)| define(material, name, &cleaned.maps))
        .collect())
}

impl Cleaned {
    /// `None` for a statement that is known but malformed.
    fn add(&mut self, keyword: &[u8], rest: &[u8], line: u32) -> Option<()> {
        let values = text::words(&rest[..memchr::memchr(b'#', rest).unwrap_or(rest.len())])
            .filter(|word| !matches!(*word, b"-halo" | b"xyz"));
        let mut numbers = values.map(|word| {
            number::float(word)
                .map(|value| value as f32)
                .filter(|value| value.is_finite())
        });
        let mut add_map = |statement: &str, kind: MapKind| {
            self.maps.push(map_statement(kind, rest, line)?);
            Some(format!("{statement} {}", self.maps.len() - 1))
        };
        let statement = match keyword {
            b"newmtl" => {
                self.names.push(rest.to_vec());
                format!("newmtl {}", self.names.len())
            }
            b"kd" | b"ks" | b"ke" => {
                let red = numbers.next()??;
                // One number is a grey.
                let (green, blue) = numbers
                    .next()
                    .map_or(Some((red, red)), |green| green.zip(numbers.next()?))?;
                format!("K{} {red} {green} {blue}", keyword[1] as char)
            }
            b"ns" => format!("Ns {}", numbers.next()??),
            b"d" => format!("d {}", numbers.next()??),
            b"tr" => format!("Tr {}", numbers.next()??),
            b"illum" => format!("illum {}", numbers.next()?? as u8),
            [b'#', ..] => return Some(()),
            _ if !keyword
                .iter()
                .all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_') =>
            {
                return None;
            }
            // Exporters write a map statement with no name for a slot that is not in use.
            _ if rest.is_empty() => return Some(()),
            b"map_kd" => add_map("map_Kd", MapKind::Diffuse)?,
            b"map_ks" => add_map("map_Ks", MapKind::Specular)?,
            b"map_ke" => add_map("map_Ke", MapKind::Emissive)?,
            b"map_d" | b"map_opacity" => add_map("map_d", MapKind::Opacity)?,
            b"map_bump" | b"bump" => add_map("bump", MapKind::Bump)?,
            b"norm" | b"map_kn" | b"map_normal" => add_map("norm", MapKind::Normal)?,
            _ => return Some(()),
        };
        if self.names.is_empty() {
            return None;
        }
        writeln!(self.text, "{statement}").ok()
    }
}

/// Options, each with its own number of values, and then a file name that may hold spaces.
fn map_statement(kind: MapKind, mut rest: &[u8], line: u32) -> Option<MapStatement> {
    let (mut options, mut scale, mut offset) =
        (Map::new(ImageId::default()), Vec2::ONE, Vec2::ZERO);
    loop {
        let (option, mut after) = text::split_word(rest);
        let mut take_numbers = |most: usize| {
            let next = || {
                let (word, later) = text::split_word(after);
                // The last word is the file's name, even if that looks like a number.
                number::float(word)
                    .filter(|_| !later.is_empty())
                    .inspect(|_| after = later)
                    .map(|value| value as f32)
            };
            std::iter::from_fn(next).take(most).collect::<Vec<f32>>()
        };
        let pair = |values: Vec<f32>, default: f32| {
            Vec2::from([0, 1].map(|n| values.get(n).copied().unwrap_or(default)))
        };
        match &option.to_ascii_lowercase()[..] {
            b"-s" => scale = pair(take_numbers(3), 1.0),
            b"-o" => offset = pair(take_numbers(3), 0.0),
            b"-bm" => options.strength = pair(take_numbers(1), 1.0).x,
            b"-t" | b"-mm" | b"-boost" | b"-texres" => drop(take_numbers(3)),
            option @ (b"-clamp" | b"-blendu" | b"-blendv" | b"-cc" | b"-imfchan" | b"-type"
            | b"-colorspace") => {
                let value;
                (value, after) = text::split_word(after);
                if option == b"-clamp" && value.eq_ignore_ascii_case(b"on") {
                    options.wrap = [Wrap::Clamp; 2];
                }
            }
            _ => break,
        }
        rest = after;
    }
    options.uv_from_texcoord = Affine2::from_scale_angle_translation(scale, 0.0, offset);
    if kind == MapKind::Opacity {
        options.strength = 1.0;
    }
    // A `#` may be part of a name, so it starts a comment only after what looks like a whole one.
    let is_comment = |&at: &usize| {
        at > 1
            && text::is_space(rest[at - 1])
            && text::trim(&rest[..at])
                .iter()
                .rev()
                .take(5)
                .any(|&byte| byte == b'.')
    };
    let file = text::trim(
        &rest[..memchr::memchr_iter(b'#', rest)
            .find(is_comment)
            .unwrap_or(rest.len())],
    );
    (!file.is_empty()).then(|| MapStatement {
        kind,
        file: file.to_vec(),
        line,
        options,
    })
}

fn define(read: &tobj::Material, name: Vec<u8>, maps: &[MapStatement]) -> Definition {
    let other = |keyword: &str| read.unknown_param.get(keyword);
    let numbers = [
        read.diffuse_texture.as_ref(),
        read.specular_texture.as_ref(),
        read.dissolve_texture.as_ref(),
        read.normal_texture.as_ref(),
        other("map_Ke"),
        other("norm"),
    ];
    let maps: Vec<MapStatement> = numbers
        .into_iter()
        .flatten()
        .filter_map(|number| maps.get(number.parse::<usize>().ok()?).cloned())
        .collect();
    let plain = Material::PLAIN;
    // A map that the colour beside it would switch off is meant to show.
    let lit_by_map = |color: [f32; 3], kind: MapKind| {
        if color == [0.0; 3] && maps.iter().any(|map| map.kind == kind) {
            [1.0; 3]
        } else {
            color
        }
    };
    // No surface gives back twice its light, so such a colour runs to 255.
    let scale_of = |color: [f32; 3]| {
        if color.iter().any(|&value| value > 2.0) {
            1.0 / 255.0
        } else {
            1.0
        }
    };
    let material = Material {
        color: read.diffuse.map_or(plain.color, |color| {
            color.map(|value| value * scale_of(color))
        }),
        opacity: read
            .dissolve
            .or_else(|| Some(1.0 - other("Tr")?.parse::<f32>().ok()?))
            .unwrap_or(1.0),
        // Illumination models 0 and 1 have no highlight.
        specular: if read.illumination_model.is_some_and(|model| model < 2) {
            [0.0; 3]
        } else {
            lit_by_map(read.specular.unwrap_or(plain.specular), MapKind::Specular)
        },
        shininess: read.shininess.unwrap_or(plain.shininess),
        emissive: lit_by_map(read.emissive.unwrap_or_default(), MapKind::Emissive),
        ..plain
    };
    Definition {
        name,
        material,
        maps,
    }
}
