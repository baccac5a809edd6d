//! Text of words and numbers, put together without `format!`, which would take most of the time.

pub struct Lines(Vec<u8>);

impl Lines {
    pub fn with_room_for(lines: usize) -> Self {
        const USUAL_LINE_BYTES: usize = 72;

        Self(Vec::with_capacity(lines * USUAL_LINE_BYTES))
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    #[inline]
    pub fn push(&mut self, text: &str) {
        self.0.extend_from_slice(text.as_bytes());
    }

    #[inline]
    pub fn push_index(&mut self, index: usize) {
        self.push(itoa::Buffer::new().format(index));
    }

    /// Writes a keyword, and each number after a space in its shortest exact form.
    #[inline]
    pub fn push_numbers<T: zmij::Float + ToString, const N: usize>(
        &mut self,
        keyword: &str,
        numbers: [T; N],
    ) {
        self.push(keyword);

        let mut buffer = zmij::Buffer::new();
        for number in numbers {
            let text = buffer.format(number);
            self.push(" ");

            // Not every program reads exponents.
            if text
                .bytes()
                .rev()
                .take("e-308".len())
                .any(|byte| byte == b'e')
            {
                self.push(&number.to_string());
            } else {
                self.push(text.strip_suffix(".0").unwrap_or(text));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(2000))]
        #[test]
        fn a_number_reads_back_as_it_was(digits in -1e7..1e7_f32, power in -20..20_i32) {
            let number = digits * 10_f32.powi(power);
            let mut lines = Lines::with_room_for(1);
            lines.push_numbers("", [number]);

            let text = str::from_utf8(lines.as_bytes()).unwrap().trim();
            prop_assert!(!text.contains('e'));
            prop_assert_eq!(text.parse(), Ok(number));
        }
    }
}
