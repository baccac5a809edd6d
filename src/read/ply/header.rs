//! A PLY's header: the elements that the body holds, and the type of each of their properties.

use super::body::{Body, BodyEncoding, Scalar};
use crate::diagnostic::{Error, ErrorKind, Result, fail, quoted};
use crate::text::{self, number};

/// Only this much of a line is searched for keywords, since a comment may be of any length.
const STATEMENT_BYTES: usize = 1000;

pub struct Property {
    /// The name, in lower case.
    pub name: String,
    pub scalar: Scalar,
    /// For a list, the type of its length.
    pub length: Option<Scalar>,
}

/// A kind of record, such as `vertex` or `face`.
pub struct PlyElement {
    pub name: String,
    /// How many records the header claims.
    pub count: usize,
    pub properties: Vec<Property>,
}

impl PlyElement {
    pub fn short_record_message(&self) -> String {
        format!("this record of \"{}\" has too few values", self.name)
    }
}

/// An image that MeshLab's `comment TextureFile` names.
pub struct TextureFile {
    pub name: Vec<u8>,
    pub line: u32,
}

#[derive(Default)]
pub struct Header {
    pub elements: Vec<PlyElement>,
    pub textures: Vec<TextureFile>,
    encoding: Option<BodyEncoding>,
}

/// Reads the header, and returns it with the body that follows.
pub fn parse(bytes: &[u8]) -> Result<(Header, Body<'_>)> {
    // After a header with CR line ends, binary data may start with the byte of LF.
    let ends_in_cr_alone = bytes.starts_with(b"ply\r") && !bytes.starts_with(b"ply\r\n");

    let mut header = Header::default();
    let mut rest = bytes;
    let mut line = 0_u32;
    while !rest.is_empty() {
        let (statement, after) = text::split_line(rest);
        rest = if ends_in_cr_alone {
            rest.get(statement.len() + 1..).unwrap_or_default()
        } else {
            after
        };
        line = line.saturating_add(1);

        let lowercase = statement[..statement.len().min(STATEMENT_BYTES)].to_ascii_lowercase();
        let words: Vec<&[u8]> = text::words(&lowercase).collect();
        if let [b"end_header", ..] = words[..] {
            let Some(encoding) = header.encoding else {
                return Err(
                    Error::new(ErrorKind::Malformed, "the PLY header names no format").at(line),
                );
            };
            return Ok((header, Body::new(rest, encoding, line + 1)));
        }

        header
            .add_statement(statement, &words, line)
            .map_err(|error| error.at(line))?;
    }

    Err(Error::new(
        ErrorKind::Malformed,
        "truncated PLY: the file ends inside its header",
    )
    .at(line))
}

impl Header {
    /// Takes in one line, given both as written and as words in lower case.
    fn add_statement(&mut self, written: &[u8], words: &[&[u8]], line: u32) -> Result<()> {
        match *words {
            [b"format", b"ascii", ..] => self.encoding = Some(BodyEncoding::Text),
            [b"format", b"binary_little_endian", ..] => {
                self.encoding = Some(BodyEncoding::LittleEndian);
            }
            [b"format", b"binary_big_endian", ..] => self.encoding = Some(BodyEncoding::BigEndian),
            [b"comment", b"texturefile", _, ..] => self.add_texture(written, line),
            [b"element", name, count, ..] => self.add_element(name, count)?,
            [b"property", b"list", length, scalar, name, ..] => {
                self.add_property(name, scalar, Some(length))?;
            }
            [b"property", scalar, name, ..] => self.add_property(name, scalar, None)?,
            _ => {}
        }
        Ok(())
    }

    fn add_texture(&mut self, statement: &[u8], line: u32) {
        let (_comment, rest) = text::split_word(statement);
        let (_texture_file, name) = text::split_word(rest);
        self.textures.push(TextureFile {
            name: name.to_vec(),
            line,
        });
    }

    fn add_element(&mut self, name: &[u8], count: &[u8]) -> Result<()> {
        let Some(Ok(count)) = number::integer(count).map(usize::try_from) else {
            fail!(Malformed, "{} is not a count", quoted(count));
        };

        self.elements.push(PlyElement {
            name: String::from_utf8_lossy(name).into_owned(),
            count,
            properties: Vec::new(),
        });
        Ok(())
    }

    fn add_property(&mut self, name: &[u8], scalar: &[u8], length: Option<&[u8]>) -> Result<()> {
        let Some(element) = self.elements.last_mut() else {
            fail!(Malformed, "a property stands before any element");
        };

        let length = length.map(scalar_named).transpose()?;
        element.properties.push(Property {
            name: String::from_utf8_lossy(name).into_owned(),
            scalar: scalar_named(scalar)?,
            length,
        });
        Ok(())
    }
}

fn scalar_named(name: &[u8]) -> Result<Scalar> {
    Ok(match name {
        b"char" | b"int8" => Scalar::I8,
        b"uchar" | b"uint8" => Scalar::U8,
        b"short" | b"int16" => Scalar::I16,
        b"ushort" | b"uint16" => Scalar::U16,
        b"int" | b"int32" => Scalar::I32,
        b"uint" | b"uint32" => Scalar::U32,
        b"int64" => Scalar::I64,
        b"uint64" => Scalar::U64,
        b"float" | b"float32" => Scalar::F32,
        b"double" | b"float64" => Scalar::F64,
        _ => fail!(Malformed, "{} is not a PLY type", quoted(name)),
    })
}
