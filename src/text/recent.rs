//! Remembers what some short texts were parsed into. Model files repeat theirs, and a look-up is quicker than a parse.

/// A text of up to `8 * WORDS` bytes, filled up with zeros. `WORDS` is at most 4.
#[derive(Clone, Copy)]
pub struct ShortText<const WORDS: usize>([u64; WORDS]);

impl<const WORDS: usize> ShortText<WORDS> {
    /// The first `length` of some bytes, the last of which must not be zero. `None` if they do not fit.
    #[inline(always)]
    pub fn new(bytes: &[u8; 32], length: usize) -> Option<Self> {
        // From the right place on, this has as many ones as a text has bytes.
        static MASKS: [[u8; 32]; 2] = [[u8::MAX; 32], [0; 32]];

        if length > 8 * WORDS {
            return None;
        }
        let mask: &[u8; 32] = MASKS.as_flattened()[32 - length..].first_chunk()?;
        let word =
            |bytes: &[u8; 32], number: usize| u64::from_le_bytes(bytes.as_chunks().0[number]);

        let mut words = [0; WORDS];
        for (number, masked) in words.iter_mut().enumerate() {
            *masked = word(bytes, number) & word(mask, number);
        }
        Some(Self(words))
    }

    #[inline(always)]
    fn hash(self) -> u64 {
        const FIBONACCI_FACTOR: u64 = 0x9e37_79b9_7f4a_7c15;

        let folded = self
            .0
            .into_iter()
            .fold(0, |sum: u64, word| sum.rotate_left(13) ^ word);
        folded.wrapping_mul(FIBONACCI_FACTOR)
    }

    /// Unlike `==`, this has no branch for each word.
    #[inline(always)]
    fn is(self, other: Self) -> bool {
        (0..WORDS).fold(0, |differences, word| {
            differences | (self.0[word] ^ other.0[word])
        }) == 0
    }
}

/// Each text has one slot of `SLOTS`, a power of two, and takes it from whatever was there.
pub struct Recent<T, const WORDS: usize, const SLOTS: usize>(Box<[(ShortText<WORDS>, T); SLOTS]>);

impl<T: Copy + Default, const WORDS: usize, const SLOTS: usize> Default
    for Recent<T, WORDS, SLOTS>
{
    fn default() -> Self {
        Self(Box::new([(ShortText([0; WORDS]), T::default()); SLOTS]))
    }
}

impl<T: Copy, const WORDS: usize, const SLOTS: usize> Recent<T, WORDS, SLOTS> {
    #[inline(always)]
    fn slot(text: ShortText<WORDS>) -> usize {
        (text.hash() >> (u64::BITS - SLOTS.ilog2())) as usize
    }

    pub fn clear(&mut self) {
        for (text, _) in self.0.iter_mut() {
            *text = ShortText([0; WORDS]);
        }
    }

    /// The text must not be empty.
    #[inline(always)]
    pub fn get(&self, text: ShortText<WORDS>) -> Option<T> {
        let (held, value) = &self.0[Self::slot(text)];
        held.is(text).then_some(*value)
    }

    #[inline(always)]
    pub fn insert(&mut self, text: ShortText<WORDS>, value: T) {
        self.0[Self::slot(text)] = (text, value);
    }
}
