//! Reads any line of an OBJ, however it is spelled.

use super::{ABSENT, Chunk, Event, INVALID, RELATIVE};
use crate::build::Primitive;
use crate::diagnostic::{WarningKind, quoted};
use crate::text::{self, number};

/// How far back a relative index may point.
const RELATIVE_REACH: i64 = 1 << 30;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
/// This is longer than any keyword, so a word that is cut to it matches none.
const KEYWORD_BYTES: usize = 12;

impl Chunk {
    /// Scans the first line of `text`, with those that continue it, and returns the rest.
    #[inline(never)]
    pub(super) fn any_line<'a>(&mut self, text: &'a [u8]) -> &'a [u8] {
        let first_line = self.lines;
        let (line, mut rest) = text::split_line(text);
        let mut line = text::trim(line);
        if line.starts_with(b"#") || !is_continued(line) {
            self.statement(line, first_line);
            return rest;
        }

        let mut joined = Vec::new();
        while is_continued(line) && !rest.is_empty() {
            joined.extend(&line[..line.len() - 1]);
            joined.push(b' ');
            (line, rest) = text::split_line(rest);
            line = text::trim(line);
            self.lines += 1;
        }
        joined.extend(line.strip_suffix(b"\\").unwrap_or(line));

        self.statement(&joined, first_line);
        rest
    }

    fn statement(&mut self, text: &[u8], line: u32) {
        // Files that were joined bring a byte order mark each.
        let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        let (keyword, rest) = text::split_word(text);

        // A `#` starts a comment after numbers, but may be part of a name.
        let comment = memchr::memchr(b'#', rest).unwrap_or(rest.len());
        let values = &rest[..comment];

        let mut lowercase = [0; KEYWORD_BYTES];
        let length = keyword.len().min(KEYWORD_BYTES);
        lowercase[..length].copy_from_slice(&keyword[..length]);
        lowercase.make_ascii_lowercase();

        match &lowercase[..length] {
            b"v" => self.position(values),
            b"vt" => self.texcoord(values),
            b"vn" => self.normal(values),
            b"f" | b"fo" => self.element(Primitive::Polygon, values, line),
            b"l" => self.element(Primitive::Polyline, values, line),
            b"p" => self.element(Primitive::Points, values, line),
            b"o" => self.divide(line, Event::Object(rest.to_vec())),
            b"g" => self.divide(line, Event::Group(rest.to_vec())),
            b"usemtl" => self.events.push((line, Event::Material(rest.to_vec()))),
            b"mtllib" => self.events.push((line, Event::Library(rest.to_vec()))),
            b"s" => self.divide(line, Event::Smoothing(smoothing_group(values))),
            b"#mrgb" => {
                let (colors, _) = rest.as_chunks();
                self.painted.extend(colors.iter().map(zbrush_color));
            }
            b"curv" | b"curv2" => {
                self.warnings
                    .add_about(WarningKind::NotShown, "curve", line, || {
                        format!("free-form curve ({}) is not drawn", quoted(keyword))
                    })
            }
            b"surf" => self
                .warnings
                .add_about(WarningKind::NotShown, "surface", line, || {
                    format!("free-form surface ({}) is not drawn", quoted(keyword))
                }),
            [] | [b'#' | b'$' | b'!', ..] => {}
            known if WITHOUT_EFFECT.iter().any(|word| word.as_bytes() == known) => {}
            _ => self.warnings.add(WarningKind::BadLine, line, || {
                format!("line skipped: {} is not an OBJ statement", quoted(keyword))
            }),
        }
    }

    /// Adds an event after which the same indices make another vertex.
    fn divide(&mut self, line: u32, event: Event) {
        self.memory.forget_keys(self.keys.len());
        self.events.push((line, event));
    }

    /// A position that cannot be read is kept as NaN, so that later indices stay right. So are texcoords and normals.
    fn position(&mut self, values: &[u8]) {
        let position = match numbers(values) {
            Some(([x, y, z, red, green, blue], 6)) => {
                self.color_next_position([red, green, blue]);
                [x, y, z]
            }
            Some(([x, y, z, ..], 3..)) => [x, y, z],
            // Words that follow three numbers do no harm.
            _ => match numbers(values) {
                Some((position, 3)) => position,
                _ => [f64::NAN; 3],
            },
        };
        self.add_position(position);
    }

    fn texcoord(&mut self, values: &[u8]) {
        let texcoord = match numbers(values) {
            Some(([u, v], _)) => [u as f32, v as f32],
            None => [f32::NAN; 2],
        };
        self.texcoords.push(texcoord);
    }

    fn normal(&mut self, values: &[u8]) {
        let normal = match numbers(values) {
            Some((normal, 3)) => normal,
            _ => [f64::NAN; 3],
        };
        self.add_normal(normal);
    }

    fn element(&mut self, primitive: Primitive, values: &[u8], line: u32) {
        let first = self.corners.len();
        let counts = self.counts();

        for word in text::words(values) {
            let fields = word.split(|&byte| byte == b'/');
            let mut corner = [ABSENT; 3];
            for ((index, field), count) in corner.iter_mut().zip(fields).zip(counts) {
                *index = any_index(field, count);
            }
            self.add_key(corner);
        }

        self.add_element(primitive, line, self.corners.len() - first);
    }
}

