//! A PLY's header, and the reading of values in its three encodings.

use crate::diagnostic::{Error, Result, fail, quoted};
use crate::text::{self, number};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    F32,
    F64,
}

impl Scalar {
    fn named(name: &[u8]) -> Result<Self> {
        Ok(match name {
            b"char" | b"int8" => Self::I8,
            b"uchar" | b"uint8" => Self::U8,
            b"short" | b"int16" => Self::I16,
            b"ushort" | b"uint16" => Self::U16,
            b"int" | b"int32" => Self::I32,
            b"uint" | b"uint32" => Self::U32,
            b"float" | b"float32" => Self::F32,
            b"double" | b"float64" => Self::F64,
            _ => fail!("{} is not a PLY type", quoted(name)),
        })
    }
}

pub struct Property {
    /// In lower case.
    pub name: String,
    pub scalar: Scalar,
    /// For a list, the type of its length.
    pub length: Option<Scalar>,
}

pub struct Element {
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
}

#[derive(Default)]
pub struct Header {
    pub elements: Vec<Element>,
    /// The images that MeshLab's `comment TextureFile` names, with their lines.
    pub textures: Vec<(Vec<u8>, u32)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Text,
    LittleEndian,
    BigEndian,
}

/// What follows the header.
pub struct Body<'a> {
    rest: &'a [u8],
    encoding: Encoding,
    /// In a text, the line of the next value.
    line: u32,
}

pub fn parse(bytes: &[u8]) -> Result<(Header, Body<'_>)> {
    let (mut header, mut encoding, mut rest, mut line) = (Header::default(), None, bytes, 0_u32);
    // After a header with CR line ends, binary data may start with the byte of LF.
    let ends_in_cr_alone = bytes.starts_with(b"ply\r") && !bytes.starts_with(b"ply\r\n");
    while !rest.is_empty() {
        let (statement, after) = text::split_line(rest);
        (rest, line) = (
            if ends_in_cr_alone {
                rest.get(statement.len() + 1..).unwrap_or_default()
            } else {
                after
            },
            line.saturating_add(1),
        );
        let lower = statement[..statement.len().min(1000)].to_ascii_lowercase();
        let words: Vec<&[u8]> = text::words(&lower).collect();
        let owned = |word: &[u8]| String::from_utf8_lossy(word).into_owned();
        let property = match words[..] {
            [b"end_header", ..] => {
                return Ok((
                    header,
                    Body {
                        rest,
                        encoding: encoding
                            .ok_or_else(|| Error::new("the PLY header names no format").at(line))?,
                        line: line + 1,
                    },
                ));
            }
            [b"property", b"list", length, scalar, name, ..] => {
                Scalar::named(length).and_then(|length| {
                    Ok(Property {
                        name: owned(name),
                        scalar: Scalar::named(scalar)?,
                        length: Some(length),
                    })
                })
            }
            [b"property", scalar, name, ..] => Scalar::named(scalar).map(|scalar| Property {
                name: owned(name),
                scalar,
                length: None,
            }),
            _ => {
                match words[..] {
                    [b"format", b"ascii", ..] => encoding = Some(Encoding::Text),
                    [b"format", b"binary_little_endian", ..] => {
                        encoding = Some(Encoding::LittleEndian)
                    }
                    [b"format", b"binary_big_endian", ..] => encoding = Some(Encoding::BigEndian),
                    [b"comment", b"texturefile", _, ..] => header.textures.push((
                        text::split_word(text::split_word(statement).1).1.to_vec(),
                        line,
                    )),
                    [b"element", name, count, ..] => {
                        let count = number::integer(count)
                            .and_then(|count| count.try_into().ok())
                            .ok_or_else(|| {
                                Error::new(format!("{} is not a count", quoted(count))).at(line)
                            })?;
                        header.elements.push(Element {
                            name: owned(name),
                            count,
                            properties: Vec::new(),
                        });
                    }
                    _ => {}
                }
                continue;
            }
        };
        let element = header
            .elements
            .last_mut()
            .ok_or_else(|| Error::new("a property stands before any element").at(line))?;
        element
            .properties
            .push(property.map_err(|error| error.at(line))?);
    }
    Err(Error::new("truncated PLY: the file ends inside its header").at(line))
}

