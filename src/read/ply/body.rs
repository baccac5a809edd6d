//! Reads the values of a PLY's body, in any of its three encodings.

use crate::text::{self, number};

/// The line that a record of a binary file has.
pub const NO_LINE: u32 = 0;

/// A plain binary triangle is a byte for its length, and three 32-bit indices.
const TRIANGLE_BYTES: usize = 1 + size_of::<[u32; 3]>();

/// The type of a value in a binary file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum BodyEncoding {
    Text,
    LittleEndian,
    BigEndian,
}

/// A cursor over what follows the header.
pub struct Body<'a> {
    rest: &'a [u8],
    encoding: BodyEncoding,
    /// In a text, the line of the next value.
    line: u32,
}

impl<'a> Body<'a> {
    pub fn new(bytes: &'a [u8], encoding: BodyEncoding, first_line: u32) -> Self {
        Self {
            rest: bytes,
            encoding,
            line: first_line,
        }
    }

    pub fn bytes_left(&self) -> usize {
        self.rest.len()
    }

    pub fn is_at_end(&mut self) -> bool {
        self.start_record();
        self.rest.iter().all(|&byte| text::is_space(byte))
    }

    /// Reads up to `most` plain binary triangles, which nearly all faces are, and returns their number.
    pub fn plain_triangles(&mut self, most: usize, corners: &mut Vec<u32>) -> usize {
        if self.encoding == BodyEncoding::Text {
            return 0;
        }

        let (records, _) = self.rest.as_chunks::<TRIANGLE_BYTES>();
        let count = records
            .iter()
            .take(most)
            .take_while(|&&[length, ..]| length == 3)
            .count();

        let indices = |record: &[u8; TRIANGLE_BYTES]| {
            bytemuck::pod_read_unaligned::<[u32; 3]>(&record[1..]).map(u32::from_le)
        };
        let first = corners.len();
        corners.extend(records[..count].iter().flat_map(indices));
        if self.encoding == BodyEncoding::BigEndian {
            for corner in &mut corners[first..] {
                *corner = corner.swap_bytes();
            }
        }

        self.rest = &self.rest[TRIANGLE_BYTES * count..];
        count
    }

    /// Moves to the next record, and returns its line, or [`NO_LINE`] in a binary file.
    #[inline]
    pub fn start_record(&mut self) -> u32 {
        if self.encoding != BodyEncoding::Text {
            return NO_LINE;
        }

        loop {
            self.skip_space();
            if !self.rest.starts_with(b"comment") {
                return self.line;
            }
            self.end_record();
        }
    }

    #[inline]
    fn skip_space(&mut self) {
        while let [byte, rest @ ..] = self.rest
            && text::is_space(*byte)
        {
            let ends_line = *byte == b'\n' || (*byte == b'\r' && rest.first() != Some(&b'\n'));
            self.line = self.line.saturating_add(u32::from(ends_line));
            self.rest = rest;
        }
    }

    /// In a text, skips whatever is left on the record's line.
    #[inline]
    pub fn end_record(&mut self) {
        if self.encoding == BodyEncoding::Text {
            let (surplus, _) = text::split_line(self.rest);
            self.rest = &self.rest[surplus.len()..];
        }
    }

    /// The next value: `None` at the end of the file or of a text's line, and NaN for a word that is no number.
    #[inline(always)]
    pub fn value(&mut self, scalar: Scalar) -> Option<f64> {
        if self.encoding == BodyEncoding::Text {
            return self.word();
        }

        Some(match scalar {
            Scalar::I8 => i8::from_le_bytes(self.take()?).into(),
            Scalar::U8 => u8::from_le_bytes(self.take()?).into(),
            Scalar::I16 => i16::from_le_bytes(self.take()?).into(),
            Scalar::U16 => u16::from_le_bytes(self.take()?).into(),
            Scalar::I32 => i32::from_le_bytes(self.take()?).into(),
            Scalar::U32 => u32::from_le_bytes(self.take()?).into(),
            Scalar::I64 => i64::from_le_bytes(self.take()?) as f64,
            Scalar::U64 => u64::from_le_bytes(self.take()?) as f64,
            Scalar::F32 => f32::from_le_bytes(self.take()?).into(),
            Scalar::F64 => f64::from_le_bytes(self.take()?),
        })
    }

    /// The next bytes, in little-endian order.
    #[inline(always)]
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (bytes, rest) = self.rest.split_first_chunk::<N>()?;
        self.rest = rest;

        let mut bytes = *bytes;
        if self.encoding == BodyEncoding::BigEndian {
            bytes.reverse();
        }
        Some(bytes)
    }

    /// The next word on this line, as a number.
    fn word(&mut self) -> Option<f64> {
        let start = self
            .rest
            .iter()
            .position(|&byte| !text::is_space(byte) || text::is_line_end(byte))?;
        self.rest = &self.rest[start..];
        if text::is_line_end(self.rest[0]) {
            return None;
        }

        // Nearly every word is a plain decimal.
        if let Some((value, end)) = number::float_at(self.rest, 0)
            && self.rest.get(end).is_some_and(|&byte| text::is_space(byte))
        {
            self.rest = &self.rest[end..];
            return Some(value);
        }

        let word = text::words(self.rest).next()?;
        self.rest = &self.rest[word.len()..];
        Some(number::float(word).unwrap_or(f64::NAN))
    }
}