/// Whether a line ends in a backslash. One after a non-ASCII byte does not count, because in Shift-JIS and GBK it may
/// be the second half of a character.
fn is_continued(line: &[u8]) -> bool {
    matches!(line, [b'\\'] | [.., 0..128, b'\\'])
}

/// Reads an index in any spelling. The chunk so far has `count` entries of its kind.
fn any_index(field: &[u8], count: usize) -> u32 {
    if field.is_empty() {
        return ABSENT;
    }

    match number::integer(field) {
        Some(absolute @ 1..) => absolute.min(INVALID.into()) as u32,
        Some(relative) if (-RELATIVE_REACH..0).contains(&relative) => {
            (i64::from(RELATIVE) + count as i64 + 1 + relative) as u32
        }
        _ => INVALID,
    }
}

/// The group that an `s` statement names: 1 for `on`, and 0 for `off` or any other word.
fn smoothing_group(values: &[u8]) -> u32 {
    let (word, _) = text::split_word(values);
    match number::integer(word) {
        // The top bit stays free, to tell a group from a normal's index.
        Some(group) => group as u32 & INVALID,
        None => u32::from(word.eq_ignore_ascii_case(b"on")),
    }
}

/// Reads ZBrush's `MMRRGGBB` in hexadecimal. Anything else gives white.
fn zbrush_color(digits: &[u8; 8]) -> [u8; 3] {
    let packed = std::str::from_utf8(digits)
        .ok()
        .and_then(|hex| u32::from_str_radix(hex, 16).ok());
    let [_mask, red, green, blue] = packed.unwrap_or(u32::MAX).to_be_bytes();
    [red, green, blue]
}

/// Statements of the format that a viewer has no use for, or that only prepare a free-form element.
const WITHOUT_EFFECT: [&str; 23] = [
    "vp",
    "cstype",
    "deg",
    "bmat",
    "step",
    "parm",
    "trim",
    "hole",
    "scrv",
    "sp",
    "end",
    "con",
    "mg",
    "bevel",
    "c_interp",
    "d_interp",
    "lod",
    "maplib",
    "usemap",
    "shadow_obj",
    "trace_obj",
    "ctech",
    "stech",
];

/// Up to `N` numbers, with zeros for the rest, and their count. `None` if there is none or one is not a number.
fn numbers<const N: usize>(text: &[u8]) -> Option<([f64; N], usize)> {
    let mut values = [0.0; N];
    let mut count = 0;
    for (value, word) in values.iter_mut().zip(text::words(text)) {
        *value = number::float(word)?;
        count += 1;
    }
    (count > 0).then_some((values, count))
}
