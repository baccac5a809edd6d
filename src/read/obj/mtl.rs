//! Reads a material library through tobj.
//!
//! tobj gives up on a whole file for one line that it cannot take, so each line is looked at first, where its number is
//! still known. Map statements go past tobj, which knows neither their options nor names that are not UTF-8.

use std::borrow::Cow;

use super::map_statement::MapStatement;
use crate::diagnostic::{Error, ErrorKind, Result, WarningKind, Warnings, fail, quoted};
use crate::limits::Budget;
use crate::scene::material::{Phong, unit_color_scale};
use crate::scene::{MapKind, Material};
use crate::text::{self, number};

/// What a material and any other statement take in memory, on their way through tobj.
const BYTES_PER_MATERIAL: usize = 1500;
const BYTES_PER_STATEMENT: usize = 100;

/// The statements whose values are used, as tobj spells them.
const VALUE_STATEMENTS: [(&str, Values); 9] = [
    ("Kd", Values::Color),
    ("Ks", Values::Color),
    ("Ke", Values::Color),
    ("Ns", Values::Number),
    ("d", Values::Number),
    ("Tr", Values::Number),
    ("Pr", Values::Number),
    ("Pm", Values::Number),
    ("illum", Values::Integer),
];

#[derive(Clone, Copy, PartialEq)]
enum Values {
    Color,
    Number,
    Integer,
}

pub struct Definition {
    pub name: Vec<u8>,
    /// Without its name and maps.
    pub material: Material,
    /// All that name a file, whether it is drawn or not.
    pub maps: Vec<MapStatement>,
}

/// A line that is known, but malformed.
struct Unreadable;

#[derive(Default)]
struct Library {
    for_tobj: Vec<u8>,
    definitions: Vec<Definition>,
}

pub fn parse(text: &[u8], budget: &Budget, warnings: &mut Warnings) -> Result<Vec<Definition>> {
    if text.starts_with(b"version https://git-lfs") {
        fail!(Unsupported, "it is a Git LFS pointer");
    }

    let mut library = Library::default();
    for (statement, line) in statements(text) {
        let statement = text::trim(&statement);
        if statement.is_empty() || statement.starts_with(b"#") {
            continue;
        }

        let (keyword, rest) = text::split_word(statement);
        if keyword.eq_ignore_ascii_case(b"newmtl") {
            budget.charge(1, BYTES_PER_MATERIAL)?;
            library.start_material(rest);
        } else {
            budget.charge(1, BYTES_PER_STATEMENT)?;
            if library.add(keyword, rest, line).is_err() {
                warnings.add(WarningKind::BadLine, line, || {
                    format!("line skipped: {} cannot be read", quoted(statement))
                });
            }
        }
    }

    let (materials, _) =
        tobj::load_mtl_buf(&mut &library.for_tobj[..]).map_err(Error::of(ErrorKind::Malformed))?;
    for (definition, values) in library.definitions.iter_mut().zip(&materials) {
        if is_from_blender(text) {
            definition.lend_map(b"map_ns", b"map_pr");
            definition.lend_map(b"map_refl", b"map_pm");
            definition.lend_map(b"refl", b"map_pm");
        }

        // Some scan exporters put their only image here.
        definition.lend_map(b"map_ka", b"map_kd");
        definition.material = material_of(values, &definition.maps);
    }
    Ok(library.definitions)
}

/// Each statement with its first line. A backslash at the end of a line joins the next to it, except in a comment.
fn statements(text: &[u8]) -> impl Iterator<Item = (Cow<'_, [u8]>, u32)> {
    let mut lines = text::lines(text).map(text::trim).zip(1..).peekable();

    std::iter::from_fn(move || {
        let (first, line) = lines.next()?;
        let mut statement = Cow::Borrowed(first);

        while statement.ends_with(b"\\") && !first.starts_with(b"#") {
            let Some((next, _)) = lines.next_if(|(next, _)| !starts_statement(next)) else {
                break;
            };

            let joined = statement.to_mut();
            joined.pop();
            joined.push(b' ');
            joined.extend(next);
        }
        Some((statement, line))
    })
}

/// A Windows folder may end a line in a backslash too, so a known keyword is never taken for a continuation.
fn starts_statement(line: &[u8]) -> bool {
    let (keyword, rest) = text::split_word(line);
    let is_value = VALUE_STATEMENTS
        .iter()
        .any(|(known, _)| keyword.eq_ignore_ascii_case(known.as_bytes()));

    !rest.is_empty()
        && (is_value
            || keyword.eq_ignore_ascii_case(b"newmtl")
            || MapStatement::starts_with(keyword))
}

/// Blender writes its roughness map as `map_Ns`, and its metal map as `refl`.
fn is_from_blender(text: &[u8]) -> bool {
    text.starts_with(b"# Blender")
}

