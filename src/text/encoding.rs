//! From the encodings that people save files in to UTF-8.

use std::io::Read;

use encoding_rs::{
    BIG5, EUC_KR, Encoding, GBK, SHIFT_JIS, UTF_16BE, UTF_16LE, WINDOWS_1250, WINDOWS_1251,
    WINDOWS_1252,
};

/// The code pages in which a file name that is not UTF-8 is tried.
pub static LEGACY: [&Encoding; 7] = [
    WINDOWS_1252,
    GBK,
    SHIFT_JIS,
    WINDOWS_1251,
    BIG5,
    EUC_KR,
    WINDOWS_1250,
];

/// UTF-16, told by its byte order mark or by the zero halves of its first two letters.
pub fn wide(head: &[u8]) -> Option<&'static Encoding> {
    match head {
        [0xff, 0xfe, ..] | [1..128, 0, 1..128, 0, 1..128, 0, 1..128, 0, ..] => Some(UTF_16LE),
        [0xfe, 0xff, ..] | [0, 1..128, 0, 1..128, 0, 1..128, 0, 1..128, ..] => Some(UTF_16BE),
        _ => None,
    }
}

/// The text without a byte order mark: in UTF-8 if an encoding is given, else with its bytes as they are.
pub fn decoded<'a>(
    source: impl Read + Send + 'a,
    encoding: Option<&'static Encoding>,
) -> Box<dyn Read + Send + 'a> {
    Box::new(
        encoding_rs_io::DecodeReaderBytesBuilder::new()
            .encoding(encoding)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(source),
    )
}

/// The likeliest code page of those pieces of text that are not UTF-8.
pub fn guess<'a>(pieces: impl Iterator<Item = &'a [u8]>) -> &'static Encoding {
    const ENOUGH_PIECES: usize = 2000;
    let mut detector = chardetng::EncodingDetector::new(chardetng::Iso2022JpDetection::Deny);
    for piece in pieces
        .filter(|piece| std::str::from_utf8(piece).is_err())
        .take(ENOUGH_PIECES)
    {
        detector.feed(&piece[..piece.len().min(4096)], false);
        detector.feed(b" ", false);
    }
    detector.guess(None, chardetng::Utf8Detection::Deny)
}

/// A name as text: UTF-8 if it is that, else in the given code page.
pub fn name(bytes: &[u8], fallback: &'static Encoding) -> String {
    std::str::from_utf8(bytes).map_or_else(
        |_| fallback.decode_without_bom_handling(bytes).0.into_owned(),
        str::to_owned,
    )
}

/// A piece of text as text, in whatever code page it seems to be.
pub fn readable(bytes: &[u8]) -> String {
    std::str::from_utf8(bytes)
        .map_or_else(|_| name(bytes, guess([bytes].into_iter())), str::to_owned)
}
