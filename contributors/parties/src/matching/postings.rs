//! Numbers filed under keys, in one sorted list with a directory of its leading bits.

use smallvec::SmallVec;

use super::keys::Key;

type Numbers = SmallVec<[u32; 128]>;

pub struct Postings {
    /// Each key with a number.
    sorted: Vec<(Key, u32)>,
    /// Where the keys with each value of the leading bits begin.
    starts: Vec<u32>,
    /// How many bits of a key do not lead.
    shift: u32,
}

impl Postings {
    pub fn new(mut sorted: Vec<(Key, u32)>) -> Self {
        sorted.sort_unstable();
        sorted.dedup();
        sorted.shrink_to_fit();
        let bits = (sorted.len() / 4).max(2).ilog2();
        let shift = u32::BITS - bits;
        let mut starts = vec![0; (1 << bits) + 1];
        for (key, _) in &sorted {
            starts[(key.hash >> shift) as usize + 1] += 1;
        }
        for at in 1..starts.len() {
            starts[at] += starts[at - 1];
        }
        Self {
            sorted,
            starts,
            shift,
        }
    }

    /// The numbers under these hashes whose outlines are near, some more than once.
    pub fn find(&self, keys: &[Key]) -> Numbers {
        let filed = |key: &Key| {
            let lead = (key.hash >> self.shift) as usize;
            &self.sorted[self.starts[lead] as usize..self.starts[lead + 1] as usize]
        };
        // Each step is taken for all keys before the next, so that the waits for memory overlap.
        let filed: SmallVec<[_; 48]> = keys.iter().map(filed).collect();
        let lowest = filed
            .iter()
            .map(|filed| filed.first().map_or(u32::MAX, |(key, _)| key.hash));
        let lowest: SmallVec<[_; 48]> = lowest.collect();
        let mut found = SmallVec::new();
        for ((key, filed), lowest) in keys.iter().zip(filed).zip(lowest) {
            if lowest <= key.hash {
                Self::find_among(filed, *key, &mut found);
            }
        }
        found
    }

    fn find_among(filed: &[(Key, u32)], key: Key, found: &mut Numbers) {
        let slips = key.outline.slips();
        let (shortest, longest) = key.outline.lengths(slips).into_inner();
        let first = filed.partition_point(|(own, _)| {
            *own < Key {
                outline: shortest,
                ..key
            }
        });
        for (own, number) in &filed[first..] {
            if own.hash != key.hash || own.outline > longest {
                break;
            }
            if own.outline.is_near(key.outline, slips) {
                found.push(*number);
            }
        }
    }
}
