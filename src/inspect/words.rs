//! Sizes and amounts in plain words, for the panel and the terminal.

use std::ops::Range;

use glam::DVec3;

use super::stats::Stats;
use crate::diagnostic::thousands;
use crate::math::{Axis, Bounds};
use crate::scene::Material;

/// The significant digits of a length, area or volume.
const SIZE_DIGITS: i32 = 4;
/// Numbers outside this range are written with an exponent.
const PLAIN_NUMBERS: Range<f64> = 1e-6..1e15;
/// How far, relatively, a file's unit may be from a known one and still go by its name.
const UNIT_TOLERANCE: f64 = 1e-4;
/// A model that is lower than this share of its longest side is called flat.
const FLAT_SHARE: f64 = 1e-6;
/// A smaller model is described in millimetres: nobody says that a screw is 0.012 m tall.
const SMALL_METERS: f64 = 0.3;
/// A ruler that adapts keeps its unit for a number from here on.
const LEAST_HANDY_NUMBER: f64 = 0.1;
/// It also keeps it only below these, for a length, an area and a volume.
const MOST_HANDY_NUMBERS: [f64; 3] = [1e4, 1e5, 1e6];
/// Inches are split into decimals down to here. What is smaller is given in metric units.
const LEAST_INCHES: f64 = 0.001;
/// The symbols and the metres of the units that such a ruler moves between, from the smallest.
const METRIC_STEPS: &[(&str, f64)] = &[
    ("nm", 1e-9),
    ("µm", 1e-6),
    ("mm", 0.001),
    ("cm", 0.01),
    ("m", 1.0),
    ("km", 1000.0),
];
const IMPERIAL_STEPS: &[(&str, f64)] = &[("in", 0.0254), ("ft", 0.3048)];
/// A model of this length or more may have the wrong unit.
const SUSPECT_LARGE_METERS: f64 = 300.0;
/// So may a model that is shorter than this.
const SUSPECT_TINY_METERS: f64 = 0.003;

/// A unit of length to show sizes in.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    /// The file's own, or in the window a neighbour of it that suits the size.
    #[default]
    File,
    Millimetres,
    Centimetres,
    Metres,
    Kilometres,
    Inches,
    Feet,
}

impl Unit {
    pub const ALL: [Self; 7] = [
        Self::File,
        Self::Millimetres,
        Self::Centimetres,
        Self::Metres,
        Self::Kilometres,
        Self::Inches,
        Self::Feet,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::File => "automatic",
            Self::Millimetres => "millimetres",
            Self::Centimetres => "centimetres",
            Self::Metres => "metres",
            Self::Kilometres => "kilometres",
            Self::Inches => "inches",
            Self::Feet => "feet",
        }
    }

    pub fn symbol(self) -> &'static str {
        match self {
            Self::File => "units",
            Self::Millimetres => "mm",
            Self::Centimetres => "cm",
            Self::Metres => "m",
            Self::Kilometres => "km",
            Self::Inches => "in",
            Self::Feet => "ft",
        }
    }

    pub fn meters(self) -> Option<f64> {
        match self {
            Self::File => None,
            Self::Millimetres => Some(0.001),
            Self::Centimetres => Some(0.01),
            Self::Metres => Some(1.0),
            Self::Kilometres => Some(1000.0),
            Self::Inches => Some(0.0254),
            Self::Feet => Some(0.3048),
        }
    }

    /// The unit that is written "mm", "in" and so on.
    pub fn of_symbol(symbol: &str) -> Option<Self> {
        let mut real = Self::ALL.into_iter().filter(|&unit| unit != Self::File);
        real.find(|unit| unit.symbol() == symbol)
    }

    /// The known unit that is this many metres long.
    fn of_size(meters: f64) -> Option<Self> {
        let is_close = |known: f64| (known / meters - 1.0).abs() < UNIT_TOLERANCE;
        Self::ALL
            .into_iter()
            .find(|unit| unit.meters().is_some_and(is_close))
    }
}

/// Turns a model's numbers into text with a unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ruler {
    unit: Unit,
    /// That of `unit`, unless the ruler has been suited to a size.
    symbol: &'static str,
    factor: f64,
    /// Whether each size may take another unit, in which it reads better.
    adapts: bool,
}

