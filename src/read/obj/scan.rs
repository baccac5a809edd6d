//! Turns a chunk of OBJ text into numbers and events, knowing nothing of the chunks before it.
//!
//! The `quick_*` functions take the lines that exporters write by the million, and leave anything odd to `statement`.

use crate::build::Primitive;
use crate::diagnostic::{WarningKind, Warnings, quoted};
use crate::text;
use crate::text::chunks::Text;
use crate::text::number::{self, digits_at, float_at};

/// Stands for an index that a corner leaves out. Real indices count from 1.
pub const ABSENT: u32 = 0;
/// An index that can name nothing: zero, too large, or not a number.
pub const INVALID: u32 = (1 << 31) - 1;
/// A relative index is stored as this plus its place counted from the chunk's start, which may be negative.
const RELATIVE: u32 = 3 << 30;
/// How far back a relative index may point.
const RELATIVE_REACH: i64 = 1 << 30;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
/// This is longer than any keyword, so a word that is cut to it matches none.
const KEYWORD_BYTES: usize = 12;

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

/// Consecutive elements of one kind and size, on evenly spaced lines.
#[derive(Clone, Copy, Debug)]
pub struct Elements {
    pub primitive: Primitive,
    pub corners_each: u32,
    pub count: u32,
    pub line_step: u32,
}

/// A statement whose meaning depends on the chunks before it.
#[derive(Debug)]
pub enum Event {
    Elements(Elements),
    Object(Vec<u8>),
    Group(Vec<u8>),
    Material(Vec<u8>),
    Library(Vec<u8>),
    Smoothing(u32),
}

/// What one chunk of text holds. Its lines count from 1 at the chunk's start.
#[derive(Default)]
pub struct Chunk {
    pub positions: Vec<[f64; 3]>,
    /// The colour of each position, as written. It is shorter than `positions` if the last ones have none.
    pub colors: Vec<[f32; 3]>,
    /// ZBrush's colours, which go to the file's positions in order.
    pub painted: Vec<[u8; 3]>,
    pub texcoords: Vec<[f32; 2]>,
    pub normals: Vec<[f32; 3]>,
    pub corners: Vec<Corner>,
    /// Each event with its line.
    pub events: Vec<(u32, Event)>,
    pub lines: u32,
    pub warnings: Warnings,
}

/// The colour of a position that has none.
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

/// Reads `N` plain numbers, each after one or more spaces, and returns them with their end.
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

/// Reads a plain index, and returns it with its end. The chunk so far has `count` entries of its kind.
#[inline(always)]
fn index_at(text: &[u8], at: usize, count: usize) -> Option<(u32, usize)> {
    match digits_at(text, at) {
        Some((0, _)) => None,
        None if text[at] == b'-' => match digits_at(text, at + 1)? {
            (0, _) => None,
            (back, end) => Some((RELATIVE + count as u32 + 1 - back, end)),
        },
        found => found,
    }
}

impl Chunk {
    pub fn scan(text: &Text, chunk: &mut Self) {
        chunk.clear();

        let end = text.end;
        let text = text.padded;
        let mut at = 0;
        while at < end {
            chunk.lines += 1;
            let next_line = match [text[at], text[at + 1]] {
                [b'f', b' '] => chunk.quick_face(text, at + 1),
                [b'v', b' '] => chunk.quick_position(text, at + 1),
                [b'v', b't'] => chunk.quick_texcoord(text, at + 2),
                [b'v', b'n'] => chunk.quick_normal(text, at + 2),
                _ => None,
            };
            at = match next_line {
                Some(start) => start,
                None => end - chunk.any_line(&text[at..end]).len(),
            };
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
            let next = line_end(text, at)?;
            self.color_next_position(color);
            Some(next)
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
        let next = line_end(text, at).or_else(|| {
            let ([_w], at) = floats_at(text, at)?;
            line_end(text, at)
        })?;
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
            let position;
            (position, at) = index_at(text, at + 1, self.positions.len())?;

            let mut texcoord = ABSENT;
            let mut normal = ABSENT;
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

    /// Adds an element to the last run if it continues that run, and otherwise starts a new one.
    #[inline(always)]
    fn add_element(&mut self, primitive: Primitive, line: u32, corners: usize) {
        if let Some((first_line, Event::Elements(run))) = self.events.last_mut()
            && run.primitive == primitive
            && run.corners_each as usize == corners
        {
            if run.count == 1 {
                run.line_step = line - *first_line;
            }
            if *first_line + run.count * run.line_step == line {
                run.count += 1;
                return;
            }
        }

        let run = Elements {
            primitive,
            corners_each: corners as u32,
            count: 1,
            line_step: 0,
        };
        self.events.push((line, Event::Elements(run)));
    }

    /// Scans the first line of `text`, with those that continue it, and returns the rest.
    #[inline(never)]
    fn any_line<'a>(&mut self, text: &'a [u8]) -> &'a [u8] {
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
            b"o" => self.events.push((line, Event::Object(rest.to_vec()))),
            b"g" => self.events.push((line, Event::Group(rest.to_vec()))),
            b"usemtl" => self.events.push((line, Event::Material(rest.to_vec()))),
            b"mtllib" => self.events.push((line, Event::Library(rest.to_vec()))),
            b"s" => {
                let group = smoothing_group(values);
                self.events.push((line, Event::Smoothing(group)));
            }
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
        self.positions.push(position);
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
            Some(([x, y, z], 3)) => [x as f32, y as f32, z as f32],
            _ => [f32::NAN; 3],
        };
        self.normals.push(normal);
    }

    fn element(&mut self, primitive: Primitive, values: &[u8], line: u32) {
        let first = self.corners.len();
        let counts = [
            self.positions.len(),
            self.texcoords.len(),
            self.normals.len(),
        ];

        for word in text::words(values) {
            let fields = word.split(|&byte| byte == b'/');
            let mut corner = [ABSENT; 3];
            for ((index, field), count) in corner.iter_mut().zip(fields).zip(counts) {
                *index = any_index(field, count);
            }
            self.corners.push(corner);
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
