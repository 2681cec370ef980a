//! Counts the votes of the names in a description, and of its neighbours in the catalogue.

use smallvec::SmallVec;

use super::clues::{Clues, share_if, trust};

use super::weights::Search;
use crate::Neighbour;
use crate::index::Index;
use crate::matches::Match;
use crate::reading::Term;

/// The vote of a product in the catalogue, at full likeness.
const NEIGHBOUR: f32 = 9.0;
/// A listed product this alike has had its materials weighed by whoever coded it.
const SAME_PRODUCT: f32 = 0.75;

/// All the evidence in one description.
pub struct Ballot<'a> {
    pub index: &'a Index,
    pub weights: &'a Search,
    pub terms: &'a [Term],
    pub clues: Clues<'a>,
    pub votes: SmallVec<[Vote; 32]>,
}

#[derive(Clone, Copy, Debug)]
pub struct Vote {
    pub subheading: u32,
    pub heading: u32,
    best: f32,
    pub further: f32,
    /// The terms that are the last words of its names, so that overlapping names count once.
    heads: u64,
    /// The terms of its best name.
    pub terms: u64,
    /// That name, unless a product in the catalogue counts for more.
    pub name: Option<Match>,
}

impl Vote {
    pub fn strength(&self, weights: &Search) -> f32 {
        self.best + weights.further_name * self.further.min(2.0 * self.best)
    }
}

impl Ballot<'_> {
    pub fn vote_for(&self, subheading: u32) -> Option<&Vote> {
        self.votes.iter().find(|vote| vote.subheading == subheading)
    }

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
            let strength = (self.weights.name + self.weights.name_per_word * extra_words)
                * self.standing(name, firm);
            self.cast(named, strength, name.terms, Some(*name));
        }
    }

    pub fn count_neighbours(&mut self, neighbours: &[Neighbour]) {
        for near in neighbours {
            if let Some(subheading) = self.index.find_subheading(near.subheading) {
                let terms = if near.likeness > SAME_PRODUCT {
                    u64::MAX
                } else {
                    0
                };
                self.cast(subheading, NEIGHBOUR * near.likeness, terms, None);
            }
        }
    }

    fn cast(&mut self, subheading: u32, strength: f32, terms: u64, name: Option<Match>) {
        let head = 1 << name.map_or(63, |name| name.head);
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
                name,
            });
        };
        if vote.heads & head == 0 {
            vote.further += strength.min(vote.best);
        }
        if strength > vote.best {
            vote.best = strength;
            vote.terms = terms;
            vote.name = name;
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
            Some(_) if firm >> (last + 1) & 1 == 1 => self.weights.before_name,
            Some(next) if next.is_noun() => {
                self.weights.before_noun + (1.0 - self.weights.before_noun) * self.clues.retail
            }
            _ => 1.0,
        };
        let form = share_if(name.weak, self.weights.weak)
            * share_if(name.hidden, self.weights.hidden)
            * share_if(name.gaps > 0, self.weights.scattered);
        modifier * form * trust(head, self.weights)
    }
}
