//! Keeps the few best of many scored things.

/// Up to `N` things, each in the slot where it was first put, so that only their keys move.
pub struct Best<T, const N: usize> {
    /// Best first.
    keys: [Key; N],
    slots: [T; N],
    count: usize,
    /// How many were ever kept.
    turns: u16,
}

/// A score, a turn and a slot in one number, which sorts by them in that order.
#[derive(Clone, Copy)]
struct Key(i64);

impl Key {
    fn new(score: f32, turn: u16, slot: usize) -> Self {
        let score = i64::from(in_order(score.to_bits() as i32));
        Self(score << 32 | i64::from(!turn) << 16 | slot as i64)
    }

    fn score(self) -> f32 {
        f32::from_bits(in_order((self.0 >> 32) as i32) as u32)
    }

    fn slot(self) -> usize {
        self.0 as u16 as usize
    }
}

/// Makes the bits of negative floats sort as the floats do. It undoes itself.
fn in_order(bits: i32) -> i32 {
    if bits < 0 { bits ^ i32::MAX } else { bits }
}

impl<T: Copy + Default, const N: usize> Default for Best<T, N> {
    fn default() -> Self {
        Self {
            keys: std::array::from_fn(|slot| Key::new(f32::NEG_INFINITY, slot as u16, slot)),
            slots: [T::default(); N],
            count: 0,
            turns: 0,
        }
    }
}

impl<T, const N: usize> Best<T, N> {
    /// Best first. Of equals, the one that was offered first.
    pub fn iter(&self) -> impl Iterator<Item = (f32, &T)> {
        let used = self.keys[..self.count].iter();
        used.map(|key| (key.score(), &self.slots[key.slot()]))
    }

    /// The thing is made only if it is kept.
    pub fn offer(&mut self, score: f32, thing: impl FnOnce() -> T) {
        if score > self.keys[N - 1].score() {
            self.count = N.min(self.count + 1);
            self.displace(N - 1, score, thing());
        }
    }

    /// Offers one that may be there already, and keeps its better score.
    pub fn merge(&mut self, score: f32, is_same: impl Fn(&T) -> bool, thing: impl FnOnce() -> T) {
        if score <= self.keys[N - 1].score() {
            return;
        }
        let known = self.iter().position(|(_, known)| is_same(known));
        match known {
            None => self.offer(score, thing),
            Some(place) if score > self.keys[place].score() => self.displace(place, score, thing()),
            Some(_) => {}
        }
    }

    /// Sorts with no branch, since none could be predicted.
    fn displace(&mut self, place: usize, score: f32, thing: T) {
        let slot = self.keys[place].slot();
        self.slots[slot] = thing;
        self.turns = self.turns.saturating_add(1);
        let mut carried = Key::new(score, self.turns, slot);
        for key in &mut self.keys[..=place] {
            (*key, carried) = (Key(carried.0.max(key.0)), Key(carried.0.min(key.0)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_are_kept_in_order_and_a_merged_thing_only_once() {
        let mut best = Best::<char, 3>::default();
        for (score, letter) in [(-2.0, 'a'), (3.0, 'b'), (3.0, 'c'), (-1.0, 'd')] {
            best.offer(score, || letter);
        }
        for (score, letter) in [(4.0, 'c'), (2.5, 'b')] {
            best.merge(score, |known| *known == letter, || letter);
        }
        let kept: Vec<_> = best.iter().collect();
        assert_eq!(kept, [(4.0, &'c'), (3.0, &'b'), (-1.0, &'d')]);
    }
}
