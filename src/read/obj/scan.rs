//! Turns a chunk of OBJ text into numbers and events, knowing nothing of the chunks before it.
//!
//! The `quick_*` functions take the lines that exporters write by the million, and leave anything odd to `statement`.

use crate::build::Primitive;
use crate::diagnostic::{Warnings, quoted};
use crate::text;
use crate::text::chunks::Text;
use crate::text::number::{self, digits_at, float_at};

/// An index that the corner does not have. Others count from 1.
pub const ABSENT: u32 = 0;
/// An index that can name nothing: zero, too large, or not a number.
pub const INVALID: u32 = (1 << 31) - 1;
/// A relative index is stored as this plus its place counted from the chunk's start, which may be negative.
const RELATIVE: u32 = 3 << 30;

/// The indices of a position, a texcoord and a normal.
pub type Corner = [u32; 3];

/// Makes a scanned index absolute, given how many of its kind came before the chunk.
#[inline]
pub fn resolve(index: u32, before: u32) -> u32 {
    if index <= INVALID {
        return index;
    }
    let absolute = index.wrapping_sub(RELATIVE).wrapping_add(before);
    if absolute as i32 > 0 {
        absolute
    } else {
        INVALID
    }
}

/// Consecutive elements of one kind and size, an even number of lines apart.
#[derive(Clone, Copy, Debug)]
pub struct Elements {
    pub primitive: Primitive,
    pub corners_each: u32,
    pub count: u32,
    pub line_step: u32,
}

#[derive(Debug)]
pub enum Event {
    Elements(Elements),
    Object(Vec<u8>),
    Group(Vec<u8>),
    Material(Vec<u8>),
    Library(Vec<u8>),
    Smoothing(u32),
}

/// Lines count from 1 at the chunk's start.
#[derive(Default)]
pub struct Chunk {
    pub positions: Vec<[f64; 3]>,
    /// By position, as written; shorter than `positions` if the last ones have none.
    pub colors: Vec<[f32; 3]>,
    /// ZBrush's colours, which go to the file's positions in order.
    pub painted: Vec<[u8; 3]>,
    pub texcoords: Vec<[f32; 2]>,
    pub normals: Vec<[f32; 3]>,
    pub corners: Vec<Corner>,
    pub events: Vec<(u32, Event)>,
    pub lines: u32,
    pub warnings: Warnings,
}

pub const UNCOLORED: [f32; 3] = [f32::NAN; 3];

/// Where the next line starts, if only spaces stand between `at` and the end of this one.
#[inline(always)]
fn line_end(text: &[u8], mut at: usize) -> Option<usize> {
    loop {
        match text[at] {
            b'\n' => return Some(at + 1),
            b'\r' => return Some(at + 1 + usize::from(text[at + 1] == b'\n')),
            b' ' => at += 1,
            _ => return None,
        }
    }
}

/// `N` plain numbers, each after one or more spaces, and their end.
#[inline(always)]
fn floats_at<const N: usize>(text: &[u8], mut at: usize) -> Option<([f64; N], usize)> {
    let mut values = [0.0; N];
    for value in &mut values {
        if text[at] != b' ' {
            return None;
        }
        at += 1;
        while text[at] == b' ' {
            at += 1;
        }
        (*value, at) = float_at(text, at)?;
    }
    Some((values, at))
}

#[inline(always)]
fn index_at(text: &[u8], at: usize, count: usize) -> Option<(u32, usize)> {
    match digits_at(text, at) {
        Some((0, _)) => None,
        None if text[at] == b'-' => digits_at(text, at + 1)
            .filter(|found| found.0 != 0)
            .map(|(back, end)| (RELATIVE + count as u32 + 1 - back, end)),
        found => found,
    }
}

impl Chunk {
    pub fn scan(text: &Text, chunk: &mut Self) {
        chunk.clear();
        let (mut at, end, text) = (0, text.end, text.padded);
        while at < end {
            chunk.lines += 1;
            let quick = match [text[at], text[at + 1]] {
                [b'f', b' '] => chunk.quick_face(text, at + 1),
                [b'v', b' '] => chunk.quick_position(text, at + 1),
                [b'v', b't'] => chunk.quick_texcoord(text, at + 2),
                [b'v', b'n'] => chunk.quick_normal(text, at + 2),
                _ => None,
            };
            at = quick.unwrap_or_else(|| end - chunk.any_line(&text[at..end]).len());
        }
    }

