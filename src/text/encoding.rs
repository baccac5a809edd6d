//! Turns bytes into text: chardetng chooses the encoding, and encoding_rs decodes.

use std::borrow::Cow;
use std::io::{self, Cursor, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// The detector is slow, and has long made up its mind by then.
const MOST_PIECES: usize = 2000;
const LONGEST_PIECE: usize = 4096;
/// How much of an XML file, from its first byte beyond ASCII, decides its encoding.
const SAMPLE_BYTES: usize = 4 << 20;

pub type Stream<'a> = Box<dyn Read + Send + 'a>;

/// The likeliest encoding of the names in one file. It is UTF-8 if all of them are that.
pub fn detect<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> &'static Encoding {
    let mut legacy = pieces
        .into_iter()
        .filter(|piece| str::from_utf8(piece).is_err())
        .peekable();
    if legacy.peek().is_none() {
        return UTF_8;
    }

    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    for piece in legacy.take(MOST_PIECES) {
        detector.feed(&piece[..piece.len().min(LONGEST_PIECE)], false);
        detector.feed(b" ", false);
    }
    detector.guess(None, Utf8Detection::Deny)
}

/// A name as text. One that is UTF-8 stays so, since files of several hands mix encodings.
pub fn decode<'a>(name: &'a [u8], encoding: &'static Encoding) -> Cow<'a, str> {
    match str::from_utf8(name) {
        Ok(text) => text.into(),
        Err(_) => encoding.decode_without_bom_handling(name).0,
    }
}

/// A lone piece of text, in whatever encoding it seems to be.
pub fn readable(bytes: &[u8]) -> String {
    decode(bytes, detect([bytes])).into_owned()
}

/// Drops a byte order mark, and turns UTF-16 into UTF-8. Other bytes stay, for the readers that scan bytes.
///
/// `head` is the start of `source`.
pub fn narrowed<'a, R: Read + Send + 'a>(source: R, head: &[u8]) -> Stream<'a> {
    // Neither library knows UTF-16 without its mark, which some XML writers make.
    let unmarked = match head {
        [1..128, 0, 1..128, 0, 1..128, 0, 1..128, 0, ..] => Some(UTF_16LE),
        [0, 1..128, 0, 1..128, 0, 1..128, 0, 1..128, ..] => Some(UTF_16BE),
        _ => None,
    };
    transcoded(source, unmarked)
}

fn transcoded<'a>(
    source: impl Read + Send + 'a,
    encoding: Option<&'static Encoding>,
) -> Stream<'a> {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder
        .encoding(encoding)
        .utf8_passthru(true)
        .strip_bom(true);
    Box::new(builder.build(source))
}

/// XML as UTF-8, which is all that quick-xml takes. The encoding is chosen where ASCII ends, so bare numbers cost nothing.
pub struct XmlText<'a> {
    source: Stream<'a>,
    declared: Option<&'static Encoding>,
    /// `None` while all has been ASCII.
    pub encoding: Option<&'static Encoding>,
}

impl<'a> XmlText<'a> {
    /// `declared` counts only for text that is not UTF-8: an editor that converts a file leaves its declaration.
    pub fn new(source: Stream<'a>, declared: Option<&'static Encoding>) -> Self {
        Self {
            source,
            declared,
            encoding: None,
        }
    }

    /// Chooses the encoding, and decodes `held` and all that follows from it.
    fn start_decoding(&mut self, mut held: Vec<u8>) -> io::Result<()> {
        let mut rest = std::mem::replace(&mut self.source, Box::new(io::empty()));
        let missing = SAMPLE_BYTES.saturating_sub(held.len());
        rest.by_ref().take(missing as u64).read_to_end(&mut held)?;

        let sample = &held[..held.len().min(SAMPLE_BYTES)];
        let mut pieces = sample.split(|byte| b"<>\"".contains(byte));
        // The sample may end inside a character.
        pieces.next_back();
        let encoding = match detect(pieces) {
            unicode if unicode == UTF_8 => UTF_8,
            likeliest => self.declared.unwrap_or(likeliest),
        };

        self.source = transcoded(Cursor::new(held).chain(rest), Some(encoding));
        self.encoding = Some(encoding);
        Ok(())
    }
}

impl Read for XmlText<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        if self.encoding.is_some() || buffer[..count].is_ascii() {
            return Ok(count);
        }

        let ascii = Encoding::ascii_valid_up_to(&buffer[..count]);
        self.start_decoding(buffer[ascii..count].to_vec())?;

        match ascii {
            0 => self.source.read(buffer),
            _ => Ok(ascii),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(100))]
        #[test]
        fn xml_decodes_alike_however_it_is_read(numbers in 0..300usize, step in 4..100usize, kind in 0..3usize) {
            let (encoding, name) = [
                (UTF_8, "木纹贴图"),
                (encoding_rs::GBK, "房子的木纹贴图和材质"),
                (encoding_rs::WINDOWS_1251, "кирпичная стена дома"),
            ][kind];
            let text = format!("<a>{}</a><b name=\"{name}\"/>", "1 ".repeat(numbers));
            let bytes = encoding.encode(&text).0;

            let mut source = XmlText::new(Box::new(&bytes[..]), None);
            let mut decoded = Vec::new();
            let mut buffer = vec![0; step];
            while let count @ 1.. = source.read(&mut buffer).unwrap() {
                decoded.extend(&buffer[..count]);
            }

            prop_assert_eq!(String::from_utf8(decoded).unwrap(), text.clone());
        }
    }
}
