//! Sizes and amounts in plain words, for the panel and the terminal.

use crate::diagnostic::thousands;
use crate::math::{Axis, Bounds};

/// A unit of length to show sizes in.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    /// The file's own.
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
        [
            "as in the file",
            "millimetres",
            "centimetres",
            "metres",
            "kilometres",
            "inches",
            "feet",
        ][self as usize]
    }

    fn symbol(self) -> &'static str {
        ["units", "mm", "cm", "m", "km", "in", "ft"][self as usize]
    }

    pub fn meters(self) -> Option<f64> {
        [
            None,
            Some(0.001),
            Some(0.01),
            Some(1.0),
            Some(1000.0),
            Some(0.0254),
            Some(0.3048),
        ][self as usize]
    }

    fn of_size(meters: f64) -> Option<Self> {
        Self::ALL.into_iter().find(|unit| {
            unit.meters()
                .is_some_and(|own| (own / meters - 1.0).abs() < 1e-4)
        })
    }
}

/// Turns a model's numbers into text in one unit.
#[derive(Clone, Copy, Debug)]
pub struct Ruler {
    unit: Unit,
    factor: f64,
}

impl Ruler {
    /// Without a unit in the file there is nothing to convert from, so numbers stay plain.
    pub fn new(file_meters: Option<f64>, chosen: Unit) -> Self {
        let Some(file_meters) = file_meters else {
            return Self {
                unit: Unit::File,
                factor: 1.0,
            };
        };
        let unit = if chosen == Unit::File {
            Unit::of_size(file_meters).unwrap_or(Unit::Metres)
        } else {
            chosen
        };
        Self {
            unit,
            factor: file_meters / unit.meters().unwrap_or(1.0),
        }
    }

    /// A length, area or volume, by `power`.
    pub fn show(self, value: f64, power: i32) -> String {
        let number = rounded(value * self.factor.powi(power), 4);
        let symbol = if self.unit == Unit::File && number == "1" {
            "unit"
        } else {
            self.unit.symbol()
        };
        format!("{number} {symbol}{}", ["", "²", "³"][power as usize - 1])
    }

    pub fn size(self, bounds: &Bounds) -> String {
        format!(
            "{} {}",
            bounds
                .size()
                .to_array()
                .map(|length| rounded(length * self.factor, 4))
                .join(" × "),
            self.unit.symbol()
        )
    }
}

/// To some significant digits, but never rounding the whole part, and with separators.
pub fn rounded(value: f64, digits: i32) -> String {
    if value != 0.0 && !(1e-6..1e15).contains(&value.abs()) {
        return format!("{value:.2e}");
    }
    let decimals = if value == 0.0 {
        0
    } else {
        (digits - 1 - value.abs().log10().floor() as i32).max(0) as usize
    };
    let text = format!("{:.decimals$}", value.abs());
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    let (sign, fraction) = (
        if value < 0.0 { "-" } else { "" },
        fraction.trim_end_matches('0'),
    );
    format!(
        "{sign}{}{}{fraction}",
        thousands(whole.parse().unwrap_or_default()),
        if fraction.is_empty() { "" } else { "." }
    )
}

/// A point, with enough decimals to tell apart the details of something that is `size` large.
pub fn coordinates(point: glam::DVec3, size: f64) -> String {
    let decimals = (4.0 - size.max(1e-9).log10().floor()).clamp(0.0, 12.0) as usize;
    let show = |value: f64| {
        let text = format!("{value:.decimals$}");
        let text = if decimals > 0 {
            text.trim_end_matches('0').trim_end_matches('.')
        } else {
            &text
        };
        if text == "-0" { "0" } else { text }.to_owned()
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
    format!(
        "{} {}",
        thousands(count),
        if count == 1 { singular } else { plural }
    )
}

/// What indexed buffers gain over flat ones. Where few vertices are shared, the indices cost more than that.
pub fn savings(stats: &super::stats::Stats) -> String {
    let vertices = counted(stats.flat_vertices - stats.vertices, "vertex", "vertices");
    match stats.flat_bytes.checked_sub(stats.buffer_bytes) {
        Some(saved) => format!("saved {vertices} and {}", bytes(saved)),
        None => format!(
            "saved {vertices}, cost {}",
            bytes(stats.buffer_bytes - stats.flat_bytes)
        ),
    }
}

/// "1.26 m tall; the file is in metres, Z up". The height is along `shown_up`, which the user may have overridden.
pub fn size_sentence(
    bounds: &Bounds,
    file_meters: Option<f64>,
    shown_up: Axis,
    file_up: Axis,
    ruler: Ruler,
) -> String {
    let size = bounds.size();
    // Nobody says that a screw is 0.012 m tall.
    let is_small = ruler.unit == Unit::Metres && size.max_element() * ruler.factor < 0.3;
    let ruler = if is_small {
        Ruler::new(file_meters, Unit::Millimetres)
    } else {
        ruler
    };
    let extent = match size[shown_up as usize] {
        height if height > size.max_element() * 1e-6 => format!("{} tall", ruler.show(height, 1)),
        _ => format!("Flat, {} across", ruler.show(size.max_element(), 1)),
    };
    let unit = match file_meters {
        Some(meters) => Unit::of_size(meters).map_or_else(
            || format!("is in units of {} m", rounded(meters, 6)),
            |unit| format!("is in {}", unit.name()),
        ),
        None => "names no unit".to_owned(),
    };
    format!("{extent}; the file {unit}, {} up", file_up.name())
}

/// A word on a model that seems a thousand times too large or too small.
pub fn scale_hint(bounds: &Bounds, file_meters: Option<f64>) -> Option<String> {
    let longest = bounds.size().max_element() * file_meters.unwrap_or(1.0);
    match file_meters {
        Some(_) if longest >= 300.0 => Some(format!(
            "Large for an object. If the unit is 1,000 times off, it is {} m long.",
            rounded(longest / 1000.0, 3)
        )),
        Some(_) if longest > 0.0 && longest < 0.003 => Some(format!(
            "Tiny. If the unit is 1,000 times off, it is {} m long.",
            rounded(longest * 1000.0, 3)
        )),
        None if longest >= 300.0 => Some(format!(
            "Perhaps in millimetres: then it is {} m long.",
            rounded(longest / 1000.0, 3)
        )),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use glam::DVec3;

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