impl Ruler {
    /// Without a unit in the file there is nothing to convert from, so numbers stay plain.
    pub fn new(file_meters: Option<f64>, chosen: Unit) -> Self {
        let unit = match file_meters {
            None => Unit::File,
            Some(meters) if chosen == Unit::File => Unit::of_size(meters).unwrap_or(Unit::Metres),
            Some(_) => chosen,
        };
        Self {
            unit,
            symbol: unit.symbol(),
            factor: file_meters.unwrap_or(1.0) / unit.meters().unwrap_or(1.0),
            adapts: false,
        }
    }

    /// As [`Self::new`], but unless a unit is chosen, 0.09245 m is shown as 92.45 mm.
    pub fn adapting(file_meters: Option<f64>, chosen: Unit) -> Self {
        Self {
            adapts: chosen == Unit::File,
            ..Self::new(file_meters, chosen)
        }
    }

    /// A ruler that keeps to the one unit in which this one shows a length, for numbers that stand together.
    pub fn suited_to(self, length: f64) -> Self {
        self.suited_to_power(length, 1)
    }

    fn suited_to_power(self, value: f64, power: i32) -> Self {
        let fixed = Self {
            adapts: false,
            ..self
        };
        let Some(own_meters) = self.unit.meters().filter(|_| self.adapts) else {
            return fixed;
        };

        let number = (value * self.factor.powi(power)).abs();
        let handy = LEAST_HANDY_NUMBER..MOST_HANDY_NUMBERS[power as usize - 1];
        if !number.is_normal() || handy.contains(&number) {
            return fixed;
        }

        let number_in = |meters: f64| number * (own_meters / meters).powi(power);
        let is_imperial = matches!(self.unit, Unit::Inches | Unit::Feet);
        let steps = if is_imperial && number_in(IMPERIAL_STEPS[0].1) >= LEAST_INCHES {
            IMPERIAL_STEPS
        } else {
            METRIC_STEPS
        };

        // Engineers skip centimetres in a length. In an area or a volume, the step from mm to m would be too long.
        let is_usual = |symbol: &str| symbol != "cm" || power > 1;
        let largest_that_fits = steps
            .iter()
            .rfind(|(symbol, meters)| is_usual(symbol) && number_in(*meters) >= 1.0);
        let &(symbol, meters) = largest_that_fits.unwrap_or(&steps[0]);
        Self {
            symbol,
            factor: self.factor * own_meters / meters,
            ..fixed
        }
    }

    /// What a length in the file's units is multiplied with to be shown.
    pub fn factor(self) -> f64 {
        self.factor
    }

    pub fn symbol(self) -> &'static str {
        self.symbol
    }

    /// A length without its unit.
    pub fn number(self, length: f64, digits: i32) -> String {
        rounded(length * self.factor, digits)
    }

    /// A length, area or volume, for a `power` of 1, 2 or 3.
    pub fn show(self, value: f64, power: i32) -> String {
        let exponent = match power {
            1 => "",
            2 => "²",
            3 => "³",
            _ => unreachable!("a size has one, two or three dimensions"),
        };

        let ruler = self.suited_to_power(value, power);
        let number = rounded(value * ruler.factor.powi(power), SIZE_DIGITS);
        let symbol = if ruler.unit == Unit::File && number == "1" {
            "unit"
        } else {
            ruler.symbol
        };
        format!("{number} {symbol}{exponent}")
    }

    /// "0.5 × 0.3 × 1.26 m". The thickness that rounding has left to a flat model is shown as 0.
    pub fn size(self, bounds: &Bounds) -> String {
        let longest = bounds.size().max_element();
        let ruler = self.suited_to(longest);

        let numbers = bounds.size().to_array().map(|length| {
            let is_flat = length <= longest * FLAT_SHARE;
            ruler.number(if is_flat { 0.0 } else { length }, SIZE_DIGITS)
        });
        format!("{} {}", numbers.join(" × "), ruler.symbol)
    }
}

