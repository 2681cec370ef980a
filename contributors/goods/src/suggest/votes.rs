//! Counts the votes of the names in a description, and of its neighbours in the catalogue.

use smallvec::SmallVec;

use super::clues::{Clues, share_if, trust};

use super::weights::*;
use crate::Neighbour;
use crate::index::Index;
use crate::matches::Match;
use crate::reading::Term;

/// A listed product this alike has had its materials weighed by whoever coded it.
const SAME_PRODUCT: f32 = 0.75;

/// All the evidence in one description.
pub struct Ballot<'a> {
    pub index: &'a Index,
    pub terms: &'a [Term],
    pub clues: Clues<'a>,
    pub votes: SmallVec<[Vote; 32]>,
}

#[derive(Clone, Copy, Debug)]
pub struct Vote {
    pub subheading: u32,
    pub heading: u32,
    best: f32,
    further: f32,
    /// The terms that are the last words of its names, so that overlapping names count once.
    heads: u64,
    /// The terms of its best name.
    pub terms: u64,
}

impl Vote {
    pub fn strength(&self) -> f32 {
        self.best + FURTHER_NAME * self.further.min(2.0 * self.best)
    }
}

impl Ballot<'_> {
    pub fn count_names(&mut self, names: &[Match]) {
        let firm = names
            .iter()
            .filter(|name| name.is_firm())
            .fold(0, |terms, name| terms | name.terms);

        for name in names {
            let Some(named) = name.subheading else {
                continue;
            };

            let extra_words = (name.terms.count_ones() - 1).min(2) as f32;
            let strength = (NAME + NAME_PER_WORD * extra_words) * self.standing(name, firm);
            self.cast(named, strength, 1 << name.head, name.terms);
        }
    }

    pub fn count_neighbours(&mut self, neighbours: &[Neighbour]) {
        for near in neighbours {
            if let Some(subheading) = self.index.find_subheading(near.subheading) {
                self.cast(
                    subheading,
                    NEIGHBOUR * near.likeness,
                    1 << 63,
                    if near.likeness > SAME_PRODUCT {
                        u64::MAX
                    } else {
                        0
                    },
                );
            }
        }
    }

    fn cast(&mut self, subheading: u32, strength: f32, head: u64, terms: u64) {
        let Some(vote) = self
            .votes
            .iter_mut()
            .find(|vote| vote.subheading == subheading)
        else {
            let heading = self.index.subheading(subheading).heading;
            return self.votes.push(Vote {
                subheading,
                heading,
                best: strength,
                further: 0.0,
                heads: head,
                terms,
            });
        };
        if vote.heads & head == 0 {
            vote.further += strength.min(vote.best);
        }
        if strength > vote.best {
            (vote.best, vote.terms) = (strength, terms);
        }
        vote.heads |= head;
    }

    /// The share of its vote that a name keeps, for how it stands in the description.
    fn standing(&self, name: &Match, firm: u64) -> f32 {
        let head = &self.terms[usize::from(name.head)];
        let last = name.terms.ilog2() as usize;
        // In "coffee table" and "cabbage cutter" the first name only describes what follows.
        let next = self
            .terms
            .get(last + 1)
            .filter(|next| next.phrase == head.phrase && next.clause == head.clause);
        let modifier = match next {
            Some(_) if firm >> (last + 1) & 1 == 1 => BEFORE_NAME,
            Some(next) if next.is_noun() => BEFORE_NOUN + (1.0 - BEFORE_NOUN) * self.clues.retail,
            _ => 1.0,
        };
        let form = share_if(name.weak, WEAK)
            * share_if(name.hidden, HIDDEN)
            * share_if(name.gaps > 0, SCATTERED);
        modifier * form * trust(head)
    }
}
