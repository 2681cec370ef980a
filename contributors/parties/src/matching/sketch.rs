//! A name in one cache line, which is enough to tell that most candidates cannot match.

use super::likeness::{EXTRA, LACKING};
use super::name::Name;

const WORDS: usize = 6;
const JOINS: usize = 8;
/// Weights are kept in whole steps, rounded down.
const STEPS_A_WEIGHT: f32 = 25.0;

/// Each hash is cut short. A chance agreement only lets a name through to be compared in full.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Sketch {
    /// Zero for a name with initials or too many words, which is always compared in full.
    words: u8,
    ends: [[u8; 2]; WORDS],
    weights: [u8; WORDS],
    skeletons: [u16; WORDS],
    /// The skeletons of words that lost a space. An unused place differs from one of `skeletons`.
    joins: [u16; JOINS],
    wholes: [u16; 3],
}

impl Sketch {
    /// The name has been weighed.
    pub fn of(name: &Name) -> Self {
        let mut sketch = Self {
            wholes: name.wholes.map(|whole| whole as u16),
            joins: [u16::MAX; JOINS],
            ..Self::default()
        };
        let mut free_joins = sketch.joins.iter_mut();
        for (at, word) in name.words.iter().enumerate() {
            if at == WORDS || word.is_initial() {
                return Self::default();
            }
            for join in word.with_next.into_iter().chain(word.with_article) {
                let Some(free) = free_joins.next() else {
                    return Self::default();
                };
                *free = join as u16;
            }
            sketch.ends[at] = word
                .ends
                .map(|[first, second]| first.wrapping_mul(27).wrapping_add(second));
            sketch.weights[at] = (word.weight * STEPS_A_WEIGHT) as u8;
            sketch.skeletons[at] = word.skeleton as u16;
        }
        sketch.words = name.words.len() as u8;
        sketch
    }

    pub fn is_blank(&self) -> bool {
        self.words == 0
    }

    /// False only if the likeness of our name to theirs is below `enough`.
    pub fn may_reach(&self, theirs: &Self, enough: f32) -> bool {
        if self.is_blank()
            || theirs.is_blank()
            || share_one(&self.wholes, &theirs.wholes)
            || share_one(&self.skeletons, &theirs.joins)
            || share_one(&theirs.skeletons, &self.joins)
        {
            return true;
        }
        // With no join, two words pair only if they begin or end alike.
        let mut our_paired = 0;
        let mut their_paired = 0;
        for (at, our) in self.ends[..self.words.into()].iter().enumerate() {
            for (other, their) in theirs.ends[..theirs.words.into()].iter().enumerate() {
                let may_pair = u8::from((our[0] == their[0]) | (our[1] == their[1]));
                our_paired |= may_pair << at;
                their_paired |= may_pair << other;
            }
        }
        let (our_weight, extra) = self.weights_by(our_paired);
        let (their_weight, lacking) = theirs.weights_by(their_paired);
        let most = our_weight.min(their_weight);
        most >= enough * (most + EXTRA * extra + LACKING * lacking)
    }

    /// The most that the words with a bit in `paired` weigh, and the least that the others do.
    fn weights_by(&self, paired: u8) -> (f32, f32) {
        let mut with = paired.count_ones();
        let mut without = 0;
        for (at, &weight) in self.weights.iter().enumerate() {
            let is_paired = u32::from(paired >> at & 1);
            with += u32::from(weight) * is_paired;
            without += u32::from(weight) * (1 - is_paired);
        }
        (with as f32, without as f32)
    }
}

/// With no early exit, so that it takes a few vector instructions.
#[inline]
fn share_one<const N: usize, const M: usize>(ours: &[u16; N], theirs: &[u16; M]) -> bool {
    let mut is_shared = false;
    for our in ours {
        for their in theirs {
            is_shared |= our == their;
        }
    }
    is_shared
}