    fn clear(&mut self) {
        self.positions.clear();
        self.colors.clear();
        self.painted.clear();
        self.texcoords.clear();
        self.normals.clear();
        self.corners.clear();
        self.events.clear();
        self.lines = 0;
        self.warnings = Warnings::default();
    }

    #[inline(always)]
    fn quick_position(&mut self, text: &[u8], at: usize) -> Option<usize> {
        let (position, at) = floats_at(text, at)?;
        let next = line_end(text, at).or_else(|| {
            let (color, at) = floats_at(text, at)?;
            line_end(text, at).inspect(|_| self.color_next_position(color))
        })?;
        self.positions.push(position);
        Some(next)
    }

    fn color_next_position(&mut self, color: [f64; 3]) {
        self.colors.resize(self.positions.len(), UNCOLORED);
        self.colors.push(color.map(|value| value as f32));
    }

    #[inline(always)]
    fn quick_texcoord(&mut self, text: &[u8], at: usize) -> Option<usize> {
        let ([u, v], at) = floats_at(text, at)?;
        let next = line_end(text, at).or_else(|| line_end(text, floats_at::<1>(text, at)?.1))?;
        self.texcoords.push([u as f32, v as f32]);
        Some(next)
    }

    #[inline(always)]
    fn quick_normal(&mut self, text: &[u8], at: usize) -> Option<usize> {
        let ([x, y, z], at) = floats_at(text, at)?;
        let next = line_end(text, at)?;
        self.normals.push([x as f32, y as f32, z as f32]);
        Some(next)
    }

    #[inline(always)]
    fn quick_face(&mut self, text: &[u8], at: usize) -> Option<usize> {
        let first = self.corners.len();
        let next = self.quick_corners(text, at);
        match next {
            Some(_) => self.add_element(Primitive::Polygon, self.lines, self.corners.len() - first),
            None => self.corners.truncate(first),
        }
        next
    }

    #[inline(always)]
    fn quick_corners(&mut self, text: &[u8], mut at: usize) -> Option<usize> {
        while text[at] == b' ' && text[at + 1] > b' ' {
            let (position, mut texcoord, mut normal);
            (position, at) = index_at(text, at + 1, self.positions.len())?;
            (texcoord, normal) = (ABSENT, ABSENT);
            if text[at] == b'/' {
                at += 1;
                if text[at] != b'/' {
                    (texcoord, at) = index_at(text, at, self.texcoords.len())?;
                }
                if text[at] == b'/' {
                    (normal, at) = index_at(text, at + 1, self.normals.len())?;
                }
            }
            self.corners.push([position, texcoord, normal]);
        }
        line_end(text, at)
    }

    #[inline(always)]
    fn add_element(&mut self, primitive: Primitive, line: u32, corners: usize) {
        if let Some((first, Event::Elements(run))) = self.events.last_mut()
            && run.primitive == primitive
            && run.corners_each as usize == corners
        {
            if run.count == 1 {
                run.line_step = line - *first;
            }
            if *first + run.count * run.line_step == line {
                run.count += 1;
                return;
            }
        }
        self.events.push((
            line,
            Event::Elements(Elements {
                primitive,
                corners_each: corners as u32,
                count: 1,
                line_step: 0,
            }),
        ));
    }