/// A number to some significant digits, with thousands separators. The whole part keeps all its digits.
pub fn rounded(value: f64, digits: i32) -> String {
    if value != 0.0 && !PLAIN_NUMBERS.contains(&value.abs()) {
        return format!("{value:.2e}");
    }

    let decimals = if value == 0.0 {
        0
    } else {
        let magnitude = value.abs().log10().floor() as i32;
        (digits - 1 - magnitude).max(0) as usize
    };
    let text = format!("{:.decimals$}", value.abs());
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));

    let sign = if value < 0.0 { "-" } else { "" };
    let whole = thousands(whole.parse().unwrap_or_default());
    let fraction = fraction.trim_end_matches('0');
    let point = if fraction.is_empty() { "" } else { "." };
    format!("{sign}{whole}{point}{fraction}")
}

/// A point, with enough decimals to tell apart the details of something that is `size` large.
pub fn coordinates(point: DVec3, size: f64) -> String {
    const DECIMALS_AT_SIZE_ONE: f64 = 4.0;
    const MOST_DECIMALS: f64 = 12.0;
    const SMALLEST_SIZE: f64 = 1e-9;

    let magnitude = size.max(SMALLEST_SIZE).log10().floor();
    let decimals = (DECIMALS_AT_SIZE_ONE - magnitude).clamp(0.0, MOST_DECIMALS) as usize;

    let show = |value: f64| {
        let padded = format!("{value:.decimals$}");
        let trimmed = if decimals > 0 {
            padded.trim_end_matches('0').trim_end_matches('.')
        } else {
            &padded
        };
        let text = if trimmed == "-0" { "0" } else { trimmed };
        text.to_owned()
    };
    point.to_array().map(show).join(", ")
}

pub fn bytes(count: u64) -> String {
    match count {
        0..1000 => format!("{count} B"),
        1000..1_000_000 => format!("{} kB", rounded(count as f64 / 1e3, 3)),
        1_000_000..1_000_000_000 => format!("{} MB", rounded(count as f64 / 1e6, 3)),
        _ => format!("{} GB", rounded(count as f64 / 1e9, 3)),
    }
}

pub fn duration(seconds: f64) -> String {
    if seconds < 1.0 {
        format!("{} ms", rounded(seconds * 1e3, 2))
    } else {
        format!("{} s", rounded(seconds, 3))
    }
}

/// "1 hole", "2,000 holes".
pub fn counted(count: u64, singular: &str, plural: &str) -> String {
    let noun = if count == 1 { singular } else { plural };
    format!("{} {noun}", thousands(count))
}

/// What a material's surface is like, beside its colour: "metal, roughness 0.3, 50% opaque".
pub fn finish(material: &Material) -> String {
    let percent = |share: f32| format!("{:.0}%", share * 100.0);
    let mut traits = Vec::new();

    if material.is_unlit {
        traits.push("unlit".to_owned());
    } else {
        match material.metallic {
            0.0 => {}
            1.0 => traits.push("metal".to_owned()),
            share => traits.push(format!("{} metal", percent(share))),
        }
        traits.push(format!(
            "roughness {}",
            rounded(material.roughness.into(), 2)
        ));
    }

    if material.effective_opacity() < 1.0 {
        traits.push(format!("{} opaque", percent(material.opacity)));
    }
    if material.transmission > 0.0 {
        traits.push("glass".to_owned());
    }
    if material.emission.max_element() > 0.0 {
        traits.push("glowing".to_owned());
    }
    if !material.is_double_sided {
        traits.push("one-sided".to_owned());
    }
    traits.join(", ")
}

/// What indexed buffers gain over flat ones. Where few vertices are shared, the indices cost more than that.
pub fn savings(stats: &Stats) -> String {
    let vertices = counted(stats.flat_vertices - stats.vertices, "vertex", "vertices");
    match stats.flat_bytes.checked_sub(stats.buffer_bytes) {
        Some(saved) => format!("saved {vertices} and {}", bytes(saved)),
        None => {
            let cost = stats.buffer_bytes - stats.flat_bytes;
            format!("saved {vertices}, cost {}", bytes(cost))
        }
    }
}

