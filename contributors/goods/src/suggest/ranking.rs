//! Scores each subheading of the likeliest headings.

use smallvec::SmallVec;

use super::best::Best;
use super::headings::{self, Case};
use super::votes::Ballot;

/// How many are ranked in full.
pub const CANDIDATES: usize = 8;
/// A heading this far behind the best could not reach a confidence of 1.
const OUT_OF_REACH: f32 = 5.0;

pub type Candidates = Best<Scored, CANDIDATES>;

/// A subheading, with the case for it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scored {
    pub id: u32,
    /// The share of the description that is among its words, from 0 to 1.
    pub explained: f32,
    /// The same for its heading.
    pub heading_explained: f32,
    /// The sum of the votes in its heading.
    pub heading_votes: f32,
    /// What the words earned for it, by its wording and by its names.
    pub by_text: f32,
    pub by_lexicon: f32,
    pub heading_by_text: f32,
    /// The subheading that was found, where this is another of its family.
    pub found_as: u32,
    /// What it lost for its material, wearer and make.
    pub tag_loss: f32,
    /// The respects in which its family is split, and on which the description is silent.
    pub unstated: u8,
    /// It has a family, and fits all that the description states of it, with a material among that.
    pub is_settled: bool,
    /// Those that it has in its family.
    pub tags: u64,
}

pub fn rank(ballot: &Ballot) -> Candidates {
    let mut best = Best::default();
    let mut top = f32::MIN;
    for (score, case) in headings::best(ballot).iter() {
        top = top.max(score);
        if score > top - OUT_OF_REACH {
            score_subheadings(ballot, case, score, &mut best);
        }
    }
    best
}

/// What one subheading earns within its heading.
#[derive(Clone, Copy, Default)]
struct Earnings {
    score: f32,
    by_material: f32,
    explained: f32,
    by_text: f32,
    by_lexicon: f32,
}

fn score_subheadings(ballot: &Ballot, case: &Case, heading_score: f32, best: &mut Candidates) {
    let Ballot { index, weights, .. } = ballot;
    let ids = index.heading(case.heading).subheadings;
    let mut earnings = SmallVec::<[Earnings; 48]>::new();
    earnings.extend(ids.clone().map(|id| Earnings {
        score: weights.breadth * index.subheading(id).breadth,
        ..Earnings::default()
    }));
    let earnings = &mut earnings[..];
    let mut strongest = 0.0_f32;
    let mut heading_votes = 0.0;
    for vote in ballot
        .votes
        .iter()
        .filter(|vote| vote.heading == case.heading)
    {
        heading_votes += vote.strength(weights);
        let own = (1.0 - weights.sibling) * vote.strength(weights);
        strongest = strongest.max(own);
        earnings[(vote.subheading - ids.start) as usize].score += own;
    }
    // A material chooses among the subheadings, and gives the heading no lead over another.
    let mut best_material = 0.0_f32;
    for (nth, clue) in ballot.clues.clues.iter().enumerate() {
        let is_in_heading = case.clues >> nth & 1 == 1;
        if !(is_in_heading || clue.describes || clue.word.is_widespread()) {
            continue;
        }
        for posting in index.subheadings_with(clue.word, &ids) {
            let earned = &mut earnings[(posting.target - ids.start) as usize];
            let belonging = weights.subheading_text * posting.in_text
                + weights.subheading_lexicon * posting.in_lexicon;
            if clue.describes {
                earned.by_material += clue.weight * belonging;
                best_material = best_material.max(earned.by_material);
            } else {
                earned.score += clue.weight * belonging;
            }
            earned.explained += clue.share;
            earned.by_text += clue.share * posting.in_text;
            earned.by_lexicon += clue.share * posting.in_lexicon;
        }
    }
    let shared = heading_score - strongest - best_material;
    for (id, earned) in ids.zip(earnings) {
        let for_explaining = weights.subheading_explained * earned.explained.powi(2);
        let score = shared + earned.score + earned.by_material + for_explaining;
        best.offer(score, || Scored {
            id,
            found_as: id,
            heading_votes,
            heading_by_text: case.by_text,
            explained: earned.explained,
            heading_explained: case.explained,
            by_text: earned.by_text,
            by_lexicon: earned.by_lexicon,
            ..Scored::default()
        });
    }
}
