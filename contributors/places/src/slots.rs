//! A hash table that finds an entry in one cache line, since between two addresses a worker's caches go cold.

/// Entries lie in the table itself, at or just after the slot that their hash names.
#[derive(Default)]
pub(crate) struct Slots<T>(Vec<T>);

impl<T: Copy + Default + PartialEq> Slots<T> {
    /// No entry may equal `T::default()`, which marks a free slot.
    pub(crate) fn new(entries: impl ExactSizeIterator<Item = (u64, T)>) -> Self {
        let mut table = Self(vec![T::default(); entries.len() * 3 / 2 + 1]);
        for (key, entry) in entries {
            let mut at = table.home(key);
            while table.0[at] != T::default() {
                at = (at + 1) % table.0.len();
            }
            table.0[at] = entry;
        }
        table
    }

    /// The entries that could have this key.
    pub(crate) fn candidates(&self, key: u64) -> impl Iterator<Item = &T> {
        let (before, after) = self.0.split_at(self.home(key));
        after
            .iter()
            .chain(before)
            .take_while(|entry| **entry != T::default())
    }

    fn home(&self, key: u64) -> usize {
        ((u128::from(scatter(key)) * self.0.len() as u128) >> 64) as usize
    }
}

/// Spreads keys that differ in a few bits over all of them.
pub(crate) fn scatter(key: u64) -> u64 {
    let wide = u128::from(key) * 0x9e37_79b9_7f4a_7c15;
    ((wide >> 64) as u64 ^ wide as u64).wrapping_mul(0xd6e8_feb8_6659_fd93)
}
