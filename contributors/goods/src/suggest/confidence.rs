//! Turns scores into the chance that each candidate is right.

use smallvec::SmallVec;
use waybill_schemas::{Candidate, Text};

use super::ranking::{Best, Scored};
use super::votes::Ballot;
use super::weights::*;
use crate::index::{Subheading, is_residual};

const CANDIDATES: usize = 5;

pub fn candidates(best: &Best<8>, ballot: &Ballot) -> Vec<Candidate> {
    let Some(leader) = best.0.first() else {
        return Vec::new();
    };
    let top = leader.score;
    // Each one's odds against the leader, and those of the right code being none of them.
    let odds: SmallVec<[f32; 8]> = best
        .0
        .iter()
        .map(|rival| (rival.score - top).exp())
        .collect();
    let against = odds[1..].iter().sum::<f32>() + (NONE_OF_THESE - top).exp();

    let chance = stretched(leaders_chance(best, &odds, against, ballot));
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
        .map(|(scored, chance)| Candidate {
            hs_code: six_digits(ballot.index.subheading(scored.id).code),
            confidence: (chance * 100.0) as u8,
        })
        .collect()
}

/// A logistic model of whether the leader is right.
fn leaders_chance(best: &Best<8>, odds: &[f32], against: f32, ballot: &Ballot) -> f32 {
    let subheading = |scored: &Scored| ballot.index.subheading(scored.id);
    let Subheading { code, heading, .. } = subheading(&best.0[0]);
    let elsewhere = best
        .0
        .iter()
        .zip(odds)
        .filter(|(rival, _)| subheading(rival).heading != heading);
    let elsewhere: f32 = elsewhere.map(|(_, odds)| odds).sum();
    // A wide lead adds less and less, since what is left is what the description does not say.
    let lead = (-against.ln()).min(SURE_ODDS / SURE_ODDS_SQUARED / 2.0);
    // A last digit other than 0 marks a further split, often by a size or a use that nobody states.
    let is_undivided = code % 10 == 0 && code % 100 != 0;
    let logit = SURE_BASE + SURE_ODDS * lead
        - SURE_ODDS_SQUARED * lead.max(0.0).powi(2)
        - SURE_HEADING * elsewhere.max(1e-4).ln()
        + SURE_RESIDUAL * f32::from(is_residual(code))
        + SURE_UNDIVIDED * f32::from(is_undivided)
        + SURE_RETAIL * ballot.clues.retail;
    1.0 / (1.0 + (-logit).exp())
}

/// Users accept everything from a confidence up, so 90 starts where nine in ten of all above it are right.
fn stretched(chance: f32) -> f32 {
    let knots = [(0.0, 0.0), (0.7, 0.7), (NINE_IN_TEN_FROM, 0.9), (1.0, 0.97)];
    let above = knots
        .iter()
        .position(|(knot, _)| chance < *knot)
        .unwrap_or(knots.len() - 1);
    let ((from, low), (to, high)) = (knots[above - 1], knots[above]);
    low + (high - low) * (chance - from) / (to - from)
}

fn six_digits(code: u32) -> Text {
    let digits = [100_000, 10_000, 1_000, 100, 10, 1].map(|unit| b'0' + (code / unit % 10) as u8);
    Text::from_utf8(digits).unwrap_or_default()
}
