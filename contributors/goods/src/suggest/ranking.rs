//! Picks the likeliest headings, then scores each of their subheadings.

use std::cell::RefCell;

use smallvec::SmallVec;

use super::votes::Ballot;
use super::weights::*;

const HEADINGS: usize = 5;
/// A heading this far behind the best could not reach a confidence of 1.
const OUT_OF_REACH: f32 = 7.0;

/// The highest scores met, best first, each with its heading or subheading.
pub struct Best<const N: usize>(pub SmallVec<[(u32, f32); N]>);

impl<const N: usize> Best<N> {
    fn offer(&mut self, id: u32, score: f32) {
        if self.0.len() == N {
            if score <= self.0[N - 1].1 {
                return;
            }
            self.0.pop();
        }
        let place = self
            .0
            .iter()
            .take_while(|(_, ahead)| *ahead >= score)
            .count();
        self.0.insert(place, (id, score));
    }
}

/// Scores by heading, all zero between searches, and which of them a search has touched.
#[derive(Default)]
struct Tally {
    scores: Vec<f32>,
    touched: Vec<u32>,
}

thread_local! {
    static TALLY: RefCell<Tally> = RefCell::default();
}

impl Tally {
    fn add(&mut self, heading: u32, score: f32) {
        let total = &mut self.scores[heading as usize];
        if *total == 0.0 {
            self.touched.push(heading);
        }
        *total += score.max(f32::MIN_POSITIVE);
    }
}

pub fn rank(ballot: &Ballot) -> Best<8> {
    let headings = TALLY.with_borrow_mut(|tally| best_headings(ballot, tally));
    let mut best = Best(SmallVec::new());
    for &(heading, score) in headings
        .0
        .iter()
        .take_while(|(_, score)| *score > headings.0[0].1 - OUT_OF_REACH)
    {
        score_subheadings(ballot, heading, score, &mut best);
    }
    best
}

/// A heading's score counts its strongest vote in full.
fn best_headings(ballot: &Ballot, tally: &mut Tally) -> Best<HEADINGS> {
    let index = ballot.index;
    tally.scores.resize(index.heading_count(), 0.0);
    for vote in &ballot.votes {
        tally.add(
            vote.heading,
            vote.strength() - tally.scores[vote.heading as usize],
        );
    }
    for (word, weight) in &ballot.words {
        for posting in index.headings_with(word) {
            tally.add(
                posting.target,
                weight * (HEADING_TEXT * posting.in_text + HEADING_LEXICON * posting.in_lexicon),
            );
        }
    }
    let mut best = Best(SmallVec::new());
    for heading in tally.touched.drain(..) {
        best.offer(
            heading,
            std::mem::take(&mut tally.scores[heading as usize])
                + PRIOR * index.heading(heading).prior,
        );
    }
    best
}

fn score_subheadings(ballot: &Ballot, heading: u32, heading_score: f32, best: &mut Best<8>) {
    let index = ballot.index;
    let subheadings = index.heading(heading).subheadings;
    let mut scores: SmallVec<[f32; 64]> = subheadings
        .clone()
        .map(|at| BREADTH * index.subheading(at).breadth)
        .collect();
    let mut strongest = 0.0_f32;
    for vote in ballot.votes.iter().filter(|vote| vote.heading == heading) {
        strongest = strongest.max(vote.strength());
        scores[(vote.subheading - subheadings.start) as usize] += (1.0 - SIBLING) * vote.strength();
    }
    for (word, weight) in &ballot.words {
        for posting in index.subheadings_with(word, &subheadings) {
            let belonging =
                SUBHEADING_TEXT * posting.in_text + SUBHEADING_LEXICON * posting.in_lexicon;
            scores[(posting.target - subheadings.start) as usize] += weight * belonging;
        }
    }
    let shared = heading_score - (1.0 - SIBLING) * strongest;
    subheadings
        .zip(scores)
        .for_each(|(subheading, score)| best.offer(subheading, shared + score));
}
