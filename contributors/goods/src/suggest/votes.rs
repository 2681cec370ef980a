//! Weighs the evidence in a description: its words, the names in it and its neighbours in the catalogue.

use smallvec::SmallVec;

use super::tags::{self, Shares};
use super::weights::*;
use crate::Neighbour;
use crate::index::{Index, Word};
use crate::matches::Match;
use crate::reading::{Clause, Reading, Term};

/// Only the most telling words are searched for, which bounds the cost of a long title.
const WORDS: usize = 8;
/// What an unknown word takes from the share of a description that is explained.
const UNKNOWN_WORD: f32 = 0.5;

pub struct Ballot<'a> {
    pub index: &'a Index,
    terms: &'a [Term],
    /// The words to search for, with their weights.
    pub words: SmallVec<[(&'a Word, f32); 40]>,
    pub votes: SmallVec<[Vote; 32]>,
    /// The rarity of all that the description says.
    substance: f32,
}

#[derive(Clone, Copy, Debug)]
pub struct Vote {
    pub subheading: u32,
    pub heading: u32,
    best: f32,
    further: f32,
    /// The terms that are the last words of its names, so that overlapping names count once.
    heads: u64,
    /// The most of the description that one of its names explains, from 0 to 1.
    pub coverage: f32,
}

impl Vote {
    pub fn strength(&self) -> f32 {
        self.best + FURTHER_NAME * self.further.min(2.0 * self.best)
    }
}

impl<'a> Ballot<'a> {
    pub fn new(index: &'a Index, reading: &'a Reading) -> Self {
        let terms = &reading.terms[..];
        let mut words = SmallVec::<[(&Word, f32); 40]>::new();
        for (at, term) in terms.iter().enumerate() {
            if term.is_telling() && terms[..at].iter().all(|earlier| earlier.id != term.id) {
                words.push((&term.word, term.word.rarity * trust(term)));
            }
        }
        let substance = words.iter().map(|(word, _)| word.rarity).sum::<f32>()
            + UNKNOWN_WORD * f32::from(reading.unknown);
        if words.len() > WORDS {
            words.sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
            words.truncate(WORDS);
        }
        let scale = (substance + 0.3).powf(-LENGTH);
        words.iter_mut().for_each(|(_, weight)| *weight *= scale);
        Self {
            index,
            terms,
            words,
            votes: SmallVec::new(),
            substance,
        }
    }

    pub fn count_names(&mut self, names: &[Match]) {
        let firm = names
            .iter()
            .filter(|name| name.is_firm())
            .fold(0, |terms, name| terms | name.terms);
        let mut shares = Shares::new();
        for name in names {
            let Some(named) = name.subheading else {
                continue;
            };
            let coverage = self.coverage(name);
            let extra_words = (name.terms.count_ones() - 1).min(2) as f32;
            let strength = (NAME + NAME_PER_WORD * extra_words + NAME_COVERAGE * coverage)
                * self.standing(name, firm);
            shares.clear();
            tags::shares(self.index, named, name, self.terms, &mut shares);
            for &(subheading, share) in &shares {
                self.cast(
                    subheading,
                    strength * share,
                    1 << name.head,
                    coverage * share,
                );
            }
        }
    }

    pub fn count_neighbours(&mut self, neighbours: &[Neighbour]) {
        for near in neighbours {
            if let Some(subheading) = self.index.find_subheading(near.subheading) {
                self.cast(
                    subheading,
                    NEIGHBOUR * near.likeness,
                    1 << 63,
                    near.likeness,
                );
            }
        }
    }

    fn cast(&mut self, subheading: u32, strength: f32, head: u64, coverage: f32) {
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
                coverage,
            });
        };
        if vote.heads & head == 0 {
            vote.further += strength.min(vote.best);
        }
        vote.best = vote.best.max(strength);
        vote.heads |= head;
        vote.coverage = vote.coverage.max(coverage);
    }

    /// The share of the description that a name explains.
    fn coverage(&self, name: &Match) -> f32 {
        let explained = self
            .terms
            .iter()
            .enumerate()
            .filter(|(at, term)| term.is_telling() && name.terms >> at & 1 == 1);
        (explained.map(|(_, term)| term.word.rarity).sum::<f32>() / self.substance.max(0.01))
            .min(1.0)
    }

    /// The share of its vote that a name keeps, for how it stands in the description.
    fn standing(&self, name: &Match, firm: u64) -> f32 {
        let head = &self.terms[usize::from(name.head)];
        let last = name.terms.ilog2() as usize;
        // In "coffee table" the first name only describes the second.
        let is_modifier = firm >> (last + 1) & 1 == 1 && self.terms[last + 1].phrase == head.phrase;
        let discounts = [
            (name.weak, WEAK),
            (name.hidden, HIDDEN),
            (is_modifier, MODIFIER),
            (!name.in_order, OUT_OF_ORDER),
        ];
        let kept: f32 = discounts
            .iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, share)| share)
            .product();
        kept * trust(head) / (1.0 + PER_GAP * f32::from(name.gaps).sqrt())
    }
}

fn trust(term: &Term) -> f32 {
    let clause = if term.clause == Clause::Main {
        1.0
    } else {
        ASIDE
    };
    let spelling = if term.repaired { REPAIRED } else { 1.0 };
    clause * spelling / (1.0 + PER_PLACE * f32::from(term.place))
}
