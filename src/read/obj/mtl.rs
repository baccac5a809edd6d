//! Reads a material library through tobj.
//!
//! tobj gives up on a whole file for one line that it cannot take, so each line is looked at first, where its number is
//! still known. Map statements go past tobj, which knows neither their options nor names that are not UTF-8.

use super::map_statement::MapStatement;
use crate::diagnostic::{Error, Result, Warnings, fail, quoted};
use crate::limits::Budget;
use crate::scene::Material;
use crate::scene::material::{MapKind, unit_color_scale};
use crate::text::{self, number};

/// What a material and any other statement take in memory, on their way through tobj.
const BYTES_PER_MATERIAL: usize = 1500;
const BYTES_PER_STATEMENT: usize = 100;

/// The statements whose values are used, as tobj spells them.
const VALUE_STATEMENTS: [(&str, Values); 7] = [
    ("Kd", Values::Color),
    ("Ks", Values::Color),
    ("Ke", Values::Color),
    ("Ns", Values::Number),
    ("d", Values::Number),
    ("Tr", Values::Number),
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
        fail!("it is a Git LFS pointer");
    }

    let mut library = Library::default();
    for (statement, line) in text::lines(text).zip(1..) {
        let statement = text::trim(statement);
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
                warnings.add(line, || {
                    format!("line skipped: {} cannot be read", quoted(statement))
                });
            }
        }
    }

    let (materials, _) = tobj::load_mtl_buf(&mut &library.for_tobj[..]).map_err(Error::new)?;
    for (definition, values) in library.definitions.iter_mut().zip(&materials) {
        definition.material = material_of(values, &definition.maps);
    }
    Ok(library.definitions)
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
    let plain = Material::PLAIN;
    let number = |keyword: &str| values.unknown_param.get(keyword)?.parse::<f32>().ok();

    // A map that the colour beside it would switch off is meant to show.
    let lit_by_map = |color: [f32; 3], kind: MapKind| {
        let is_switched_off = color == [0.0; 3] && maps.iter().any(|map| map.kind == Some(kind));
        if is_switched_off { [1.0; 3] } else { color }
    };

    let color = values.diffuse.unwrap_or(plain.color);
    let scale = unit_color_scale(color.into_iter().fold(0.0, f32::max));

    // Illumination models 0 and 1 have no highlight.
    let specular = match values.illumination_model {
        Some(0 | 1) => [0.0; 3],
        _ => lit_by_map(values.specular.unwrap_or(plain.specular), MapKind::Specular),
    };

    Material {
        color: color.map(|value| value * scale),
        opacity: values.dissolve.unwrap_or(1.0 - number("Tr").unwrap_or(0.0)),
        specular,
        shininess: values.shininess.unwrap_or(plain.shininess),
        emissive: lit_by_map(values.emissive.unwrap_or_default(), MapKind::Emissive),
        ..plain
    }
}