impl Definition {
    /// Lets the map of one statement serve for another that is not there.
    fn lend_map(&mut self, lender: &[u8], wanted: &[u8]) {
        if self.maps.iter().all(|map| map.keyword != wanted)
            && let Some(map) = self.maps.iter_mut().rfind(|map| map.keyword == lender)
        {
            map.keyword = wanted.to_vec();
        }
    }
}

impl Library {
    fn start_material(&mut self, name: &[u8]) {
        // The name stays here, since tobj refuses one that is empty or not UTF-8.
        self.for_tobj.extend(b"newmtl next\n");
        self.definitions.push(Definition {
            name: name.to_vec(),
            material: Material::PLAIN,
            maps: Vec::new(),
        });
    }

    fn add(&mut self, keyword: &[u8], rest: &[u8], line: u32) -> Result<(), Unreadable> {
        if !keyword
            .iter()
            .all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
        {
            return Err(Unreadable);
        }

        let known = VALUE_STATEMENTS
            .iter()
            .find(|(known, _)| keyword.eq_ignore_ascii_case(known.as_bytes()));
        if let Some(&(keyword, values)) = known {
            self.definitions.last().ok_or(Unreadable)?;

            let mended = if values.suit_tobj(rest) {
                rest
            } else {
                &values.mend(rest).ok_or(Unreadable)?
            };
            self.for_tobj
                .extend([keyword.as_bytes(), b" ", mended, b"\n"].concat());
        }

        // Exporters write a map statement with no name for a slot that is not in use.
        if MapStatement::starts_with(keyword) && !rest.is_empty() {
            let definition = self.definitions.last_mut().ok_or(Unreadable)?;
            definition
                .maps
                .push(MapStatement::parse(keyword, rest, line).ok_or(Unreadable)?);
        }
        Ok(())
    }
}

impl Values {
    fn suit_tobj(self, text: &[u8]) -> bool {
        let Ok(text) = str::from_utf8(text) else {
            return false;
        };
        let is_number = |word: &str| word.parse().is_ok_and(f32::is_finite);

        match self {
            Self::Color => text.split(' ').count() == 3 && text.split(' ').all(is_number),
            Self::Number => is_number(text),
            Self::Integer => text.parse::<u8>().is_ok(),
        }
    }

    /// Values with a comment, an option, a decimal comma or the like, as tobj takes them.
    fn mend(self, text: &[u8]) -> Option<Vec<u8>> {
        let uncommented = text.split(|&byte| byte == b'#').next()?;
        let mut numbers = text::words(uncommented)
            .filter(|word| !matches!(*word, b"-halo" | b"xyz"))
            .map(|word| {
                number::float(word)
                    .map(|value| value as f32)
                    .filter(|value| value.is_finite())
            });

        let first = numbers.next()??;
        let mended = match self {
            Self::Number => first.to_string(),
            Self::Integer => (first as u8).to_string(),
            Self::Color => match numbers.next() {
                Some(green) => format!("{first} {} {}", green?, numbers.next()??),
                // One number is a grey.
                None => format!("{first} {first} {first}"),
            },
        };
        Some(mended.into_bytes())
    }
}

fn material_of(values: &tobj::Material, maps: &[MapStatement]) -> Material {
    let number = |keyword: &str| values.unknown_param.get(keyword)?.parse::<f32>().ok();
    let has_map = |kind: MapKind| maps.iter().any(|map| map.kind() == Some(kind));

    // A map that the colour beside it would switch off is meant to show.
    let lit_by_map = |color: [f32; 3], kind: MapKind| {
        if color == [0.0; 3] && has_map(kind) {
            [1.0; 3]
        } else {
            color
        }
    };

    let diffuse = values.diffuse.unwrap_or(Phong::PLAIN.diffuse);
    let scale = unit_color_scale(diffuse.into_iter().fold(0.0, f32::max));

    // Illumination models 0 and 1 have no highlight.
    let specular = match values.illumination_model {
        Some(0 | 1) => Some([0.0; 3]),
        _ => values
            .specular
            .map(|color| lit_by_map(color, MapKind::Specular)),
    };

    let phong = Material::from_phong(Phong {
        diffuse: diffuse.map(|value| value * scale),
        emissive: lit_by_map(values.emissive.unwrap_or_default(), MapKind::Emission),
        specular,
        exponent: values.shininess,
    });

    // A map with no factor beside it holds as it is.
    let factor = |keyword: &str, kind: MapKind| number(keyword).or(has_map(kind).then_some(1.0));

    Material {
        opacity: values.dissolve.unwrap_or(1.0 - number("Tr").unwrap_or(0.0)),
        roughness: factor("Pr", MapKind::Roughness).unwrap_or(phong.roughness),
        metallic: factor("Pm", MapKind::Metallic).unwrap_or(0.0),
        ..phong
    }
}
