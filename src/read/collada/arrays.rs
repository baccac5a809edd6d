//! Parses the text of an array into numbers.

use std::ops::Range;

use super::tree::NO_INDEX;
use crate::text::{self, number};

/// As [`parse_words`], with NaN for a bad word.
pub fn parse_floats(
    padded: &[u8],
    words: Range<usize>,
    out: &mut Vec<f64>,
    allows_bad: impl FnMut(&[u8], usize) -> bool,
) -> bool {
    let parse_any = |word: &[u8]| number::float(word).ok_or(f64::NAN);
    parse_words(padded, words, out, number::float_at, parse_any, allows_bad)
}

/// As [`parse_words`], with [`NO_INDEX`] for a bad word or a number out of range.
pub fn parse_indices(
    padded: &[u8],
    words: Range<usize>,
    out: &mut Vec<u32>,
    allows_bad: impl FnMut(&[u8], usize) -> bool,
) -> bool {
    let parse_any = |word: &[u8]| {
        number::integer(word)
            .map(|index| index.try_into().unwrap_or(NO_INDEX))
            .ok_or(NO_INDEX)
    };
    parse_words(padded, words, out, number::digits_at, parse_any, allows_bad)
}

/// Appends a number for each word, and returns whether it reached the end.
///
/// `parse_usual` is the fast path, and `parse_any` takes the words that it refuses. For a word that is no number,
/// `parse_any` fails with the value to use, and `allows_bad`, given the word and its place in `out`, says whether to
/// go on.
#[inline(always)]
fn parse_words<T>(
    padded: &[u8],
    Range { start: mut at, end }: Range<usize>,
    out: &mut Vec<T>,
    parse_usual: impl Fn(&[u8], usize) -> Option<(T, usize)>,
    parse_any: impl Fn(&[u8]) -> Result<T, T>,
    mut allows_bad: impl FnMut(&[u8], usize) -> bool,
) -> bool {
    while at < end {
        if text::is_space(padded[at]) {
            at += 1;
            continue;
        }

        if let Some((value, after)) = parse_usual(padded, at)
            && (text::is_space(padded[after]) || after == end)
        {
            out.push(value);
            at = after + 1;
            continue;
        }

        let word = text::words(&padded[at..end]).next().unwrap_or_default();
        match parse_any(word) {
            Err(_) if !allows_bad(word, out.len()) => return false,
            Ok(value) | Err(value) => out.push(value),
        }
        at += word.len();
    }
    true
}
