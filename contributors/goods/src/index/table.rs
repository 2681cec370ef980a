//! Rows of little-endian numbers, which are read in place from the binary with no start-up cost.

use std::borrow::Cow;
use std::ops::Range;

#[derive(Debug, Default)]
pub struct Table<const COLUMNS: usize>(pub Cow<'static, [u8]>);

impl<const COLUMNS: usize> Table<COLUMNS> {
    fn cells(&self) -> &[[[u8; 4]; COLUMNS]] {
        self.0.as_chunks().0.as_chunks().0
    }

    pub fn count(&self) -> u32 {
        self.cells().len() as u32
    }

    pub fn row(&self, row: u32) -> [u32; COLUMNS] {
        self.cells()[row as usize].map(u32::from_le_bytes)
    }

    pub fn rows(&self, rows: Range<u32>) -> impl Iterator<Item = [u32; COLUMNS]> + Clone {
        self.cells()[rows.start as usize..rows.end as usize]
            .iter()
            .map(|row| row.map(u32::from_le_bytes))
    }

    /// Those of `rows`, which are sorted by their first column, from the first that reaches `least`.
    pub fn seek(&self, rows: Range<u32>, least: u32) -> Range<u32> {
        let sorted = &self.cells()[rows.start as usize..rows.end as usize];
        rows.start + sorted.partition_point(|row| u32::from_le_bytes(row[0]) < least) as u32
            ..rows.end
    }

    pub fn push(&mut self, row: [u32; COLUMNS]) {
        self.0
            .to_mut()
            .extend_from_slice(row.map(u32::to_le_bytes).as_flattened());
    }
}

impl Table<1> {
    /// Reads these cells as rows of several columns.
    pub fn wide_rows<const WIDTH: usize>(
        &self,
        cells: Range<u32>,
    ) -> impl Iterator<Item = [u32; WIDTH]> {
        let cells = self.cells()[cells.start as usize..cells.end as usize].as_flattened();
        let (rows, _) = cells.as_chunks();
        rows.iter().map(|row| row.map(u32::from_le_bytes))
    }

    pub fn extend(&mut self, cells: impl IntoIterator<Item = u32>) {
        cells.into_iter().for_each(|cell| self.push([cell]));
    }
}

/// A hash table with linear probing: each row is a check of the hash and a value, or zeros.
impl Table<2> {
    /// Where two entries share a hash, the first is kept.
    pub fn hashed(entries: &[(u64, u32)]) -> Self {
        let mut slots = vec![[0; 2]; (entries.len() * 3 / 2 + 1).next_power_of_two()];
        for &(hash, value) in entries {
            let (check, slot) = probe(hash, slots.len() as u32, |slot| slots[slot as usize][0]);
            if slots[slot as usize][0] == 0 {
                slots[slot as usize] = [check, value];
            }
        }
        let mut table = Self::default();
        slots.into_iter().for_each(|slot| table.push(slot));
        table
    }

    pub fn get(&self, hash: u64) -> Option<u32> {
        let (_, slot) = probe(hash, self.count(), |slot| self.row(slot)[0]);
        let [check, value] = self.row(slot);
        (check != 0).then_some(value)
    }
}

/// The check for a hash, and the slot that holds it or else the empty one that would.
fn probe(hash: u64, slots: u32, check_in: impl Fn(u32) -> u32) -> (u32, u32) {
    let check = hash as u32 | 1;
    let mut slot = (hash.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32 & (slots - 1);
    while check_in(slot) != 0 && check_in(slot) != check {
        slot = (slot + 1) & (slots - 1);
    }
    (check, slot)
}
