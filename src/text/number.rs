//! Numbers from bytes. The `*_at` functions read the plain forms fast; `float` and `integer` read every spelling.

use super::wide;

/// Zero bytes that follow a chunk of text, so that a scanner may look ahead.
pub const PADDING: usize = 128;

/// Every integer below this is exact as an `f64`.
const EXACT_INTEGERS: u64 = 1 << 53;
/// Any number of this many digits is below `EXACT_INTEGERS`.
const MOST_WHOLE_DIGITS: usize = 15;
/// The digits of a number of this many bytes, with its point, cannot overflow a `u64`.
const MOST_DECIMAL_BYTES: usize = 19;

const POWERS_OF_TEN: [f64; 18] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
    1e17,
];

/// Adds the digits at `at` to a number, which may wrap, and returns it with their end.
///
/// On coordinates this plain loop beats taking eight digits a word: the processor guesses where a number ends, and
/// need not wait to start on the next.
#[inline(always)]
fn append_digits(mut value: u64, text: &[u8], mut at: usize) -> (u64, usize) {
    while let Some(digit @ 0..10) = text.get(at).map(|byte| byte.wrapping_sub(b'0')) {
        value = value.wrapping_mul(10).wrapping_add(digit.into());
        at += 1;
    }
    (value, at)
}

/// Reads one to eight digits at `at` of a padded text, and returns their value and end. The caller checks what follows.
#[inline(always)]
pub fn digits_at(text: &[u8], at: usize) -> Option<(u32, usize)> {
    const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
    const TOP_BIT: u64 = 0x80;
    const ONLY_SECOND_BYTE: u16 = 0x8000;

    // Turn each digit into its value, and flag every other byte: one of 10 or more carries into its top bit.
    let bytes = u64::from_le_bytes(text.get(at..at + 8)?.try_into().ok()?);
    let values = bytes ^ (u64::from(b'0') * EACH_BYTE);
    let carried = values.wrapping_add((TOP_BIT - 10) * EACH_BYTE);
    let non_digits = (carried | values) & (TOP_BIT * EACH_BYTE);

    // A single digit needs no arithmetic.
    if non_digits as u16 == ONLY_SECOND_BYTE {
        return Some((u32::from(values as u8), at + 1));
    }

    // Longer indices vary in length too much for branch prediction, so their digits are joined without a loop.
    let count = non_digits.trailing_zeros() / 8;
    let value = join_digits(values.unbounded_shl(64 - 8 * count));
    (count > 0).then_some((value, at + count as usize))
}

/// The value of eight digits, which are bytes from 0 to 9 with the last in the highest byte.
#[inline(always)]
pub fn join_digits(digits: u64) -> u32 {
    let pairs = (digits.wrapping_mul((10 << 8) + 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul((100 << 16) + 1) >> 16) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul((10_000 << 32) + 1) >> 32) as u32
}

/// Reads `N` numbers with single spaces between them, and returns them with their end. The caller checks what follows.
///
/// It takes only up to seven digits before the point and eight after it. All their ends are found at once, so no
/// number waits for the one before.
#[inline(always)]
pub fn short_floats<const N: usize>(window: &[u8; 80]) -> Option<([f64; N], usize)> {
    const SEARCHED_BYTES: usize = 48;
    const LOW_HALVES: u64 = 0x0f0f_0f0f_0f0f_0f0f;

    // The last bit ends a run of digits that leaves the search, and so makes it too long.
    let mut non_digits =
        wide::outside::<SEARCHED_BYTES>(window.first_chunk()?, b'0', b'9') | 1 << 63;
    let mut next_non_digit = |is_taken: bool| {
        let place = non_digits.trailing_zeros() as usize % 64;
        non_digits &= non_digits.wrapping_sub(is_taken.into());
        place
    };
    let digits = |start: usize, count: usize| {
        let word = u64::from_le_bytes(*window[start..].first_chunk()?);
        Some((word & LOW_HALVES) << (64 - 8 * count))
    };

    let mut values = [0.0; N];
    let mut end = 0;
    for (number, value) in values.iter_mut().enumerate() {
        let sign = if number == 0 { 0 } else { end + 1 };
        if number > 0 && window[end] != b' ' {
            return None;
        }
        let is_negative = window[sign] == b'-';
        let start = sign + usize::from(is_negative);
        next_non_digit(is_negative);

        end = next_non_digit(true);
        let whole = match end.wrapping_sub(start) {
            count @ 1..=7 => digits(start, count)?,
            _ => return None,
        };

        let mut fraction = 0;
        let mut divisor = 1.0;
        if window[end] == b'.' {
            let start = end + 1;
            end = next_non_digit(true);
            let count @ 1..=8 = end.wrapping_sub(start) else {
                return None;
            };
            fraction = digits(start, count)?;
            divisor = POWERS_OF_TEN[count];
        }

        // The dividend has at most fifteen digits, so it is exact and the quotient is correctly rounded.
        let [whole, fraction] = wide::two_numbers(whole, fraction);
        let magnitude = (whole * divisor + fraction) / divisor;
        *value = f64::from_bits(magnitude.to_bits() | u64::from(is_negative) << 63);
    }
    Some((values, end))
}

