//! Ranks the candidates, and works out the chance that each is right.

use smallvec::SmallVec;
use waybill_schemas::{Candidate, Text};

use super::features::{Features, Rival, Shortlist};
use super::ranking::CANDIDATES;
use super::weights::{Weights, numbers};

const SHOWN: usize = 5;
/// Where the leader is wrong, how often a runner-up is right.
const IN_THE_LIST: f32 = 0.45;
/// The least and the most that is reported of a candidate that we are sure of.
const SURE: f32 = 0.901;
const SUREST: f32 = 0.97;

numbers! {
    /// What tells whether the leader is right.
    Signs {
        /// Always 1.
        base,
        /// The leader's share of the odds.
        share,
        /// The same, as the logarithm of its odds against the rest.
        lead,
        /// The share of its whole heading.
        heading_share,
        /// How far the description reads like a shop's line.
        retail,
        /// How much the description says.
        substance,
        /// The leader's share, in a shop's short line.
        line_share,
        /// This and the next six are that share times one of the leader's [`Features`].
        undivided_share,
        unstated_share,
        by_material_share,
        heading_by_text_share,
        explained_share,
        name_rarity_share,
        topic_share,
        /// This and the rest are those features themselves.
        score,
        heading_by_text,
        heading_votes_in_title,
        whole_name,
        weak_name,
        residual,
        undivided,
        unstated,
        toiletry_in_line,
        raw_in_line,
        food,
        prior,
    }
}

/// The candidates, best first, each with its share of the odds.
pub struct Ranking<'a> {
    shortlist: &'a Shortlist,
    ranked: SmallVec<[(&'a Rival, f32); CANDIDATES]>,
}

impl Shortlist {
    /// None if there are no candidates.
    pub fn rank(&self, weights: &Features) -> Option<Ranking<'_>> {
        let scored = self
            .rivals
            .iter()
            .map(|rival| (rival, rival.features.dot(weights)));
        let mut ranked: SmallVec<[_; CANDIDATES]> = scored.collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let (_, top) = *ranked.first()?;
        ranked
            .iter_mut()
            .for_each(|(_, score)| *score = (*score - top).exp());
        let total: f32 = ranked.iter().map(|(_, odds)| odds).sum();
        ranked.iter_mut().for_each(|(_, odds)| *odds /= total);
        Some(Ranking {
            shortlist: self,
            ranked,
        })
    }
}

impl Ranking<'_> {
    /// Each candidate's six digits, with its share.
    pub fn shares(&self) -> impl Iterator<Item = (u32, f32)> {
        self.ranked
            .iter()
            .map(|(rival, share)| (rival.code, *share))
    }

    pub fn signs(&self) -> Signs {
        let (Rival { code, features, .. }, share) = self.ranked[0];
        let in_heading = self.shares().filter(|(other, _)| other / 100 == code / 100);
        let bounded = share.min(0.9999);
        Signs {
            base: 1.0,
            share,
            lead: (bounded / (1.0 - bounded)).ln(),
            heading_share: in_heading.map(|(_, share)| share).sum(),
            retail: self.shortlist.retail,
            substance: self.shortlist.substance,
            line_share: self.shortlist.retail * (1.0 - self.shortlist.title) * share,
            undivided_share: features.undivided * share,
            unstated_share: features.unstated * share,
            by_material_share: features.by_material * share,
            heading_by_text_share: features.heading_by_text * share,
            explained_share: features.explained * share,
            name_rarity_share: features.name_rarity * share,
            topic_share: features.topic * share,
            score: features.score,
            heading_by_text: features.heading_by_text,
            heading_votes_in_title: features.heading_votes_in_title,
            whole_name: features.whole_name,
            weak_name: features.weak_name,
            residual: features.residual,
            undivided: features.undivided,
            unstated: features.unstated,
            toiletry_in_line: features.toiletry_in_line,
            raw_in_line: features.raw_in_line,
            food: features.food,
            prior: features.prior,
        }
    }

    /// The chance that the leader is right.
    pub fn chance(&self, weights: &Signs) -> f32 {
        1.0 / (1.0 + (-self.signs().dot(weights)).exp())
    }

    pub(super) fn is_leader_named(&self) -> bool {
        self.ranked[0].0.is_named
    }

    pub(super) fn candidates(&self, weights: &Weights) -> Vec<Candidate> {
        let chance = stretched(self.chance(&weights.sure), weights.nine_in_ten_from);
        // The runners-up share what is left, less the part that lies outside the list.
        let behind: f32 = self.shares().skip(1).map(|(_, share)| share).sum();
        let rest = (1.0 - chance) * IN_THE_LIST / behind.max(f32::MIN_POSITIVE);
        let candidates = self
            .shares()
            .take(SHOWN)
            .enumerate()
            .map(|(place, (code, share))| {
                let own = if place == 0 {
                    chance
                } else {
                    (share * rest).min(chance)
                };
                Candidate {
                    hs_code: six_digits(code),
                    confidence: (own * 100.0) as u8,
                }
            });
        candidates.collect()
    }
}

/// Users accept everything from a confidence up, so 90 starts where nine in ten of all above it are right.
fn stretched(chance: f32, nine_in_ten_from: f32) -> f32 {
    if chance < nine_in_ten_from {
        return chance.min(SURE - 0.01);
    }
    SURE + (SUREST - SURE) * (chance - nine_in_ten_from) / (1.0 - nine_in_ten_from)
}

fn six_digits(code: u32) -> Text {
    let digits = [100_000, 10_000, 1_000, 100, 10, 1].map(|unit| b'0' + (code / unit % 10) as u8);
    Text::from_utf8(digits).unwrap_or_default()
}
