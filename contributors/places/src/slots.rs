//! Hash tables that find an entry in about one cache line, since between two addresses a worker's caches go cold.

/// Entries lie in the table itself, at or just after the slot that their hash names.
#[derive(Default)]
pub(crate) struct Slots<T>(Vec<T>);

impl<T: Copy + Default + PartialEq> Slots<T> {
    pub(crate) fn with_room(entries: usize) -> Self {
        Self(vec![T::default(); entries * 5 / 4 + 1])
    }

    /// The entry that is `wanted`, or else the free slot for it. A free slot holds `T::default()`, so no entry may.
    pub(crate) fn slot(&mut self, key: u64, wanted: impl Fn(&T) -> bool) -> &mut T {
        let mut at = self.home(key);
        while self.0[at] != T::default() && !wanted(&self.0[at]) {
            at = if at + 1 < self.0.len() { at + 1 } else { 0 };
        }
        &mut self.0[at]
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

/// Finds positions in a table that holds the keys. The bits that a position leaves over hold some of its key's hash,
/// which spares reading other keys' records.
#[derive(Default)]
pub(crate) struct Index {
    /// Positions count from one here, since zero is a free slot.
    slots: Slots<u32>,
    hash_bits: u32,
}

impl Index {
    pub(crate) fn with_room(keys: usize, positions: usize) -> Self {
        Self {
            slots: Slots::with_room(keys),
            hash_bits: u32::MAX.unbounded_shl(usize::BITS - positions.leading_zeros()),
        }
    }

    /// Returns the position that the key had before.
    pub(crate) fn insert(
        &mut self,
        key: u64,
        at: usize,
        has_key: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let position = self.reader(key);
        let slot = self
            .slots
            .slot(key, |entry| position(entry).is_some_and(&has_key));
        let entry = scatter(key) as u32 & self.hash_bits | (at as u32 + 1);
        position(&std::mem::replace(slot, entry))
    }

    pub(crate) fn find(&self, key: u64, has_key: impl Fn(usize) -> bool) -> Option<usize> {
        let mut positions = self.slots.candidates(key).filter_map(self.reader(key));
        positions.find(|&at| has_key(at))
    }

    /// Reads the position from an entry that could be this key's.
    fn reader(&self, key: u64) -> impl Fn(&u32) -> Option<usize> + use<> {
        let hash = scatter(key) as u32;
        let hash_bits = self.hash_bits;
        move |entry| match (entry ^ hash) & hash_bits {
            0 => ((entry & !hash_bits) as usize).checked_sub(1),
            _ => None,
        }
    }
}

/// Spreads keys that differ in a few bits over all of them.
fn scatter(key: u64) -> u64 {
    let wide = u128::from(key) * 0x9e37_79b9_7f4a_7c15;
    ((wide >> 64) as u64 ^ wide as u64).wrapping_mul(0xd6e8_feb8_6659_fd93)
}