/// "1.26 m tall; the file is in metres, Z up". The height is along `shown_up`, which is named if it is not the file's.
pub fn size_sentence(
    bounds: &Bounds,
    file_meters: Option<f64>,
    shown_up: Axis,
    file_up: Axis,
    ruler: Ruler,
) -> String {
    let size = bounds.size();
    let longest = size.max_element();
    let is_small =
        !ruler.adapts && ruler.unit == Unit::Metres && longest * ruler.factor < SMALL_METERS;
    let ruler = if is_small {
        Ruler::new(file_meters, Unit::Millimetres)
    } else {
        ruler
    };

    let height = size[shown_up as usize];
    let extent = if height > longest * FLAT_SHARE {
        format!("{} tall", ruler.show(height, 1))
    } else {
        format!("Flat, {} across", ruler.show(longest, 1))
    };

    let extent = if shown_up == file_up {
        extent
    } else {
        format!("{extent} with {} up", shown_up.name())
    };

    let unit = match file_meters {
        Some(meters) => match Unit::of_size(meters) {
            Some(unit) => format!("is in {}", unit.name()),
            None => format!("is in units of {} m", rounded(meters, 6)),
        },
        None => "names no unit".to_owned(),
    };
    format!("{extent}; the file {unit}, {} up", file_up.name())
}

/// A word on a model that seems a thousand times too large or too small.
pub fn scale_hint(bounds: &Bounds, file_meters: Option<f64>) -> Option<String> {
    let has_unit = file_meters.is_some();
    let longest = bounds.size().max_element() * file_meters.unwrap_or(1.0);

    if longest >= SUSPECT_LARGE_METERS {
        let length = rounded(longest / 1000.0, 3);
        let hint = if has_unit {
            format!("Large for an object. If the unit is 1,000 times off, it is {length} m long.")
        } else {
            format!("Perhaps in millimetres: then it is {length} m long.")
        };
        Some(hint)
    } else if has_unit && longest > 0.0 && longest < SUSPECT_TINY_METERS {
        let length = rounded(longest * 1000.0, 3);
        Some(format!(
            "Tiny. If the unit is 1,000 times off, it is {length} m long."
        ))
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_adapt_unless_one_is_chosen() {
        const INCH: f64 = 0.0254;

        for (file_meters, value, power, text) in [
            (1.0, 0.09245, 1, "92.45 mm"),
            (1.0, 0.5, 1, "0.5 m"),
            (1.0, 1.21e-8, 1, "12.1 nm"),
            (1.0, 0.0, 1, "0 m"),
            (1.0, 0.002, 3, "2,000 cm³"),
            (0.001, 25_000.0, 1, "25 m"),
            (0.001, 8000.0, 3, "8,000 mm³"),
            (INCH, 1_440_000.0, 2, "10,000 ft²"),
            (INCH, 0.02, 1, "0.02 in"),
            (INCH, 0.0001, 1, "2.54 µm"),
        ] {
            let ruler = Ruler::adapting(Some(file_meters), Unit::File);
            assert_eq!(ruler.show(value, power), text);
        }

        let chosen = Ruler::adapting(Some(1.0), Unit::Metres);
        assert_eq!(chosen.show(0.09245, 1), "0.09245 m");

        let sheet = Bounds::around([DVec3::ZERO, DVec3::new(0.05, 1.21e-8, 0.002)]);
        let adapting = Ruler::adapting(Some(1.0), Unit::File);
        assert_eq!(adapting.size(&sheet), "50 × 0 × 2 mm");
    }

    #[test]
    fn sizes_read_plainly() {
        let bounds = Bounds {
            min: DVec3::ZERO,
            max: DVec3::new(0.5, 0.3, 1.26),
        };
        assert_eq!(
            size_sentence(
                &bounds,
                Some(1.0),
                Axis::Z,
                Axis::Z,
                Ruler::new(Some(1.0), Unit::File)
            ),
            "1.26 m tall; the file is in metres, Z up"
        );

        assert_eq!(
            Ruler::new(Some(0.0254), Unit::Millimetres).show(2.0, 2),
            "1,290 mm²"
        );
        assert_eq!(
            Ruler::new(None, Unit::Feet).show(0.000_123_46, 1),
            "0.0001235 units"
        );

        assert_eq!(scale_hint(&bounds, Some(1.0)), None);
        assert!(
            scale_hint(&bounds, Some(1000.0))
                .unwrap()
                .contains("1.26 m")
        );
        assert!(scale_hint(&bounds, Some(0.001)).unwrap().contains("1.26 m"));
    }
}
