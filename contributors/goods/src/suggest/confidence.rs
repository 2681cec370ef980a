//! Turns scores into the chance that each candidate is right.

use smallvec::SmallVec;
use waybill_schemas::{Candidate, Text};

use super::ranking::Best;
use super::votes::Ballot;
use super::weights::*;

const CANDIDATES: usize = 5;
/// No description settles a code beyond doubt.
const MOST: f32 = 0.97;

pub fn candidates(best: &Best<8>, ballot: &Ballot) -> Vec<Candidate> {
    let Some(&(leader, top)) = best.0.first() else {
        return Vec::new();
    };
    // Each one's odds against the leader, and those of the right code being none of them.
    let odds: SmallVec<[f32; 8]> = best
        .0
        .iter()
        .map(|(_, score)| (score - top).exp())
        .collect();
    let against = odds[1..].iter().sum::<f32>() + (NONE_OF_THESE - top).exp();

    let coverage = ballot
        .votes
        .iter()
        .find(|vote| vote.subheading == leader)
        .map_or(0.0, |vote| vote.coverage);
    let logit = SURE_BASE - SURE_ODDS * against.ln() + SURE_COVERAGE * coverage;
    let chance = (1.0 / (1.0 + (-logit).exp())).min(MOST);
    // The runners-up share what is left, less the part that lies outside the list.
    let rest = (1.0 - chance) * IN_THE_LIST / against.max(f32::MIN_POSITIVE);
    let chances = odds.iter().enumerate().map(|(place, odds)| {
        if place == 0 {
            chance
        } else {
            (odds * rest).min(chance)
        }
    });
    let ranked = best.0.iter().zip(chances).take(CANDIDATES);
    ranked
        .map(|(&(subheading, _), chance)| Candidate {
            hs_code: six_digits(ballot.index.subheading(subheading).code),
            confidence: (chance * 100.0) as u8,
        })
        .collect()
}

fn six_digits(code: u32) -> Text {
    let digits = [100_000, 10_000, 1_000, 100, 10, 1].map(|unit| b'0' + (code / unit % 10) as u8);
    Text::from_utf8(digits).unwrap_or_default()
}