/// Reads a number like `-12.5` at `at`, and returns it correctly rounded, with its end. The caller checks what follows.
#[inline(always)]
pub fn float_at(text: &[u8], at: usize) -> Option<(f64, usize)> {
    let is_negative = *text.get(at)? == b'-';
    let start = at + usize::from(is_negative);

    let (whole, point) = append_digits(0, text, start);
    if !(1..=MOST_WHOLE_DIGITS).contains(&(point - start)) {
        return None;
    }

    let (magnitude, end) = if text.get(point) == Some(&b'.') {
        let (mantissa, end) = append_digits(whole, text, point + 1);
        // The quotient is correctly rounded only if the mantissa and the power of ten are both exact as floats.
        if end - start > MOST_DECIMAL_BYTES || mantissa >= EXACT_INTEGERS {
            return None;
        }
        let divisor = POWERS_OF_TEN.get(end - point - 1)?;
        (mantissa as i64 as f64 / divisor, end)
    } else {
        (whole as i64 as f64, point)
    };

    let value = if is_negative { -magnitude } else { magnitude };
    Some((value, end))
}

/// Reads a whole word as a number. It may have a decimal comma or a Fortran exponent, or be a C library's NaN.
pub fn float(word: &[u8]) -> Option<f64> {
    const MINUS_SIGN: char = '\u{2212}';

    if let Some((value, end)) = float_at(word, 0)
        && end == word.len()
    {
        return Some(value);
    }

    let word = std::str::from_utf8(word).ok()?;
    if let Ok(value) = word.parse() {
        return Some(value);
    }

    let plain = word
        .trim_end_matches(',')
        .replacen(',', ".", 1)
        .replace(MINUS_SIGN, "-")
        .to_ascii_lowercase();
    let unsigned = plain.trim_start_matches(['+', '-']);
    if unsigned.starts_with("1.#") || unsigned.starts_with("nan") {
        return Some(f64::NAN);
    }

    let with_fortran_exponent = || plain.replacen('d', "e", 1).parse().ok();
    plain.parse().ok().or_else(with_fortran_exponent)
}

/// Reads a whole word as an integer, also where it is written like `3.0`.
pub fn integer(word: &[u8]) -> Option<i64> {
    if let Ok(value) = std::str::from_utf8(word).ok()?.parse() {
        return Some(value);
    }

    let value = float(word)?;
    (value.fract() == 0.0).then_some(value as i64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(5000))]
        #[test]
        fn the_fast_path_agrees_with_std(word in "-?[0-9]{1,9}(\\.[0-9]{0,18})?") {
            let text = [word.as_bytes(), &[0; PADDING]].concat();
            match float_at(&text, 0).filter(|&(_, end)| end == word.len()) {
                Some((value, _)) => prop_assert_eq!(value.to_bits(), word.parse::<f64>().unwrap().to_bits()),
                None => prop_assert!(word.len() > 8),
            }
        }

        #[test]
        fn short_floats_agree_with_std(line in "(-?[0-9]{1,8}(\\.[0-9]{1,9})?[ -]){3}|[-0-9.e ]{0,70}") {
            let mut window = [0; 80];
            window[..line.len()].copy_from_slice(line.as_bytes());

            if let Some((values, end)) = short_floats::<3>(&window) {
                let expected = line[..end].split(' ').map(|word| word.parse::<f64>().unwrap().to_bits());
                prop_assert!(expected.eq(values.map(f64::to_bits)));
                prop_assert!(!window[end].is_ascii_digit());
            }
        }
    }

    #[test]
    fn short_floats_take_what_exporters_write() {
        let mut window = [0; 80];
        window[..25].copy_from_slice(b"-12.500000 0 1234567.125\n");

        assert_eq!(
            short_floats(&window),
            Some(([-12.5, 0.0, 1_234_567.125], 24))
        );
    }

    #[test]
    fn odd_spellings() {
        for (word, value) in [
            ("0,25", 0.25),
            ("+1.5E+002", 150.0),
            ("-.5", -0.5),
            ("1.5D1", 15.0),
            ("2.5,", 2.5),
        ] {
            assert_eq!(float(word.as_bytes()), Some(value), "{word}");
        }

        assert!(
            ["1.#QNAN", "-1.#IND00", "-nan(ind)"]
                .iter()
                .all(|word| float(word.as_bytes()).unwrap().is_nan())
        );
        assert!(
            ["1,2,3", "x", ""]
                .iter()
                .all(|word| float(word.as_bytes()).is_none())
        );
    }
}
