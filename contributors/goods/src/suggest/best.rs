//! Keeps the few best of many scored things.

/// Up to `N` things, each in the slot where it was first put, so that only their scores move.
pub struct Best<T, const N: usize> {
    /// Each score with its thing's slot, best first. Those that are not yet used score `UNUSED`.
    order: [(f32, u32); N],
    slots: [T; N],
}

const UNUSED: f32 = f32::NEG_INFINITY;

impl<T: Copy + Default, const N: usize> Default for Best<T, N> {
    fn default() -> Self {
        Self {
            order: std::array::from_fn(|slot| (UNUSED, slot as u32)),
            slots: [T::default(); N],
        }
    }
}

impl<T, const N: usize> Best<T, N> {
    /// Best first. Of equals, the one that was offered first.
    pub fn iter(&self) -> impl Iterator<Item = (f32, &T)> {
        let used = self.order.iter().take_while(|(score, _)| *score > UNUSED);
        used.map(|&(score, slot)| (score, &self.slots[slot as usize]))
    }

    /// The thing is made only if it is kept.
    pub fn offer(&mut self, score: f32, thing: impl FnOnce() -> T) {
        self.displace(N - 1, score, thing);
    }

    /// Offers one that may be there already, and keeps its better score.
    pub fn merge(&mut self, score: f32, is_same: impl Fn(&T) -> bool, thing: impl FnOnce() -> T) {
        let known = self.iter().position(|(_, known)| is_same(known));
        self.displace(known.unwrap_or(N - 1), score, thing);
    }

    fn displace(&mut self, mut place: usize, score: f32, thing: impl FnOnce() -> T) {
        let (beaten, slot) = self.order[place];
        if score > beaten {
            self.slots[slot as usize] = thing();
            while place > 0 && self.order[place - 1].0 < score {
                self.order[place] = self.order[place - 1];
                place -= 1;
            }
            self.order[place] = (score, slot);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_are_kept_in_order_and_a_merged_thing_only_once() {
        let mut best = Best::<char, 3>::default();
        for (score, letter) in [(1.0, 'a'), (3.0, 'b'), (3.0, 'c'), (2.0, 'd')] {
            best.offer(score, || letter);
        }
        for (score, letter) in [(4.0, 'c'), (2.5, 'b')] {
            best.merge(score, |known| *known == letter, || letter);
        }
        let kept: Vec<_> = best.iter().collect();
        assert_eq!(kept, [(4.0, &'c'), (3.0, &'b'), (2.0, &'d')]);
    }
}
