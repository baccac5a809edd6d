//! Numbers from bytes. The `*_at` functions take the plain forms fast; `float` and `integer` take all that files hold.

/// Zero bytes that must follow a text for the `*_at` functions, which read whole words.
pub const PADDING: usize = 32;

const POWERS_OF_TEN: [u64; 9] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

/// The value and count of up to eight leading digits, found without a branch.
#[inline(always)]
fn eight_digits(text: &[u8], at: usize) -> (u64, usize) {
    const EACH: u64 = 0x0101_0101_0101_0101;
    let Some(word) = text.get(at..at + 8).and_then(|bytes| bytes.try_into().ok()) else { return (0, 0) };
    let values = u64::from_le_bytes(word) ^ (0x30 * EACH);
    let others = (values.wrapping_add(0x76 * EACH) | values) & (0x80 * EACH);
    let count = others.trailing_zeros() / 8;
    let digits = values.unbounded_shl(64 - 8 * count);
    let pairs = (digits.wrapping_mul((10 << 8) + 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul((100 << 16) + 1) >> 16) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul((10_000 << 32) + 1) >> 32, count as usize)
}

/// One to eight digits at `at`: their value and end. The caller checks what follows.
#[inline(always)]
pub fn digits_at(text: &[u8], at: usize) -> Option<(u32, usize)> {
    let (value, count) = eight_digits(text, at);
    (count > 0).then_some((value as u32, at + count))
}

/// A number like `-12.5` at `at`: its value, correctly rounded, and its end. The caller checks what follows.
#[inline(always)]
pub fn float_at(text: &[u8], at: usize) -> Option<(f64, usize)> {
    let is_negative = *text.get(at)? == b'-';
    let start = at + usize::from(is_negative);
    let (mut mantissa, whole_digits) = eight_digits(text, start);
    let (mut end, mut divisor) = (start + whole_digits, 1);
    if whole_digits == 0 {
        return None;
    }
    if text.get(end) == Some(&b'.') {
        let (fraction, count) = eight_digits(text, end + 1);
        (mantissa, divisor, end) = (mantissa * POWERS_OF_TEN[count] + fraction, POWERS_OF_TEN[count], end + 1 + count);
        if count == 8 {
            let (fraction, count) = eight_digits(text, end);
            mantissa = mantissa.checked_mul(POWERS_OF_TEN[count])?.checked_add(fraction)?;
            (divisor, end) = (divisor * POWERS_OF_TEN[count], end + count);
            // Only while both are exact as floats is their quotient correctly rounded.
            if mantissa >= 1 << 53 {
                return None;
            }
        }
    }
    let magnitude = mantissa as i64 as f64 / divisor as i64 as f64;
    Some((f64::from_bits(magnitude.to_bits() | u64::from(is_negative) << 63), end))
}

/// A whole word as a number, with a decimal comma, a Fortran exponent or a C library's NaN too.
pub fn float(word: &[u8]) -> Option<f64> {
    let word = std::str::from_utf8(word).ok()?;
    word.parse().ok().or_else(|| {
        let plain = word.trim_end_matches(',').replacen(',', ".", 1).replace('\u{2212}', "-").to_ascii_lowercase();
        let unsigned = plain.trim_start_matches(['+', '-']);
        if unsigned.starts_with("1.#") || unsigned.starts_with("nan") {
            return Some(f64::NAN);
        }
        plain.parse().ok().or_else(|| plain.replacen('d', "e", 1).parse().ok())
    })
}

/// A whole word as an integer, also where it is written like `3.0`.
pub fn integer(word: &[u8]) -> Option<i64> {
    let whole = || float(word).filter(|value| value.fract() == 0.0).map(|value| value as i64);
    std::str::from_utf8(word).ok()?.parse().ok().or_else(whole)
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
    }

    #[test]
    fn odd_spellings() {
        for (word, value) in [("0,25", 0.25), ("+1.5E+002", 150.0), ("-.5", -0.5), ("1.5D1", 15.0), ("2.5,", 2.5)] {
            assert_eq!(float(word.as_bytes()), Some(value), "{word}");
        }
        assert!(["1.#QNAN", "-1.#IND00", "-nan(ind)"].iter().all(|word| float(word.as_bytes()).unwrap().is_nan()));
        assert!(["1,2,3", "x", ""].iter().all(|word| float(word.as_bytes()).is_none()));
    }
}
