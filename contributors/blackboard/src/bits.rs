//! A set of small numbers, one bit each.

#[derive(Debug, Clone, Default)]
pub(crate) struct Bits(Vec<u64>);

impl Bits {
    pub fn new(capacity: usize) -> Self {
        // Never empty: `memset` on an empty vector's dangling pointer is very slow under AVX-512.
        Self(vec![0; capacity.div_ceil(64).max(1)])
    }

    pub fn full(capacity: usize) -> Self {
        let mut all = Self::new(capacity);
        (0..capacity).for_each(|n| all.insert(n));
        all
    }

    pub fn insert(&mut self, n: usize) {
        self.0[n / 64] |= 1 << (n % 64);
    }

    pub fn contains(&self, n: usize) -> bool {
        self.0[n / 64] & (1 << (n % 64)) != 0
    }

    /// Says whether `n` was there.
    pub fn remove(&mut self, n: usize) -> bool {
        let was_there = self.contains(n);
        self.0[n / 64] &= !(1 << (n % 64));
        was_there
    }

    pub fn add_all(&mut self, other: &Self) {
        self.0
            .iter_mut()
            .zip(&other.0)
            .for_each(|(word, more)| *word |= more);
    }

    pub fn clear(&mut self) {
        self.0.fill(0);
    }

    /// The least member that is `from` or more, and is in either of `within` too.
    pub fn first_from(&self, from: usize, within: [&Self; 2]) -> Option<usize> {
        let word_at = |at: usize| Some(self.0.get(at)? & (within[0].0[at] | within[1].0[at]));
        let mut at = from / 64;
        let mut word = word_at(at)? & (u64::MAX << (from % 64));
        while word == 0 {
            at += 1;
            word = word_at(at)?;
        }
        Some(at * 64 + word.trailing_zeros() as usize)
    }
}
