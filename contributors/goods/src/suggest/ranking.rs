//! Picks the likeliest headings, then scores each of their subheadings.

use std::cell::RefCell;

use smallvec::SmallVec;

use super::best::Best;
use super::votes::Ballot;

/// How many are ranked in full.
pub const CANDIDATES: usize = 8;
const HEADINGS: usize = 5;
/// A heading this far behind the best could not reach a confidence of 1.
const OUT_OF_REACH: f32 = 6.0;

pub type Candidates = Best<Scored, CANDIDATES>;

/// A subheading, with the case for it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scored {
    pub id: u32,
    /// The share of the description that is among its words, from 0 to 1.
    pub explained: f32,
    /// The same for its heading.
    pub heading_explained: f32,
    /// What the words earned for it, by its wording and by its names.
    pub by_text: f32,
    pub by_lexicon: f32,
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

/// A heading whose subheadings are worth scoring.
#[derive(Clone, Copy, Default)]
struct Lead {
    heading: u32,
    explained: f32,
}

/// A score and an explained share for each heading, all zero between searches, and which a search has touched.
#[derive(Default)]
struct Tally {
    totals: Vec<[f32; 2]>,
    touched: Vec<u32>,
}

thread_local! {
    static TALLY: RefCell<Tally> = RefCell::default();
}

impl Tally {
    fn add(&mut self, heading: u32, score: f32, explained: f32) {
        let totals = &mut self.totals[heading as usize];
        if totals[0] == 0.0 {
            self.touched.push(heading);
        }
        *totals = [
            totals[0] + score.max(f32::MIN_POSITIVE),
            totals[1] + explained,
        ];
    }
}

pub fn rank(ballot: &Ballot) -> Candidates {
    let leads = TALLY.with_borrow_mut(|tally| best_headings(ballot, tally));
    let mut best = Best::default();
    let mut top = f32::MIN;
    for (score, lead) in leads.iter() {
        top = top.max(score);
        if score > top - OUT_OF_REACH {
            score_subheadings(ballot, lead, score, &mut best);
        }
    }
    best
}

/// A heading's score counts its strongest vote in full.
fn best_headings(ballot: &Ballot, tally: &mut Tally) -> Best<Lead, HEADINGS> {
    let index = ballot.index;
    let clues = &ballot.clues;
    tally.totals.resize(index.heading_count(), [0.0; 2]);
    for vote in &ballot.votes {
        tally.add(
            vote.heading,
            vote.strength(ballot.weights) - tally.totals[vote.heading as usize][0],
            0.0,
        );
    }
    let mut chapters = [0.0; 100];
    for clue in clues.clues.iter().filter(|clue| !clue.describes) {
        for posting in index.headings_with(clue.word) {
            let belonging = ballot.weights.heading_text * posting.in_text
                + ballot.weights.heading_lexicon * posting.in_lexicon;
            tally.add(posting.target, clue.weight * belonging, clue.share);
        }
        clue.word.chapters().for_each(|(chapter, share)| {
            chapters[chapter] += ballot.weights.chapter * share * clue.weight
        });
    }
    for (chapter, share) in clues
        .head
        .iter()
        .flat_map(|&head| ballot.terms[head].word.chapters())
    {
        chapters[chapter] += ballot.weights.head_chapter * share * (1.0 - clues.retail);
    }
    let prior = ballot.weights.prior + ballot.weights.retail_prior * clues.retail;
    let mut best = Best::default();
    for id in tally.touched.drain(..) {
        let [score, explained] = std::mem::take(&mut tally.totals[id as usize]);
        let heading = index.heading(id);
        let score = score
            + ballot.weights.explained * explained * explained
            + chapters[heading.chapter]
            + prior * heading.prior;
        best.offer(score, || Lead {
            heading: id,
            explained,
        });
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

fn score_subheadings(ballot: &Ballot, lead: &Lead, heading_score: f32, best: &mut Candidates) {
    let Ballot { index, weights, .. } = ballot;
    let ids = index.heading(lead.heading).subheadings;
    let mut earnings = SmallVec::<[Earnings; 48]>::new();
    earnings.extend(ids.clone().map(|id| Earnings {
        score: weights.breadth * index.subheading(id).breadth,
        ..Earnings::default()
    }));
    let earnings = &mut earnings[..];
    let mut strongest = 0.0_f32;
    for vote in ballot
        .votes
        .iter()
        .filter(|vote| vote.heading == lead.heading)
    {
        let own = (1.0 - weights.sibling) * vote.strength(weights);
        strongest = strongest.max(own);
        earnings[(vote.subheading - ids.start) as usize].score += own;
    }
    // A material chooses among the subheadings, and gives the heading no lead over another.
    let mut best_material = 0.0_f32;
    for clue in &ballot.clues.clues {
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
            explained: earned.explained,
            heading_explained: lead.explained,
            by_text: earned.by_text,
            by_lexicon: earned.by_lexicon,
            ..Scored::default()
        });
    }
}
