//! Reads the values of a PLY's body, in any of its three encodings.

use std::ops::Range;

use rayon::prelude::*;

use crate::job::{self, PARALLEL_GRAIN};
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
#[derive(Clone)]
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

    pub fn line(&self) -> u32 {
        self.line
    }

    pub fn encoding(&self) -> BodyEncoding {
        self.encoding
    }

    /// A cursor over some of what is left, with lines from 1. In a text, both ends move on to the start of a line.
    ///
    /// `None` if there is no such start nearby.
    pub fn piece(&self, bytes: Range<usize>) -> Option<Self> {
        let cut = |at: usize| {
            if at == 0 || self.encoding != BodyEncoding::Text {
                return Some(at);
            }
            let nearby = &self.rest[at..self.rest.len().min(at + bytes.len())];
            memchr::memchr(b'\n', nearby).map(|end| at + end + 1)
        };
        let rest = &self.rest[cut(bytes.start)?..cut(bytes.end)?];
        Some(Self::new(rest, self.encoding, 1))
    }

    pub fn skip(&mut self, bytes: usize, line_ends: u32) {
        self.rest = &self.rest[bytes..];
        self.line = self.line.saturating_add(line_ends);
    }

    pub fn is_at_end(&mut self) -> bool {
        self.start_record();
        self.rest.iter().all(|&byte| text::is_space(byte))
    }

    /// Reads up to `most` plain binary triangles, which nearly all faces are.
    pub fn plain_triangles(&mut self, most: usize) -> Vec<[u32; 3]> {
        if self.encoding == BodyEncoding::Text {
            return Vec::new();
        }
        let is_big_endian = self.encoding == BodyEncoding::BigEndian;
        let from_bytes = |index: u32| {
            if is_big_endian {
                u32::from_be(index)
            } else {
                u32::from_le(index)
            }
        };

        let (records, _) = self.rest.as_chunks::<TRIANGLE_BYTES>();
        let records = &records[..most.min(records.len())];
        let is_other = |&[length, ..]: &[u8; TRIANGLE_BYTES]| length != 3;
        let first_other = records
            .par_iter()
            .with_min_len(PARALLEL_GRAIN)
            .position_first(is_other);
        let count = first_other.unwrap_or(records.len());

        self.rest = &self.rest[TRIANGLE_BYTES * count..];
        job::collect(count, |face| {
            bytemuck::pod_read_unaligned::<[u32; 3]>(&records[face][1..]).map(from_bytes)
        })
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
