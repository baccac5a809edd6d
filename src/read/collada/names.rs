//! Numbers the names in one chunk of XML, so that its tokens need hold no text.

use foldhash::HashMap;

use super::tree::Holds;

/// A name with its namespace prefix, if it has one.
pub struct WrittenName {
    pub text: String,
    pub holds: Holds,
}

/// The names of a chunk's elements and attributes.
#[derive(Default)]
pub struct Names {
    pub list: Vec<WrittenName>,
    numbers: HashMap<String, u32>,
    /// A cache in front of `numbers`. It is nearly always right, and cheaper than hashing the whole name.
    guesses: Vec<u32>,
}

impl Names {
    const GUESSES: usize = 256;

    pub fn clear(&mut self) {
        self.list.clear();
        self.numbers.clear();
        self.guesses.resize(Self::GUESSES, 0);
    }

    /// The number of a name, which is added if it is new.
    #[inline(always)]
    pub fn number(&mut self, name: &str) -> u32 {
        let guess = &mut self.guesses[quick_hash(name) % Self::GUESSES];
        let guessed = self.list.get(*guess as usize);
        if guessed.is_some_and(|known| known.text == name) {
            return *guess;
        }

        *guess = self.numbers.get(name).copied().unwrap_or_else(|| {
            let number = self.list.len() as u32;
            self.numbers.insert(name.to_owned(), number);
            self.list.push(WrittenName {
                text: name.to_owned(),
                holds: Holds::of(without_prefix(name)),
            });
            number
        });
        *guess
    }
}

/// Hashes a name by its length and its first and last bytes alone.
#[inline(always)]
fn quick_hash(name: &str) -> usize {
    let first = *name.as_bytes().first().unwrap_or(&0);
    let last = *name.as_bytes().last().unwrap_or(&0);
    usize::from(first) * 5 + usize::from(last) * 19 + name.len() * 47
}

pub fn without_prefix(name: &str) -> &str {
    name.split_once(':').map_or(name, |(_, local)| local)
}
