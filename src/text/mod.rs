//! Text as bytes: numbers, lines, encodings, and chunks for threads.

pub mod chunks;
pub mod encoding;
pub mod number;
pub mod recent;
pub mod wide;

/// Control characters count too: files come with form feeds, a DOS end mark or a tail of zeros.
#[inline]
pub fn is_space(byte: u8) -> bool {
    byte <= b' '
}

#[inline]
pub fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

pub fn trim(text: &[u8]) -> &[u8] {
    let start = text
        .iter()
        .position(|&byte| !is_space(byte))
        .unwrap_or(text.len());
    let last = text.iter().rposition(|&byte| !is_space(byte));
    let end = last.map_or(start, |last| last + 1);
    &text[start..end]
}

pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    text.split(|&byte| is_space(byte))
        .filter(|word| !word.is_empty())
}

/// The first word, and the trimmed rest.
pub fn split_word(text: &[u8]) -> (&[u8], &[u8]) {
    let text = trim(text);
    let first_space = text.iter().position(|&byte| is_space(byte));
    let (word, rest) = text.split_at(first_space.unwrap_or(text.len()));
    (word, trim(rest))
}

/// The first line without its end (LF, CRLF or CR), and what follows that.
pub fn split_line(text: &[u8]) -> (&[u8], &[u8]) {
    let Some(end) = memchr::memchr2(b'\n', b'\r', text) else {
        return (text, &[]);
    };
    let is_crlf = text[end..].starts_with(b"\r\n");
    let next = end + 1 + usize::from(is_crlf);
    (&text[..end], &text[next..])
}

pub fn lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        if text.is_empty() {
            return None;
        }
        let (line, rest) = split_line(text);
        text = rest;
        Some(line)
    })
}

/// Counts lines in text that arrives in pieces.
#[derive(Clone, Copy, Debug)]
pub struct LineCounter {
    /// The line of the next byte, from 1.
    pub line: u32,
    last: u8,
}

impl Default for LineCounter {
    fn default() -> Self {
        Self { line: 1, last: 0 }
    }
}

impl LineCounter {
    pub fn pass(&mut self, text: &[u8]) {
        // The count of a block fits a byte, which lets the compiler count 16 or 32 bytes a step.
        const BLOCK_BYTES: usize = 192;

        let ends_line = |before: u8, byte: u8| {
            u8::from(byte == b'\r') | (u8::from(byte == b'\n') & u8::from(before != b'\r'))
        };
        let (Some(&first), Some(&last)) = (text.first(), text.last()) else {
            return;
        };

        let mut count = u32::from(ends_line(self.last, first));
        for (before, bytes) in text.chunks(BLOCK_BYTES).zip(text[1..].chunks(BLOCK_BYTES)) {
            let pairs = before.iter().zip(bytes);
            let in_block = pairs.fold(0, |sum: u8, (&before, &byte)| sum + ends_line(before, byte));
            count += u32::from(in_block);
        }

        self.line = self.line.saturating_add(count);
        self.last = last;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(300))]
        #[test]
        fn lines_count_the_same_in_pieces(text in "[a\r\n]{0,500}", size in 1..400usize) {
            let mut counter = LineCounter::default();
            text.as_bytes().chunks(size).for_each(|piece| counter.pass(piece));
            prop_assert_eq!(counter.line as usize, lines(format!("{text}.").as_bytes()).count());
        }
    }
}
