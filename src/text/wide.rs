//! Looks at sixteen bytes a step, with the SSE2 that every x86-64 processor has. Others take eight a word.
//!
//! A mask has a bit for each byte, the first byte's lowest.
#![allow(
    unsafe_code,
    reason = "scanning text is most of a load, and these take a third off it"
)]

#[cfg(not(target_arch = "x86_64"))]
use by_word as native;
#[cfg(target_arch = "x86_64")]
use sse2 as native;

/// Marks the bytes outside `low..=high`. The range must lie within ASCII, and `N` be 16, 32, 48 or 64.
#[inline(always)]
pub fn outside<const N: usize>(bytes: &[u8; N], low: u8, high: u8) -> u64 {
    let mut mask = 0;
    for (number, block) in bytes.as_chunks().0.iter().enumerate() {
        mask |= u64::from(native::outside(block, low, high)) << (16 * number);
    }
    mask
}

/// The values of two words of eight digits each. The digits are bytes from 0 to 9, the last in the highest byte.
#[inline(always)]
pub fn two_numbers(first: u64, second: u64) -> [f64; 2] {
    native::two_numbers(first, second)
}

/// Runs `work`, compiled for AVX2 and the bit instructions where the processor has them. It must be inlined.
#[inline(always)]
pub fn at_widest<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,bmi1,bmi2")]
        fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }

        if is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
        {
            // SAFETY: the processor has just been asked for these features.
            return unsafe { with_avx2(work) };
        }
    }
    work()
}

#[cfg(target_arch = "x86_64")]
mod sse2 {
    use std::arch::x86_64::*;

    #[inline(always)]
    pub fn outside(block: &[u8; 16], low: u8, high: u8) -> u16 {
        // SSE2 compares only signed bytes, so `low` is moved to the least of those.
        let shift = 0x80_u8.wrapping_sub(low);
        let last = high.wrapping_add(shift);

        // SAFETY: x86-64 has SSE2, and the load is of the block's sixteen bytes.
        unsafe {
            let bytes = _mm_loadu_si128(block.as_ptr().cast());
            let shifted = _mm_add_epi8(bytes, _mm_set1_epi8(shift as i8));
            _mm_movemask_epi8(_mm_cmpgt_epi8(shifted, _mm_set1_epi8(last as i8))) as u16
        }
    }

    #[inline(always)]
    pub fn two_numbers(first: u64, second: u64) -> [f64; 2] {
        // SAFETY: x86-64 has SSE2, and none of these touches memory.
        let values = unsafe {
            let digits = _mm_set_epi64x(second as i64, first as i64);
            let pairs = _mm_srli_epi16(_mm_mullo_epi16(digits, _mm_set1_epi16((10 << 8) + 1)), 8);
            let fours = _mm_madd_epi16(pairs, _mm_set1_epi32((1 << 16) + 100));
            let eights = _mm_madd_epi16(
                _mm_packs_epi32(fours, fours),
                _mm_set1_epi32((1 << 16) + 10_000),
            );
            _mm_cvtepi32_pd(eights)
        };
        bytemuck::cast(values)
    }
}

#[cfg(any(test, not(target_arch = "x86_64")))]
mod by_word {
    use crate::text::number::join_digits;

    const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
    const TOP_BITS: u64 = 0x80 * EACH_BYTE;
    /// Multiplying by this gathers the top bits of all bytes in the highest byte.
    const GATHER: u64 = 0x0002_0408_1020_4081;

    #[inline(always)]
    pub fn outside(block: &[u8; 16], low: u8, high: u8) -> u16 {
        let of_word = |word: u64| {
            // An addition carries into a byte's top bit from some value on.
            let ascii = word & !TOP_BITS;
            let from_low = ascii + u64::from(0x80 - low) * EACH_BYTE;
            let above_high = ascii + u64::from(0x7f - high) * EACH_BYTE;
            let marks = (!from_low | above_high | word) & TOP_BITS;
            (marks.wrapping_mul(GATHER) >> 56) as u8
        };
        let words: [u64; 2] = bytemuck::pod_read_unaligned(block);
        u16::from_le_bytes(words.map(u64::from_le).map(of_word))
    }

    #[inline(always)]
    pub fn two_numbers(first: u64, second: u64) -> [f64; 2] {
        [join_digits(first).into(), join_digits(second).into()]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(2000))]
        #[test]
        fn both_ways_mark_the_same_bytes(block: [u8; 16], low in 0..64_u8, high in 64..128_u8) {
            let marks = block.iter().zip(0..).map(|(byte, bit)| u16::from(!(low..=high).contains(byte)) << bit);
            let expected: u16 = marks.sum();

            prop_assert_eq!(native::outside(&block, low, high), expected);
            prop_assert_eq!(by_word::outside(&block, low, high), expected);
        }

        #[test]
        fn both_ways_join_digits(first in 0..100_000_000_u32, second in 0..100_000_000_u32) {
            let word = |number: u32| {
                let text: [u8; 8] = format!("{number:08}").as_bytes().try_into().unwrap();
                u64::from_le_bytes(text.map(|digit| digit - b'0'))
            };
            let expected = [f64::from(first), f64::from(second)];

            prop_assert_eq!(native::two_numbers(word(first), word(second)), expected);
            prop_assert_eq!(by_word::two_numbers(word(first), word(second)), expected);
        }
    }
}
