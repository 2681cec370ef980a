//! Says where in a description a word may stand, without a look at every term.

#[derive(Debug, Default)]
pub struct Places {
    /// A bit for each word's number, modulo 1,024.
    present: [u64; 16],
    /// For each word's number modulo 32, a bit for each term that has it.
    by_remainder: [u64; 32],
}

impl Places {
    pub fn add(&mut self, word: u32, term: usize) {
        self.present[word as usize / 64 % 16] |= 1 << (word % 64);
        self.by_remainder[word as usize % 32] |= 1 << term;
    }

    pub fn may_have(&self, word: u32) -> bool {
        self.present[word as usize / 64 % 16] >> (word % 64) & 1 == 1
    }

    /// Every term that is this word, and now and then another.
    pub fn likely(&self, word: u32) -> impl Iterator<Item = usize> + use<> {
        let terms = self.by_remainder[word as usize % 32];
        bits(terms * u64::from(self.may_have(word)))
    }
}

/// The places of the bits that are set, lowest first.
pub fn bits(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then_some(set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(lowest)
    })
}
