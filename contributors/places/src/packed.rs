//! A table of numbers in as few bits as they need, because a busy worker ends up holding every country's places.
//!
//! Neighbours in a list of places are alike, so each block of records keeps the least value of each field,
//! and a record keeps only what it has over that. A record's fields lie together, mostly in one cache line.

const BLOCK: usize = 64;
/// A field is read as a whole word, which may reach past the last record.
const WORD: usize = size_of::<u64>();

#[derive(Default)]
pub(crate) struct Packed<const FIELDS: usize> {
    blocks: Vec<Block<FIELDS>>,
    bytes: Vec<u8>,
    len: usize,
}

struct Block<const FIELDS: usize> {
    first_byte: u32,
    least: [i32; FIELDS],
    widths: [u8; FIELDS],
    record_bits: u16,
}

impl<const FIELDS: usize> Packed<FIELDS> {
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub(crate) fn get(&self, at: usize) -> [i32; FIELDS] {
        let block = &self.blocks[at / BLOCK];
        let mut bit = block.first_byte as usize * 8 + at % BLOCK * usize::from(block.record_bits);
        let mut record = block.least;
        for (field, width) in record.iter_mut().zip(block.widths) {
            // Without a way to panic here, the fields that a caller ignores are never read.
            let word = self.bytes.get(bit / 8..).and_then(<[u8]>::first_chunk);
            let word = word.map_or(0, |word| u64::from_le_bytes(*word));
            *field = field.wrapping_add((word >> (bit % 8) & ((1 << width) - 1)) as i32);
            bit += usize::from(width);
        }
        record
    }

    fn push_block(&mut self, records: &[[i32; FIELDS]]) {
        let mut least = records[0];
        let mut most = records[0];
        for record in records {
            for field in 0..FIELDS {
                least[field] = least[field].min(record[field]);
                most[field] = most[field].max(record[field]);
            }
        }
        let widths: [u8; FIELDS] = std::array::from_fn(|field| {
            (u32::BITS - most[field].abs_diff(least[field]).leading_zeros()) as u8
        });
        self.blocks.push(Block {
            first_byte: self.bytes.len() as u32,
            least,
            widths,
            record_bits: widths.into_iter().map(u16::from).sum(),
        });
        let mut waiting = 0_u64;
        let mut bits = 0;
        for record in records {
            for field in 0..FIELDS {
                waiting |= u64::from(record[field].abs_diff(least[field])) << bits;
                bits += widths[field];
                if bits >= 32 {
                    self.bytes
                        .extend_from_slice(&(waiting as u32).to_le_bytes());
                    (waiting, bits) = (waiting >> 32, bits - 32);
                }
            }
        }
        self.bytes
            .extend_from_slice(&waiting.to_le_bytes()[..bits.div_ceil(8).into()]);
        self.len += records.len();
    }
}

impl<const FIELDS: usize> FromIterator<[i32; FIELDS]> for Packed<FIELDS> {
    fn from_iter<I: IntoIterator<Item = [i32; FIELDS]>>(records: I) -> Self {
        let mut table = Self::default();
        let mut block = Vec::with_capacity(BLOCK);
        for record in records {
            block.push(record);
            if block.len() == BLOCK {
                table.push_block(&block);
                block.clear();
            }
        }
        if !block.is_empty() {
            table.push_block(&block);
        }
        table.bytes.extend([0; WORD]);
        table.bytes.shrink_to_fit();
        table.blocks.shrink_to_fit();
        table
    }
}

/// How many of `len` records come `before` some value, where those that do come first.
pub(crate) fn partition_point(len: usize, before: impl Fn(usize) -> bool) -> usize {
    let mut low = 0;
    let mut high = len;
    while low < high {
        let middle = low.midpoint(high);
        (low, high) = if before(middle) {
            (middle + 1, high)
        } else {
            (low, middle)
        };
    }
    low
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_of_any_width_and_number_come_back() {
        let mut rng = fastrand::Rng::with_seed(1);
        for shift in 0..32 {
            let record = |_| [rng.i32(..) >> shift, -7, rng.i32(..), rng.i32(-1..2)];
            let records: Vec<_> = (0..shift * 8 + shift % 3).map(record).collect();
            let table: Packed<4> = records.iter().copied().collect();
            let read: Vec<_> = (0..table.len()).map(|at| table.get(at)).collect();
            assert_eq!(read, records);
        }
    }
}