    /// Scans the first line of `text`, with those that continue it, and returns the rest.
    #[inline(never)]
    fn any_line<'a>(&mut self, text: &'a [u8]) -> &'a [u8] {
        let (first_line, (line, mut rest)) = (self.lines, text::split_line(text));
        let mut line = text::trim(line);
        // In Shift-JIS and GBK, the last byte of a name may be that of a backslash.
        let goes_on = |line: &[u8]| matches!(line, [b'\\'] | [.., 0..128, b'\\']);
        if line.starts_with(b"#") || !goes_on(line) {
            self.statement(line, first_line);
            return rest;
        }
        let mut joined = Vec::new();
        while goes_on(line) && !rest.is_empty() {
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
        let (keyword, rest) = text::split_word(text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text));
        let values = &rest[..memchr::memchr(b'#', rest).unwrap_or(rest.len())];
        let mut lower = [0; 12];
        let length = keyword.len().min(lower.len());
        lower[..length].copy_from_slice(&keyword[..length]);
        lower.make_ascii_lowercase();
        match &lower[..length] {
            b"v" => self.position(values),
            b"vt" => self
                .texcoords
                .push(numbers(values).map_or([f32::NAN; 2], |([u, v], _)| [u as f32, v as f32])),
            b"vn" => self.normals.push(
                numbers::<3>(values)
                    .filter(|found| found.1 == 3)
                    .map_or([f32::NAN; 3], |found| found.0.map(|x| x as f32)),
            ),
            b"f" | b"fo" => self.element(Primitive::Polygon, values, line),
            b"l" => self.element(Primitive::Polyline, values, line),
            b"p" => self.element(Primitive::Points, values, line),
            b"o" => self.events.push((line, Event::Object(rest.to_vec()))),
            b"g" => self.events.push((line, Event::Group(rest.to_vec()))),
            b"usemtl" => self.events.push((line, Event::Material(rest.to_vec()))),
            b"mtllib" => self.events.push((line, Event::Library(rest.to_vec()))),
            b"s" => {
                let word = text::split_word(values).0;
                let group = number::integer(word)
                    .map_or(u32::from(word.eq_ignore_ascii_case(b"on")), |group| {
                        group as u32 & INVALID
                    });
                self.events.push((line, Event::Smoothing(group)));
            }
            b"#mrgb" => self
                .painted
                .extend(rest.as_chunks::<8>().0.iter().map(|digits| {
                    let [_mask, red, green, blue] = std::str::from_utf8(digits)
                        .ok()
                        .and_then(|hex| u32::from_str_radix(hex, 16).ok())
                        .unwrap_or(u32::MAX)
                        .to_be_bytes();
                    [red, green, blue]
                })),
            b"curv" | b"curv2" => self.warnings.add(line, || {
                format!("free-form curve ({}) is not drawn", quoted(keyword))
            }),
            b"surf" => self.warnings.add(line, || {
                format!("free-form surface ({}) is not drawn", quoted(keyword))
            }),
            [] | [b'#' | b'$' | b'!', ..] => {}
            known if WITHOUT_EFFECT.iter().any(|word| word.as_bytes() == known) => {}
            _ => self.warnings.add(line, || {
                format!("line skipped: {} is not an OBJ statement", quoted(keyword))
            }),
        }
    }

    fn position(&mut self, values: &[u8]) {
        let (all, count) = numbers::<6>(values)
            .or_else(|| {
                numbers::<3>(values).map(|([x, y, z], count)| ([x, y, z, 0.0, 0.0, 0.0], count))
            })
            .unwrap_or_default();
        let [x, y, z, red, green, blue] = all;
        if count == 6 {
            self.color_next_position([red, green, blue]);
        }
        self.positions
            .push(if count >= 3 { [x, y, z] } else { [f64::NAN; 3] });
    }

    fn element(&mut self, primitive: Primitive, values: &[u8], line: u32) {
        let (first, counts) = (
            self.corners.len(),
            [
                self.positions.len(),
                self.texcoords.len(),
                self.normals.len(),
            ],
        );
        for word in text::words(values) {
            let mut corner = [ABSENT; 3];
            for ((index, field), count) in corner
                .iter_mut()
                .zip(word.split(|&byte| byte == b'/'))
                .zip(counts)
            {
                const REACH: i64 = 1 << 30;
                *index = match number::integer(field) {
                    _ if field.is_empty() => ABSENT,
                    Some(absolute @ 1..) => absolute.min(INVALID.into()) as u32,
                    Some(relative) if (-REACH..0).contains(&relative) => {
                        (i64::from(RELATIVE) + count as i64 + 1 + relative) as u32
                    }
                    _ => INVALID,
                };
            }
            self.corners.push(corner);
        }
        self.add_element(primitive, line, self.corners.len() - first);
    }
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
    let (mut values, mut count) = ([0.0; N], 0);
    for (value, word) in values.iter_mut().zip(text::words(text)) {
        *value = number::float(word)?;
        count += 1;
    }
    (count > 0).then_some((values, count))
}