impl Body<'_> {
    pub fn bytes_left(&self) -> usize {
        self.rest.len()
    }

    pub fn is_at_end(&self) -> bool {
        self.rest.iter().all(|&byte| text::is_space(byte))
    }

    /// Reads up to `most` binary records that are a byte 3 and three 32-bit indices, as nearly all faces are.
    pub fn plain_triangles(&mut self, most: usize, corners: &mut Vec<u32>) -> usize {
        let records = if self.encoding == Encoding::Text {
            &[]
        } else {
            self.rest.as_chunks::<13>().0
        };
        let count = records
            .iter()
            .take(most)
            .take_while(|record| record[0] == 3)
            .count();
        let indices = |record: &[u8; 13]| {
            bytemuck::pod_read_unaligned::<[u32; 3]>(&record[1..]).map(u32::from_le)
        };
        let first = corners.len();
        corners.extend(records[..count].iter().flat_map(indices));
        if self.encoding == Encoding::BigEndian {
            corners[first..]
                .iter_mut()
                .for_each(|corner| *corner = corner.swap_bytes());
        }
        self.rest = &self.rest[13 * count..];
        count
    }

    /// Moves to the next record, and returns its line; 0 in a binary file.
    #[inline]
    pub fn start_record(&mut self) -> u32 {
        if self.encoding != Encoding::Text {
            return 0;
        }
        while let [byte, rest @ ..] = self.rest
            && text::is_space(*byte)
        {
            self.line = self.line.saturating_add(u32::from(
                *byte == b'\n' || *byte == b'\r' && rest.first() != Some(&b'\n'),
            ));
            self.rest = rest;
        }
        self.line
    }

    /// Passes over what a text has on a record's line beyond its properties.
    #[inline]
    pub fn end_record(&mut self) {
        if self.encoding == Encoding::Text {
            self.rest = &self.rest[text::split_line(self.rest).0.len()..];
        }
    }

    /// `None` at the end of the file, or of a text's line; NaN for a word that is no number.
    #[inline(always)]
    pub fn value(&mut self, scalar: Scalar) -> Option<f64> {
        if self.encoding == Encoding::Text {
            return self.word();
        }
        Some(match scalar {
            Scalar::I8 => i8::from_le_bytes(self.take()?).into(),
            Scalar::U8 => u8::from_le_bytes(self.take()?).into(),
            Scalar::I16 => i16::from_le_bytes(self.take()?).into(),
            Scalar::U16 => u16::from_le_bytes(self.take()?).into(),
            Scalar::I32 => i32::from_le_bytes(self.take()?).into(),
            Scalar::U32 => u32::from_le_bytes(self.take()?).into(),
            Scalar::F32 => f32::from_le_bytes(self.take()?).into(),
            Scalar::F64 => f64::from_le_bytes(self.take()?),
        })
    }

    /// The next bytes, in little-endian order.
    #[inline(always)]
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (&(mut bytes), rest) = self.rest.split_first_chunk::<N>()?;
        self.rest = rest;
        if self.encoding == Encoding::BigEndian {
            bytes.reverse();
        }
        Some(bytes)
    }

    fn word(&mut self) -> Option<f64> {
        self.rest = &self.rest[self
            .rest
            .iter()
            .position(|&byte| !text::is_space(byte) || text::is_line_end(byte))?..];
        if text::is_line_end(self.rest[0]) {
            return None;
        }
        let quick = number::float_at(self.rest, 0)
            .filter(|&(_, end)| self.rest.get(end).is_some_and(|&byte| text::is_space(byte)));
        let (value, end) = quick.or_else(|| {
            text::words(self.rest)
                .next()
                .map(|word| (number::float(word).unwrap_or(f64::NAN), word.len()))
        })?;
        self.rest = &self.rest[end..];
        Some(value)
    }
}
